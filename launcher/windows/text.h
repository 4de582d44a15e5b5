// The launcher's strings are UTF-8, which its manifest also makes the code page of the process.
#pragma once

#include <windows.h>

#include <string>
#include <string_view>

namespace carafe::launcher {

std::wstring widen(std::string_view text, UINT code_page = CP_UTF8);
std::string narrow(std::wstring_view text);

/// What GetLastError means.
std::string last_error();

}  // namespace carafe::launcher
