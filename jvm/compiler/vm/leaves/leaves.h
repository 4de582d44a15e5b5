// What the files of stand-ins share. Nothing in them throws or reaches a safepoint.
#pragma once

#include <algorithm>

#include "compiler/stand_ins.h"
#include "cpu/x86_64/features.h"
#include "runtime/known.h"

namespace carafe::compiler {

using u128 = unsigned __int128;

template <class T>
T* elements_of(Array* array) {
  return &array->at<T>(sizeof(T) == 8 ? 16 : 12);
}

/// Whether the array, whose elements are of type Stored, has that many of type T from `start` on.
template <class T, class Stored = T>
bool has_range(Array* array, i32 start, i64 count) {
  return array != nullptr && (start | count) >= 0 && start + count <= array->length() / i32{sizeof(T) / sizeof(Stored)};
}

/// Null unless the array has that range.
template <class T, class Stored = T>
T* range_of(Array* array, i32 start, i64 count) {
  return has_range<T, Stored>(array, start, count) ? elements_of<T>(array) + start : nullptr;
}

/// The offset of a field that the object's class or one of its superclasses declares.
u32 inherited_offset(Object* object, Name name);

/// Each takes a position in its own list.
Address vector_stand_in(size_t position);
Address sort_stand_in(size_t position);
Address digest_stand_in(size_t position);
Address cipher_stand_in(size_t position);
Address number_stand_in(size_t position);

#define CARAFE_ADDRESS_OF_STAND_IN(holder, name, descriptor, declines, writes, function) \
  reinterpret_cast<void*>(+function),
/// Defines one of those.
#define CARAFE_FIND_STAND_INS(finder, LIST)                               \
  Address finder(size_t position) {                                       \
    static void* const kFunctions[] = {LIST(CARAFE_ADDRESS_OF_STAND_IN)}; \
    return address_of(kFunctions[position]);                              \
  }

}  // namespace carafe::compiler
