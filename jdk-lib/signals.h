#pragma once

namespace carafe::jdk {

/// From now on signals wait for the dispatcher, and a fault is reported with the Java frames that led to it.
void catch_signals();
void start_dispatching_signals();

}  // namespace carafe::jdk
