// What a compilation makes. It holds no address: installing it fills in the relocations from the facts' slots.
#pragma once

#include <vector>

#include "compiler/backend/sites.h"
#include "compiler/facts.h"
#include "compiler/request.h"

namespace carafe::compiler {

/// Code that all compiled methods share. A slow path keeps every register, takes its arguments in the two scratch
/// registers, and gives its result in the first.
enum class Stub : u8 {
  // Slow paths.
  Safepoint,
  Resolve,
  Initialize,
  ArrayClass,
  New,
  NewArray,
  NewMultiArray,  // class, dimensions; the lengths have been pushed
  MonitorEnter,
  MonitorExit,
  ThrowNullPointer,  // these five are in the order of the Faults
  ThrowOutOfBounds,
  ThrowDivisionByZero,
  ThrowClassCast,
  ThrowArrayStore,
  Deoptimize,
  DeoptimizeMistaken,
  DeoptimizeToThrow,
  DeoptimizeThrown,  // called by the landing of a call whose handlers were left out
  Invalidated,       // called by the patch at a site or landing
  // Others.
  EnterInterpreted,  // takes over a call whose stack check failed
  SelectInterfaceMethod,
  CallTarget,
  IsSubtype,  // these two take the class and the wanted one in the scratch registers, and answer in the flags
  Implements,
  CountType,     // takes the object and its TypeRecord in the scratch registers
  IdentityHash,  // the entry of Object.hashCode
  Throw,
};
constexpr size_t kSlowPathCount = static_cast<size_t>(Stub::Invalidated) + 1;
constexpr size_t kStubCount = static_cast<size_t>(Stub::Throw) + 1;

/// A field of the code, to which an address is added.
struct Relocation {
  enum class Kind : u8 {
    Slot,           // of a class, of a method, or of the root that holds an object
    ResolvedTable,  // a class's
    Bytecode,       // a method's
    Profile,        // a method's
    InterfaceHash,
    CardTable,
    Stub,  // relative to the end of the field
    Leaf,  // 64 bits
  };
  u32 offset;
  u16 index;  // a slot, a Stub or a Leaf
  Kind kind;

  bool operator==(const Relocation&) const = default;
};

struct MachineCode {
  std::vector<u8> bytes;
  std::vector<Relocation> relocations;
  SiteTable sites;
  bool is_loop_entry = false;
  /// Whether its activations must be deoptimized when it is invalidated. Then it has room for a call after each site
  /// that is returned to, and at each landing.
  bool is_revocable = false;

  bool operator==(const MachineCode&) const = default;
};

/// The whole pipeline. Returns why the method must stay interpreted, or null.
const char* compile(Facts& facts, const Request& request, MachineCode& code);

}  // namespace carafe::compiler
