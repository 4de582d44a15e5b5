// The changing side of methods and fields. What never changes is in the holder's ClassFile.
#pragma once

#include <atomic>
#include <string>

#include "classfile/class_file.h"
#include "model/low_memory.h"

namespace carafe {

class Class;
class Code;
struct CallShape;

class Field {
 public:
  Name name() const;
  Name descriptor() const;
  bool is(AccessFlag flag) const { return (info->flags & flag) != 0; }
  bool has(VmAnnotation annotation) const { return (info->annotations & annotation) != 0; }
  /// Final, and out of reflection's reach: static, or in a record or hidden class.
  bool is_trusted_final() const;
  /// The position among the holder's fields.
  u32 slot() const;

  const FieldInfo* info;
  Low<Class> holder;
  u32 offset : 24;  // in the instance, or for a static in the holder's mirror
  Type type : 8;
};

/// The signature-polymorphic methods that the VM implements itself.
enum class Polymorphic : u8 {
  No,
  InvokeBasic,
  LinkToVirtual,
  LinkToStatic,
  LinkToSpecial,
  LinkToInterface,
  LinkToNative
};

class Method {
 public:
  static constexpr u32 kNoVtableIndex = UINT32_MAX;

  Name name() const;
  Name descriptor() const;
  bool is(AccessFlag flag) const { return (flags & flag) != 0; }
  bool has(VmAnnotation annotation) const { return (info->annotations & annotation) != 0; }
  bool is_constructor() const { return name() == "<init>"; }
  /// Left out of stack traces.
  bool is_hidden() const;
  /// No subclass can ever override it.
  bool is_statically_bound() const;
  /// Its class has been redefined with other code for it, to which its entry points lead.
  bool is_replaced() const;
  /// The position among the holder's methods.
  u32 slot() const;
  /// `void a.B.c(int)`.
  std::string external_name() const;

  /// Both are always callable, with this Method in the method register: one takes arguments as compiled code passes
  /// them, the other on the operand stack.
  std::atomic<Address> compiled_entry;
  std::atomic<Address> interpreter_entry;
  union {
    const u8* bytecode;
    void* native_function;  // null until it is looked up or registered
  };
  const MethodInfo* info;
  std::atomic<Code*> compiled;  // the compiler's: the code now installed, if any
  Low<Class> holder;
  Low<CallShape> shape;  // null until an adapter is wanted
  u32 vtable_index;
  i32 budget;  // the interpreter counts it down, and tells the compiler when it is negative
  u16 flags;
  u16 max_locals;
  u16 monitor_slots;  // in an interpreted frame: one if synchronized, and one for each monitorenter
  u16 max_stack;
  u8 argument_slots;
  Type result;
  Polymorphic polymorphic;
  std::atomic<bool> overridden;     // by a class that is loaded; changes under the hierarchy lock
  std::atomic<u32> compiler_state;  // the compiler's; starts as 0
  Low<u32> profile;                 // the compiler's; null until quick code is to count in it
};

/// A polymorphic method at one erased signature.
class PolymorphicMethod : public Method {
 public:
  Name basic_descriptor;
};

}  // namespace carafe
