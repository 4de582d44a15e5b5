// The collections that stop the world, for the policy to choose from. Private to this folder.
#pragma once

#include "heap/heap.h"

namespace carafe::heap {

struct YoungPlan {
  size_t survivor_bytes;  // how much of what was in eden may stay young
  bool is_parallel;
  bool visits_all_roots;  // as the start of a marking needs
  i64 compaction_nanos;   // about how long to spend on emptying sparse regions
};

struct YoungOutcome {
  // In bytes.
  size_t kept_young = 0;
  size_t promoted_from_eden = 0;
  size_t promoted_survivors = 0;

  i64 root_nanos = 0;  // of the collecting thread's processor time
  bool has_compacted = false;
};

/// Copies what is alive in the young regions, and in some sparse ones.
YoungOutcome collect_young(World& world, const YoungPlan& plan);

bool initialize_compaction();
/// Marks the whole heap and slides what is alive downward. All of it is old afterwards.
void collect_fully(World& world, bool clears_soft);

/// Stops the VM, naming the phase, if the heap or its tables are not as they should be between collections.
void verify(World& world, const char* phase);

}  // namespace carafe::heap
