// The full collection: mark, then slide. Every word of a live object is marked, so an object's new address is that
// of its bitmap word's first object plus a count of bits. No header is touched, and one pass both moves and updates.
#include "heap/tracing.h"

namespace carafe::heap {
namespace {

/// For each word of the bitmap, in words: where its marked words would start if they all moved together.
u32* destination_table;

bool is_movable(const Region& region) { return !region.is_large() && region.pins.load(std::memory_order_relaxed) == 0; }

template <class Visitor>
void for_each_marked(const Region& region, Address top, Visitor visit) {
  for (Address at = marks.next_marked(region.start(), top); at < top;) {
    auto* object = pointer_at<Object>(at);
    Class* klass = class_at(object);
    size_t bytes = klass != nullptr ? size_of(object, klass) : kObjectAlignment;
    if (klass != nullptr) visit(object, bytes);
    at = marks.next_marked(at + bytes, top);
  }
}

class Marking {
 public:
  explicit Marking(bool clear_soft) : references_(*this, clear_soft) {}

  void run(World& world) {
    visit_strong_roots(world, false, [&](Object** root) {
      unmarked_.push_back(HeapRef::to(*root));
      return true;
    });
    drain();
    references_.finish();
    visit_weak_roots(world, false, [](Object** root) {
      if (!is_reached(*root)) *root = nullptr;
      return true;
    });
  }

  static bool is_reached(Object* object) { return marks.is_marked(object); }

  void trace(HeapRef slot) {
    if (slot.bits == 0 || is_reached(slot.get())) return;
    __builtin_prefetch(slot.get());
    unmarked_.push_back(slot);
  }

  /// Objects wait in a short queue between the stack and being read, which gives their prefetch time to arrive.
  void drain() {
    constexpr size_t kQueueLength = 8;
    Object* queue[kQueueLength];
    for (size_t added = 0, taken = 0; added != taken || !unmarked_.empty();) {
      for (; added - taken < kQueueLength && !unmarked_.empty(); unmarked_.pop_back()) {
        __builtin_prefetch(queue[added++ % kQueueLength] = unmarked_.back().get());
      }
      mark(queue[taken++ % kQueueLength]);
    }
  }

 private:
  void mark(Object* object) {
    if (is_reached(object)) return;
    Class* klass = class_at(object);
    size_t bytes = size_of(object, klass);
    marks.mark(address_of(object), bytes < kLargeObjectSize ? bytes : kObjectAlignment);
    for_each_slot(object, klass, [&](HeapRef slot) { trace(slot); });
    if (klass->layout == Layout::Reference && !references_.discover(object, klass->strength))
      trace(slot_at(object, special_offsets.referent));
  }

  std::vector<HeapRef> unmarked_;
  ReferenceProcessor<Marking> references_;
};

class Compaction {
 public:
  void run(World& world) {
    plan();
    auto update = [](Object** root) {
      *root = destination_of(*root);
      return false;
    };
    visit_strong_roots(world, false, update);
    visit_weak_roots(world, false, update);
    for (auto [region, top] : sources_) move_and_update(*region, top);
    for (auto [region, top] : sources_) finish(*region);
    promotion_regions = {target_};
  }

 private:
  static u32 marked_before(Address address) {
    return std::popcount(marks.word_of(address) & (MarkBitmap::bit_of(address) - 1));
  }
  static u32& destination_entry(Address address) { return destination_table[address / MarkBitmap::kBytesPerWord]; }

  static Object* destination_of(Object* object) {
    return HeapRef{destination_entry(address_of(object)) + marked_before(address_of(object))}.get();
  }

  static void send(Address object, Address target) {
    destination_entry(object) = HeapRef::to(pointer_at<Object>(target)).bits - marked_before(object);
  }

  /// Objects slide into the lowest regions that are free or movable, so none ever moves up.
  void plan() {
    for (Region& region : pool.all()) {
      if (region.is_large() && region.has_objects() && !marks.is_marked(pointer_at<Object>(region.start())))
        pool.give_back(region);
      if (region.has_objects()) sources_.emplace_back(&region, region.top);
    }
    for (auto [region, top] : sources_) {
      if (is_movable(*region)) {
        pool.give_back(*region);
        plan_moves(*region, top);
      } else if (region->is_large()) {
        send(region->start(), region->start());
      } else {
        keep_in_place(*region);
      }
    }
  }

  /// With its gaps counted as alive, each of its objects is sent to where it is.
  static void keep_in_place(Region& region) {
    zero_unmarked(region);
    for (Address at = region.start(); at < region.top; at += MarkBitmap::kBytesPerWord) {
      marks.mark(at, std::min(MarkBitmap::kBytesPerWord, region.top - at));
      send(at, at);
    }
  }

  /// The objects that start in one word of the bitmap go to one region together.
  void plan_moves(const Region& source, Address top) {
    Address first = 0;
    size_t group_bytes = 0;
    auto place_group = [&] {
      if (target_ == nullptr || target_->top + group_bytes > target_->end()) {
        target_ = pool.take_lowest(Generation::Old);
        clean_cards(*target_);
      }
      send(first, target_->top);
      target_->top += std::exchange(group_bytes, 0);
    };
    for_each_marked(source, top, [&](Object* object, size_t bytes) {
      if (group_bytes != 0 && &marks.word_of(address_of(object)) != &marks.word_of(first)) place_group();
      if (group_bytes == 0) first = address_of(object);
      group_bytes += bytes;
    });
    if (group_bytes != 0) place_group();
  }

  static void move_and_update(const Region& region, Address top) {
    auto update = [](HeapRef& slot) {
      if (slot.bits != 0) slot = HeapRef::to(destination_of(slot.get()));
    };
    for_each_marked(region, region.is_large() ? region.start() + 1 : top, [&](Object* object, size_t bytes) {
      Class* klass = class_at(object);
      for_each_slot(object, klass, update);
      if (klass->layout == Layout::Reference) update(slot_at(object, special_offsets.referent));
      if (region.is_large()) return;
      Object* target = destination_of(object);
      if (target != object) std::memmove(static_cast<void*>(target), object, bytes);
      record_object_start(address_of(target), bytes);
    });
  }

  static void finish(Region& region) {
    if (!is_movable(region)) {
      for (Region& part : run_of(region)) {
        part.generation() = Generation::Old;
        clean_cards(part);
      }
    }
    marks.clear(region);
  }

  std::vector<std::pair<Region*, Address>> sources_;
  Region* target_ = nullptr;
};

}  // namespace

void zero_unmarked(Region& region) {
  Address end = region.start();
  auto zero_up_to = [&](Address next) {
    std::memset(pointer_at<void>(end), 0, next - end);
    for (Address card = align_up(end, kCardSize); card < next; card += kCardSize) record_object_start(card, 1);
  };
  for_each_marked(region, region.top, [&](Object* object, size_t bytes) {
    zero_up_to(address_of(object));
    record_object_start(address_of(object), bytes);
    end = address_of(object) + bytes;
  });
  region.top = end;
}

bool initialize_compaction() {
  destination_table = make_side_table<u32>(MarkBitmap::kBytesPerWord);
  return destination_table != nullptr;
}

void collect_fully(World& world, bool clear_soft) {
  Marking(clear_soft).run(world);
  Compaction().run(world);
}

}  // namespace carafe::heap
