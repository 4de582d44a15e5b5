// Which classes are verified, by which verifier, and the answers that it needs about other classes.
#pragma once

#include "model/class.h"
#include "runtime/thread.h"

namespace carafe {

Result<void> verify(Thread& thread, Class* klass);

}  // namespace carafe
