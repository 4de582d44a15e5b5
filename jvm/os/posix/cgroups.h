// The limits that Linux's control groups, of either version, put on this process.
#pragma once

#include <string>

#include "base/types.h"

namespace carafe::os {

struct GroupLimits {
  u64 memory = UINT64_MAX;
  u32 processors = UINT32_MAX;  // the quota of processor time, rounded up
};

/// `membership` is a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. The limits of a group's
/// ancestors count too.
GroupLimits read_group_limits(const std::string& membership, const std::string& mount);

const GroupLimits& own_group_limits();

}  // namespace carafe::os
