// What all tracing shares: the roots, and deciding the fate of java.lang.ref's references. Private to this folder.
#pragma once

#include <algorithm>
#include <vector>

#include "heap/bitmap.h"
#include "heap/heap.h"
#include "model/class_group.h"
#include "model/references.h"

namespace carafe::heap {

/// Of a slot that a running thread may be changing.
inline Object* load(const HeapRef& slot) { return HeapRef{__atomic_load_n(&slot.bits, __ATOMIC_RELAXED)}.get(); }

/// Collects the References that a trace meets, and decides them once it ends. A Tracer offers `is_reached(Object*)`,
/// `trace(HeapRef&)`, which keeps the slot's object alive and the slot right, and `drain()`.
template <class Tracer>
class ReferenceProcessor {
 public:
  explicit ReferenceProcessor(Tracer& tracer) : tracer_(tracer) {}

  void reset(bool clears_soft) {
    clears_soft_ = clears_soft;
    is_reviving_ = false;
    for (auto list : kLists) this->*list = List();
  }

  /// False if the caller must trace the referent as it does any other slot.
  [[nodiscard]] bool discover(Object* reference, ReferenceStrength strength) {
    Object* referent = referent_of(reference);
    // A FinalReference keeps its referent from the time that it is enqueued, which its `next` records.
    bool is_strong = strength == ReferenceStrength::Strong || (strength == ReferenceStrength::Soft && !clears_soft_) ||
                     (strength == ReferenceStrength::Final &&
                      (is_reviving_ || slot_at(reference, special_offsets.reference_next).bits != 0));
    if (is_strong || tracer_.is_reached(referent)) return false;
    (strength == ReferenceStrength::Final     ? final_
     : strength == ReferenceStrength::Phantom ? phantom_
                                              : weak_)
        .push_back(HeapRef::to(reference));
    return true;
  }

  void take_over(ReferenceProcessor& other) {
    for (auto list : kLists) {
      (this->*list).insert((this->*list).end(), (other.*list).begin(), (other.*list).end());
      (other.*list).clear();
    }
  }

  /// Forgets those whose referents have been reached since, which is right only if nothing moves.
  template <class Condition>
  void forget_reached(Condition must_stop) {
    for (auto list : kLists) {
      std::erase_if(this->*list,
                    [&](HeapRef each) { return !must_stop() && tracer_.is_reached(referent_of(each.get())); });
    }
  }

  /// After the strong trace has been drained.
  void finish() {
    clear_unreached(weak_);
    // All are decided before any is revived, or one finalizable object would keep another from being finalized.
    for (HeapRef each : final_) {
      Object* reference = each.get();
      if (tracer_.is_reached(referent_of(reference))) continue;
      set(reference, special_offsets.reference_next, reference);
      enqueue(reference);
    }
    is_reviving_ = true;
    for (HeapRef each : final_) tracer_.trace(slot_at(each.get(), special_offsets.referent));
    tracer_.drain();
    clear_unreached(weak_);
    clear_unreached(phantom_);
  }

 private:
  using List = std::vector<HeapRef>;

  static Object* referent_of(Object* reference) { return load(slot_at(reference, special_offsets.referent)); }

  static void set(Object* reference, u32 offset, Object* value) {
    slot_at(reference, offset) = HeapRef::to(value);
    dirty_card(&slot_at(reference, offset));
  }

  static void enqueue(Object* reference) {
    set(reference, special_offsets.discovered, std::exchange(pending_references(), reference));
  }

  void clear_unreached(List& references) {
    constexpr size_t kAhead = 8;
    for (size_t i = 0; i < references.size(); i++) {
      __builtin_prefetch(references[std::min(i + kAhead, references.size() - 1)].get(), 1);
      Object* reference = references[i].get();
      HeapRef& referent = slot_at(reference, special_offsets.referent);
      if (tracer_.is_reached(referent.get())) {
        tracer_.trace(referent);
      } else {
        referent = {};
        enqueue(reference);
      }
    }
    references.clear();
  }

  Tracer& tracer_;
  bool clears_soft_ = false;
  bool is_reviving_ = false;
  List weak_, final_, phantom_;
  static constexpr List ReferenceProcessor::*kLists[] = {&ReferenceProcessor::weak_, &ReferenceProcessor::final_,
                                                         &ReferenceProcessor::phantom_};
};

/// Makes a RootVisitor of a function.
template <class Function>
class RootFunction final : public RootVisitor {
 public:
  explicit RootFunction(Function function) : function_(function) {}
  bool visit(Object** slot) override { return function_(slot); }

 private:
  Function function_;
};

/// Calls `function(Object** root, bool is_strong)`, which answers as a RootVisitor does. The roots that are not strong
/// are those of compiled code, and of classes that marking has not reached: they keep only young objects alive.
template <class Function>
void visit_roots(World& world, bool young_only, Function function) {
  bool is_strong = true;
  RootFunction visitor([&](Object** root) { return function(root, is_strong); });
  world.visit_roots(visitor, young_only);
  visitor.visit_nullable(&pending_references());
  ClassGroup::for_each([&](ClassGroup& group) {
    is_strong = group.is_permanent || group.is_reached;
    group.roots.visit(visitor, young_only);
  });
  is_strong = false;
  code_roots().visit(visitor, young_only);
}

template <class Function>
void visit_weak_roots(World& world, bool young_only, Function function) {
  RootFunction visitor(function);
  world.visit_weak_roots(visitor, young_only);
}

}  // namespace carafe::heap
