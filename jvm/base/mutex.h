// A mutex for short sections. It spins for a while before it sleeps, since sleeping costs far more than they take.
#pragma once

#include <mutex>

namespace carafe {

/// False if the mutex stayed taken.
inline bool try_lock_patiently(std::mutex& mutex) {
  constexpr int kTries = 100;
  for (int tries = 0; tries < kTries; tries++) {
    if (mutex.try_lock()) return true;
    __builtin_ia32_pause();
    __builtin_ia32_pause();
  }
  return false;
}

class Mutex {
 public:
  void lock() {
    if (!try_lock_patiently(mutex_)) mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

}  // namespace carafe
