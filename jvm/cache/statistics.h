// What this run reused, and why the rest was not: for `carafe cache explain`.
#pragma once

#include <string>

#include "base/types.h"

/// X(name, what it counts)
#define CARAFE_CACHE_EVENTS(X)                                                                       \
  X(StartUpReused, "module graphs reused")                                                           \
  X(ClassReused, "classes taken from stored jars")                                                   \
  X(ClassOfChangedPath, "classes read anew because their jar, or one before it, had changed")        \
  X(ClassStored, "classes stored")                                                                   \
  X(VerificationReused, "verifications reused")                                                      \
  X(CodeReused, "compiled methods reused")                                                           \
  X(CodeOfChangedClass, "methods compiled anew because a class that they inline or use had changed") \
  X(CodeOfChangedValue, "methods compiled anew because a constant or the processor differed")        \
  X(CodeOfChangedHierarchy, "methods compiled anew because other subclasses were loaded")            \
  X(CodeStored, "compiled methods stored")

namespace carafe::cache {

enum class Event : u8 {
#define X(name, text) name,
  CARAFE_CACHE_EVENTS(X)
#undef X
      Count
};

void count(Event event);

/// As a pack's header holds them.
struct Counts {
  u32 of[static_cast<size_t>(Event::Count)];
};
Counts counts_so_far();

}  // namespace carafe::cache
