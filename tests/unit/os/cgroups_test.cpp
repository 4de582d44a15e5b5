#include "os/posix/cgroups.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace carafe::os {
namespace {

GroupLimits limits_of(const char* membership, std::initializer_list<std::pair<const char*, const char*>> files) {
  std::filesystem::path root = testing::TempDir() + "cgroups-" + std::to_string(getpid());
  for (auto [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  std::ofstream(root / "membership") << membership;
  GroupLimits limits = read_group_limits(root / "membership", root);
  std::filesystem::remove_all(root);
  return limits;
}

TEST(GroupLimits, TakesTheLowestOfAllAncestorsInVersion2) {
  GroupLimits limits = limits_of("0::/pods/one\n", {{"pods/memory.max", "536870912"},
                                                    {"pods/cpu.max", "max 100000"},
                                                    {"pods/one/memory.max", "max"},
                                                    {"pods/one/cpu.max", "150000 100000"},
                                                    {"pods/two/memory.max", "4096"}});
  EXPECT_EQ(limits.memory, 512 * MB);
  EXPECT_EQ(limits.processors, 2U);
}

TEST(GroupLimits, FindsAContainersOwnGroupAtTheMountInVersion1) {
  GroupLimits limits = limits_of("5:cpuset:/other\n4:memory:/docker/ab\n3:cpu,cpuacct:/docker/ab\n",
                                 {{"memory/memory.limit_in_bytes", "268435456"},
                                  {"cpu/cpu.cfs_quota_us", "50000"},
                                  {"cpu/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(limits.memory, 256 * MB);
  EXPECT_EQ(limits.processors, 1U);
}

TEST(GroupLimits, HasNoneWhereTheFilesSaySo) {
  GroupLimits limits = limits_of(
      "3:cpu:/\n0::/\n", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}, {"memory.max", "max"}});
  EXPECT_EQ(limits.memory, UINT64_MAX);
  EXPECT_EQ(limits.processors, UINT32_MAX);
}

}  // namespace
}  // namespace carafe::os
