// The layout of objects.
//
// An `Object*` is good only until the next safepoint: anything that takes a Thread may collect, unless it says
// otherwise. Hold a Handle across it.
#pragma once

#include <atomic>
#include <span>

#include "base/check.h"
#include "model/low_memory.h"

namespace carafe {

class Class;
class Object;

constexpr int kReferenceShift = 3;
constexpr size_t kObjectAlignment = 1 << kReferenceShift;

/// A reference inside an object: the address over 8. Store one with `heap::store`.
struct HeapRef {
  u32 bits;

  static HeapRef to(const Object* object) { return {static_cast<u32>(address_of(object) >> kReferenceShift)}; }
  Object* get() const { return pointer_at<Object>(Address{bits} << kReferenceShift); }
};

/// The second half of the header. 0 is unlocked and without a hash; otherwise the low two bits say what the rest is.
namespace lock_word {
constexpr u32 kTagMask = 3;
constexpr u32 kThin = 1;      // the owner's lock id in the top 22 bits, then 8 bits of recursions
constexpr u32 kHashed = 2;    // an identity hash of 30 bits
constexpr u32 kInflated = 3;  // the number of a Monitor, which has both
constexpr int kPayloadShift = 2;
constexpr int kOwnerShift = 10;
constexpr u32 kOneRecursion = 1 << kPayloadShift;
constexpr u32 kRecursionMask = 0xFF << kPayloadShift;
}  // namespace lock_word

/// In debug builds, stops the VM if this is not a current object: a pointer kept across a collection, most likely.
void check_object(const Object* object);
/// Set by the heap.
inline bool (*is_current_object)(const Object* object);

class Object : Pinned {
 public:
  static constexpr u32 kClassOffset = 0;
  static constexpr u32 kLockWordOffset = 4;
  static constexpr u32 kHeaderSize = 8;

  Class* klass() const {
    if (kDebug) check_object(this);
    return class_;
  }
  void set_class(Class* klass) { class_ = klass; }
  std::atomic<u32>& lock_word() { return lock_word_; }

  template <class T>
  T& at(size_t offset) {
    if (kDebug) check_object(this);
    return *pointer_at<T>(address_of(this) + offset);
  }

 private:
  Low<Class> class_;
  std::atomic<u32> lock_word_;
};

class Array : public Object {
 public:
  static constexpr u32 kLengthOffset = 8;
  static constexpr i32 kMaxLength = INT32_MAX - 2;

  static constexpr u32 elements_offset(Type element) { return size_of(element) == 8 ? 16 : 12; }
  static constexpr size_t size_for(Type element, size_t length) {
    return align_up(elements_offset(element) + (length << size_shift_of(element)), kObjectAlignment);
  }

  i32 length() const { return length_; }
  void set_length(i32 length) { length_ = length; }
  u8* data(Type element) { return &at<u8>(elements_offset(element)); }

 private:
  i32 length_;
};

template <class T>
class ArrayOf : public Array {
 public:
  std::span<T> elements() { return {&at<T>(sizeof(T) == 8 ? 16 : 12), static_cast<size_t>(length())}; }
};

using ByteArray = ArrayOf<i8>;
using CharArray = ArrayOf<u16>;
using IntArray = ArrayOf<i32>;
using LongArray = ArrayOf<i64>;

class ObjectArray : public ArrayOf<HeapRef> {
 public:
  Object* get(size_t index) { return elements()[index].get(); }
};

/// Offsets of the fields that the collector treats specially, known once their classes are loaded.
struct SpecialOffsets {
  u32 mirror_class;  // the Low<Class> that a java.lang.Class stands for
  u32 referent;
  u32 discovered;
  u32 reference_next;
};
inline SpecialOffsets special_offsets;

/// The class that a java.lang.Class stands for.
inline Class* class_of_mirror(Object* mirror) { return mirror->at<Low<Class>>(special_offsets.mirror_class); }

}  // namespace carafe
