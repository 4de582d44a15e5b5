#pragma once

#include <functional>

#include "runtime/thread.h"

namespace carafe::jdk {

/// From now on signals wait for the dispatcher, and a fault is reported with the Java frames that led to it.
void catch_signals();
void start_dispatching_signals();

/// A daemon of the system's thread group.
void start_system_thread(const char* name, std::function<void(Thread&)> run);

}  // namespace carafe::jdk
