// What threads are doing and which locks they hold, for the management beans and for thread dumps.
#pragma once

#include <string>
#include <vector>

#include "runtime/frames.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {

/// Its classes stay only under an AllClassesHeld.
struct ThreadSnapshot {
  struct Monitor {
    Handle<> object;
    i32 depth;  // the position in `frames` of the one that locked it
  };
  bool is_parked() const { return status == ThreadStatus::Parked || status == ThreadStatus::TimedParked; }

  Handle<> java_thread;  // null if it is not alive
  Handle<> lock;         // that it is blocked on, waits on or is parked for
  Handle<> lock_owner;
  ThreadStatus status = ThreadStatus::New;
  i64 times_blocked = 0, times_waited = 0;
  std::vector<Activation> frames;
  std::vector<Monitor> monitors;
  std::vector<Handle<>> synchronizers;
};

/// A null subject gives an empty one. Finding the synchronizers takes a look at every object.
std::vector<ThreadSnapshot> take_snapshots(Thread& thread, const StopTheWorld& world, std::span<Thread* const> subjects,
                                           size_t most_frames, bool with_synchronizers);
std::vector<Thread*> listed_threads(const StopTheWorld& world);

/// The cycles of threads that each want a lock which the next holds.
std::vector<std::vector<const ThreadSnapshot*>> find_deadlocks(const std::vector<ThreadSnapshot>& all,
                                                               bool with_synchronizers);

/// As `jstack` prints it.
std::string thread_dump(Thread& thread, bool with_synchronizers);

}  // namespace carafe::jdk
