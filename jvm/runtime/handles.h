// Handles keep an object across anything that can collect.
//
// A Handle points to a slot in its thread's handle area, which the collector updates. A HandleMark frees, when it
// goes out of scope, all handles made since. A function that returns a handle leaves the marking to its caller.
// JNI's local references are slots of the same area.
#pragma once

#include <type_traits>

#include "model/object.h"
#include "model/roots.h"

namespace carafe {

/// A stack of slots in aligned chunks, so that `top` alone says where it ends: restoring `top` frees.
class HandleArea : Pinned {
 public:
  static constexpr size_t kChunkSize = 4 * KB;

  HandleArea();
  ~HandleArea();

  Object** add(Object* object) {
    DCHECK(forbidden_ == 0);
    if (kDebug && object != nullptr) check_object(object);
    if (address_of(top) % kChunkSize == 0) [[unlikely]]
      enter_next_chunk();
    *top = object;
    return top++;
  }
  /// For JNI, which also frees single slots, by nulling them: takes one of the last few again if it can.
  Object** add_reusing(Object* object);
  void remove(Object** slot);
  /// JNI's local frames. A frame starts with a slot that holds the floor before it, tagged so that it is no reference.
  void push_frame();
  void pop_frame();
  bool contains(Object** slot) const;
  void visit(RootVisitor& visitor);

  Object** top;
  /// Where the slots of the innermost native method, or local frame, begin. Nothing below it is reused.
  Object** floor;

 private:
  friend class NoHandleMark;
  friend class ResetNoHandleMark;
  struct Chunk;

  void enter_next_chunk();

  Chunk* first_;
  int forbidden_ = 0;
};

template <class T = Object>
class Handle {
 public:
  /// Holds null.
  Handle() = default;
  Handle(HandleArea& area, T* object) : slot_(object == nullptr ? nullptr : area.add(object)) {}
  template <class U>
  requires std::is_base_of_v<T, U> Handle(Handle<U> other) : slot_(other.slot()) {}

  /// Over any slot that the collector updates: a Root, or a JNI reference. A null slot is null.
  static Handle at(Object** slot) {
    Handle handle;
    handle.slot_ = slot;
    return handle;
  }

  T* get() const { return slot_ == nullptr ? nullptr : static_cast<T*>(*slot_); }
  T* operator->() const { return static_cast<T*>(*slot_); }
  bool is_null() const { return get() == nullptr; }
  Object** slot() const { return slot_; }
  template <class U>
  Handle<U> as() const {
    return Handle<U>::at(slot_);
  }

 private:
  Object** slot_ = nullptr;
};

class HandleMark : Pinned {
 public:
  explicit HandleMark(HandleArea& area) : area_(area), top_(area.top) {}
  ~HandleMark() { area_.top = top_; }

 private:
  HandleArea& area_;
  Object** top_;
};

/// Asserts that no handle is made in its scope, where nothing would free it.
class NoHandleMark : Pinned {
 public:
  explicit NoHandleMark(HandleArea& area) : area_(area) {
    if (kDebug) area_.forbidden_++;
  }
  ~NoHandleMark() {
    if (kDebug) area_.forbidden_--;
  }

 private:
  HandleArea& area_;
};

/// Lifts the enclosing NoHandleMarks.
class ResetNoHandleMark : Pinned {
 public:
  explicit ResetNoHandleMark(HandleArea& area) : area_(area) {
    if (kDebug) saved_ = std::exchange(area_.forbidden_, 0);
  }
  ~ResetNoHandleMark() {
    if (kDebug) area_.forbidden_ = saved_;
  }

 private:
  HandleArea& area_;
  int saved_ = 0;
};

}  // namespace carafe
