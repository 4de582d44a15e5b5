#include "runtime/handles.h"

namespace carafe {

struct alignas(HandleArea::kChunkSize) HandleArea::Chunk {
  /// The top of a full chunk is its end, and that of an empty one is past the header, so one byte back is inside.
  static Chunk* ending_at(Object** top) { return pointer_at<Chunk>(align_down(address_of(top) - 1, kChunkSize)); }

  Chunk* next = nullptr;
  Object* slots[kChunkSize / sizeof(Object*) - 1];
};

HandleArea::HandleArea() : first_(new Chunk) { top = first_->slots; }

HandleArea::~HandleArea() {
  while (first_ != nullptr) delete std::exchange(first_, first_->next);
}

void HandleArea::enter_next_chunk() {
  Chunk* full = Chunk::ending_at(top);
  if (full->next == nullptr) full->next = new Chunk;
  top = full->next->slots;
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
    for (Object** slot = chunk->slots; slot != end; slot++) visitor.visit_nullable(slot);
    if (is_last) return;
  }
}

}  // namespace carafe
