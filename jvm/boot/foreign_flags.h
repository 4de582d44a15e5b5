// HotSpot's -XX flags that mean nothing to this VM, and are accepted so that existing scripts run.
#pragma once

#include "base/text.h"

namespace carafe {

bool is_foreign_flag(Name name);

}  // namespace carafe
