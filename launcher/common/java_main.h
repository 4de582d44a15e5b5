// The launcher's work inside the VM, most of which it asks `sun.launcher.LauncherHelper` to do.
#pragma once

#include <jni.h>

#include <future>

#include "launcher/common/jar.h"
#include "launcher/common/plan.h"

namespace carafe::launcher {

/// Carries out a plan and returns the exit status. An exception is left pending, to be reported as uncaught.
/// `jar` can take longer than a short program, so it is awaited only to explain a failure or for a splash screen.
int java_main(JNIEnv& env, const Plan& plan, const std::shared_future<JarInfo>& jar);

}  // namespace carafe::launcher
