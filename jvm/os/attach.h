// How the JDK's tools find this process and reach it. Only its own user and the administrator can.
#pragma once

#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace carafe::os {

struct ToolRequest {
  std::vector<std::string> words;  // the operation and three arguments
  intptr_t connection = -1;        // on POSIX
  std::string pipe;                // on Windows, where the tool itself calls into the VM with its request
};

/// Whether the dump signal came from a tool that wants to attach.
bool is_attach_wanted();
/// Nothing if that fails, or if one is open already.
std::optional<intptr_t> listen_for_tools();
/// Blocks. Nothing if no more can come.
std::optional<ToolRequest> next_request(intptr_t listener);
void answer(const ToolRequest& request, std::string_view text);

/// The file by which `jps` lists a process. It is removed at exit.
void publish_process_data(std::span<const u8> data);
std::optional<std::vector<u8>> read_process_data(i64 process);

/// A new file for writing, which only its owner can read. Null, with `errno` set, if it exists or cannot be made.
std::FILE* create_private_file(const std::string& path);

}  // namespace carafe::os
