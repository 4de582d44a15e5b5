#include "model/class_group.h"

#include <algorithm>

#include "base/flags.h"
#include "model/class.h"

namespace carafe {
namespace {

std::mutex groups_mutex;
std::vector<ClassGroup*>& groups = *new std::vector<ClassGroup*>;

}  // namespace

ClassGroup::ClassGroup(bool permanent, size_t first_chunk)
    : is_permanent(permanent || !flags.class_unloading), arena_(low_memory::kSource, first_chunk) {}

void ClassGroup::enlist() {
  std::lock_guard lock(groups_mutex);
  groups.push_back(this);
}

ClassGroup& ClassGroup::create() {
  auto* group = new ClassGroup(false, 2 * KB);
  group->enlist();
  return *group;
}

void ClassGroup::for_each(const std::function<void(ClassGroup&)>& action) {
  std::lock_guard lock(groups_mutex);
  for (ClassGroup* group : groups) action(*group);
}

void ClassGroup::delete_dying() {
  std::lock_guard lock(groups_mutex);
  std::erase_if(groups, [](ClassGroup* group) {
    if (!group->is_dying) return false;
    delete group;
    return true;
  });
}

void ClassGroup::depend_on(const Class* klass) {
  if (klass->keeper == nullptr || klass->group == this) return;
  {
    std::lock_guard lock(mutex_);
    if (std::ranges::find(needed_, klass->group) != needed_.end()) return;
    needed_.push_back(klass->group);
  }
  roots.add(*klass->keeper);
}

void* ClassGroup::allocate(size_t bytes) {
  // Threads take small things from pieces of their own, so that they share neither the lock nor cache lines.
  constexpr size_t kPieceSize = 8 * KB, kLargeGroup = 128 * KB, kManyVisits = 256;
  struct Piece {
    const ClassGroup* group;
    u8 *top, *end;
  };
  static thread_local Piece pieces[2];
  bytes = align_up(bytes, 8);
  Piece* own = pieces[0].group == this ? &pieces[0] : pieces[1].group == this ? &pieces[1] : nullptr;
  if (own != nullptr && bytes <= static_cast<size_t>(own->end - own->top))
    return std::exchange(own->top, own->top + bytes);

  std::lock_guard lock(mutex_);
  // What is left of a piece is lost, so only a thread that keeps coming back to a large group gets one.
  static thread_local size_t visits = 0;
  bool takes_piece = is_permanent && bytes <= kPieceSize / 16 && allocated_ >= kLargeGroup &&
                     (own != nullptr || ++visits % kManyVisits == 0);
  allocated_ += bytes;
  auto* memory = static_cast<u8*>(arena_.allocate(takes_piece ? kPieceSize : bytes));
  if (takes_piece)
    (own != nullptr ? *own : pieces[visits / kManyVisits % 2]) = {this, memory + bytes, memory + kPieceSize};
  return memory;
}

Name ClassGroup::copy(Name text) {
  // One more byte, so that the copy can also be read as a C string.
  auto* bytes = static_cast<char*>(allocate(text.size() + 1));
  text.copy(bytes, text.size());
  return {bytes, text.size()};
}

}  // namespace carafe
