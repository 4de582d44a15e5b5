// Metadata lies below 2 GB, so a pointer to it takes 32 bits: in an object's header, a table or an instruction.
#pragma once

#include <atomic>

#include "base/arena.h"
#include "base/types.h"

namespace carafe {

template <class T>
class Low {
 public:
  Low() = default;
  Low(T* pointer) : bits_(static_cast<u32>(address_of(pointer))) {}

  operator T*() const { return pointer_at<T>(bits_); }
  T* operator->() const { return *this; }
  T* get() const { return *this; }

  /// For a pointer that other threads read without a lock.
  T* acquire() const { return pointer_at<T>(__atomic_load_n(&bits_, __ATOMIC_ACQUIRE)); }
  void release(T* pointer) { __atomic_store_n(&bits_, static_cast<u32>(address_of(pointer)), __ATOMIC_RELEASE); }

  /// Sets it if it is null. Returns what it then holds.
  T* publish(T* pointer) {
    u32 found = 0;
    bool was_null = __atomic_compare_exchange_n(&bits_, &found, static_cast<u32>(address_of(pointer)), false,
                                                __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return was_null ? pointer : pointer_at<T>(found);
  }

 private:
  u32 bits_ = 0;
};

namespace low_memory {

constexpr size_t kAlignment = 512;

bool initialize();
/// Zeroed and aligned to kAlignment.
void* take(size_t bytes);
void give_back(void* chunk, size_t bytes);
size_t used();
/// Beyond this much in use, no class should be defined.
size_t limit();
std::pair<Address, Address> extent();

inline constexpr Arena::Source kSource = {take, give_back};

}  // namespace low_memory
}  // namespace carafe
