#include "runtime/footprint.h"

#include <algorithm>
#include <cstdio>

#include "base/flags.h"
#include "os/memory.h"
#include "runtime/frames.h"

namespace carafe {

std::string describe_footprint(const StopTheWorld& world) {
  auto within = [](std::pair<Address, Address> range) {
    return os::resident_within(range.first, range.second - range.first);
  };
  size_t stacks = 0;
  for (const Thread* thread : world.threads())
    stacks += within({align_up(thread->stack.low, os::kPageSize), align_down(thread->stack.high, os::kPageSize)});
  size_t all = os::resident_memory(), own = std::min(all, os::private_memory());
  size_t objects = within(heap::extent()), metadata = within(low_memory::extent());
  size_t code = within({code_space::base, code_space::base + align_up(code_space::extent(), os::kHugePageSize)});
  size_t tables = heap::resident_table_bytes();
  const std::pair<const char*, size_t> parts[] = {
      {"heap", objects},
      {"collector's tables", tables},
      {"metadata", metadata},
      {"code", code},
      {"stacks", stacks},
      {"compiler and native", own - std::min(own, objects + tables + metadata + code + stacks)},
      {"mapped cache and files", all - own},
      {"resident", all},
      {"peak", std::max(all, os::peak_resident_memory())}};
  std::string text;
  for (auto [name, bytes] : parts) {
    char line[80];
    std::snprintf(line, sizeof line, "[footprint] %-24s%9.1f MB\n", name, static_cast<double>(bytes) / MB);
    text += line;
  }
  return text;
}

void print_footprint_if_asked(const StopTheWorld& world) {
  if (!flags.print_footprint) return;
  std::fputs(describe_footprint(world).c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace carafe
