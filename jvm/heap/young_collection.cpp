// The young collection: a copy, roughly depth first, of what the roots and the dirty cards reach.
//
// Several workers may copy at once. Each has its own regions to copy into, and a race for an object is decided by a
// compare-and-swap of its header.
#include <deque>

#include "heap/gang.h"
#include "heap/tracing.h"

namespace carafe::heap {
namespace {

/// The class word of an object that has been copied. Its lock word is then a HeapRef to the copy.
constexpr u32 kForwarded = 1;

struct alignas(8) Header {
  u32 class_word;
  HeapRef copy;
};

std::atomic<Header>& header_of(Object* object) { return *reinterpret_cast<std::atomic<Header>*>(object); }
bool is_condemned(const Object* object) { return generation_of(object) >= Generation::FromSurvivor; }
/// Null is in no region, so it is not young.
bool is_young(const Object* object) { return generation_of(object) >= Generation::Survivor; }
bool stays_in_place(const Region& region) {
  return region.is_large() || region.pins.load(std::memory_order_relaxed) != 0;
}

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

/// Bump allocation in the regions of one generation.
class Destination {
 public:
  Destination(Generation generation, Region* first) : generation_(generation) { enter(first); }

  Address allocate(size_t bytes) {
    if (top_ + bytes > end_) [[unlikely]]
      refill();
    return std::exchange(top_, top_ + bytes);
  }
  void take_back(size_t bytes) { top_ -= bytes; }
  Region* finish() {
    if (region_ != nullptr) region_->top = top_;
    return region_;
  }

 private:
  void enter(Region* region) {
    region_ = region;
    if (region == nullptr) return;
    top_ = region->top;
    end_ = region->end();
  }
  void refill() {
    static Mutex mutex;
    finish();
    std::unique_lock lock(mutex);
    Region* next = pool.take(generation_);
    lock.unlock();
    if (next == nullptr) fatal("out of memory in the middle of a collection");
    if (generation_ == Generation::Old) clean_cards(*next);
    enter(next);
  }

  Generation generation_;
  Region* region_ = nullptr;
  Address top_ = 0, end_ = 0;
};

/// A region of the old generation as the collection began. What is promoted beyond `top` is scanned as it is copied.
struct OldRegion {
  Region* region;
  Address top;
  bool is_being_filled;
};

class alignas(64) Worker {
 public:
  Worker(Region* promotion_region, size_t survivor_bytes, SharedWork* shared)
      : old_(Generation::Old, promotion_region),
        survivor_room_(static_cast<ptrdiff_t>(survivor_bytes)),
        shared_(shared) {}

  static bool is_reached(Object* object) {
    return !is_condemned(object) || header_of(object).load(std::memory_order_relaxed).class_word == kForwarded ||
           (stays_in_place(region_of(object)) && marks.is_marked(object));
  }

  /// Nothing is read through a forwarding address during the collection, so relaxed order is enough.
  [[gnu::always_inline]] Object* evacuate(Object* object) {
    Header header = header_of(object).load(std::memory_order_relaxed);
    return header.class_word == kForwarded ? header.copy.get() : copy(object, header);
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

  void scan_cards(const OldRegion& old) {
    u8* end = card_table + (align_up(old.top, kCardSize) >> kCardShift);
    for (u8* card = card_table + (old.region->start() >> kCardShift);;) {
      card = static_cast<u8*>(std::memchr(card, kDirtyCard, end - card));
      if (card == nullptr) return;
      Address from = static_cast<Address>(card - card_table) << kCardShift;
      // The card that promotion is filling may have been dirtied for a copy beyond `top`, so it stays dirty.
      for (; card != end && *card == kDirtyCard; card++) {
        if (card + 1 != end || !old.is_being_filled) *card = kCleanCard;
      }
      scan_range(*old.region, from, std::min(old.top, static_cast<Address>(card - card_table) << kCardShift));
      if (untraced_.size() > kCardSize) drain();
    }
  }

  /// Until no worker has anything left. This one is on its own afterwards.
  void drain_together() {
    do {
      drain();
    } while (shared_ != nullptr && shared_->refill(untraced_));
    shared_ = nullptr;
  }

  /// Returns the region to go on promoting into.
  Region* finish() {
    survivors_.finish();
    return old_.finish();
  }

  ReferenceProcessor<Worker> references{*this, false};
  YoungOutcome outcome;

 private:
  [[gnu::always_inline]] void defer(HeapRef& slot) {
    if (is_young(slot.get())) untraced_.push_back(&slot);
  }

  [[gnu::always_inline]] void scan(Object* object, const Class* klass) {
    if (klass->layout == Layout::PrimitiveArray) return;
    for_each_slot(object, klass, [&](HeapRef& slot) { defer(slot); });
    if (klass->layout == Layout::Reference) [[unlikely]]
      discover(object, klass);
  }

  /// A strong referent is deferred like any other slot, or a chain of References would be followed by recursion.
  [[gnu::noinline]] void discover(Object* reference, const Class* klass) {
    if (!references.discover(reference, klass->strength)) defer(slot_at(reference, special_offsets.referent));
  }

  Object* copy(Object* object, Header header) {
    const auto* klass = pointer_at<Class>(header.class_word);
    if (stays_in_place(region_of(object))) [[unlikely]] {
      if (marks.try_mark_start(object)) scan(object, klass);
      return object;
    }
    size_t bytes = size_of(object, klass);
    bool is_from_eden = generation_of(object) == Generation::FromEden;
    bool stays_young = is_from_eden && survivor_room_ > 0;
    Destination& destination = stays_young ? survivors_ : old_;
    auto* moved = pointer_at<Object>(destination.allocate(bytes));
    copy_words(reinterpret_cast<u64*>(moved), reinterpret_cast<u64*>(object), bytes / sizeof(u64));
    header_of(moved).store(header, std::memory_order_relaxed);
    Header forwarding = {kForwarded, HeapRef::to(moved)};
    if (shared_ == nullptr) {
      header_of(object).store(forwarding, std::memory_order_relaxed);
    } else if (!header_of(object).compare_exchange_strong(header, forwarding, std::memory_order_relaxed)) {
      destination.take_back(bytes);
      return header.copy.get();
    }
    if (stays_young) {
      survivor_room_ -= static_cast<ptrdiff_t>(bytes);
      outcome.kept_young += bytes;
    } else {
      record_object_start(address_of(moved), bytes);
      (is_from_eden ? outcome.promoted_from_eden : outcome.promoted_survivors) += bytes;
    }
    scan(moved, klass);
    return moved;
  }

  void scan_range(const Region& region, Address from, Address to) {
    Address at = region.is_large() ? region.large_object
                                   : region.start() + object_start_table[from >> kCardShift] * kObjectAlignment;
    while (at < to) {
      auto* object = pointer_at<Object>(at);
      Class* klass = class_at(object);
      at += klass != nullptr ? size_of(object, klass) : kObjectAlignment;
      if (klass == nullptr || at <= from) continue;
      auto scan_run = [&](HeapRef* first, size_t count) {
        HeapRef* end = std::min(first + count, pointer_at<HeapRef>(to));
        for (HeapRef* slot = std::max(first, pointer_at<HeapRef>(from)); slot < end; slot++) defer(*slot);
      };
      for_each_run(object, klass, scan_run);
      // An old Reference may itself be dead, so it must not be enqueued: it keeps its referent until a full collection.
      if (klass->layout == Layout::Reference) scan_run(&slot_at(object, special_offsets.referent), 1);
    }
  }

  Destination survivors_{Generation::Survivor, nullptr};
  Destination old_;
  ptrdiff_t survivor_room_;
  SharedWork* shared_;  // null while no other worker is copying
  SharedWork::Slots untraced_;
};

class YoungCollection {
 public:
  explicit YoungCollection(const YoungPlan& plan) : plan_(plan) {
    if (plan.moves_everything) promotion_regions.clear();
    promotion_regions.resize(gang_size());
    size_t count = plan.is_parallel ? gang_size() : 1;
    for (size_t i = 0; i < count; i++)
      workers_.emplace_back(promotion_regions[i], plan.survivor_bytes / count, count > 1 ? &shared_ : nullptr);
  }

  YoungOutcome run(World& world) {
    Worker& first = workers_[0];
    condemn();
    shared_.join();
    auto work = [&](size_t number) {
      if (number == 0) {
        visit_strong_roots(world, !plan_.moves_everything, [&](Object** root) {
          if (is_condemned(*root)) *root = first.evacuate(*root);
          return is_young(*root);
        });
      } else if (!shared_.join()) {
        return;
      }
      for (size_t next; (next = next_old_region_++) < old_regions_.size();)
        workers_[number].scan_cards(old_regions_[next]);
      workers_[number].drain_together();
    };
    workers_.size() > 1 ? run_in_gang(work) : work(0);

    for (size_t i = 1; i < workers_.size(); i++) first.references.take_over(workers_[i].references);
    first.references.finish();
    visit_weak_roots(world, !plan_.moves_everything, [&](Object** root) {
      if (is_condemned(*root)) *root = Worker::is_reached(*root) ? first.evacuate(*root) : nullptr;
      return is_young(*root);
    });
    YoungOutcome outcome;
    for (size_t i = 0; i < workers_.size(); i++) {
      promotion_regions[i] = workers_[i].finish();
      outcome.kept_young += workers_[i].outcome.kept_young;
      outcome.promoted_from_eden += workers_[i].outcome.promoted_from_eden;
      outcome.promoted_survivors += workers_[i].outcome.promoted_survivors;
    }
    for (Region* region : condemned_) settle(*region);
    return outcome;
  }

 private:
  void condemn() {
    for (Region& region : pool.all()) {
      if (!region.has_objects()) continue;
      if (region.generation() == Generation::Old && !plan_.moves_everything) {
        if (region.is_large() && class_at(pointer_at<Object>(region.start()))->layout == Layout::PrimitiveArray)
          continue;
        bool is_being_filled = std::ranges::count(promotion_regions, &region) != 0;
        for (Region& part : run_of(region))
          old_regions_.push_back({&part, std::min(region.top, part.end()), is_being_filled});
        continue;
      }
      Generation from = region.generation() == Generation::Eden ? Generation::FromEden : Generation::FromSurvivor;
      for (Region& part : run_of(region)) part.generation() = from;
      condemned_.push_back(&region);
    }
  }

  /// What stayed in place counted as young while it was traced, so the cards that lead to it are dirty.
  static void settle(Region& region) {
    bool survives = region.is_large() ? marks.is_marked(pointer_at<Object>(region.start())) : stays_in_place(region);
    if (!survives) return pool.give_back(region);
    if (!region.is_large()) zero_unmarked(region);
    marks.clear(region);
    bool stays_young = region.is_large() && region.generation() == Generation::FromEden;
    for (Region& part : run_of(region)) part.generation() = stays_young ? Generation::Survivor : Generation::Old;
  }

  const YoungPlan& plan_;
  SharedWork shared_;
  std::deque<Worker> workers_;
  std::vector<Region*> condemned_;
  std::vector<OldRegion> old_regions_;
  std::atomic<size_t> next_old_region_ = 0;
};

}  // namespace

YoungOutcome collect_young(World& world, const YoungPlan& plan) { return YoungCollection(plan).run(world); }

}  // namespace carafe::heap
