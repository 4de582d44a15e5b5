// What constant-pool entries resolve to. Each class has a table with a 32-bit pointer for each entry, null
// until resolved:
//
//   Class                                        Class
//   Fieldref                                     ResolvedField
//   Methodref, InterfaceMethodref                ResolvedCall
//   InvokeDynamic                                a list of ResolvedCalls, one for each instruction
//   numbers, String, MethodType, MethodHandle, Dynamic   ResolvedConstant
//
// Several instructions can share an entry, and each kind makes its own checks. So an entry has a `ready` bit for
// each kind of instruction, set once its checks have passed and any class that it must initialize is initialized.
#pragma once

#include <atomic>

#include "model/method.h"
#include "model/roots.h"

namespace carafe {

/// The ready bit of getstatic to putfield, or of invokevirtual to invokedynamic.
constexpr u8 ready_bit(u8 opcode) { return static_cast<u8>(1 << (opcode >= 0xB6 ? opcode - 0xB6 : opcode - 0xB2)); }

struct ResolvedField {
  u32 offset;
  Low<Object*> mirror;  // the holder's
  Low<Field> field;
  Type type;
  bool is_volatile;
  std::atomic<u8> ready;
};

enum class Dispatch : u8 {
  Direct,     // call `method`
  Virtual,    // call the receiver's vtable entry `index`
  Interface,  // call entry `index` of the receiver's methods for `interface`
  Appendix,   // push `appendix` if there is one, and call `method`, a static adapter: method handles, invokedynamic
};

/// How a call finds its method.
struct CallTarget {
  Low<Method> method;
  u32 index = 0;
  Low<Class> interface;
  Dispatch dispatch = Dispatch::Direct;
};

struct ResolvedCall {
  CallTarget target;
  Low<Method> special;  // what invokespecial selects
  Low<Object*> appendix;
  Low<ResolvedCall> next;  // invokedynamic: the next instruction with the same entry
  u32 site;                // invokedynamic: the low 32 bits of the instruction's address
  u8 argument_slots;       // that the instruction pops
  std::atomic<u8> ready;
};

struct ResolvedConstant {
  /// No Class starts with this byte, which is how `ldc` tells the two apart.
  static constexpr u8 kMarker = 0xFF;

  u8 marker = kMarker;
  Type type = Type::Void;
  u64 bits = 0;  // of a primitive; for a reference, the Root that holds it

  Root root() const { return pointer_at<Object*>(bits); }
};

}  // namespace carafe
