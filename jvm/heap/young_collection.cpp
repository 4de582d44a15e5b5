// The young collection: a depth-first copy of what the roots and the dirty cards reach.
#include "heap/tracing.h"

namespace carafe::heap {
namespace {

/// The class word of an object that has been copied. Its lock word is then a HeapRef to the copy.
constexpr u32 kForwarded = 1;

struct Header {
  u32 class_word;
  HeapRef copy;
};

Header& header_of(Object* object) { return *reinterpret_cast<Header*>(object); }
bool is_condemned(const Object* object) { return generation_of(object) >= Generation::FromSurvivor; }
bool stays_in_place(const Region& region) {
  return region.is_large() || region.pins.load(std::memory_order_relaxed) != 0;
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
    finish();
    Region* next = pool.take(generation_);
    if (next == nullptr) fatal("out of memory in the middle of a collection");
    if (generation_ == Generation::Old) clean_cards(*next);
    enter(next);
  }

  Generation generation_;
  Region* region_ = nullptr;
  Address top_ = 0, end_ = 0;
};

class YoungCollection {
 public:
  YoungCollection(size_t survivor_bytes, bool everything)
      : everything_(everything),
        survivor_room_(static_cast<ptrdiff_t>(survivor_bytes)),
        old_(Generation::Old, everything ? nullptr : promotion_region) {}

  size_t run(World& world) {
    condemn();
    visit_strong_roots(world, !everything_, [&](Object** root) {
      if (is_condemned(*root)) *root = evacuate(*root);
      return is_young(*root);
    });
    for (auto [region, top] : old_regions_) scan_cards(*region, top);
    drain();
    references_.finish();
    visit_weak_roots(world, !everything_, [&](Object** root) {
      if (is_condemned(*root)) *root = is_reached(*root) ? evacuate(*root) : nullptr;
      return is_young(*root);
    });
    survivors_.finish();
    promotion_region = old_.finish();
    for (Region* region : condemned_) settle(*region);
    return copied_;
  }

  bool is_reached(Object* object) const {
    return !is_condemned(object) || header_of(object).class_word == kForwarded ||
           (stays_in_place(region_of(object)) && marks.is_marked(object));
  }

  [[gnu::always_inline]] void trace(HeapRef& slot) {
    Object* object = slot.get();
    if (!is_young(object)) return;
    if (is_condemned(object)) slot = HeapRef::to(object = evacuate(object));
    // A dirty card outside the old generation is harmless: it is cleaned when its region becomes old.
    if (is_young(object)) dirty_card(&slot);
  }

  void drain() {
    while (!unscanned_.empty()) {
      Object* object = unscanned_.back();
      unscanned_.pop_back();
      Class* klass = class_at(object);
      for_each_slot(object, klass, [&](HeapRef& slot) { trace(slot); });
      if (klass->layout == Layout::Reference) references_.discover(object, klass->strength);
    }
  }

 private:
  /// Null is in no region, so it is not young.
  static bool is_young(const Object* object) { return generation_of(object) >= Generation::Survivor; }

  void condemn() {
    for (Region& region : pool.all()) {
      if (!region.has_objects()) continue;
      if (region.generation() == Generation::Old && !everything_) {
        old_regions_.emplace_back(&region, region.top);
        continue;
      }
      Generation from = region.generation() == Generation::Eden ? Generation::FromEden : Generation::FromSurvivor;
      for (Region& part : run_of(region)) part.generation() = from;
      condemned_.push_back(&region);
    }
  }

  [[gnu::always_inline]] Object* evacuate(Object* object) {
    Header& header = header_of(object);
    return header.class_word == kForwarded ? header.copy.get() : copy(object);
  }

  Object* copy(Object* object) {
    Class* klass = class_at(object);
    if (stays_in_place(region_of(object))) [[unlikely]] {
      if (!marks.is_marked(object)) unscanned_.push_back(object);
      marks.mark(address_of(object), kObjectAlignment);
      return object;
    }
    size_t bytes = size_of(object, klass);
    Address target;
    if (generation_of(object) == Generation::FromEden && survivor_room_ > 0) {
      survivor_room_ -= static_cast<ptrdiff_t>(bytes);
      target = survivors_.allocate(bytes);
    } else {
      target = old_.allocate(bytes);
      record_object_start(target, bytes);
    }
    copy_words(pointer_at<u64>(target), reinterpret_cast<u64*>(object), bytes / sizeof(u64));
    copied_ += bytes;
    auto* moved = pointer_at<Object>(target);
    header_of(object) = {kForwarded, HeapRef::to(moved)};
    if (klass->layout != Layout::PrimitiveArray) unscanned_.push_back(moved);
    return moved;
  }

  static void copy_words(u64* to, const u64* from, size_t count) {
    if (count > 8) {
      std::memcpy(to, from, count * sizeof(u64));
    } else if (count > 4) {
      std::memcpy(to, from, 32);
      std::memcpy(to + count - 4, from + count - 4, 32);
    } else if (count > 1) {
      std::memcpy(to, from, 16);
      std::memcpy(to + count - 2, from + count - 2, 16);
    } else {
      *to = *from;
    }
  }

  /// `top` is the region's as the collection began: what is promoted beyond it is scanned as it is copied.
  void scan_cards(Region& region, Address top) {
    u8* end = card_table + (align_up(top, kCardSize) >> kCardShift);
    for (u8* card = card_table + (region.start() >> kCardShift);;) {
      card = static_cast<u8*>(std::memchr(card, kDirtyCard, end - card));
      if (card == nullptr) return;
      Address from = static_cast<Address>(card - card_table) << kCardShift;
      // The card that promotion is filling may have been dirtied for a copy beyond `top`, so it stays dirty.
      for (; card != end && *card == kDirtyCard; card++) {
        if (card + 1 != end || &region != promotion_region) *card = kCleanCard;
      }
      scan_range(region, from, std::min(top, static_cast<Address>(card - card_table) << kCardShift));
      drain();
    }
  }

  void scan_range(Region& region, Address from, Address to) {
    Address at = region.start();
    if (!region.is_large()) at += object_start_table[from >> kCardShift] * kObjectAlignment;
    while (at < to) {
      auto* object = pointer_at<Object>(at);
      Class* klass = class_at(object);
      at += klass != nullptr ? size_of(object, klass) : kObjectAlignment;
      if (klass == nullptr || at <= from) continue;
      auto scan = [&](HeapRef* first, size_t count) {
        HeapRef* end = std::min(first + count, pointer_at<HeapRef>(to));
        for (HeapRef* slot = std::max(first, pointer_at<HeapRef>(from)); slot < end; slot++) trace(*slot);
      };
      for_each_run(object, klass, scan);
      // An old Reference may itself be dead, so it must not be enqueued: it keeps its referent until a full collection.
      if (klass->layout == Layout::Reference) scan(&slot_at(object, special_offsets.referent), 1);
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

  bool everything_;
  ptrdiff_t survivor_room_;
  size_t copied_ = 0;
  Destination survivors_{Generation::Survivor, nullptr};
  Destination old_;
  std::vector<Region*> condemned_;
  std::vector<std::pair<Region*, Address>> old_regions_;
  std::vector<Object*> unscanned_;
  ReferenceProcessor<YoungCollection> references_{*this, false};
};

}  // namespace

size_t collect_young(World& world, size_t survivor_bytes, bool everything) {
  return YoungCollection(survivor_bytes, everything).run(world);
}

}  // namespace carafe::heap
