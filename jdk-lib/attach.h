// Serving the JDK's tools, which find the process by its data file and attach to it.
#pragma once

#include "jdk-lib/support.h"

namespace carafe::jdk {

/// At the dump signal: whether a tool sent it, which is then served.
bool accept_tool();

/// In the background and after a pause, so that a short program does not pay for it.
void publish_for_tools();
/// jdk.internal.perf.Perf.attach0: a copy of what another process has published.
jobject read_published(JNIEnv* env, jobject perf, jint process);

}  // namespace carafe::jdk
