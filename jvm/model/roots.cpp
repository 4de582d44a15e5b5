#include "model/roots.h"

namespace carafe {
namespace {

/// A free slot holds the next free one, with this bit set.
constexpr Address kFree = 1;

}  // namespace

struct RootList::Chunk {
  static Chunk* of(Root root) { return pointer_at<Chunk>(align_down(address_of(root), low_memory::kAlignment)); }

  Low<Chunk> next;
  bool may_hold_young;
  RootList* list;
  Object* slots[low_memory::kAlignment / sizeof(Object*) - 2];
};

RootList::~RootList() {
  while (chunks_ != nullptr) low_memory::give_back(std::exchange(chunks_, chunks_->next), sizeof(Chunk));
}

Root RootList::add(Object* object) {
  std::lock_guard lock(mutex_);
  if (free_ == nullptr) {
    auto* chunk = static_cast<Chunk*>(low_memory::take(sizeof(Chunk)));
    chunk->next = std::exchange(chunks_, chunk);
    chunk->list = this;
    for (Object*& slot : chunk->slots) slot = pointer_at<Object>(address_of(std::exchange(free_, &slot)) | kFree);
  }
  Root root = std::exchange(free_, pointer_at<Object*>(address_of(*free_) & ~kFree));
  set(root, object);
  return root;
}

void RootList::remove(Root root) {
  std::lock_guard lock(mutex_);
  *root = pointer_at<Object>(address_of(std::exchange(free_, root)) | kFree);
}

void RootList::set(Root root, Object* object) {
  Chunk::of(root)->may_hold_young = Chunk::of(root)->list->may_hold_young_ = true;
  __atomic_store_n(root, object, __ATOMIC_RELEASE);
}

bool RootList::contains(Root root) {
  std::lock_guard lock(mutex_);
  for (Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next) {
    if (chunk == Chunk::of(root)) return (address_of(*root) & kFree) == 0;
  }
  return false;
}

void RootList::read(RootVisitor& visitor) {
  std::lock_guard lock(mutex_);
  for (Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next) {
    for (Object*& slot : chunk->slots) {
      Object* copy = __atomic_load_n(&slot, __ATOMIC_RELAXED);
      if ((address_of(copy) & kFree) == 0) visitor.visit_nullable(&copy);
    }
  }
}

void RootList::visit_chunks(RootVisitor& visitor, bool young_only) {
  // A Safe thread, such as the compiler's, may be giving a root back.
  std::lock_guard lock(mutex_);
  bool any_young = false;
  for (Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next) {
    if (young_only && !chunk->may_hold_young) continue;
    bool young = false;
    for (Object*& slot : chunk->slots) {
      if (slot != nullptr && (address_of(slot) & kFree) == 0) young |= visitor.visit(&slot);
    }
    any_young |= chunk->may_hold_young = young;
  }
  may_hold_young_ = any_young;
}

RootList& strong_roots() {
  static auto& roots = *new RootList;
  return roots;
}

RootList& code_roots() {
  static auto& roots = *new RootList;
  return roots;
}

RootList& weak_roots() {
  static auto& roots = *new RootList;
  return roots;
}

}  // namespace carafe
