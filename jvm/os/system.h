// Facts about the machine and the process, and plain files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/types.h"
#include "os/platform.h"

namespace carafe::os {

constexpr char kPathListSeparator = kIsWindows ? ';' : ':';

/// Nanoseconds since 1970.
i64 wall_time();
/// Over 1, 5 and 15 minutes. Returns how many it wrote, or -1.
int load_averages(double* averages, int count);
/// Whether the process has less memory or fewer processors than the machine.
bool is_confined();
i64 process_id();
bool is_error_stream_a_terminal();
/// Java's name for the encoding of other programs' text, if this process has chosen UTF-8 in its place; else empty.
std::string replaced_native_encoding();

/// The one that all users share, whatever the environment says.
const char* temporary_folder();
bool is_folder(const std::string& path);
std::optional<std::vector<u8>> read_file(const std::string& path);

}  // namespace carafe::os
