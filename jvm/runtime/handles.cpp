#include "runtime/handles.h"

namespace carafe {

constexpr Address kFrameMarker = 1;

struct alignas(HandleArea::kChunkSize) HandleArea::Chunk {
  /// The top of a full chunk is its end, and that of an empty one is past the header, so one byte back is inside.
  static Chunk* ending_at(Object** top) { return pointer_at<Chunk>(align_down(address_of(top) - 1, kChunkSize)); }

  Chunk* next = nullptr;
  Chunk* previous = nullptr;
  Object* slots[kChunkSize / sizeof(Object*) - 2];
};

HandleArea::HandleArea() : first_(new Chunk) { top = floor = first_->slots; }

HandleArea::~HandleArea() {
  while (first_ != nullptr) delete std::exchange(first_, first_->next);
}

void HandleArea::enter_next_chunk() {
  Chunk* full = Chunk::ending_at(top);
  if (full->next == nullptr) (full->next = new Chunk)->previous = full;
  top = full->next->slots;
}

Object** HandleArea::add_reusing(Object* object) {
  constexpr int kReach = 8;
  Object** first = Chunk::ending_at(top)->slots;
  for (Object** slot = top; slot != floor && slot != first && top - slot < kReach;) {
    if (*--slot == nullptr) return &(*slot = object);
  }
  return add(object);
}

void HandleArea::remove(Object** slot) {
  *slot = nullptr;
  while (top != floor) {
    Chunk* chunk = Chunk::ending_at(top);
    if (top == chunk->slots && chunk->previous != nullptr) {
      top = std::end(chunk->previous->slots);
    } else if (top != chunk->slots && top[-1] == nullptr) {
      top--;
    } else {
      return;
    }
  }
}

void HandleArea::push_frame() {
  Object** marker = add(nullptr);
  *marker = pointer_at<Object>(address_of(std::exchange(floor, top)) | kFrameMarker);
}

void HandleArea::pop_frame() {
  if (floor == first_->slots || (address_of(floor[-1]) & kFrameMarker) == 0) return;
  top = floor - 1;
  floor = pointer_at<Object*>(address_of(*top) & ~kFrameMarker);
}

bool HandleArea::contains(Object** slot) const {
  for (Chunk* chunk = first_; chunk != Chunk::ending_at(top); chunk = chunk->next) {
    if (chunk == Chunk::ending_at(slot + 1)) return true;
  }
  return slot >= Chunk::ending_at(top)->slots && slot < top;
}

void HandleArea::visit(RootVisitor& visitor) {
  for (Chunk* chunk = first_;; chunk = chunk->next) {
    bool is_last = chunk == Chunk::ending_at(top);
    Object** end = is_last ? top : std::end(chunk->slots);
    for (Object** slot = chunk->slots; slot != end; slot++) {
      if ((address_of(*slot) & kFrameMarker) == 0) visitor.visit_nullable(slot);
    }
    if (is_last) return;
  }
}

}  // namespace carafe
