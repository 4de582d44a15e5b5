// Marking the old generation, mostly while the program runs. Private to this folder.
//
// The write barrier only dirties cards, so this is marking by incremental update, and each young collection does the
// updating: it marks whatever old object it sees from a root, a young object, or a marked object's dirty card. What it
// promotes is born marked. So at the end of any young collection, marking is complete as soon as its stacks are empty.
// Marking never looks into a young object, and is suspended while any object moves.
#pragma once

#include <deque>

#include "heap/gang.h"
#include "heap/old_space.h"
#include "heap/tracing.h"

namespace carafe::heap {

/// One worker's part of the marking.
class alignas(64) Marker : Pinned {
 public:
  /// A marked object that is still to be scanned; an array from an index on.
  struct Item {
    HeapRef object;
    u32 from;
  };

  static bool is_reached(const Object* object) { return !is_old(generation_of(object)) || marks.has(object); }

  [[gnu::always_inline]] void mark(const Object* object) {
    if (!is_reached(object)) push(object);
  }
  /// For an object that is known to be old.
  [[gnu::always_inline]] void mark_old(const Object* object) {
    if (!marks.has(object)) push(object);
  }
  /// An instance keeps its class.
  [[gnu::always_inline]] void mark_keeper(const Class* klass) {
    if (klass->keeper != nullptr) [[unlikely]]
      mark(__atomic_load_n(klass->keeper.get(), __ATOMIC_RELAXED));
  }
  /// The slot is in an old object, and refers to a sparse region.
  void remember(const HeapRef& slot, const Object* object);
  void flush_remembered() {
    if (!remembered_.empty()) old_space.remember(remembered_);
  }

  // For the ReferenceProcessor.
  [[gnu::always_inline]] void trace(const HeapRef& slot) {
    Object* object = load(slot);
    Generation generation = generation_of(object);
    if (!is_old(generation)) return;
    if (generation == Generation::Sparse) [[unlikely]]
      remember(slot, object);
    mark_old(object);
  }
  static void drain();

  ReferenceProcessor<Marker> references{*this};
  /// Whether no other thread is marking, so that this one needs no atomic operations.
  bool is_alone = false;

 private:
  friend class Marking;

  [[gnu::always_inline]] void push(const Object* object) {
    if (is_alone) {
      marks.set(object);
    } else if (!marks.set_atomically(object)) {
      return;
    }
    stack_.push_back({HeapRef::to(object), 0});
  }
  /// Scans about that many objects at most.
  void scan_some(size_t count);
  void scan(Item item);
  void count(const Object* object, size_t bytes);

  std::vector<Item> stack_;
  std::vector<Remembered> remembered_;
  size_t traced_bytes_ = 0;
};

class Marking {
 public:
  void initialize() { markers_.resize(gang_size()); }
  bool is_active() const { return is_active_; }
  Marker& marker(size_t worker) { return markers_[worker]; }

  /// With the world stopped, as are `finish` and `abandon`. The strong roots must be marked next.
  void start(bool clears_soft);
  /// Marks on so many threads. False if the deadline or `interrupt` came before the stacks were empty.
  bool advance(size_t threads, i64 deadline);
  /// Shortens the lists of references that `finish` has to go through.
  void prepare_to_finish();
  /// Just after a young collection. Decides references, weak roots and classes, and makes the marks the `starts`. The
  /// caller sweeps. False, with the marking still active, if the deadline came first.
  bool finish(World& world, i64 deadline);
  void abandon();
  /// Between markings, `marks` has stale bits until this has run without an `interrupt`.
  void clear_marks();
  bool has_stale_marks() const { return !stale_.empty(); }
  /// What the last marking found by tracing, which leaves out what was promoted meanwhile.
  size_t traced_bytes() const;

  /// While this is set, the thread that marks in the background stops soon.
  std::atomic<bool> interrupt = false;

 private:
  bool must_stop(i64 deadline) const;
  bool drain(size_t threads, i64 deadline);
  bool reach_groups(i64 deadline);

  std::deque<Marker> markers_;
  std::span<const Region> stale_;
  bool is_active_ = false;
};

inline Marking& marking = *new Marking;

}  // namespace carafe::heap
