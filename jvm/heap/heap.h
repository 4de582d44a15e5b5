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
  /// Each slot exactly once, but for those of class groups and `code_roots`. With `young_only`, slots whose last visit
  /// returned false may be skipped.
  virtual void visit_roots(RootVisitor& visitor, bool young_only) = 0;
  virtual void visit_weak_roots(RootVisitor& visitor, bool young_only) = 0;
  /// As a marking is about to end: visits what the code on the stacks needs, and changes nothing.
  virtual void keep_running(RootVisitor& /*visitor*/) {}
  /// A marking has ended. It has cleared weak roots and `code_roots`, and said which class groups are dying.
  virtual void unload() {}

 protected:
  ~World() = default;
};

enum class Collection : u8 {
  Young,  // also starts and ends markings, and compacts a little
  Full,
  LastResort,  // Full, and clears soft references
};

/// Reads the heap's flags. The error is a message for the user.
Result<void, std::string> initialize();

/// Zeroed memory for an object that does not fit the buffer, which may be refilled. 0 if a collection is needed.
/// Thread-safe. `collected` says that the world is still stopped after one, so the heap may grow up to its limit.
Address allocate(AllocationBuffer& buffer, size_t bytes, bool collected = false);

/// With the world stopped.
void collect(Collection kind, World& world);
u64 collection_count();

/// For one thread, which need not stop with the world: marks, and gives memory back. Returns when it wants a young
/// collection. Without that thread, marking is done in pauses, later.
void work_in_background();

/// Asks for a marking of the whole heap; a thorough one first makes all objects old. Returns what `markings_ended` will
/// be once it is over. Thread-safe.
u32 request_marking(bool is_thorough);
/// Waiters on it are woken.
std::atomic<u32>& markings_ended();

/// The references that collections have cleared, chained through `discovered`. The collector adds at the head.
Object*& pending_references();

/// A pinned object does not move, and blocks no collection. Thread-safe; pins nest. Something else must keep it alive.
void pin(Object* object);
void unpin(Object* object);

size_t max_bytes();
size_t committed_bytes();
size_t used_bytes();
/// The addresses that the heap has used so far.
std::pair<Address, Address> extent();
size_t resident_table_bytes();

struct Statistics {
  i64 collection_nanos = 0;
  size_t most_before_collection = 0;  // bytes in use
  size_t after_last_collection = 0;
};
/// Changes only while the world is stopped.
Statistics& statistics();

}  // namespace carafe::heap
