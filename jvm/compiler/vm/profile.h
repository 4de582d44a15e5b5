// A method's profile, in its class's metadata. Code counts in it without locks, so a count may be a little low. It
// keeps no class loaded. All of this needs a thread that is Running, and none of it reaches a safepoint.
#pragma once

#include <functional>

#include "compiler/profile_layout.h"
#include "model/class.h"

namespace carafe::compiler {

class Profile {
 public:
  /// Null unless the method has one, here or in the cache.
  static Profile* find(Method& method);
  static Profile& of(Method& method);
  /// With the world stopped.
  static void for_each(const std::function<void(Method&, Profile&)>& action);

  std::span<u32> cells() { return {reinterpret_cast<u32*>(this), header.size}; }
  std::span<TypeRecord> type_records();
  /// How much has been counted, in calls.
  u32 heat();
  bool is_mature();

  bool has_trapped(u32 bci) { return (cells()[header.traps + bci / 32] >> bci % 32 & 1) != 0; }
  void add_trap(u32 bci);

  ProfileHeader header;
};

/// Forgets the rows whose class is 0.
void close_gaps(TypeRecord& record);

}  // namespace carafe::compiler
