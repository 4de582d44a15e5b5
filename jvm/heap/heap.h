// The Java heap. It knows nothing of threads: the runtime stops the world, and hands over the roots.
#pragma once

#include <string>

#include "base/result.h"
#include "model/object.h"
#include "model/roots.h"

namespace carafe::heap {

/// Zeroed memory that one thread allocates from by raising `top`. To give it up, set both to 0: that must be done
/// for every buffer before a collection.
struct AllocationBuffer {
  Address top = 0;
  Address end = 0;
};

class World {
 public:
  /// Each slot exactly once. With `young_only`, slots whose last visit returned false may be skipped.
  virtual void visit_roots(RootVisitor& visitor, bool young_only) = 0;
  virtual void visit_weak_roots(RootVisitor& visitor, bool young_only) = 0;

 protected:
  ~World() = default;
};

enum class Collection : u8 {
  Young,  // becomes Full if the old generation needs that
  Full,
  LastResort,  // Full, and clears soft references
};

/// Reads the heap's flags. The error is a message for the user.
Result<void, std::string> initialize();

/// Zeroed memory for an object that does not fit the buffer, which may be refilled. 0 if a collection is needed.
/// Thread-safe. `collected` says that the world is still stopped after one, so the heap may grow up to its limit.
Address allocate(AllocationBuffer& buffer, size_t bytes, bool collected = false);

/// With the world stopped. Returns the kind that ran.
Collection collect(Collection kind, World& world);
u64 collection_count();

/// The references that collections have cleared, chained through `discovered`. The collector adds at the head.
Object*& pending_references();

/// A pinned object does not move, and blocks no collection. Thread-safe; pins nest. Something else must keep it alive.
void pin(Object* object);
void unpin(Object* object);

size_t max_bytes();
size_t committed_bytes();
size_t used_bytes();

struct Statistics {
  i64 collection_nanos = 0;
  size_t most_before_collection = 0;  // bytes in use
  size_t after_last_collection = 0;
};
/// Changes only while the world is stopped.
Statistics& statistics();

}  // namespace carafe::heap
