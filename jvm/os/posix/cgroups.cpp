#include "os/posix/cgroups.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "base/text.h"

namespace carafe::os {
namespace {

/// The file's first two numbers. Where it has none, as for the `max` and `-1` that mean no limit, they are 0.
std::pair<u64, u64> numbers_in(const std::string& path) {
  i64 first = 0, second = 0;
  if (FILE* file = std::fopen(path.c_str(), "re")) {
    (void)!std::fscanf(file, "%" SCNd64 " %" SCNd64, &first, &second);
    std::fclose(file);
  }
  return {std::max<i64>(first, 0), std::max<i64>(second, 0)};
}

/// In a container the mount may be the process's own group, whose path then leads nowhere but to that.
template <class Action>
void for_each_ancestor(const std::string& mount, Name path, Action action) {
  for (; path.size() > 1; path = path.substr(0, path.rfind('/'))) action(concat(mount, path, '/'));
  action(mount + '/');
}

}  // namespace

GroupLimits read_group_limits(const std::string& membership, const std::string& mount) {
  GroupLimits limits;
  auto limit_memory = [&](const std::string& file) {
    if (u64 bytes = numbers_in(file).first) limits.memory = std::min(limits.memory, bytes);
  };
  auto limit_processors = [&](u64 quota, u64 period) {
    if (quota != 0 && period != 0) limits.processors = std::min<u64>(limits.processors, (quota + period - 1) / period);
  };
  FILE* file = std::fopen(membership.c_str(), "re");
  if (file == nullptr) return limits;
  // Each line is `number:controllers:path`. Version 2 names no controllers.
  for (char buffer[4096]; std::fgets(buffer, sizeof buffer, file) != nullptr;) {
    Name line = buffer;
    line = line.substr(0, line.find('\n')).substr(line.find(':') + 1);
    size_t colon = line.find(":/");
    if (colon == Name::npos) continue;
    Name path = line.substr(colon + 1);
    std::string controllers = concat(',', line.substr(0, colon), ',');
    if (colon == 0) {
      for_each_ancestor(mount, path, [&](const std::string& group) {
        limit_memory(group + "memory.max");
        limit_memory(group + "memory.high");
        auto [quota, period] = numbers_in(group + "cpu.max");
        limit_processors(quota, period);
      });
    }
    if (controllers.find(",memory,") != Name::npos)
      for_each_ancestor(mount + "/memory", path,
                        [&](const std::string& group) { limit_memory(group + "memory.limit_in_bytes"); });
    if (controllers.find(",cpu,") != Name::npos) {
      for_each_ancestor(mount + "/cpu", path, [&](const std::string& group) {
        if (u64 quota = numbers_in(group + "cpu.cfs_quota_us").first)
          limit_processors(quota, numbers_in(group + "cpu.cfs_period_us").first);
      });
    }
  }
  std::fclose(file);
  return limits;
}

const GroupLimits& own_group_limits() {
  static const GroupLimits limits = read_group_limits("/proc/self/cgroup", "/sys/fs/cgroup");
  return limits;
}

}  // namespace carafe::os
