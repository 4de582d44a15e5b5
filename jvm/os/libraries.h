// Shared libraries.
#pragma once

#include <cstdarg>
#include <string>

#include "base/result.h"

namespace carafe::os {

/// The error is the system's own words.
Result<void*, std::string> load_library(const std::string& path);
void unload_library(void* library);
void* find_symbol(void* library, const char* name);

/// Where a distribution keeps its libraries, and the file that one of them has there.
std::string library_folder(const std::string& home);
std::string library_file(const std::string& home, const std::string& name);
/// The default of `java.library.path`.
std::string library_search_path();

/// `vfprintf`, for a FILE of the class library's native code.
int print_to_library_stream(void* stream, const char* pattern, va_list arguments);

}  // namespace carafe::os
