#include "os/system.h"

#include <cstdio>

#include "os/windows/support.h"

namespace carafe::os {
namespace {

/// This C runtime buffers standard error in a file or a pipe, where a message would come late or be lost in a crash.
[[gnu::constructor]] void unbuffer_errors() { std::setvbuf(stderr, nullptr, _IONBF, 0); }

}  // namespace

i64 wall_time() {
  FILETIME now;
  GetSystemTimePreciseAsFileTime(&now);
  return nanoseconds_since_1970(i64{now.dwHighDateTime} << 32 | now.dwLowDateTime);
}

int load_averages(double* /*averages*/, int /*count*/) { return -1; }

// The class library asks only on Linux.
bool is_confined() { return false; }

bool is_error_stream_a_terminal() { return GetFileType(GetStdHandle(STD_ERROR_HANDLE)) == FILE_TYPE_CHAR; }

i64 process_id() { return GetCurrentProcessId(); }

const char* temporary_folder() {
  static const std::string& folder =
      *new std::string(text_from([](wchar_t* buffer, DWORD capacity) { return GetTempPathW(capacity, buffer); }));
  return folder.c_str();
}

std::string replaced_native_encoding() {
  wchar_t number[16];
  DWORD size = sizeof number;
  if (GetACP() != CP_UTF8 || RegGetValueW(HKEY_LOCAL_MACHINE, LR"(SYSTEM\CurrentControlSet\Control\Nls\CodePage)",
                                          L"ACP", RRF_RT_REG_SZ, nullptr, number, &size) != ERROR_SUCCESS) {
    return "";
  }
  switch (_wtoi(number)) {
    case CP_UTF8: return "";
    case 936: return "GBK";
    case 874:
    case 932:
    case 949:
    case 950: return "MS" + narrow(number);
    default: return "Cp" + narrow(number);
  }
}

bool is_folder(const std::string& path) {
  DWORD attributes = GetFileAttributesW(widen(path).c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

std::optional<std::vector<u8>> read_file(const std::string& path) {
  HANDLE file = CreateFileW(widen(path).c_str(), GENERIC_READ, kShareAll, nullptr, OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return std::nullopt;
  LARGE_INTEGER size;
  bool ok = GetFileType(file) == FILE_TYPE_DISK && GetFileSizeEx(file, &size) != 0 && size.HighPart == 0;
  std::vector<u8> bytes(ok ? size.LowPart : 0);
  DWORD count = 0;
  ok = ok && ReadFile(file, bytes.data(), bytes.size(), &count, nullptr) != 0 && count == bytes.size();
  CloseHandle(file);
  return ok ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace carafe::os
