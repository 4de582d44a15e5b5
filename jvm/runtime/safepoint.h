// Stopping the world, and locks that may be held across a safepoint.
//
// A plain std::mutex is right for a section that reaches no safepoint. Any other needs a VmLock.
#pragma once

#include <mutex>
#include <span>

#include "runtime/thread.h"

namespace carafe {

/// Holds a mutex for its scope, and is Safe while it waits. Taking it is a safepoint.
class VmLock : Pinned {
 public:
  VmLock(Thread& thread, std::mutex& mutex);
  ~VmLock() { mutex_.unlock(); }

 private:
  std::mutex& mutex_;
};

/// For its scope, every other thread is Safe and stays so. Entering it is a safepoint; nothing inside may be one.
class StopTheWorld : Pinned {
 public:
  explicit StopTheWorld(Thread& thread);
  ~StopTheWorld();

  /// With the caller.
  std::span<Thread* const> threads() const;

 private:
  Thread& thread_;
  VmLock lock_;
};

/// For its scope no thread attaches or detaches. Entering it is a safepoint; nothing inside may be one.
class ThreadList : Pinned {
 public:
  explicit ThreadList(Thread& thread);
  std::span<Thread* const> threads() const;

 private:
  VmLock lock_;
};

}  // namespace carafe
