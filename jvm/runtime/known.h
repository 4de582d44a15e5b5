// The classes and fields of the class library that the VM itself uses. They are loaded before any Java code runs.
#pragma once

#include <type_traits>

#include "base/result.h"
#include "heap/barrier.h"
#include "model/class.h"
#include "model/resolved.h"

/// X(name, class), in the order of loading
#define CARAFE_KNOWN_CLASSES(X)                     \
  X(object, "java/lang/Object")                     \
  X(serializable, "java/io/Serializable")           \
  X(cloneable, "java/lang/Cloneable")               \
  X(string, "java/lang/String")                     \
  X(mirror, "java/lang/Class")                      \
  X(class_loader, "java/lang/ClassLoader")          \
  X(module, "java/lang/Module")                     \
  X(throwable, "java/lang/Throwable")               \
  X(error, "java/lang/Error")                       \
  X(linkage_error, "java/lang/LinkageError")        \
  X(reference, "java/lang/ref/Reference")           \
  X(finalizer, "java/lang/ref/Finalizer")           \
  X(thread, "java/lang/Thread")                     \
  X(thread_holder, "java/lang/Thread$FieldHolder")  \
  X(method_handle, "java/lang/invoke/MethodHandle") \
  X(var_handle, "java/lang/invoke/VarHandle")       \
  X(lambda_form, "java/lang/invoke/LambdaForm")     \
  X(member_name, "java/lang/invoke/MemberName")

/// X(class, name, field, C++ type)
#define CARAFE_KNOWN_FIELDS(X)                              \
  X(string, value, "value", ByteArray*)                     \
  X(string, coder, "coder", i8)                             \
  X(mirror, loader, "classLoader", Object*)                 \
  X(mirror, module, "module", Object*)                      \
  X(mirror, component, "componentType", Object*)            \
  X(mirror, modifiers, "modifiers", u16)                    \
  X(mirror, is_primitive, "primitive", bool)                \
  X(mirror, protection_domain, "protectionDomain", Object*) \
  X(mirror, class_data, "classData", Object*)               \
  X(class_loader, description, "nameAndId", Object*)        \
  X(class_loader, unnamed_module, "unnamedModule", Object*) \
  X(class_loader, lock_map, "parallelLockMap", Object*)     \
  X(throwable, backtrace, "backtrace", Object*)             \
  X(throwable, depth, "depth", i32)                         \
  X(throwable, message, "detailMessage", Object*)           \
  X(throwable, cause, "cause", Object*)                     \
  X(throwable, stack_trace, "stackTrace", Object*)          \
  X(reference, referent, "referent", Object*)               \
  X(reference, discovered, "discovered", Object*)           \
  X(reference, next, "next", Object*)                       \
  X(thread, vm_thread, "eetop", i64)                        \
  X(thread, name, "name", Object*)                          \
  X(thread, interrupted, "interrupted", bool)               \
  X(thread, holder, "holder", Object*)                      \
  X(thread_holder, priority, "priority", i32)               \
  X(thread_holder, is_daemon, "daemon", bool)               \
  X(thread_holder, stack_size, "stackSize", i64)            \
  X(thread_holder, status, "threadStatus", i32)             \
  X(method_handle, form, "form", Object*)                   \
  X(lambda_form, entry, "vmentry", Object*)

namespace carafe {

class Thread;

/// An instance field at a known offset; for a static one, pass the mirror. T is a primitive or a pointer to an Object.
template <class T>
struct KnownField {
  u32 offset = 0;

  T get(Object* object) const {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<T>(object->at<HeapRef>(offset).get());
    } else {
      return object->at<volatile T>(offset);
    }
  }
  void set(Object* object, T value) const {
    if constexpr (std::is_pointer_v<T>) {
      heap::store(object->at<HeapRef>(offset), value);
    } else {
      object->at<volatile T>(offset) = value;
    }
  }
};

/// The offset of a field that the class library is known to declare in this class.
u32 offset_of_field(const Class* klass, Name name);

namespace known {

#define X(name, text) inline Class* name##_class;
CARAFE_KNOWN_CLASSES(X)
#undef X
#define X(holder, name, text, type) inline KnownField<type> holder##_##name;
CARAFE_KNOWN_FIELDS(X)
#undef X

inline Class* object_array_class;
inline Method* register_finalizer;
/// The type itself, `void` included; and the array of it.
Class* primitive_class(Type type);
Class* primitive_array_class(Type type);

/// What the VM adds to a MemberName: for a method how to call it, and for a field its offset, in `index`.
inline CallTarget& member_target(Object* member_name) {
  return member_name->at<CallTarget>(member_name_class->injected_offset);
}
/// What the VM adds to a java.lang.Module; null until it is defined.
inline Module*& module_of(Object* module) { return module->at<Module*>(module_class->injected_offset); }

/// Loads the classes above, and gives them mirrors. No Java code runs.
Result<void> load(Thread& thread);

}  // namespace known
}  // namespace carafe
