// The built-in class loaders and the boot layer, taken from the cache rather than built again.
// The library has hooks for this in jdk.internal.misc.CDS, which check nothing: all checking is here.
#pragma once

#include "runtime/thread.h"

namespace carafe::jdk {

/// System.initPhase2, with its result stored for later runs or taken from an earlier one. False if the library has
/// printed why it failed.
Result<bool> start_module_system(Thread& thread);

}  // namespace carafe::jdk
