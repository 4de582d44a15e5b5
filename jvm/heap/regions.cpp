#include "heap/regions.h"

#include <algorithm>

#include "base/flags.h"
#include "os/paging.h"

namespace carafe::heap {
namespace {

constexpr size_t kRegionsPerHugePage = os::kHugePageSize / kRegionSize;

/// As high as possible, since low memory is wanted for metadata and code.
Address reserve_highest(size_t bytes) {
  constexpr size_t kStep = 64 * MB;
  for (Address end = kAddressLimit; end >= bytes + kStep; end -= kStep) {
    if (os::reserve_at(end - bytes, bytes)) return end - bytes;
  }
  return 0;
}

bool is_spare(const Region& region) {
  return region.generation() == Generation::Free && (region.is_dirty || region.has_pages);
}

/// Returns how many others have got theirs too.
size_t give_pages(size_t region, size_t first) {
  size_t page = align_down(region, kRegionsPerHugePage);
  std::span<Region> neighbours(region_table + page, kRegionsPerHugePage);
  if (region_table[region].has_pages) return 0;
  auto is_untouched = [](const Region& other) {
    return !other.has_pages && !other.is_dirty && other.generation() == Generation::Free;
  };
  if ((page - first) * kRegionSize >= os::kSmallPagesFirst && std::ranges::all_of(neighbours, is_untouched) &&
      os::try_huge_page(page << kRegionShift)) {
    for (Region& other : neighbours) other.has_pages = true;
    return neighbours.size() - 1;
  }
  os::populate(region << kRegionShift, kRegionSize);
  return 0;
}

}  // namespace

bool RegionPool::reserve(size_t wanted_bytes) {
  card_table = make_side_table<u8>(kCardSize, os::reserve_low);
  region_table = make_side_table<Region>(kRegionSize);
  generation_table = make_side_table<Generation>(kRegionSize);
  if (card_table == nullptr || region_table == nullptr || generation_table == nullptr) return false;

  for (size_t bytes = align_up(std::min(wanted_bytes, kAddressLimit), os::kHugePageSize); bytes >= 16 * MB;
       bytes = align_down(bytes - bytes / 64, os::kHugePageSize)) {
    Address start = reserve_highest(bytes);
    if (start == 0) continue;

    first_ = committed_ = next_ = start >> kRegionShift;
    end_ = (start + bytes) >> kRegionShift;
    return true;
  }
  return false;
}

size_t RegionPool::find_free(size_t from, size_t count) const {
  for (size_t at = from, length = 0; at < end_; at++) {
    length = generation_table[at] == Generation::Free ? length + 1 : 0;
    if (length == count) return at + 1 - count;
  }
  return 0;
}

Region* RegionPool::take(Generation generation, size_t count) {
  size_t at = find_free(next_, count);
  if (flags.stress_gc) {
    // Going round keeps a freed region free for long, so that a stale pointer into it is noticed.
    static size_t turn = 0;
    if (size_t later = find_free(first_ + turn++ % 64, count)) at = later;
  }
  return take_at(at, generation, count);
}

Region* RegionPool::take_at(size_t at, Generation generation, size_t count) {
  if (at == 0) return nullptr;
  if (at + count > committed_) {
    size_t wanted = align_up(at + count, kRegionsPerHugePage);
    if (!os::commit(committed_ << kRegionShift, (wanted - committed_) << kRegionShift)) return nullptr;
    committed_ = wanted;
  }
  spare_ -= std::ranges::count_if(std::span(region_table + at, count), is_spare);
  spare_end_ = std::max(spare_end_, align_up(at + count, kRegionsPerHugePage));
  // A large array may never be touched, so its pages are left until it is.
  if (count == 1 && !region_table[at].is_dirty) spare_ += give_pages(at, first_);
  std::fill_n(generation_table + at, count, generation);
  while (next_ < end_ && generation_table[next_] != Generation::Free) next_++;
  peak_ = std::max(peak_, used_ += count);
  Region& region = region_table[at];
  region.is_popular = false;
  region.marked_bytes.store(region.object_bytes = 0, std::memory_order_relaxed);
  region.fullest = kRegionSize;
  return &region;
}

void RegionPool::give_back(Region& region) {
  for (Region& part : run_of(region)) {
    part.generation() = Generation::Free;
    part.large_object = 0;
    part.is_dirty = true;
    used_--;
    spare_++;
    spare_end_ = std::max(spare_end_, part.index() + 1);
  }
  next_ = std::min(next_, region.index());
}

bool RegionPool::trim(size_t kept) {
  if (spare_ == 0 || resident() <= kept) return false;
  while (!is_spare(region_table[spare_end_ - 1])) spare_end_--;
  size_t end = spare_end_;
  do {
    Region& region = region_table[--spare_end_];
    region.is_dirty = region.has_pages = false;
    spare_--;
  } while (spare_end_ % kRegionsPerHugePage != 0 && is_spare(region_table[spare_end_ - 1]));
  os::discard(spare_end_ << kRegionShift, (end - spare_end_) << kRegionShift);
  return true;
}

}  // namespace carafe::heap
