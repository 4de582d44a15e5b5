#include "os/libraries.h"

#include "os/windows/support.h"

namespace carafe::os {

Result<void*, std::string> load_library(const std::string& path) {
  std::wstring file = widen(path);
  HMODULE library = LoadLibraryW(file.c_str());
  // That looks for dependencies beside the executable. Under a host, those of the class library are beside themselves.
  if (library == nullptr && GetLastError() == ERROR_MOD_NOT_FOUND) {
    library = LoadLibraryExW(file.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  }
  if (library != nullptr) return static_cast<void*>(library);
  DWORD error = GetLastError();
  if (error == ERROR_MOD_NOT_FOUND) return Failure{std::string("Can't find dependent libraries")};
  return Failure{text_from([&](wchar_t* buffer, DWORD capacity) {
    constexpr DWORD kFlags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    return FormatMessageW(kFlags, nullptr, error, 0, buffer, capacity / 2, nullptr);
  })};
}

void unload_library(void* library) { FreeLibrary(static_cast<HMODULE>(library)); }

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

std::string library_folder(const std::string& home) { return home + "\\bin"; }

std::string library_file(const std::string& home, const std::string& name) {
  return library_folder(home) + '\\' + name + ".dll";
}

std::string library_search_path() {
  std::string windows = text_from(GetWindowsDirectoryW), path = environment_variable(L"PATH");
  return folder_above(nullptr, 1) + ';' + windows + "\\Sun\\Java\\bin;" + text_from(GetSystemDirectoryW) + ';' +
         windows + (path.empty() ? "" : ';' + path) + ";.";
}

int print_to_library_stream(void* stream, const char* pattern, va_list arguments) {
  // The class library's C runtime is the universal one, and ours is not.
  auto* print = system_function<int(u64, void*, const char*, void*, va_list)>(L"ucrtbase", "__stdio_common_vfprintf");
  return print != nullptr ? print(0, stream, pattern, nullptr, arguments) : -1;
}

}  // namespace carafe::os
