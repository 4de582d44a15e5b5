// What the files of this folder share.
//
// The library reaches the VM in two ways. Its own native code imports JVM_* functions, declared here with JVM_EXPORT.
// Its remaining native methods are *built in*: each file lists its own in a table, which is searched at the first call.
#pragma once

#include <iterator>
#include <span>

#include "jdk-lib/library.h"
#include "native/jni_support.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/strings.h"

#define JVM_EXPORT extern "C" JNIEXPORT

namespace carafe::jdk {

const Settings& settings();

/// A JNI function for the native method of this name, which is not overloaded.
struct Builtin {
  template <class Function>
  Builtin(Name name, Function* function) : name(name), function(reinterpret_cast<void*>(function)) {}

  Name name;
  void* function;
};
using Builtins = std::span<const Builtin>;

Builtins object_builtins();
Builtins unsafe_builtins();
Builtins scoped_memory_builtins();
Builtins method_handle_builtins();
Builtins perf_builtins();
Builtins foreign_builtins();
Builtins continuation_builtins();

Builtins property_builtins();
Builtins vector_builtins();

/// The offset of the field of this name that is declared highest among the class and its superclasses.
u32 offset_of_inherited_field(const Class* klass, Name name);

/// An instance field of one of the library's classes, which need not be loaded until there is an object to look at.
template <class T = Object*>
class LibraryField {
 public:
  explicit constexpr LibraryField(Name name) : name_(name) {}

  T get(Object* object) { return bound(object).get(object); }
  /// Takes a handle, so that computing the value may move the object.
  void set(Handle<> object, T value) { bound(object.get()).set(object.get(), value); }

 private:
  KnownField<T> bound(Object* object) {
    if (offset_.load(std::memory_order_relaxed) == 0) offset_ = offset_of_inherited_field(object->klass(), name_);
    return {offset_.load(std::memory_order_relaxed)};
  }

  Name name_;
  std::atomic<u32> offset_ = 0;
};

/// A boot class that is loaded and initialized when first wanted.
class LibraryClass {
 public:
  explicit constexpr LibraryClass(Name name) : name_(name) {}

  Result<Class*> get(Thread& thread);
  /// An instance on which no constructor has run.
  Result<Handle<>> allocate(Thread& thread);

 private:
  Name name_;
  std::atomic<Class*> class_ = nullptr;
};

inline Object* as_object(Object* object) { return object; }
inline Object* as_object(Handle<> handle) { return handle.get(); }
inline Object* as_object(Class* klass) { return klass->mirror(); }

/// An array of what `make(item)` gives: a Result of an object, a handle or a Class.
template <class Items, class Make>
Result<Object*> make_array(Thread& thread, Class* component, Items&& items, Make make) {
  auto array = thread.handle(TRY(allocate_object_array(thread, component, static_cast<i32>(std::size(items)))));
  size_t position = 0;
  for (auto&& item : items) {
    HandleMark mark(thread);
    Object* element = as_object(TRY(make(item)));
    heap::store(array.get(), position++, element);
  }
  return array.get();
}

Result<Object*> make_class_array(Thread& thread, std::span<Class* const> classes);
Result<Object*> make_object_array(Thread& thread, const std::vector<Handle<>>& elements,
                                  Class* component = known::object_class);
Result<Object*> make_string_array(Thread& thread, std::span<const Name> texts);
/// From text in the encoding of the command line and of file names.
Result<Object*> make_platform_string(Thread& thread, const std::string& text);
/// Null for nothing.
Result<Object*> make_byte_array(Thread& thread, std::optional<Bytes> bytes);

/// For what the VM cannot do yet: an UnsupportedOperationException that names it.
Thrown raise_unwritten(Thread& thread, Name what);
void throw_unwritten(JNIEnv* env, Name what);

/// For functions that get no JNIEnv, though Java has called them.
inline JNIEnv* current_env() { return env_of(*Thread::current()); }

/// A function that the library's own native code exports.
void* find_in_libjava(const char* name);

/// The flags of a MemberName, beyond the member's modifiers (MethodHandleNatives.Constants).
namespace member_flags {
constexpr i32 kMethod = 0x10000, kConstructor = 0x20000, kField = 0x40000;
constexpr i32 kSensitive = 0x100000, kTrustedFinal = 0x200000, kHiddenMember = 0x400000;
constexpr int kKindShift = 24;
}  // namespace member_flags

}  // namespace carafe::jdk
