#include "os/libraries.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace carafe::os {

Result<void*, std::string> load_library(const std::string& path) {
  if (void* library = dlopen(path.c_str(), RTLD_LAZY)) return library;
  return Failure{std::string(dlerror())};
}

void unload_library(void* library) { dlclose(library); }
void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

std::string library_folder(const std::string& home) { return home + "/lib"; }

std::string library_file(const std::string& home, const std::string& name) {
  return library_folder(home) + "/lib" + name + ".so";
}

std::string library_search_path() {
  const char* own = std::getenv("LD_LIBRARY_PATH");
  return (own != nullptr ? std::string(own) + ':' : "") + "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib";
}

int print_to_library_stream(void* stream, const char* pattern, va_list arguments) {
  return std::vfprintf(static_cast<std::FILE*>(stream), pattern, arguments);
}

}  // namespace carafe::os
