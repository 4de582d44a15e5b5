#include "launcher/common/platform.h"

#include <process.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "launcher/common/failure.h"
#include "launcher/windows/text.h"

namespace carafe::launcher {
namespace {

constexpr DWORD kMaxPath = 32768;

/// The code page of programs that have not asked for UTF-8, as this one has.
UINT system_code_page() {
  wchar_t number[16];
  DWORD size = sizeof number;
  LSTATUS error = RegGetValueW(HKEY_LOCAL_MACHINE, LR"(SYSTEM\CurrentControlSet\Control\Nls\CodePage)", L"ACP",
                               RRF_RT_REG_SZ, nullptr, number, &size);
  return error ? CP_ACP : _wtoi(number);
}

}  // namespace

std::string executable_path() {
  std::wstring buffer(kMaxPath, 0);
  DWORD length = GetModuleFileNameW(nullptr, buffer.data(), kMaxPath);
  std::string started = narrow({buffer.data(), length});

  HANDLE file = CreateFileW(buffer.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING, 0, nullptr);
  length = GetFinalPathNameByHandleW(file, buffer.data(), kMaxPath, 0);
  CloseHandle(file);
  if (length == 0) return started;  // Some drives, such as RAM disks, cannot tell.
  std::string resolved = narrow({buffer.data(), length});
  // Not all of the class library knows the \\?\ form.
  return resolved.starts_with(R"(\\?\UNC\)") ? "\\" + resolved.substr(7) : resolved.substr(4);
}

// Windows looks beside the executable before it looks along PATH.
void prefer_own_libraries(const std::string& /*home*/, char** /*argv*/) {}

std::string vm_library_path(const std::string& home) { return home + R"(\bin\server\jvm.dll)"; }
std::string jdk_library_path(const std::string& home, const std::string& name) {
  return home + R"(\bin\)" + name + ".dll";
}

Library::Library(const std::string& path) : handle_(LoadLibraryW(widen(path).c_str())) {
  if (handle_) return;
  std::string cause = last_error();
  throw Failure("Failed to load " + path + ": " + cause);
}

void* Library::find(const char* name) const {
  FARPROC address = GetProcAddress(static_cast<HMODULE>(handle_), name);
  if (!address) throw Failure(std::string("Failed to find the function ") + name);
  return reinterpret_cast<void*>(address);
}

void run_on_new_thread(size_t stack_size, std::function<void()> task, const std::function<void()>& meanwhile) {
  auto start = [](void* function) -> unsigned {
    (*static_cast<std::function<void()>*>(function))();
    return 0;
  };
  auto reserved = static_cast<unsigned>(std::min<size_t>(stack_size, INT_MAX));
  auto* thread = reinterpret_cast<HANDLE>(
      _beginthreadex(nullptr, reserved, start, &task, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  if (!thread) {
    std::string cause = last_error();
    throw Failure("Could not start the main thread with a stack of " + std::to_string(stack_size) + " bytes: " + cause);
  }
  meanwhile();
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

bool has_display() { return true; }

// Windows PowerShell writes UTF-16, editors write UTF-8, and build tools write the system's code page.
std::string from_file_encoding(const std::string& bytes) {
  if (bytes.starts_with("\xFF\xFE")) return narrow({reinterpret_cast<const wchar_t*>(bytes.data()), bytes.size() / 2});
  bool is_utf8 =
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, bytes.data(), static_cast<int>(bytes.size()), nullptr, 0);
  return is_utf8 ? bytes : narrow(widen(bytes, system_code_page()));
}

void report(const std::string& message) {
  std::wstring line = widen(message + "\n");
  DWORD written = 0;
  if (WriteConsoleW(GetStdHandle(STD_ERROR_HANDLE), line.data(), line.size(), &written, nullptr)) return;
  std::fprintf(stderr, "%s\n", message.c_str());
  std::fflush(stderr);
}

}  // namespace carafe::launcher
