// The foreign function API's calls. The class library has worked out where each value goes, on either convention.
#pragma once

#include <optional>
#include <vector>

#include "cpu/x86_64/conventions.h"
#include "model/method.h"
#include "model/roots.h"

namespace carafe {

struct ForeignValue {
  /// What a value is for, where it is not one of the native function's own.
  enum class Role : u8 { Ordinary, Target, ResultBuffer, CapturedState, Offset };

  /// A Reference is an array, or null, to which the next value, an Offset, is added.
  Type type;
  Role role;
  ArgumentLocation location;
};

struct ForeignSignature {
  std::vector<ForeignValue> arguments;
  Type result;
  /// More than one go through the ResultBuffer: 8 bytes for a general register, 16 for any other.
  std::vector<ArgumentLocation> result_registers;
};

/// Code that takes kJavaConvention. `captured` is a mask for `os::capture_call_state`. A critical call stays Running.
/// Equal calls share their code, which is kept.
Address downcall_entry(const ForeignSignature& signature, u32 captured, bool is_critical);

/// The code of linkToNative, which goes on to the entry at this offset of its last argument.
Address link_to_native_entry(Method& method, u32 entry_offset);

/// A native function that calls the method handle. 0 if there is no room for it.
Address make_upcall(ForeignSignature signature, Object* handle);
void free_upcall(Address function);

}  // namespace carafe
