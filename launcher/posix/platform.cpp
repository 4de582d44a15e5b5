#include "launcher/common/platform.h"

#include <Poco/Environment.h>
#include <Poco/StringTokenizer.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "launcher/common/class_path.h"
#include "launcher/common/failure.h"

namespace carafe::launcher {

std::string executable_path() {
  char path[PATH_MAX];
  ssize_t length = readlink("/proc/self/exe", path, sizeof path);
  if (length < 0) throw Failure(std::string("Could not read /proc/self/exe: ") + std::strerror(errno));
  return {path, static_cast<size_t>(length)};
}

void prefer_own_libraries(const std::string& home, char** argv) {
  const char* variable = "LD_LIBRARY_PATH";
  std::string path = Poco::Environment::get(variable, "");
  std::string ours = home + "/lib/server:" + home + "/lib:";
  auto is_foreign = [&](const std::string& folder) {
    return !folder.starts_with(home + "/") && (exists(folder + "/libjvm.so") || exists(folder + "/libjava.so"));
  };
  if (path.starts_with(ours) || std::ranges::none_of(Poco::StringTokenizer(path, ":"), is_foreign)) return;

  // The dynamic linker reads the variable only as a process starts.
  Poco::Environment::set(variable, ours + path);
  std::string self = executable_path();
  execv(self.c_str(), argv);
  throw Failure("trying to exec " + self + ": " + std::strerror(errno));
}

std::string vm_library_path(const std::string& home) { return home + "/lib/server/libjvm.so"; }
std::string jdk_library_path(const std::string& home, const std::string& name) {
  return home + "/lib/lib" + name + ".so";
}

Library::Library(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL)) {
  if (!handle_) throw Failure(std::string("Failed to load ") + dlerror());
}

void* Library::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (!address) throw Failure(dlerror());
  return address;
}

void run_on_new_thread(size_t stack_size, std::function<void()> task, const std::function<void()>& meanwhile) {
  auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setguardsize(&attributes, 0);  // The VM guards the stack itself.
  if (stack_size > 0) pthread_attr_setstacksize(&attributes, stack_size);
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  if (error) {
    throw Failure("Could not start the main thread with a stack of " + std::to_string(stack_size) +
                  " bytes: " + std::strerror(error));
  }
  meanwhile();
  pthread_join(thread, nullptr);
}

bool has_display() { return !Poco::Environment::get("DISPLAY", "").empty(); }

std::string from_file_encoding(const std::string& bytes) { return bytes; }

void report(const std::string& message) { std::fprintf(stderr, "%s\n", message.c_str()); }

bool has_audience() { return true; }
void program_starts() {}
void show_failure(const std::string& /*cause*/) {}

}  // namespace carafe::launcher
