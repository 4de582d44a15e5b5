// The image shown until a program opens its first window, drawn by the class library's own libsplashscreen.
#pragma once

#include "launcher/common/jar.h"
#include "launcher/common/plan.h"

namespace carafe::launcher {

bool can_show_splash(const Plan& plan);

/// Shows the image of `-splash:`, or else the jar's. A program runs all the same where that fails.
void show_splash(const Plan& plan, JarInfo jar);

}  // namespace carafe::launcher
