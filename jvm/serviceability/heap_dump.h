// Looking at all objects. These follow references from the roots, so they know nothing of the collector.
#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "runtime/safepoint.h"

namespace carafe::tools {

/// Each once, those that only a java.lang.ref.Reference leads to as well.
void for_each_object(const StopTheWorld& world, const std::function<void(Object*)>& visit);

/// As `jmap -histo` prints it.
std::string class_histogram(Thread& thread);

/// In the HPROF format, to a new file. Gives its size, or the system's words for the failure.
Result<u64, std::string> dump_heap(Thread& thread, const std::string& path);

}  // namespace carafe::tools
