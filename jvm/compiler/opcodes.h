// The instructions of the graph, as one table.
#pragma once

#include "base/types.h"

namespace carafe::compiler {

enum OpcodeTrait : u8 {
  kRemovable = 0x1,  // has no effect but its value
  kCommutes = 0x2,
  kEndsBlock = 0x4,
  kCalls = 0x8,       // no register survives it
  kSafepoint = 0x10,  // may collect or throw, and otherwise comes back
  kExits = 0x20,      // may leave the code for good, by throwing or deoptimizing
  kFloats = 0x40,     // a constant, which is in no block
};

/// X(name, traits). Each comment gives the inputs, then the fields of Node that matter. An int in a register is
/// zero-extended, and the address of a class or method is an int.
// clang-format off
#define CARAFE_OPCODES(X) \
  X(Constant, kRemovable | kFloats)        /* immediate: the bits; 0 for null */ \
  X(ObjectConstant, kRemovable | kFloats)  /* slot; scale: how many dimensions of it are stable */ \
  X(Metadata, kRemovable | kFloats)        /* slot: a class or a method */ \
  X(Virtual, kRemovable | kFloats)         /* in a state: an object with no memory; slot: its class */ \
  X(Parameter, kRemovable)                 /* immediate: which */ \
  X(Phi, kRemovable)                       /* one for each predecessor */ \
  X(Catch, 0)                              /* the exception, first in the block that Try leads to */ \
  X(CurrentThread, kRemovable)             /* the VM's own structure */ \
  X(Add, kRemovable | kCommutes) \
  X(Subtract, kRemovable) \
  X(Multiply, kRemovable | kCommutes) \
  X(MultiplyHigh, kRemovable | kCommutes)  /* of longs; flags: kUnsigned */ \
  X(Divide, kRemovable)                    /* an integer divisor has been checked; flags: kUnsigned */ \
  X(Remainder, kRemovable)                 /* of integers; flags: kUnsigned */ \
  X(And, kRemovable | kCommutes) \
  X(Or, kRemovable | kCommutes) \
  X(Xor, kRemovable | kCommutes) \
  X(ShiftLeft, kRemovable)                 /* value, count, which is taken modulo the width */ \
  X(ShiftRight, kRemovable) \
  X(ShiftRightUnsigned, kRemovable) \
  X(RotateLeft, kRemovable) \
  X(Negate, kRemovable) \
  X(Absolute, kRemovable)                  /* of a float or double */ \
  X(Extreme, kRemovable)                   /* Math.min or max, of floats or doubles; immediate: 1 for max */ \
  X(SquareRoot, kRemovable) \
  X(Round, kRemovable)                     /* immediate: a Rounding */ \
  X(MultiplyAdd, kRemovable)               /* a, b, c: a * b + c, rounded once */ \
  X(LeadingZeros, kRemovable) \
  X(TrailingZeros, kRemovable) \
  X(BitCount, kRemovable) \
  X(ReverseBytes, kRemovable) \
  X(Convert, kRemovable)                   /* type: to which, as Java's casts do */ \
  X(Reinterpret, kRemovable)               /* the same bits, as this node's kind */ \
  X(Compare, kRemovable)                   /* -1, 0 or 1; immediate: what unordered inputs give */ \
  X(Select, kRemovable)                    /* a, b, if so, if not; condition. Of integers and references */ \
  X(InstanceOf, kRemovable)                /* object, class; flags: kNonNull */ \
  X(IsSubtype, kRemovable)                 /* class, class */ \
  X(EqualBytes, kRemovable)                /* two byte arrays */ \
  /* An address is base, index, with immediate + base + (index << scale). An int index is not negative. */ \
  X(Load, kRemovable)                      /* address; type; flags: kOrdered, kImmutable, kRaw */ \
  X(Store, 0)                              /* address, value; type; flags: kOrdered, kRaw */ \
  X(CompareAndSet, 0)                      /* address, value, expected; type; flags: kWitness */ \
  X(GetAndAdd, 0)                          /* address, value; type */ \
  X(GetAndSet, 0)                          /* address, value; type */ \
  X(Fence, 0)                              /* orders earlier stores before later loads */ \
  X(Barrier, 0)                            /* no code; location: what may have changed */ \
  X(Count, 0)                              /* slot: a method; immediate: a counter of its profile */ \
  X(CountType, 0)                          /* object; as Count, for a TypeRecord */ \
  X(AddressOf, kRemovable)                 /* address, as a long, which is good until the next safepoint */ \
  X(VectorLoop, 0)                         /* see vector_loop.h; immediate: which of the graph's */ \
  X(KeepAlive, 0)                          /* object */ \
  X(Rare, kExits)                          /* no code; first in a rare block, for the sake of its state */ \
  X(Check, kExits)                         /* a, b; condition: what must hold; immediate: a Fault */ \
  X(CheckCast, kExits)                     /* object, class; flags: kNonNull */ \
  X(CheckStore, kExits)                    /* value, array; flags: kNonNull */ \
  X(Poll, kSafepoint)                      /* first in a loop header */ \
  X(Resolve, kSafepoint)                   /* for its state's instruction: the entry of the resolved table */ \
  X(Initialize, kSafepoint)                /* class */ \
  X(ArrayClass, kSafepoint)                /* class: the class of arrays of it */ \
  X(New, kSafepoint)                       /* class; one that is a constant has been initialized */ \
  X(NewArray, kSafepoint)                  /* class, length; type: of the elements */ \
  X(NewMultiArray, kSafepoint)             /* class, lengths */ \
  X(MonitorEnter, kSafepoint)              /* object */ \
  X(MonitorExit, 0)                        /* object */ \
  X(NewException, kSafepoint)              /* the inputs of a check that has failed; immediate: its Fault */ \
  X(Call, kCalls | kSafepoint)             /* arguments, and perhaps what to call; immediate: a Callee */ \
  X(CallLeaf, kCalls)                      /* arguments; immediate: a Leaf */ \
  X(Goto, kEndsBlock) \
  X(Branch, kEndsBlock)                    /* a, b; condition; flags: kIfUnordered. To: if so, if not */ \
  X(BranchOnType, kEndsBlock)              /* as InstanceOf. To: if so, if not */ \
  X(Switch, kEndsBlock)                    /* key; immediate: which of the graph's tables. To: default, others */ \
  X(Try, kEndsBlock)                       /* follows a Call. To: if it returned, if it threw */ \
  X(Return, kEndsBlock)                    /* the result, if any */ \
  X(Unwind, kEndsBlock)                    /* an exception for the caller */ \
  X(Deoptimize, kEndsBlock | kExits)       /* immediate: a Fault */
// clang-format on

enum class Opcode : u8 {
#define X(name, traits) name,
  CARAFE_OPCODES(X)
#undef X
};

inline constexpr u8 kOpcodeTraits[] = {
#define X(name, traits) traits,
    CARAFE_OPCODES(X)
#undef X
};

/// The first six are in the order of the JVM's branches. The rest compare without sign.
enum class Condition : u8 {
  Equal,
  NotEqual,
  Less,
  GreaterOrEqual,
  Greater,
  LessOrEqual,
  Below,
  AboveOrEqual,
  Above,
  BelowOrEqual,
};

constexpr Condition negated(Condition condition) { return static_cast<Condition>(static_cast<u8>(condition) ^ 1); }

/// What holds of b and a when `condition` holds of a and b.
constexpr Condition swapped(Condition condition) {
  using enum Condition;
  constexpr Condition kSwapped[] = {Equal,          NotEqual, Greater,      LessOrEqual, Less,
                                    GreaterOrEqual, Above,    BelowOrEqual, Below,       AboveOrEqual};
  return kSwapped[static_cast<u8>(condition)];
}

/// Why code is left.
enum class Fault : u8 {
  NullPointer,
  OutOfBounds,  // the index must be below the length, or the length above the index
  DivisionByZero,
  ClassCast,
  ArrayStore,
  Unusual,   // a case that is left to the interpreter
  Mistaken,  // a case that a new compilation would provide for
};

enum class Rounding : u8 { NearestEven, Down, Up };

/// C++ functions that neither throw nor reach a safepoint.
enum class Leaf : u8 {
  FloatRemainder,
  DoubleRemainder,
  IdentityHash,  // thread, object
  Clone,         // from, to: two objects of one class and size, of which the second is new
  // Those of stand_ins.h follow.
};

}  // namespace carafe::compiler
