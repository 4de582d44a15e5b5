// The write barrier: after a reference is stored in an object, the card that covers the slot is dirtied.
#pragma once

#include "model/object.h"

namespace carafe::heap {

constexpr int kCardShift = 9;
constexpr u8 kCleanCard = 0;
constexpr u8 kDirtyCard = 1;

/// The card of an address is `card_table[address >> kCardShift]`. In low memory.
inline u8* card_table;

inline void dirty_card(const void* slot) { card_table[address_of(slot) >> kCardShift] = kDirtyCard; }

/// After storing references anywhere in the range.
inline void dirty_cards(const void* start, size_t bytes) {
  if (bytes == 0) return;
  size_t first = address_of(start) >> kCardShift;
  size_t last = (address_of(start) + bytes - 1) >> kCardShift;
  std::memset(card_table + first, kDirtyCard, last - first + 1);
}

inline void store(HeapRef& slot, const Object* value) {
  if (kDebug && value != nullptr) check_object(value);
  __atomic_store_n(&slot.bits, HeapRef::to(value).bits, __ATOMIC_RELEASE);
  dirty_card(&slot);
}

/// Without a bounds or type check.
inline void store(ObjectArray* array, size_t index, const Object* value) { store(array->elements()[index], value); }

}  // namespace carafe::heap
