// What allocation and the control of collections share. Private to this folder.
#pragma once

#include "base/mutex.h"
#include "heap/sizing.h"

namespace carafe::heap {

/// Sizes are in regions.
struct State {
  Mutex mutex;  // also guards the pool; held throughout a pause
  size_t limit = 0;
  Sizing sizing;
  size_t survivors = 0;
  size_t eden_used = 0;
  Address eden_top = 0, eden_end = 0;
  /// The last collections have freed too little for the program to get on, so the allocation that waits is to fail.
  bool is_exhausted = false;
};
inline State state;

/// With the mutex held.
size_t occupied_bytes();

}  // namespace carafe::heap
