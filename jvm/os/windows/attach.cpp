// Here a tool starts a thread in the process, which only one with the right to debug it can, and waits at a pipe.
#include "os/attach.h"

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>

#include "os/windows/support.h"

namespace carafe::os {

bool is_attach_wanted() { return false; }
std::optional<intptr_t> listen_for_tools() { return {}; }
std::optional<ToolRequest> next_request(intptr_t /*listener*/) { return {}; }

void answer(const ToolRequest& request, std::string_view text) {
  if (!request.pipe.starts_with(R"(\\.\pipe\)")) return;
  HANDLE pipe = CreateFileW(widen(request.pipe).c_str(), GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr);
  if (pipe == INVALID_HANDLE_VALUE) return;
  DWORD written = 0;
  WriteFile(pipe, text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
  FlushFileBuffers(pipe);
  CloseHandle(pipe);
}

void publish_process_data(std::span<const u8> /*data*/) {}
std::optional<std::vector<u8>> read_process_data(i64 /*process*/) { return {}; }

/// It has the rights that its folder hands down.
std::FILE* create_private_file(const std::string& path) {
  int file =
      _wopen(widen(path).c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
  return file >= 0 ? _fdopen(file, "wb") : nullptr;
}

}  // namespace carafe::os
