// What the files of this folder share. The VM's narrow strings are in the code page of the process, which our launchers
// make UTF-8.
#pragma once

#include <windows.h>

#include <string>
#include <string_view>

#include "base/types.h"

// The linker's name for the start of this library.
extern "C" IMAGE_DOS_HEADER __ImageBase;

namespace carafe::os {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// From steps of 100 ns since 1601.
constexpr i64 nanoseconds_since_1970(i64 file_time) { return (file_time - 116'444'736'000'000'000) * 100; }

inline std::wstring widen(std::string_view text) {
  std::wstring wide(text.size(), 0);
  auto size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_ACP, 0, text.data(), size, wide.data(), size));
  return wide;
}

inline std::string narrow(std::wstring_view text) {
  std::string bytes(4 * text.size(), 0);
  auto size = static_cast<int>(text.size());
  bytes.resize(WideCharToMultiByte(CP_ACP, 0, text.data(), size, bytes.data(), 4 * size, nullptr, nullptr));
  return bytes;
}

/// The answer of a function that fills `(buffer, capacity)` and returns the length; empty if it fails.
template <class Fill>
std::string text_from(Fill fill) {
  constexpr DWORD kLongest = 32768;
  std::wstring buffer(kLongest, 0);
  DWORD length = fill(buffer.data(), kLongest);
  return length < kLongest ? narrow({buffer.data(), length}) : "";
}

inline std::string environment_variable(const wchar_t* name) {
  return text_from([&](wchar_t* buffer, DWORD capacity) { return GetEnvironmentVariableW(name, buffer, capacity); });
}

/// The file of a loaded module, or with null that of the executable, less its last `levels` names.
inline std::string folder_above(HMODULE module, int levels) {
  std::string path = text_from([&](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(module, buffer, size); });
  std::wstring wide = widen(path);  // In some code pages a backslash can be half of a character.
  for (int level = 0; level < levels; level++) wide.resize(std::min(wide.rfind(L'\\'), wide.size()));
  return narrow(wide);
}

/// Null if the library is not loaded, or lacks the function.
template <class Function>
Function* system_function(const wchar_t* library, const char* name) {
  HMODULE module = GetModuleHandleW(library);
  return module != nullptr ? reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(module, name)))
                           : nullptr;
}

}  // namespace carafe::os
