#include "launcher/common/splash.h"

#include "launcher/common/failure.h"
#include "launcher/common/platform.h"

namespace carafe::launcher {

bool can_show_splash(const Plan& plan) { return plan.action == Plan::Action::Run && !plan.headless && has_display(); }

void show_splash(const Plan& plan, JarInfo jar) try {
  if (plan.splash_file.empty() && jar.splash_image.empty()) return;
  Library library(jdk_library_path(plan.home, "splashscreen"));
  if (!library.function<int()>("SplashInit")()) return;
  auto* set_names = library.function<void(const char*, const char*)>("SplashSetFileJarName");
  if (plan.splash_file.empty()) {
    library.function<int(void*, int)>("SplashLoadMemory")(jar.splash_image.data(),
                                                          static_cast<int>(jar.splash_image.size()));
    set_names(jar.splash_name.c_str(), plan.target.c_str());
  } else {
    library.function<int(const char*)>("SplashLoadFile")(plan.splash_file.c_str());
    set_names(plan.splash_file.c_str(), nullptr);
  }
} catch (const Failure&) {
  return;  // A headless JDK has no such library.
}

}  // namespace carafe::launcher
