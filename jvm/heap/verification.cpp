// -XX:+VerifyHeap. It looks at every old object, dead or alive, and at the young ones that those and the roots reach.
#include <unordered_set>

#include "heap/collections.h"
#include "heap/marking.h"

namespace carafe::heap {
namespace {

class Verification {
 public:
  explicit Verification(const char* phase) : phase_(phase) {}

  void run(World& world) {
    // Asking for all roots and answering truly leaves their lists as a collection would.
    auto check_root = [&](Object** root, bool /*is_strong*/ = false) {
      check_target(root, *root);
      return !is_old(generation_of(*root));
    };
    visit_roots(world, false, check_root);
    visit_weak_roots(world, false, check_root);
    for (Region& region : pool.all()) check_region(region);
    while (!young_.empty()) {
      Object* object = young_.back();
      young_.pop_back();
      check_object(object);
    }
  }

 private:
  void require(bool holds, const void* place, const char* problem) const {
    if (!holds) fatal("the heap is broken %s: %s, at %p", phase_, problem, place);
  }

  void check_target(const void* slot, Object* object) {
    require(address_of(object) < kAddressLimit && address_of(object) % kObjectAlignment == 0, slot, "a wild reference");
    Generation generation = generation_of(object);
    require(generation != Generation::Free && generation < Generation::FromSparse, slot,
            "a reference to a free region");
    if (is_old(generation)) return require(starts.has(object), slot, "a reference to a hole");
    if (seen_.insert(object).second) young_.push_back(object);
  }

  void check_slot(const HeapRef& slot) {
    Object* target = slot.get();
    if (target == nullptr) return;
    check_target(&slot, target);
    if (!is_old(generation_of(&slot)) || card_table[address_of(&slot) >> kCardShift] == kDirtyCard) return;
    require(is_old(generation_of(target)), &slot, "a clean card with a reference to a young object");
    if (generation_of(target) == Generation::Sparse && !marking.is_active() && &region_of(target) != &region_of(&slot))
      require(old_space.is_remembered(region_of(target), &slot), &slot, "a forgotten reference to a sparse region");
  }

  /// Returns its size.
  size_t check_object(Object* object) {
    const Class* klass = class_at(object);
    auto [first, end] = low_memory::extent();
    require(address_of(klass) >= first && address_of(klass) < end && address_of(klass) % kObjectAlignment == 0 &&
                klass->layout < Layout::Primitive,
            object, "an object without a class");
    if (klass->keeper != nullptr) check_target(object, *klass->keeper);
    size_t bytes = size_of(object, klass);
    require(bytes >= Object::kHeaderSize && address_of(object) + bytes <= run_of(region_of(object)).back().end(),
            object, "an object that does not fit its region");
    for_each_slot(object, klass, [&](const HeapRef& slot) { check_slot(slot); });
    if (klass->layout == Layout::Reference) check_slot(slot_at(object, special_offsets.referent));
    return bytes;
  }

  void check_region(Region& region) {
    auto* place = pointer_at<void>(region.start());
    require(
        marking.is_active() || marking.has_stale_marks() || marks.next(region.start(), region.end()) == region.end(),
        place, "a stale mark");
    if (!region.has_objects() || !is_old(region.generation()))
      return require(starts.next(region.start(), region.end()) == region.end(), place, "a stale start of an object");
    Address end = region.start();
    size_t bytes = 0;
    starts.for_each(region.start(), region.end(), [&](Object* object) {
      require(address_of(object) >= end, object, "objects that overlap");
      end = address_of(object) + check_object(object);
      bytes += end - address_of(object);
    });
    require(region.is_large() || bytes <= region.object_bytes, place, "more objects than were counted");
  }

  const char* phase_;
  std::unordered_set<const Object*> seen_;
  std::vector<Object*> young_;
};

}  // namespace

void verify(World& world, const char* phase) { Verification(phase).run(world); }

}  // namespace carafe::heap
