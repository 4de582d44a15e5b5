// The folder of per-user packs. The `carafe` command uses this too.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "os/stored_files.h"

namespace carafe::cache {

/// From CARAFE_CACHE, or the platform's default. Empty if the cache is off or has no place.
std::string user_folder();

std::string pack_path(const std::string& folder, Name program, u64 build);

struct PackFile {
  std::string path;
  os::FileStatus status;  // modified when last used
};

/// Of every build and format, the most recently used first. Other files are not the cache's, and are never touched.
std::vector<PackFile> packs_in(const std::string& folder);

/// Removes the packs that no longer fit, and those long unused.
void trim(const std::string& folder, u64 most_bytes);

}  // namespace carafe::cache
