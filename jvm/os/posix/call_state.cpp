#include "os/call_state.h"

#include <cerrno>

namespace carafe::os {

void capture_call_state(i32* state, u32 /*mask*/) { *state = errno; }

}  // namespace carafe::os
