// The JNI function table is filled by one function for each family. Private to this folder.
#pragma once

#include <vector>

#include "native/jni_support.h"

namespace carafe {

void add_class_functions(JNINativeInterface_& table);
void add_member_functions(JNINativeInterface_& table);
void add_reference_functions(JNINativeInterface_& table);
void add_array_functions(JNINativeInterface_& table);

/// X(the name in JNI's functions and in Type, JNI's C type)
#define CARAFE_JNI_PRIMITIVES(X) \
  X(Boolean, jboolean)           \
  X(Byte, jbyte) X(Char, jchar) X(Short, jshort) X(Int, jint) X(Long, jlong) X(Float, jfloat) X(Double, jdouble)

inline jint status_of(const Result<void>& result) { return result.ok() ? JNI_OK : JNI_ERR; }

}  // namespace carafe
