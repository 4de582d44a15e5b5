#include "os/installation.h"

#include <dlfcn.h>

#include <climits>
#include <cstdlib>

#include "base/check.h"

namespace carafe::os {

std::string installation_folder() {
  Dl_info library;
  char real[PATH_MAX];
  CHECK(dladdr(reinterpret_cast<void*>(installation_folder), &library) != 0 &&
        realpath(library.dli_fname, real) != nullptr);
  std::string path = real;
  for (int level = 0; level < 3; level++) path.resize(std::min(path.rfind('/'), path.size()));
  return path;
}

}  // namespace carafe::os
