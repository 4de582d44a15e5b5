// What the young and the full collection share: finding an object's references, and deciding the fate of
// java.lang.ref's. Private to this folder.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "heap/heap.h"
#include "heap/regions.h"
#include "model/references.h"

namespace carafe::heap {

/// A bit for each word of the heap, clear between collections.
class MarkBitmap {
 public:
  static constexpr size_t kBytesPerWord = 64 * kObjectAlignment;

  bool initialize() { return (words_ = make_side_table<u64>(kBytesPerWord)) != nullptr; }
  u64& word_of(Address address) const { return words_[address / kBytesPerWord]; }
  static u64 bit_of(Address address) { return u64{1} << (address / kObjectAlignment % 64); }

  bool is_marked(const Object* object) const { return (word_of(address_of(object)) & bit_of(address_of(object))) != 0; }
  void mark(Address start, size_t bytes) const {
    Address last = start + bytes - kObjectAlignment;
    u64* word = &word_of(start);
    u64 bits = ~(bit_of(start) - 1);
    for (; word != &word_of(last); bits = ~u64{0}) *word++ |= bits;
    *word |= bits & (2 * bit_of(last) - 1);
  }
  /// Marks just the first word, atomically. False if it was marked already.
  bool try_mark_start(const Object* object) const {
    u64 bit = bit_of(address_of(object));
    return (std::atomic_ref(word_of(address_of(object))).fetch_or(bit) & bit) == 0;
  }
  /// The first marked address from `from` on, or `end`.
  Address next_marked(Address from, Address end) const {
    if (from >= end) return end;
    u64 bits = word_of(from) & ~(bit_of(from) - 1);
    for (from = align_down(from, kBytesPerWord); bits == 0; bits = word_of(from)) {
      if ((from += kBytesPerWord) >= end) return end;
    }
    return from + std::countr_zero(bits) * kObjectAlignment;
  }
  void clear(const Region& region) const {
    std::memset(&word_of(region.start()), 0, kRegionSize / kBytesPerWord * sizeof(u64));
  }

 private:
  u64* words_ = nullptr;
};

inline MarkBitmap marks;

/// Makes a region whose marked objects stay where they are a walkable old one.
void zero_unmarked(Region& region);

/// Collects the References that a trace meets, and decides them once it ends. A Tracer offers `is_reached(Object*)`,
/// `trace(HeapRef&)`, which keeps the slot's object alive and the slot right, and `drain()`.
template <class Tracer>
class ReferenceProcessor {
 public:
  ReferenceProcessor(Tracer& tracer, bool clears_soft) : tracer_(tracer), clears_soft_(clears_soft) {}

  /// False if the caller must trace the referent as it does any other slot.
  [[nodiscard]] bool discover(Object* reference, ReferenceStrength strength) {
    HeapRef& referent = slot_at(reference, special_offsets.referent);

    // A FinalReference keeps its referent from the time that it is enqueued, which its `next` records.
    bool is_strong = strength == ReferenceStrength::Strong || (strength == ReferenceStrength::Soft && !clears_soft_) ||
                     (strength == ReferenceStrength::Final &&
                      (is_reviving_ || slot_at(reference, special_offsets.reference_next).bits != 0));
    if (referent.bits == 0 || is_strong || tracer_.is_reached(referent.get())) return false;
    (strength == ReferenceStrength::Final     ? final_
     : strength == ReferenceStrength::Phantom ? phantom_
                                              : weak_)
        .push_back(reference);
    return true;
  }

  void take_over(const ReferenceProcessor& other) {
    for (auto list : {&ReferenceProcessor::weak_, &ReferenceProcessor::final_, &ReferenceProcessor::phantom_}) {
      (this->*list).insert((this->*list).end(), (other.*list).begin(), (other.*list).end());
    }
  }

  /// After the strong trace has been drained.
  void finish() {
    clear_unreached(weak_);
    // All are decided before any is revived, or one finalizable object would keep another from being finalized.
    for (Object* reference : final_) {
      if (tracer_.is_reached(slot_at(reference, special_offsets.referent).get())) continue;
      set(reference, special_offsets.reference_next, reference);
      enqueue(reference);
    }
    is_reviving_ = true;
    for (Object* reference : final_) tracer_.trace(slot_at(reference, special_offsets.referent));
    tracer_.drain();
    clear_unreached(weak_);
    clear_unreached(phantom_);
  }

 private:
  static void set(Object* reference, u32 offset, Object* value) {
    slot_at(reference, offset) = HeapRef::to(value);
    dirty_card(&slot_at(reference, offset));
  }

  static void enqueue(Object* reference) {
    set(reference, special_offsets.discovered, std::exchange(pending_references(), reference));
  }

  void clear_unreached(std::vector<Object*>& references) {
    for (Object* reference : references) {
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
  bool clears_soft_;
  bool is_reviving_ = false;
  std::vector<Object*> weak_, final_, phantom_;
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

template <class Function>
void visit_strong_roots(World& world, bool young_only, Function function) {
  RootFunction visitor(function);
  world.visit_roots(visitor, young_only);
  visitor.visit_nullable(&pending_references());
}

template <class Function>
void visit_weak_roots(World& world, bool young_only, Function function) {
  RootFunction visitor(function);
  world.visit_weak_roots(visitor, young_only);
}

/// For each worker, the old region that it promotes into next; may be null.
inline std::vector<Region*>& promotion_regions = *new std::vector<Region*>;

struct YoungPlan {
  size_t survivor_bytes;  // how much of what was in eden may stay young
  bool is_parallel;
  bool moves_everything;  // the old generation too
};

/// In bytes.
struct YoungOutcome {
  size_t kept_young = 0;
  size_t promoted_from_eden = 0;
  size_t promoted_survivors = 0;
};

/// Copies what is alive in the young regions.
YoungOutcome collect_young(World& world, const YoungPlan& plan);

bool initialize_compaction();
/// Marks the whole heap and slides what is alive downward. All of it is old afterwards.
void collect_fully(World& world, bool clear_soft);

}  // namespace carafe::heap
