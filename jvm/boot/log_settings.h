// The form of -Xlog's settings, so that a mistake in one is an error here as it is on HotSpot.
#pragma once

#include "base/text.h"

namespace carafe {

/// Takes what follows "-Xlog:". Any word passes for a tag, as HotSpot's differ from build to build.
bool is_log_setting(Name setting);

}  // namespace carafe
