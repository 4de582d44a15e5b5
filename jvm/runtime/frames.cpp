#include "runtime/frames.h"

#include <algorithm>

#include "base/flags.h"
#include "base/mutex.h"
#include "model/class.h"
#include "model/free_ranges.h"
#include "os/memory.h"
#include "os/paging.h"
#include "runtime/continuations.h"
#include "runtime/thread.h"

namespace carafe {

namespace code_space {
namespace {

constexpr size_t kReserved = 240 * MB;
constexpr size_t kGranule = 1 << kGranuleShift;

Mutex mutex;
Address top, committed;
std::atomic<size_t> bytes_in_use;
FreeRanges& free_ranges = *new FreeRanges;

void set_owner(const Code& code, Code* owner) {
  std::fill_n(owners + ((code.start - base) >> kGranuleShift), align_up(code.size, kGranule) >> kGranuleShift, owner);
}

Address take(size_t bytes, size_t limit) {
  if (Address reused = free_ranges.take(bytes)) return reused;
  if (top + bytes > base + limit) return 0;
  if (top + bytes > committed) {
    size_t more = align_up(top + bytes - committed, os::kHugePageSize);
    if (!os::commit(committed, more, os::Access::Code)) return 0;
    if (committed >= base + os::kSmallPagesFirst) os::try_huge_page(committed);
    committed += more;
  }
  return std::exchange(top, top + bytes);
}

}  // namespace

bool initialize() {
  constexpr size_t kTableBytes = (kReserved >> kGranuleShift) * sizeof(Code*);
  base = top = committed = os::reserve_for_code(kReserved);
  Address table = os::reserve(kTableBytes);
  owners = pointer_at<Code*>(table);
  if (base == 0 || table == 0) return false;

  return os::commit_sparse(table, kTableBytes);
}

bool allocate(Code& code, size_t bytes) {
  std::lock_guard lock(mutex);
  // A method can be interpreted instead, but a stub must have room.
  constexpr size_t kForStubs = 32 * MB;
  size_t limit = std::min<u64>(kReserved - kForStubs, flags.max_code_size != 0 ? flags.max_code_size : kReserved);
  code.start = take(align_up(bytes, kGranule), code.is_compiled ? limit : kReserved);
  if (code.start == 0) return false;
  bytes_in_use += align_up(bytes, kGranule);
  code.size = bytes;
  set_owner(code, &code);
  return true;
}

void free(Code& code) {
  std::lock_guard lock(mutex);
  set_owner(code, nullptr);
  generation++;
  bytes_in_use -= align_up(code.size, kGranule);
  free_ranges.add(code.start, align_up(code.size, kGranule));
}

size_t used() { return bytes_in_use; }
size_t extent() { return top - base; }

}  // namespace code_space

void Code::keep_running(Frame frame, RootVisitor& visitor) {
  Activation found[Activation::kMostPerFrame];
  for (const Activation& each : std::span(found, activations(frame, found))) {
    if (Root keeper = each.method->holder->keeper) visitor.visit_nullable(keeper);
  }
}

Address end_of_own_frames(const Thread& thread) {
  for (ContinuationEntry* entry = thread.continuation; entry != nullptr; entry = entry->outer) {
    thaw_all(*entry);
    if (entry->is_virtual != 0) return entry->fp();
  }
  return 0;
}

ActivationWalker::ActivationWalker(const Thread& thread)
    : frame_(thread.last_frame), end_fp_(end_of_own_frames(thread)) {}

const Activation* ActivationWalker::next() {
  while (position_ == count_) {
    if (frame_.is_end() || frame_.fp() == end_fp_) return nullptr;
    position_ = 0;
    // The caller first: its loads then overlap the call.
    Frame frame = std::exchange(frame_, frame_.caller());
    count_ = frame.code()->activations(frame, activations_);
  }
  return &activations_[position_++];
}

}  // namespace carafe
