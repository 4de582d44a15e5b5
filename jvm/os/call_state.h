// The error codes that a foreign call leaves behind.
#pragma once

#include "base/types.h"

namespace carafe::os {

/// Fills the fields that the mask names, of java.lang.foreign.Linker.Option.captureStateLayout.
void capture_call_state(i32* state, u32 mask);

}  // namespace carafe::os
