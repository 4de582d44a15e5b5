// The full collection, which is the last resort: mark, then slide. A bitmap gets a bit for every word of a live object,
// so an object's new address is that of its bitmap word's first object plus a count of bits. No header is touched, and
// one pass both moves and updates.
#include "heap/collections.h"
#include "heap/marking.h"

namespace carafe::heap {
namespace {

/// For each word of the bitmap, in words: where its live words would start if they all moved together.
u32* destination_table;

bool is_movable(const Region& region) { return !region.is_large() && !region.is_pinned(); }

/// `marks` is not in use, so it serves for the live words.
class Compaction {
 public:
  void run(World& world) {
    for (Region& region : pool.all()) {
      if (region.has_objects()) sources_.push_back(&region);
    }
    for (Region* region : sources_) is_movable(*region) ? plan_moves(*region) : keep_in_place(*region);
    auto update = [](Object** root, bool /*is_strong*/ = false) {
      *root = destination_of(*root);
      return false;
    };
    visit_roots(world, false, update);
    visit_weak_roots(world, false, update);
    for (Region* region : sources_) move_and_update(*region);
    for (Region& region : pool.all()) clean_cards(region);
    marks.discard(pool.all());
    discard_side_table(destination_table, Bitmap::kBytesPerWord);
  }

 private:
  static u32 live_before(Address address) {
    return std::popcount(marks.word_of(address) & (Bitmap::bit_of(address) - 1));
  }
  static u32& destination_entry(Address address) { return destination_table[address / Bitmap::kBytesPerWord]; }

  static Object* destination_of(Object* object) {
    return HeapRef{destination_entry(address_of(object)) + live_before(address_of(object))}.get();
  }

  static void send(Address object, Address target) {
    destination_entry(object) = HeapRef::to(pointer_at<Object>(target)).bits - live_before(object);
  }

  static Address end_of_starts(const Region& region) {
    return region.is_large() ? region.start() + Bitmap::kBytesPerWord : region.end();
  }

  /// With its holes counted as alive, each of its objects is sent to where it is.
  static void keep_in_place(const Region& region) {
    for (Address at = region.start(); at < end_of_starts(region); at += Bitmap::kBytesPerWord) {
      marks.word_of(at) = ~u64{0};
      send(at, at);
    }
  }

  /// Objects slide into the lowest regions that are free or movable, so none ever moves up. Those that start in one
  /// word of the bitmap go to one region together.
  void plan_moves(Region& source) {
    pool.give_back(source);
    for (Address word = source.start(); word < source.end(); word += Bitmap::kBytesPerWord) {
      size_t group_bytes = 0;
      starts.for_each(word, word + Bitmap::kBytesPerWord, [&](Object* object) {
        size_t bytes = size_of(object, class_at(object));
        marks.set_range(address_of(object), bytes);
        group_bytes += bytes;
      });
      if (group_bytes == 0) continue;
      if (target_ == nullptr || target_->object_bytes + group_bytes > kRegionSize)
        target_ = pool.take_lowest(Generation::Old);
      send(starts.next(word, source.end()), target_->start() + target_->object_bytes);
      target_->object_bytes += group_bytes;
    }
  }

  static void move_and_update(const Region& region) {
    auto update = [](HeapRef& slot) {
      if (slot.bits != 0) slot = HeapRef::to(destination_of(slot.get()));
    };
    for (Address word = region.start(); word < end_of_starts(region); word += Bitmap::kBytesPerWord) {
      for (u64 bits = std::exchange(starts.word_of(word), 0); bits != 0; bits &= bits - 1) {
        auto* object = pointer_at<Object>(word + std::countr_zero(bits) * kObjectAlignment);
        Class* klass = class_at(object);
        for_each_slot(object, klass, update);
        if (klass->layout == Layout::Reference) update(slot_at(object, special_offsets.referent));
        Object* target = destination_of(object);
        if (target != object) std::memmove(static_cast<void*>(target), object, size_of(object, klass));
        starts.set(target);
      }
    }
  }

  std::vector<Region*> sources_;
  Region* target_ = nullptr;
};

}  // namespace

bool initialize_compaction() {
  destination_table = make_side_table<u32>(Bitmap::kBytesPerWord);
  return destination_table != nullptr;
}

void collect_fully(World& world, bool clears_soft) {
  marking.abandon();
  old_space.forget_sparse();
  for (Region& region : pool.all()) {
    if (region.generation() != Generation::Free) region.generation() = Generation::Old;
  }
  marking.start(clears_soft);
  visit_roots(world, false, [](Object** root, bool is_strong) {
    if (is_strong) marking.marker(0).mark(*root);
    return false;
  });
  marking.finish(world, os::kForever);
  old_space.sweep();
  marking.clear_marks();
  Compaction().run(world);
  old_space.take_stock();
}

}  // namespace carafe::heap
