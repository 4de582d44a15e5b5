// What the process's memory holds.
#pragma once

#include <string>

#include "runtime/safepoint.h"

namespace carafe {

/// A table of what is resident now, for people to read.
std::string describe_footprint(const StopTheWorld& world);
/// At exit.
void print_footprint_if_asked(const StopTheWorld& world);

}  // namespace carafe
