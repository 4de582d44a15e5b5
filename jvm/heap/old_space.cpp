#include "heap/old_space.h"

#include <algorithm>

#include "base/flags.h"
#include "heap/marking.h"

namespace carafe::heap {
namespace {

size_t free_bytes(const Region* region) { return kRegionSize - std::min<size_t>(region->object_bytes, kRegionSize); }

/// Whether enough has died in it to be worth a search for holes.
bool is_recyclable(const Region* region) { return region->object_bytes + kRegionSize / 16 <= region->fullest; }

}  // namespace

bool HoleCursor::find_hole(size_t bytes) {
  if (region_ == nullptr) return false;
  Address limit = region_->end();
  for (Address start = end_; start < limit; start = end_) {
    end_ = starts.next(start + kObjectAlignment, limit);
    // The bitmap alone rules out most objects, which then need not be read.
    if (end_ - start <= bytes) continue;
    auto* object = pointer_at<Object>(start);
    __builtin_prefetch(pointer_at<u8>(start + 2 * kCardSize));
    top_ = start + size_of(object, class_at(object));
    if (top_ + bytes <= end_) return true;
  }
  top_ = end_;
  return false;
}

void HoleCursor::account() {
  if (added_ == 0) return;
  region_->object_bytes += added_;
  if (marking.is_active()) region_->marked_bytes += added_;
  old_space.add_bytes(std::exchange(added_, 0));
}

size_t HoleCursor::enter(Region* region) {
  account();
  Region* left = std::exchange(region_, region);
  size_t yield = left != nullptr ? left->object_bytes - at_entry_ : 0;
  at_entry_ = region->object_bytes;
  top_ = region->start();
  end_ = starts.next(top_, region->end());
  return yield;
}

Region* OldSpace::take_recyclable(SizeClass size_class) {
  std::lock_guard lock(mutex_);
  std::vector<Region*>& regions = size_class == kSmall && !skipped_.empty() ? skipped_ : recyclable_;
  if (regions.empty() || size_class == kBig) return nullptr;
  Region* region = regions.back();
  regions.pop_back();
  return region;
}

void OldSpace::leave(Region& region, SizeClass size_class) {
  std::lock_guard lock(mutex_);
  if (size_class != kSmall && is_recyclable(&region)) skipped_.push_back(&region);
  region.fullest = region.object_bytes;
}

std::vector<Region*> OldSpace::worth_emptying(size_t reserve, bool is_crowded) const {
  std::vector<Region*> regions;
  size_t holes = 0;
  for (Region& region : pool.all()) {
    if (region.generation() != Generation::Old || region.is_large()) continue;
    if (is_recyclable(&region)) holes += free_bytes(&region);
    if (flags.stress_gc || (!region.is_popular && free_bytes(&region) > kRegionSize / (is_crowded ? 8 : 4)))
      regions.push_back(&region);
  }
  std::ranges::sort(regions, {}, &Region::object_bytes);
  std::erase_if(regions, [&](const Region* region) {
    if (!is_recyclable(region) || flags.stress_gc) return false;
    if (holes < reserve + free_bytes(region)) return true;
    holes -= free_bytes(region);
    return false;
  });
  return regions;
}

size_t OldSpace::waste(size_t reserve, bool is_crowded) const {
  size_t bytes = 0;
  for (const Region* region : worth_emptying(reserve, is_crowded)) bytes += free_bytes(region);
  return bytes;
}

void OldSpace::choose_sparse(size_t reserve, bool is_crowded, size_t most_moved) {
  forget_sparse();
  size_t moved = 0, freed = 0;
  for (Region* region : worth_emptying(reserve, is_crowded)) {
    if ((moved += region->object_bytes) > most_moved) break;
    freed += free_bytes(region);
    sparse_.push_back(region);
  }
  // Emptying any takes a visit of all roots.
  if (freed < 4 * kRegionSize && !flags.stress_gc) sparse_.clear();
  for (Region* region : sparse_) region->generation() = Generation::Sparse;
  std::ranges::reverse(sparse_);
  take_stock();
}

void OldSpace::remember(std::vector<Remembered>& buffer) {
  constexpr size_t kMostCards = 16 * KB;
  std::lock_guard lock(mutex_);
  for (auto [index, card] : buffer) {
    Region& region = region_table[index];
    if (region.generation() != Generation::Sparse) continue;
    std::vector<u32>& cards = cards_[index];
    cards.push_back(card);
    if (cards.size() < kMostCards || flags.stress_gc) continue;
    cards_.erase(index);
    region.is_popular = true;
    region.generation() = Generation::Old;
  }
  buffer.clear();
}

bool OldSpace::is_remembered(const Region& region, const void* slot) const {
  auto found = cards_.find(region.index());
  return found != cards_.end() &&
         std::ranges::find(found->second, address_of(slot) >> kCardShift) != found->second.end();
}

std::vector<Region*> OldSpace::take_sparse(i64 nanos) {
  constexpr i64 kNanosPerByte = 1, kNanosPerCard = 200;
  // However long pauses may be, the addresses to copy into are limited.
  nanos = std::min<i64>(nanos, 128 * MB * kNanosPerByte);
  std::vector<Region*> taken;
  for (; nanos > 0 && !sparse_.empty(); sparse_.pop_back()) {
    Region& region = *sparse_.back();
    if (region.generation() != Generation::Sparse) continue;
    std::vector<u32> cards = std::move(cards_[region.index()]);
    cards_.erase(region.index());
    region.generation() = Generation::Old;
    if (region.is_pinned()) continue;
    for (u32 card : cards) card_table[card] = kDirtyCard;
    nanos -= region.object_bytes * kNanosPerByte + std::ssize(cards) * kNanosPerCard;
    bytes_ -= region.object_bytes;
    starts.clear(region);
    taken.push_back(&region);
  }
  return taken;
}

void OldSpace::forget_sparse() {
  for (Region* region : std::exchange(sparse_, {})) {
    if (region->generation() == Generation::Sparse) region->generation() = Generation::Old;
  }
  cards_.clear();
}

void OldSpace::sweep() {
  for (Region& region : pool.all()) {
    if (!region.has_objects() || !is_old(region.generation())) continue;
    region.object_bytes = region.marked_bytes.exchange(0);
    if (region.is_large() ? !starts.has(pointer_at<Object>(region.start())) : region.object_bytes == 0) {
      cards_.erase(region.index());
      pool.give_back(region);
    }
  }
  std::erase_if(sparse_, [](const Region* region) { return region->generation() != Generation::Sparse; });
  take_stock();
}

void OldSpace::take_stock() {
  for (Cursors& each : cursors) each = {};
  recyclable_.clear();
  skipped_.clear();
  size_t bytes = 0;
  for (Region& region : pool.all()) {
    if (!is_old(region.generation())) continue;
    bytes += region.is_large() ? kRegionSize : region.object_bytes;
    if (region.generation() == Generation::Old && !region.is_large() && is_recyclable(&region))
      recyclable_.push_back(&region);
  }
  bytes_ = bytes;
  std::ranges::sort(recyclable_, {}, &Region::object_bytes);
}

}  // namespace carafe::heap
