#include "cache/folder.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "base/records.h"
#include "os/system.h"

namespace carafe::cache {
namespace {

constexpr Name kSuffix = ".carafe-pack";

}  // namespace

std::string user_folder() {
  const char* chosen = std::getenv("CARAFE_CACHE");
  if (chosen != nullptr && *chosen != 0) return Name(chosen) == "off" ? "" : chosen;
  std::string base = os::user_cache_folder();
  return base.empty() ? "" : base + "/carafe";
}

std::string pack_path(const std::string& folder, Name program, u64 build) {
  char name[20];
  std::snprintf(name, sizeof name, "%016" PRIx64, hash_bytes(bytes_of(program), build));
  return concat(folder, '/', name, kSuffix);
}

std::vector<PackFile> packs_in(const std::string& folder) {
  std::vector<PackFile> packs;
  for (const std::string& name : os::names_in(folder)) {
    std::string path = concat(folder, '/', name);
    std::optional<os::FileStatus> status = name.ends_with(kSuffix) ? os::status_of(path) : std::nullopt;
    if (status) packs.push_back({path, *status});
  }
  std::ranges::sort(packs, std::greater(), [](const PackFile& pack) { return pack.status.modified; });
  return packs;
}

void trim(const std::string& folder, u64 most_bytes) {
  constexpr i64 kLongUnused = i64{90} * 24 * 3600 * 1'000'000'000;
  u64 total = 0;
  for (const PackFile& pack : packs_in(folder)) {
    if (total + pack.status.size > most_bytes || os::wall_time() - pack.status.modified > kLongUnused) {
      os::remove_file(pack.path);
    } else {
      total += pack.status.size;
    }
  }
}

}  // namespace carafe::cache
