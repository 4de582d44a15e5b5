// Where fields go. The same declarations over the same superclass always get the same offsets.
#pragma once

#include "model/class.h"

namespace carafe {

/// Sets the offsets of the instance fields, and the class's size and reference runs. `injected_bytes`, a multiple
/// of 4, are added for the VM's own use; if they hold references, the class's own references must follow at once.
void lay_out_instance(Class& klass, u32 injected_bytes, bool injects_references);

/// Sets the offsets of the static fields, which follow a mirror's own fields, and the mirror's size.
void lay_out_statics(Class& klass, u32 mirror_instance_size);

}  // namespace carafe
