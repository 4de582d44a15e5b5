// References held outside the heap, in slots that never move and lie in low memory, so that code can name them.
#pragma once

#include "base/mutex.h"
#include "model/low_memory.h"

namespace carafe {

class Object;

class RootVisitor {
 public:
  /// May change the slot, which does not hold null. Returns whether the next young collection must see it again.
  virtual bool visit(Object** slot) = 0;

  void visit_nullable(Object** slot) {
    if (*slot != nullptr) visit(slot);
  }

 protected:
  ~RootVisitor() = default;
};

/// A slot of a RootList. Read it freely while running; write it only through RootList.
using Root = Object**;

/// Thread-safe. Nothing here reaches a safepoint.
class RootList : Pinned {
 public:
  ~RootList();

  Root add(Object* object);
  void remove(Root root);
  static void set(Root root, Object* object);
  bool contains(Root root);
  /// Gives the visitor a copy of each slot, so other threads may run.
  void read(RootVisitor& visitor);

  /// With the world stopped. `young_only` skips the slots that have not been set since a visit of them returned false.
  void visit(RootVisitor& visitor, bool young_only) {
    if (!young_only || may_hold_young_) visit_chunks(visitor, young_only);
  }

 private:
  struct Chunk;

  void visit_chunks(RootVisitor& visitor, bool young_only);

  Mutex mutex_;
  Chunk* chunks_ = nullptr;
  Root free_ = nullptr;
  bool may_hold_young_ = false;
};

/// Roots that belong to no loader. The collector clears a weak one when only weak roots reach its object.
RootList& strong_roots();
RootList& weak_roots();
/// What compiled code refers to. They are weak, but only a marking of the whole heap clears them.
RootList& code_roots();

}  // namespace carafe
