#include "runtime/frames.h"

#include <algorithm>
#include <map>

#include "base/mutex.h"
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
std::multimap<size_t, Address>& free_blocks = *new std::multimap<size_t, Address>;

void set_owner(const Code& code, Code* owner) {
  std::fill_n(owners + ((code.start - base) >> kGranuleShift), align_up(code.size, kGranule) >> kGranuleShift, owner);
}

Address take(size_t bytes) {
  if (auto found = free_blocks.lower_bound(bytes); found != free_blocks.end()) {
    auto [size, start] = *found;
    free_blocks.erase(found);
    if (size > bytes) free_blocks.emplace(size - bytes, start + bytes);
    return start;
  }
  if (top + bytes > committed) {
    size_t more = align_up(top + bytes - committed, os::kHugePageSize);
    if (committed + more > base + kReserved || !os::commit(committed, more, os::Access::Code)) return 0;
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
  code.start = take(align_up(bytes, kGranule));
  if (code.start == 0) return false;
  code.size = bytes;
  set_owner(code, &code);
  return true;
}

void free(Code& code) {
  std::lock_guard lock(mutex);
  set_owner(code, nullptr);
  free_blocks.emplace(align_up(code.size, kGranule), code.start);
}

size_t used() { return top - base; }

}  // namespace code_space

ActivationWalker::ActivationWalker(const Thread& thread) : frame_(thread.last_frame) {
  for (ContinuationEntry* entry = thread.continuation; entry != nullptr && end_fp_ == 0; entry = entry->outer) {
    if (entry->is_virtual != 0) end_fp_ = entry->fp();
  }
}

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

Address find_landing(Address* link) {
  for (Frame frame(link);; frame = Frame(pointer_at<Address>(frame.fp()))) {
    if (Address landing = frame.code()->landing(frame)) {
      link[0] = frame.fp();
      return landing;
    }
  }
}

}  // namespace carafe
