#include "cache/statistics.h"

#include <atomic>

namespace carafe::cache {
namespace {

alignas(64) std::atomic<u32> counters[static_cast<size_t>(Event::Count)];

}  // namespace

void count(Event event) { counters[static_cast<size_t>(event)].fetch_add(1, std::memory_order_relaxed); }

Counts counts_so_far() {
  Counts counts;
  for (size_t i = 0; i < std::size(counters); i++) counts.of[i] = counters[i];
  return counts;
}

}  // namespace carafe::cache
