#include "os/system.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "os/memory.h"
#include "os/threads.h"

namespace carafe::os {

i64 wall_time() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * i64{1'000'000'000} + now.tv_nsec;
}

int load_averages(double* averages, int count) { return getloadavg(averages, count); }

bool is_confined() {
  return available_memory() < static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE)) ||
         processor_count() < sysconf(_SC_NPROCESSORS_ONLN);
}

bool is_error_stream_a_terminal() { return isatty(STDERR_FILENO) != 0; }

i64 process_id() { return getpid(); }

std::string replaced_native_encoding() { return ""; }

const char* temporary_folder() { return "/tmp"; }

bool is_folder(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::optional<std::vector<u8>> read_file(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return std::nullopt;
  struct stat status {};
  bool ok = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
  std::vector<u8> bytes(ok ? status.st_size : 0);
  ok = ok && std::fread(bytes.data(), 1, bytes.size(), file) == bytes.size();
  std::fclose(file);
  return ok ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace carafe::os
