// Calling native methods, and what native/ needs from the class library's side.
#pragma once

#include "model/method.h"
#include "runtime/thread.h"

namespace carafe {

/// Set by jvm/boot.
struct NativeHooks {
  /// Code that takes kJavaConvention, for the few methods of the boot loader that JNI cannot serve; else 0. No
  /// safepoint.
  Address (*find_own_entry)(Method& method);
  /// A JNI function that the VM itself supplies for a method of the boot loader, or null. No safepoint.
  void* (*find_builtin)(const Method& method);
  /// A symbol of the libraries loaded for the loader of this method's class, or null.
  Result<void*> (*find_symbol)(Thread& thread, Method* method, const char* name);
  /// The class whose loader FindClass uses when a library's JNI_OnLoad or JNI_OnUnload calls it from this method;
  /// for any other method, its own holder.
  Result<Class*> (*context_class)(Thread& thread, Method* caller);
  /// Between java.lang.reflect's objects and the VM's.
  Result<Object*> (*reflect_method)(Thread& thread, Method* method);
  Result<Object*> (*reflect_field)(Thread& thread, Field* field);
  Method* (*reflected_method)(Object* executable);
  Field* (*reflected_field)(Object* field);
};

inline NativeHooks native_hooks;

/// Code that takes kJavaConvention and calls the method's JNI function, looking it up first if need be. No safepoint.
Address native_entry(Method& method);

/// The function table that a JNIEnv points to.
const void* jni_function_table();
/// Frees what JNI keeps for a thread that is ending, and releases the monitors that it entered through JNI.
void end_jni_thread(Thread& thread);

/// The process's JavaVM. Set by jvm/boot.
inline void* java_vm;

}  // namespace carafe
