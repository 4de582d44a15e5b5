// What every function that native code calls has in common: JNI's own, and the class library's JVM_* entry points.
//
// A jobject is the address of a slot that the collector updates, a jmethodID a Method*, and a jfieldID a Field*.
#pragma once

#include <jni.h>

#include <algorithm>
#include <type_traits>

#include "model/class.h"
#include "runtime/thread.h"

namespace carafe {

inline Thread& thread_of(JNIEnv* env) { return *reinterpret_cast<Thread*>(env); }
inline JNIEnv* env_of(Thread& thread) { return reinterpret_cast<JNIEnv*>(&thread); }

inline bool is_supported_jni_version(jint version) {
  constexpr jint kVersions[] = {JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6,
                                JNI_VERSION_1_8, JNI_VERSION_9,   JNI_VERSION_10,  JNI_VERSION_19,
                                JNI_VERSION_20,  JNI_VERSION_21,  JNI_VERSION_24};
  return std::ranges::count(kVersions, version) != 0;
}

/// A local, global or weak reference, seen as a handle. All that follows needs the thread to be Running.
template <class T = Object>
Handle<T> handle_of(jobject reference) {
  return Handle<T>::at(reinterpret_cast<Object**>(reference));
}
template <class T = Object>
T* object_of(jobject reference) {
  return handle_of<T>(reference).get();
}
inline Class* class_of(jobject mirror) { return class_of_mirror(object_of(mirror)); }

/// A new local reference, of whichever of JNI's reference types is wanted.
class Local {
 public:
  Local(Thread& thread, Object* object);

  template <class T>
  requires std::is_base_of_v<_jobject, T>
  operator T*() const { return reinterpret_cast<T*>(slot_); }

 private:
  Object** slot_;
};

namespace detail {
template <class T>
T unwrap(T value) {
  return value;
}
inline Object* unwrap(Class* klass) { return klass != nullptr ? klass->mirror() : nullptr; }
template <class T>
Object* unwrap(Handle<T> handle) {
  return handle.get();
}
template <class T>
auto unwrap(Result<T> result) {
  if constexpr (!std::is_void_v<T>) return unwrap(std::move(result).value_or({}));
}
}  // namespace detail

/// Runs `body(thread)` Running, under a HandleMark. Its result may be plain or a Result, which on failure gives zero
/// with the exception pending. An object, a handle or a Class (for its mirror) comes back as a local reference.
template <class Body>
auto in_vm(JNIEnv* env, Body&& body) {
  Thread& thread = thread_of(env);
  RunningScope running(thread);
  auto marked = [&] {
    HandleMark mark(thread);
    if constexpr (!std::is_void_v<decltype(body(thread))>) {
      return detail::unwrap(body(thread));
    } else {
      body(thread);
    }
  };
  using Unwrapped = decltype(marked());
  if constexpr (std::is_pointer_v<Unwrapped> && std::is_convertible_v<Unwrapped, Object*>) {
    return Local(thread, marked());
  } else {
    return marked();
  }
}

}  // namespace carafe
