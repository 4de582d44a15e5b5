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
  Root add(Object* object);
  void remove(Root root);
  static void set(Root root, Object* object);
  bool contains(Root root);

  /// With the world stopped. `young_only` skips the slots known to hold nothing young.
  void visit(RootVisitor& visitor, bool young_only);

 private:
  struct Chunk;

  Mutex mutex_;
  Chunk* chunks_ = nullptr;
  Root free_ = nullptr;
};

/// Roots that belong to no loader. The collector clears a weak one when only weak roots reach its object.
RootList& strong_roots();
RootList& weak_roots();

}  // namespace carafe
