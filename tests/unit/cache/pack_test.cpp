#include "cache/pack.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

namespace carafe::cache {
namespace {

constexpr u64 kBuild = 7;

class PackTest : public testing::Test {
 protected:
  void SetUp() override { TearDown(); }
  void TearDown() override { std::filesystem::remove(path); }

  static u64 key(int number) { return hash_bytes(bytes_of(number)); }
  static std::string value(int number) { return concat("value ", number, std::string(number % 50, '.')); }

  PackWriter writer(u64 build = kBuild) const { return PackWriter::open(path, build, "test", false).value(); }
  void write(int from, int to) const {
    PackWriter out = writer();
    for (int i = from; i < to; i++) out.add(key(i), bytes_of(Name(value(i))), i % 3 == 0);
    ASSERT_TRUE(out.commit());
  }
  Pack read() const { return {os::File::open(path, os::File::Mode::Read).value(), kBuild}; }

  /// How many of the first records are there. None may be wrong.
  static int count(const Pack& pack, int records) {
    int found = 0;
    for (int i = 0; i < records; i++) {
      std::vector<u8> buffer;
      std::optional<Record> record = i % 2 == 0 ? pack.find(key(i)) : pack.copy(key(i), buffer);
      if (!record) continue;
      EXPECT_EQ(std::string(record->begin(), record->end()), value(i));
      found++;
    }
    return found;
  }

  std::string path = testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name() + ".pack";
};

TEST_F(PackTest, LaterWritersAddWithoutDisturbingAReader) {
  write(0, 100);
  Pack early = read();
  write(50, 300);
  EXPECT_EQ(count(early, 300), 100);
  EXPECT_EQ(count(read(), 300), 300);
}

TEST_F(PackTest, AWriterThatDiesLeavesThePackAsItWas) {
  write(0, 10);
  {
    PackWriter out = writer();
    for (int i = 10; i < 20'000; i++) out.add(key(i), bytes_of(Name(value(i))));
  }
  EXPECT_EQ(count(read(), 20'000), 10);
  write(10, 20);
  EXPECT_EQ(count(read(), 20'000), 20);
}

TEST_F(PackTest, OnlyOneWritesAtATime) {
  PackWriter first = writer();
  EXPECT_FALSE(PackWriter::open(path, kBuild, "test", false));
}

TEST_F(PackTest, AnotherBuildIgnoresItAndThenReplacesIt) {
  write(0, 10);
  Pack mapped = read();
  EXPECT_EQ(count(Pack(os::File::open(path, os::File::Mode::Read).value(), kBuild + 1), 10), 0);
  ASSERT_TRUE(writer(kBuild + 1).commit());
  EXPECT_EQ(count(read(), 10), 0);
  EXPECT_EQ(count(mapped, 10), 10);
}

#ifndef _WIN32
TEST_F(PackTest, OneThatOthersCanWriteIsNotUsed) {
  write(0, 10);
  std::filesystem::permissions(path, std::filesystem::perms::group_write, std::filesystem::perm_options::add);
  EXPECT_EQ(count(read(), 10), 0);
}
#endif

TEST_F(PackTest, DamageLosesRecordsButNeverChangesOne) {
  std::mt19937 random(1);
  int lost = 0;
  for (int round = 0; round < 100; round++) {
    std::filesystem::remove(path);
    write(0, 200);
    {
      std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
      for (int i = 0; i <= round; i++) {
        file.seekp(static_cast<std::streamoff>(random() % std::filesystem::file_size(path)))
            .put(static_cast<char>(random()));
      }
    }
    lost += 200 - count(read(), 200);
    write(0, 200);
    EXPECT_EQ(count(read(), 200), 200);
  }
  EXPECT_GT(lost, 0);
}

}  // namespace
}  // namespace carafe::cache
