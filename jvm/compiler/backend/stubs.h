// The code that compiled methods share. Each CPU's folder implements this.
#pragma once

#include "compiler/backend/allocation.h"
#include "compiler/machine_code.h"

namespace carafe {
class Thread;
}

namespace carafe::compiler {

/// What a slow path's stub keeps just below its link.
struct SavedRegisters {
  std::array<u64, kRegisterCount> values;  // by Place
  u64 path;                                // a Stub

  static SavedRegisters& below(Address* link) { return reinterpret_cast<SavedRegisters*>(link)[-1]; }
  /// The scratch registers, and those that a call's result is in.
  u64& argument(int i);
  u64 result(Type kind) const;
};

/// Interpreted frames to lay down in place of a compiled one, and how to enter the innermost.
struct Resumption {
  const u64* words;  // lowest address first
  u64 word_count;
  Address bottom;  // where they go
  Address fp, pc;
  u64 result, unused_result_bytes;
};

using StubAddresses = std::array<Address, kStubCount>;

/// `slow_path` returns null to go back to the compiled code, or to throw the thread's pending exception from it.
StubAddresses generate_stubs(const Resumption* (*slow_path)(Thread*, SavedRegisters*));
CpuFacts describe_cpu();

/// Overwrites code with a call of `target`. Its return address is kPatchSize bytes further on.
constexpr u32 kPatchSize = 5;
void patch_call(Address at, Address target);

}  // namespace carafe::compiler
