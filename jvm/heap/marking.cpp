#include "heap/marking.h"

namespace carafe::heap {
namespace {

/// Objects between two looks at the clock and at the other workers.
constexpr size_t kStride = 512;

}  // namespace

void Marker::remember(const HeapRef& slot, const Object* object) {
  constexpr size_t kBufferLength = 1024;
  if (&region_of(&slot) == &region_of(object)) return;
  Remembered entry = {static_cast<u32>(region_of(object).index()), static_cast<u32>(address_of(&slot) >> kCardShift)};
  if (!remembered_.empty() && remembered_.back() == entry) return;
  remembered_.push_back(entry);
  if (remembered_.size() == kBufferLength) flush_remembered();
}

/// On one thread, since the first marker must discover all further references.
void Marker::drain() { marking.advance(1, os::kForever); }

inline void Marker::count(const Object* object, size_t bytes) {
  traced_bytes_ += bytes;
  std::atomic<u32>& total = region_of(object).marked_bytes;
  if (is_alone) {
    total.store(total.load(std::memory_order_relaxed) + bytes, std::memory_order_relaxed);
  } else {
    total.fetch_add(bytes, std::memory_order_relaxed);
  }
}

inline void Marker::scan(Item item) {
  constexpr u32 kArrayPiece = 256;
  Object* object = item.object.get();
  const Class* klass = class_at(object);
  if (item.from == 0) {
    count(object, size_of(object, klass));
    mark_keeper(klass);
  }
  if (klass->layout == Layout::ObjectArray) {
    u32 length = static_cast<Array*>(object)->length(), end = std::min(length, item.from + kArrayPiece);
    if (end != length) stack_.push_back({item.object, end});
    const HeapRef* elements = &slot_at(object, Array::elements_offset(Type::Reference));
    for (u32 i = item.from; i < end; i++) trace(elements[i]);
    return;
  }
  for_each_slot(object, klass, [&](const HeapRef& slot) { trace(slot); });
  if (klass->layout != Layout::Reference) [[likely]]
    return;
  const HeapRef& referent = slot_at(object, special_offsets.referent);
  if (!references.discover(object, klass->strength)) return trace(referent);
  if (Object* target = load(referent); generation_of(target) == Generation::Sparse) remember(referent, target);
}

/// Objects wait in a short queue between the stack and being read, which gives their prefetch time to arrive.
void Marker::scan_some(size_t count) {
  constexpr size_t kQueueLength = 16;
  Item queue[kQueueLength];
  for (size_t added = 0, taken = 0;;) {
    for (; added - taken < kQueueLength && added < count && !stack_.empty(); stack_.pop_back()) {
      Object* object = (queue[added++ % kQueueLength] = stack_.back()).object.get();
      __builtin_prefetch(object);
    }
    if (added == taken) return;
    scan(queue[taken++ % kQueueLength]);
  }
}

void Marking::start(bool clears_soft) {
  clear_marks();
  is_active_ = true;
  for (Marker& each : markers_) {
    each.references.reset(clears_soft);
    each.traced_bytes_ = 0;
  }
  ClassGroup::for_each([](ClassGroup& group) { group.is_reached = group.is_permanent; });
}

bool Marking::must_stop(i64 deadline) const {
  return interrupt.load(std::memory_order_relaxed) || (deadline != os::kForever && os::monotonic_time() > deadline);
}

bool Marking::drain(size_t threads, i64 deadline) {
  Marker& first = markers_[0];
  for (Marker& other : markers_) {
    if (&other == &first) continue;
    first.stack_.insert(first.stack_.end(), other.stack_.begin(), other.stack_.end());
    other.stack_.clear();
  }
  first.is_alone = true;
  // Most of what is left to do in a pause is done before a helper would have woken.
  first.scan_some(kStride);
  if (first.stack_.empty()) return true;
  SharedWork<Marker::Item> shared;
  shared.join();
  run_in_gang(threads, [&](size_t number) {
    Marker& own = markers_[number];
    if (number != 0 && !shared.join()) return;
    own.is_alone = threads == 1;
    while (!own.stack_.empty() || shared.refill(own.stack_)) {
      if (must_stop(deadline)) return shared.give_up(own.stack_);
      if (own.stack_.size() > 1 && shared.is_wanted()) shared.share(own.stack_);
      own.scan_some(kStride);
    }
  });
  return std::ranges::all_of(markers_, [](const Marker& each) { return each.stack_.empty(); });
}

/// Marks the roots of the groups whose keepers have been reached. False if there were none.
bool Marking::reach_groups(i64 deadline) {
  std::vector<ClassGroup*> unreached;
  ClassGroup::for_each([&](ClassGroup& group) {
    if (!group.is_reached && !group.is_permanent) unreached.push_back(&group);
  });
  Marker& first = markers_[0];
  first.is_alone = true;
  RootFunction mark([&](Object** root) {
    first.mark(*root);
    return true;
  });
  bool has_reached = false;
  // Newer groups tend to refer to older ones, so this order follows most chains in one pass.
  std::ranges::reverse(unreached);
  for (ClassGroup* group : unreached) {
    Root root = __atomic_load_n(&group->keeper, __ATOMIC_RELAXED);
    Object* keeper = root != nullptr ? __atomic_load_n(root, __ATOMIC_RELAXED) : nullptr;
    if (group->holds == 0 && !AllClassesHeld::is_so() && (keeper == nullptr || !Marker::is_reached(keeper))) continue;
    has_reached = group->is_reached = true;
    group->roots.read(mark);
    first.scan_some(kStride);
    if (must_stop(deadline)) break;
  }
  return has_reached;
}

bool Marking::advance(size_t threads, i64 deadline) {
  bool is_done = false;
  while (!is_done && drain(threads, deadline)) {
    is_done = !reach_groups(deadline);
    if (must_stop(deadline)) break;
  }
  for (Marker& each : markers_) each.flush_remembered();
  return is_done;
}

void Marking::prepare_to_finish() {
  for (Marker& each : markers_) each.references.forget_reached([&] { return must_stop(os::kForever); });
}

bool Marking::finish(World& world, i64 deadline) {
  Marker& first = markers_[0];
  first.is_alone = true;
  RootFunction mark([&](Object** root) {
    first.mark(*root);
    return true;
  });
  world.keep_running(mark);
  if (!advance(gang_size(), deadline)) return false;

  for (size_t i = 1; i < markers_.size(); i++) first.references.take_over(markers_[i].references);
  first.references.finish();
  RootFunction clear([](Object** root) {
    if (!Marker::is_reached(*root)) *root = nullptr;
    return generation_of(*root) >= Generation::Survivor;
  });
  world.visit_weak_roots(clear, false);
  code_roots().visit(clear, false);
  ClassGroup::for_each([](ClassGroup& group) { group.is_dying = !group.is_reached && !group.is_permanent; });
  world.unload();
  is_active_ = false;
  std::swap(starts, marks);
  stale_ = pool.all();
  for (Marker& each : markers_) {
    each.references.reset(false);
    each.stack_.shrink_to_fit();
  }
  return true;
}

void Marking::abandon() {
  if (!std::exchange(is_active_, false)) return;
  for (Marker& each : markers_) each.stack_.clear();
  for (Region& region : pool.all()) region.marked_bytes = 0;
  stale_ = pool.all();
}

void Marking::clear_marks() {
  constexpr size_t kAtOnce = 256;
  while (!stale_.empty() && !must_stop(os::kForever)) {
    size_t count = std::min(kAtOnce, stale_.size());
    marks.discard(stale_.first(count));
    stale_ = stale_.subspan(count);
  }
}

size_t Marking::traced_bytes() const {
  size_t bytes = 0;
  for (const Marker& each : markers_) bytes += each.traced_bytes_;
  return bytes;
}

}  // namespace carafe::heap
