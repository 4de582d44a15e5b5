// Finds the annotations that bind the VM.
#pragma once

#include "classfile/class_file.h"

namespace carafe {

/// The VmAnnotations in the contents of a RuntimeVisibleAnnotations attribute, up to where it is malformed.
u16 vm_annotations(const ClassFile& file, Bytes attribute);

}  // namespace carafe
