// Sends libjvm's `new` and `delete` to mimalloc. exports.map hides both, so the rest of the process keeps its own.
#include <mimalloc-new-delete.h>

#include "os/platform.h"

namespace {

/// Where committing costs nothing, doing it for a whole segment saves a system call for each megabyte.
[[gnu::constructor]] void commit_whole_segments() {
  if (!carafe::os::kIsWindows) mi_option_set(mi_option_eager_commit_delay, 0);
}

}  // namespace
