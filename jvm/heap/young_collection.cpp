// The young collection: a copy, roughly depth first, of what the roots and the dirty cards reach.
//
// Several workers may copy at once. Each has its own regions to copy into, and a race for an object is decided by a
// compare-and-swap of its header. All cards of an old region are scanned before anything is promoted into its holes,
// so no slot is traced twice.
#include <deque>

#include "heap/collections.h"
#include "heap/marking.h"

namespace carafe::heap {
namespace {

/// The class word of an object that has been copied. Its lock word is then a HeapRef to the copy.
constexpr u32 kForwarded = 1;

struct alignas(8) Header {
  u32 class_word;
  HeapRef copy;
};

std::atomic<Header>& header_of(Object* object) { return *reinterpret_cast<std::atomic<Header>*>(object); }
bool is_condemned(const Object* object) { return generation_of(object) >= Generation::FromSparse; }
/// Null is in no region, so it is not young.
bool is_young(const Object* object) { return generation_of(object) >= Generation::Survivor; }
bool stays_in_place(const Region& region) { return region.is_large() || region.is_pinned(); }

void copy_words(u64* to, const u64* from, size_t count) {
  if (count > 8) {
    std::memcpy(to, from, count * sizeof(u64));
  } else if (count > 4) {
    std::memcpy(to, from, 32);
    std::memcpy(to + count - 4, from + count - 4, 32);
  } else if (count > 1) {
    std::memcpy(to, from, 16);
    std::memcpy(to + count - 2, from + count - 2, 16);
  }
}

/// With the line before it, where its first object is likely to start. GCC would drop a call of it as useless.
[[gnu::always_inline]] inline void prefetch_card(Address card) {
  constexpr size_t kCacheLine = 64;
  __builtin_prefetch(&starts.word_of(card));
  for (Address line = card - kCacheLine; line < card + kCardSize; line += kCacheLine)
    __builtin_prefetch(pointer_at<u8>(line));
}

/// A bit for each word of the card of which either half, if it were a reference, would be to a sparse or young region.
u64 suspect_words(Address card) {
  const auto* halves = pointer_at<HeapRef>(card);
  u64 bits = 0;
#pragma GCC unroll 8
  for (size_t word = 64; word-- > 0;) {
    Generation later = std::max(generation_of(halves[2 * word].get()), generation_of(halves[2 * word + 1].get()));
    bits = 2 * bits + (later >= Generation::Sparse ? 1 : 0);
  }
  return bits;
}

Region* take_region(Generation generation) {
  static Mutex mutex;
  std::lock_guard lock(mutex);
  Region* region = pool.take(generation);
  if (region == nullptr) fatal("out of memory in the middle of a collection");
  return region;
}

/// Region::cards_scanned is this while a worker scans the region in this collection, and one more afterwards.
u32 being_scanned = 0;

using Slots = SharedWork<HeapRef*>;

class alignas(64) Worker {
 public:
  Worker(size_t number, size_t survivor_bytes, Slots* shared)
      : old_(old_space.cursors[number]),
        marker_(marking.marker(number)),
        survivor_room_(static_cast<ptrdiff_t>(survivor_bytes)),
        shared_(shared) {
    marker_.is_alone = shared == nullptr;
  }

  static bool is_reached(Object* object) {
    return !is_condemned(object) || header_of(object).load(std::memory_order_relaxed).class_word == kForwarded ||
           (stays_in_place(region_of(object)) && starts.has(object));
  }

  /// Nothing is read through a forwarding address during the collection, so relaxed order is enough.
  [[gnu::always_inline]] Object* evacuate(Object* object) {
    Header header = header_of(object).load(std::memory_order_relaxed);
    return header.class_word == kForwarded ? header.copy.get() : copy(object, header);
  }

  bool trace_root(Object** root, bool is_strong) {
    if (is_condemned(*root)) {
      *root = evacuate(*root);
    } else if (is_marking_ && is_strong) {
      marker_.mark(*root);
    }
    return is_young(*root);
  }

  [[gnu::always_inline]] void trace(HeapRef& slot) {
    Object* object = slot.get();
    if (is_condemned(object)) slot = HeapRef::to(object = evacuate(object));
    if (is_young(object) && generation_of(&slot) != Generation::Survivor) dirty_card(&slot);
  }

  /// Slots wait in a short queue between the stack and being traced, which gives their prefetch time to arrive.
  void drain() {
    constexpr size_t kQueueLength = 8, kWorthSharing = 4;
    HeapRef* queue[kQueueLength];
    for (size_t added = 0, taken = 0; added != taken || !untraced_.empty();) {
      for (; added - taken < kQueueLength && !untraced_.empty(); untraced_.pop_back()) {
        __builtin_prefetch((queue[added++ % kQueueLength] = untraced_.back())->get(), 1);
      }
      trace(*queue[taken++ % kQueueLength]);
      if (untraced_.size() >= kWorthSharing && shared_ != nullptr && shared_->is_wanted()) shared_->share(untraced_);
    }
  }

  /// In a large heap a region has few dirty cards, so those of the next few regions are fetched ahead.
  void scan_and_trace_cards(std::span<Region* const> regions) {
    constexpr size_t kQueueLength = 3;
    Region* queue[kQueueLength];
    for (size_t added = 0, taken = 0; added != taken || !regions.empty();) {
      for (; added - taken < kQueueLength && !regions.empty(); regions = regions.subspan(1)) {
        u8* cards = card_table + (regions[0]->start() >> kCardShift);
        auto* dirty = static_cast<u8*>(std::memchr(cards, kDirtyCard, kRegionSize / kCardSize));
        if (dirty == nullptr) continue;
        prefetch_card(static_cast<Address>(dirty - card_table) << kCardShift);
        queue[added++ % kQueueLength] = regions[0];
      }
      if (added != taken) try_scan_cards(*queue[taken++ % kQueueLength]);
      if (untraced_.size() > kCardSize) drain();
    }
  }

  /// Before anything is promoted into the region.
  void claim(Region* region) {
    if (region != nullptr && !try_scan_cards(*region))
      spin_until([&] { return region->cards_scanned.load(std::memory_order_acquire) == being_scanned + 1; });
  }

  /// Until no worker has anything left. This one is on its own afterwards.
  void drain_together() {
    do {
      drain();
    } while (shared_ != nullptr && shared_->refill(untraced_));
    shared_ = nullptr;
  }

  void finish() {
    for (HoleCursor& holes : old_) holes.account();
    marker_.flush_remembered();
  }

  ReferenceProcessor<Worker> references{*this};
  YoungOutcome outcome;

 private:
  /// References to the generations from `least` on matter. Those to any old object do only if it is to be marked.
  [[gnu::always_inline]] void defer(HeapRef& slot, Generation least) {
    Generation generation = generation_of(slot.get());
    if (generation < least) return;
    if (generation >= Generation::Survivor) return untraced_.push_back(&slot);
    if (generation == Generation::Sparse && generation_of(&slot) != Generation::Survivor) [[unlikely]]
      marker_.remember(slot, slot.get());
    if (least == Generation::Old) marker_.mark_old(slot.get());
  }

  [[gnu::always_inline]] void scan(Object* object, const Class* klass) {
    if (klass->layout == Layout::PrimitiveArray) return;
    if (is_marking_) marker_.mark_keeper(klass);
    Generation least = is_marking_ ? Generation::Old : Generation::Sparse;
    for_each_slot(object, klass, [&](HeapRef& slot) { defer(slot, least); });
    if (klass->layout == Layout::Reference) [[unlikely]]
      discover(object, klass);
  }

  /// A strong referent is deferred like any other slot, or a chain of References would be followed by recursion.
  [[gnu::noinline]] void discover(Object* reference, const Class* klass) {
    if (references.discover(reference, klass->strength)) return;
    bool marks_referent = is_marking_ && !marker_.references.discover(reference, klass->strength);
    defer(slot_at(reference, special_offsets.referent), marks_referent ? Generation::Old : Generation::Sparse);
  }

  /// The marking's lists cannot hold a Reference that will move again.
  bool is_for_marking(Object* object, const Class* klass) const {
    return klass->layout == Layout::Reference && is_marking_ &&
           is_old(generation_of(slot_at(object, special_offsets.referent).get()));
  }

  Object* copy(Object* object, Header header) {
    const auto* klass = pointer_at<Class>(header.class_word);
    if (stays_in_place(region_of(object))) [[unlikely]] {
      if (starts.set_atomically(object)) scan(object, klass);
      return object;
    }
    size_t bytes = size_of(object, klass);
    Generation from = generation_of(object);
    bool stays_young = from == Generation::FromEden && survivor_room_ > 0 && !is_for_marking(object, klass);
    HoleCursor& holes = old_[OldSpace::size_class_of(bytes)];
    Address memory = stays_young ? allocate_survivor(bytes) : holes.allocate(bytes);
    auto* moved = pointer_at<Object>(memory != 0 ? memory : allocate_further_on(holes, bytes));
    copy_words(reinterpret_cast<u64*>(moved), reinterpret_cast<u64*>(object), bytes / sizeof(u64));
    header_of(moved).store(header, std::memory_order_relaxed);
    Header forwarding = {kForwarded, HeapRef::to(moved)};
    if (shared_ == nullptr) {
      header_of(object).store(forwarding, std::memory_order_relaxed);
    } else if (!header_of(object).compare_exchange_strong(header, forwarding, std::memory_order_relaxed)) {
      if (stays_young) survivor_top_ -= bytes;
      if (!stays_young) holes.take_back(bytes);
      return header.copy.get();
    }
    if (stays_young) {
      survivor_room_ -= static_cast<ptrdiff_t>(bytes);
      outcome.kept_young += bytes;
    } else {
      starts.set(moved);
      if (is_marking_) marks.set_atomically(moved);
      if (from == Generation::FromEden) outcome.promoted_from_eden += bytes;
      if (from == Generation::FromSurvivor) outcome.promoted_survivors += bytes;
    }
    scan(moved, klass);
    return moved;
  }

  Address allocate_survivor(size_t bytes) {
    if (survivor_top_ + bytes > survivor_end_) [[unlikely]] {
      survivor_top_ = take_region(Generation::Survivor)->start();
      survivor_end_ = survivor_top_ + kRegionSize;
    }
    return std::exchange(survivor_top_, survivor_top_ + bytes);
  }

  [[gnu::noinline]] Address allocate_further_on(HoleCursor& holes, size_t bytes) {
    // Regions whose holes are all too small must not make the pause long.
    constexpr int kMostDisappointments = 4;
    OldSpace::SizeClass size_class = OldSpace::size_class_of(bytes);
    while (!holes.find_hole(bytes)) {
      Region* next =
          disappointments_[size_class] < kMostDisappointments ? old_space.take_recyclable(size_class) : nullptr;
      if (next != nullptr) {
        claim(next);
      } else {
        clean_cards(*(next = take_region(Generation::Old)));
        next->cards_scanned = being_scanned + 1;
      }
      Region* left = holes.region();
      if (holes.enter(next) < kRegionSize / 32) disappointments_[size_class]++;
      if (left != nullptr) old_space.leave(*left, size_class);
      if (Address memory = holes.allocate(bytes)) return memory;
    }
    return holes.allocate(bytes);
  }

  /// Defers the slots of its dirty cards, and copies nothing. False if another worker has begun that.
  bool try_scan_cards(Region& region) {
    constexpr size_t kCards = kRegionSize / kCardSize, kAhead = 4;
    u32 before = region.cards_scanned.load(std::memory_order_relaxed);
    if (before - being_scanned <= 1 || !region.cards_scanned.compare_exchange_strong(before, being_scanned))
      return false;
    Address dirty[kCards];
    size_t count = 0;
    auto* words = reinterpret_cast<u64*>(card_table + (region.start() >> kCardShift));
    for (size_t i = 0; i < kCards / sizeof(u64); i++) {
      static_assert(kCleanCard == 0 && kDirtyCard == 1);
      if (words[i] == 0) continue;
      for (u64 bits = std::exchange(words[i], 0); bits != 0; bits &= bits - 1)
        dirty[count++] = region.start() + (i * sizeof(u64) + std::countr_zero(bits) / 8) * kCardSize;
    }
    for (size_t i = 0, fetched = 1; i < count; i++) {
      for (; fetched < std::min(count, i + kAhead); fetched++) prefetch_card(dirty[fetched]);
      scan_card(region, dirty[i]);
    }
    region.cards_scanned.store(being_scanned + 1, std::memory_order_release);
    return true;
  }

  [[gnu::always_inline]] void scan_part(Object* object, Address card) {
    const Class* klass = class_at(object);
    if (klass->layout == Layout::PrimitiveArray) return;
    // The marking will come to an unmarked object by itself, if that is alive.
    Generation least = !is_marking_ ? Generation::Sparse : marks.has(object) ? Generation::Old : Generation::Survivor;
    auto scan_run = [&](HeapRef * first, size_t count) __attribute__((always_inline)) {
      HeapRef* end = std::min(first + count, pointer_at<HeapRef>(card + kCardSize));
      for (HeapRef* slot = std::max(first, pointer_at<HeapRef>(card)); slot < end; slot++) defer(*slot, least);
    };
    for_each_run(object, klass, scan_run);
    // An old Reference may itself be dead, so it must not be enqueued: it keeps its referent until a marking.
    least = std::max(least, Generation::Sparse);
    if (klass->layout == Layout::Reference) scan_run(&slot_at(object, special_offsets.referent), 1);
  }

  /// Only the objects with a word that looks like a reference that matters are read.
  void scan_card(const Region& region, Address card) {
    static_assert(kCardSize == Bitmap::kBytesPerWord);
    if (region.is_large()) return scan_part(pointer_at<Object>(region.large_object), card);
    u64 suspects = is_marking_ ? ~u64{0} : suspect_words(card);
    for (u64 objects = starts.word_of(card); suspects != 0;) {
      u64 last = std::bit_floor(suspects), start = std::bit_floor(objects & (2 * last - 1));
      Address object =
          start != 0 ? card + std::countr_zero(start) * kObjectAlignment : starts.previous(region.start(), card);
      if (object != 0) scan_part(pointer_at<Object>(object), card);
      suspects &= start != 0 ? start - 1 : 0;
    }
  }

  const bool is_marking_ = marking.is_active();
  OldSpace::Cursors& old_;
  Marker& marker_;
  Address survivor_top_ = 0, survivor_end_ = 0;
  ptrdiff_t survivor_room_;
  int disappointments_[3] = {};
  Slots* shared_;  // null while no other worker is copying
  Slots::Items untraced_;
};

class YoungCollection {
 public:
  explicit YoungCollection(const YoungPlan& plan) : plan_(plan) {
    size_t count = plan.is_parallel ? gang_size() : 1;
    for (size_t i = 0; i < count; i++)
      workers_.emplace_back(i, plan.survivor_bytes / count, count > 1 ? &shared_ : nullptr);
  }

  YoungOutcome run(World& world) {
    YoungOutcome outcome;
    Worker& first = workers_[0];
    outcome.has_compacted = condemn();
    bool young_only = !plan_.visits_all_roots && !outcome.has_compacted;
    being_scanned += 2;
    for (const OldSpace::Cursors& cursors : old_space.cursors) {
      for (const HoleCursor& holes : cursors) first.claim(holes.region());
    }
    shared_.join();
    run_in_gang(workers_.size(), [&](size_t number) {
      if (number == 0) {
        i64 began = os::cpu_time(os::current_cpu_clock(), true);
        visit_roots(world, young_only,
                    [&](Object** root, bool is_strong) { return first.trace_root(root, is_strong); });
        outcome.root_nanos = os::cpu_time(os::current_cpu_clock(), true) - began;
      } else if (!shared_.join()) {
        return;
      }
      scan_cards(workers_[number]);
      workers_[number].drain_together();
    });

    for (size_t i = 1; i < workers_.size(); i++) first.references.take_over(workers_[i].references);
    first.references.finish();
    visit_weak_roots(world, young_only, [&](Object** root) {
      if (is_condemned(*root)) *root = Worker::is_reached(*root) ? first.evacuate(*root) : nullptr;
      return is_young(*root);
    });
    for (Worker& worker : workers_) {
      worker.finish();
      outcome.kept_young += worker.outcome.kept_young;
      outcome.promoted_from_eden += worker.outcome.promoted_from_eden;
      outcome.promoted_survivors += worker.outcome.promoted_survivors;
    }
    for (Region* region : condemned_) settle(*region);
    return outcome;
  }

 private:
  /// Says whether any old regions are among them.
  bool condemn() {
    if (!marking.is_active()) condemned_ = old_space.take_sparse(plan_.compaction_nanos * std::ssize(workers_));
    bool compacts = !condemned_.empty();
    for (Region* region : condemned_) region->generation() = Generation::FromSparse;
    for (Region& region : pool.all()) {
      if (!region.has_objects() || region.generation() == Generation::FromSparse) continue;
      if (is_old(region.generation())) {
        if (region.is_large() && class_at(pointer_at<Object>(region.start()))->layout == Layout::PrimitiveArray)
          continue;
        for (Region& part : run_of(region)) old_regions_.push_back(&part);
        continue;
      }
      Generation from = region.generation() == Generation::Eden ? Generation::FromEden : Generation::FromSurvivor;
      for (Region& part : run_of(region)) part.generation() = from;
      condemned_.push_back(&region);
    }
    return compacts;
  }

  void scan_cards(Worker& worker) {
    size_t step = 1 + old_regions_.size() / (16 * workers_.size());
    for (size_t first; (first = next_old_region_.fetch_add(step)) < old_regions_.size();)
      worker.scan_and_trace_cards(std::span(old_regions_).subspan(first, std::min(step, old_regions_.size() - first)));
  }

  /// What stayed in place counted as young while it was traced, so the cards that lead to it are dirty.
  static void settle(Region& region) {
    auto* first = pointer_at<Object>(region.start());
    if (region.is_large() ? !starts.has(first) : !region.is_pinned()) return pool.give_back(region);
    bool stays_young = region.is_large() && region.generation() == Generation::FromEden;
    for (Region& part : run_of(region)) part.generation() = stays_young ? Generation::Survivor : Generation::Old;
    if (stays_young) {
      starts.word_of(region.start()) = 0;
      return;
    }
    starts.for_each(region.start(), region.is_large() ? region.start() + 1 : region.end(), [&](Object* object) {
      if (marking.is_active()) marks.set(object);
      if (!region.is_large()) region.object_bytes += size_of(object, class_at(object));
    });
    if (marking.is_active()) region.marked_bytes = region.object_bytes;
    old_space.add_bytes(region.is_large() ? region.length * kRegionSize : region.object_bytes);
  }

  const YoungPlan& plan_;
  Slots shared_;
  std::deque<Worker> workers_;
  std::vector<Region*> condemned_, old_regions_;
  std::atomic<size_t> next_old_region_ = 0;
};

}  // namespace

YoungOutcome collect_young(World& world, const YoungPlan& plan) { return YoungCollection(plan).run(world); }

}  // namespace carafe::heap
