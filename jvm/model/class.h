// A class, interface, array class or primitive type, as loaded. It never moves; its vtable follows it in memory.
#pragma once

#include <atomic>
#include <span>
#include <string>

#include "classfile/class_file.h"
#include "model/method.h"
#include "model/object.h"
#include "model/roots.h"

namespace carafe {

class ClassGroup;
class Loader;
class Module;
class Package;
class Thread;
struct ResolutionFailure;

/// How the collector finds an object's size and references.
enum class Layout : u8 { Instance, Reference, Mirror, ObjectArray, PrimitiveArray, Primitive };

enum class ReferenceStrength : u8 { Strong, Soft, Weak, Final, Phantom };

enum class ClassState : u8 { Loaded, Linked, Initializing, Failed, Initialized };

/// Consecutive reference fields.
struct ReferenceRun {
  u32 offset, count;
};

/// An entry of a class's table of interfaces, which is open-addressed by `interface_hash` and never full.
struct InterfaceEntry {
  Low<Class> interface;  // null if the entry is empty
  /// By CallTarget::index. An element is null until a call has selected it; until the first call, all share one
  /// table of nulls.
  Low<Low<Method>> methods;
};

class Class : Pinned {
 public:
  static constexpr u32 kDisplaySize = 8;
  /// The `depth` of interfaces, arrays of them, and classes too deep for the display.
  static constexpr u8 kNotInDisplay = kDisplaySize;

  bool is(AccessFlag flag) const { return (flags & flag) != 0; }
  bool is_interface() const { return is(kInterface); }
  bool is_array() const { return layout == Layout::ObjectArray || layout == Layout::PrimitiveArray; }
  bool is_primitive() const { return layout == Layout::Primitive; }
  /// Neither an array nor a primitive, so it has a `file`.
  bool has_file() const { return layout <= Layout::Mirror; }
  bool is_linked() const { return state.load(std::memory_order_acquire) >= ClassState::Linked; }
  bool is_initialized() const { return state.load(std::memory_order_acquire) == ClassState::Initialized; }

  /// Whether it is being unloaded; see runtime/unloading.h.
  bool is_dying() const;

  bool is_subtype_of(const Class* other) const {
    return other->depth != kNotInDisplay ? display[other->depth] == other : is_subtype_outside_display(other);
  }
  InterfaceEntry* find_interface(const Class* interface) const;

  /// Declared here, not inherited.
  Method* find_method(Name method_name, Name descriptor) const;
  Method* find_method(Name method_name, Name descriptor, u32 key) const;
  Field* find_field(Name field_name, Name descriptor) const;

  /// Of the class file. Never 0.
  u64 content_hash();

  /// A redefined class has *editions*: copies of it with a file, a resolved table and methods of their own. Only frames
  /// and their constants refer to an edition. Objects, calls and every other class know it by its identity.
  Class* identity() { return original != nullptr ? original.get() : this; }
  Class* current_edition() { return newest.acquire() != nullptr ? newest.get() : this; }

  Object* mirror() const { return *mirror_root; }
  Module* module() const;
  /// The innermost component of an array; otherwise this.
  Class* element();
  /// As `Class.getName` has it.
  std::string external_name() const;
  /// As source code has it: `int[]`.
  std::string source_name() const;
  /// As a field descriptor.
  std::string descriptor() const;

  static constexpr size_t vtable_offset(u32 index = 0) { return sizeof(Class) + index * sizeof(Low<Method>); }
  std::span<Low<Method>> vtable() const {
    return {pointer_at<Low<Method>>(address_of(this) + vtable_offset()), vtable_length};
  }

  /// The entry of the resolved table; see model/resolved.h.
  template <class T>
  T* resolved_at(u32 index) const {
    return static_cast<T*>(resolved.get()[index].acquire());
  }

  // Read by generated code and the collector.
  Layout layout;
  Type type;  // of an array's elements, or the primitive itself; otherwise Reference
  std::atomic<ClassState> state;
  u8 depth;                                      // the index of this class in the display of its subtypes
  u32 instance_size;                             // in bytes
  std::span<const ReferenceRun> reference_runs;  // with the inherited ones; without Reference.referent
  Low<Object*> keeper;                           // of its group; null if it is never unloaded
  Low<Class> display[kDisplaySize + 1];          // supertypes by depth; the last is always null
  u32 interface_mask;                            // the table's size in bytes, less one entry
  Low<InterfaceEntry> interface_table;
  u32 interface_hash;      // of an interface: a multiple of the entry size
  Low<Class> component;    // of an array
  Low<Class> array_class;  // null until first wanted
  Low<Object*> mirror_root;
  Low<Low<void>> resolved;
  u32 quick_size;   // instance_size once the class is initialized, if `new` accepts it; else 0
  u32 mirror_size;  // with the static fields
  ReferenceRun static_references;
  ReferenceStrength strength;
  bool has_finalizer;
  bool is_cloneable;
  bool is_hidden;
  bool is_record;
  bool is_trusted;           // from the runtime image, so not verified
  bool has_default_methods;  // an interface that declares one
  u16 flags;

  // Read by C++ alone.
  Name name;  // `java/lang/Object`, `[I`, `int`. A hidden class's ends in `+` and a number.
  ClassFile file;
  Loader* loader;
  ClassGroup* group;  // which has its metadata and roots
  Package* package;   // of the element, for an array
  Class* super;       // Object for interfaces and arrays
  std::span<Class*> direct_interfaces;
  std::span<Class*> interfaces;  // all of them, inherited ones too, each once
  std::span<Field> fields;       // in the order of the file
  std::span<Method> methods;     // in the order of the file
  std::span<u16> method_table;   // open-addressed by key: position + 1
  u32 vtable_length;
  u32 fields_end;                      // where a subclass's fields may start
  u32 injected_offset;                 // of the bytes that the VM adds to a few of the library's classes
  Low<Class> nest_host;                // null until first wanted
  Low<Class> original;                 // of an edition
  Low<Class> newest;                   // edition; changes under the hierarchy lock
  Low<Bytes> before_retransformation;  // null if that is the file itself
  Low<ResolutionFailure> failures;
  Low<Object*> initialization_error;
  Thread* initializing_thread;
  /// When initialization began and ended, on a clock that ticks at each such event; 0 until then.
  u32 initialization_began, initialization_ended;
  std::atomic<u64> known_content_hash;  // 0 until first wanted

  // The loaded hierarchy; changes under the hierarchy lock. Interfaces and arrays are nobody's subclass.
  Low<Class> first_subclass;
  Low<Class> next_sibling;
  /// Of an interface: null, or the one class that all its implementing classes are or extend, or else itself.
  Low<Class> implementor;

 private:
  bool is_subtype_outside_display(const Class* other) const;
};

inline bool is_instance(Object* object, const Class* klass) {
  return object != nullptr && object->klass()->is_subtype_of(klass);
}

/// In bytes.
inline size_t size_of(Object* object, const Class* klass) {
  if (klass->is_array()) return Array::size_for(klass->type, static_cast<Array*>(object)->length());
  if (klass->layout != Layout::Mirror) return klass->instance_size;
  return (*pointer_at<Low<Class>>(address_of(object) + special_offsets.mirror_class))->mirror_size;
}

}  // namespace carafe
