#include "launcher/windows/dialog.h"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "launcher/common/platform.h"
#include "launcher/windows/text.h"

namespace carafe::launcher {
namespace {

/// A message box does not scroll, and its button has to stay on the screen.
constexpr size_t kMaxLines = 24;
constexpr size_t kMaxLineLength = 400;
constexpr size_t kMaxFramesInARow = 4;
constexpr size_t kMaxKept = size_t{64} * 1024;
constexpr DWORD kDrainTimeMs = 2000;

/// Never freed: the reader runs until the process ends.
struct Output {
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  /// A zero byte in the pipe asks the reader to hand `text` over, which it does through this event.
  HANDLE handed_over = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  std::string text;
};

Output* output = nullptr;
std::atomic<bool> launching = true;

/// Goes on after the launch, since a full pipe would block the program.
DWORD WINAPI read_output(void* /*unused*/) {
  char buffer[4096];
  bool keeping = true;
  for (DWORD count = 0; ReadFile(output->read_end, buffer, sizeof buffer, &count, nullptr);) {
    if (!keeping) continue;
    std::string_view bytes(buffer, count);
    size_t end = bytes.find('\0');
    output->text += bytes.substr(0, end);
    if (output->text.size() > kMaxKept) output->text.erase(0, output->text.size() - kMaxKept);
    keeping = end == std::string_view::npos;
    if (!keeping) SetEvent(output->handed_over);
  }
  return 0;
}

void show_output_of_failed_launch() {
  if (!launching) return;
  std::fflush(nullptr);
  DWORD written = 0;
  WriteFile(output->write_end, "", 1, &written, nullptr);
  bool told = WaitForSingleObject(output->handed_over, kDrainTimeMs) == WAIT_OBJECT_0 && !output->text.empty();
  show_failure(told ? output->text : "It ended before its main method was called.");
}

bool is_missing(DWORD standard_handle) { return GetFileType(GetStdHandle(standard_handle)) == FILE_TYPE_UNKNOWN; }

void redirect(DWORD standard_handle, FILE* stream) {
  HANDLE copy = nullptr;
  HANDLE self = GetCurrentProcess();
  DuplicateHandle(self, output->write_end, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
  stream->_file = _open_osfhandle(reinterpret_cast<intptr_t>(copy), _O_TEXT);  // It has had no descriptor to replace.
  SetStdHandle(standard_handle, output->write_end);
}

/// Shortens runs of stack frames first, so that the causes of an exception stay in view.
std::wstring fit_on_screen(std::wstring_view text) {
  std::wstring fitting;
  size_t lines = 0, frames = 0;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(L'\n', start), text.size());
    std::wstring_view line = text.substr(start, end - start);
    if (line.ends_with(L'\r')) line.remove_suffix(1);
    frames = line.starts_with(L"\tat ") ? frames + 1 : 0;
    if (frames > kMaxFramesInARow + 1) continue;
    if (++lines > kMaxLines) return fitting + L"…";
    if (frames > kMaxFramesInARow) line = L"\t…";
    if (line.starts_with(L'\t')) {
      line.remove_prefix(1);
      fitting += L"    ";
    }
    fitting.append(line.substr(0, kMaxLineLength)).append(line.size() > kMaxLineLength ? L"…\n" : L"\n");
  }
  return fitting;
}

}  // namespace

void keep_unseen_output() {
  HANDLE read_end = nullptr, write_end = nullptr;
  if (!is_missing(STD_ERROR_HANDLE) || !CreatePipe(&read_end, &write_end, nullptr, 0)) return;
  output = new Output;
  output->read_end = read_end;
  output->write_end = write_end;
  if (is_missing(STD_OUTPUT_HANDLE)) redirect(STD_OUTPUT_HANDLE, stdout);
  redirect(STD_ERROR_HANDLE, stderr);
  CloseHandle(CreateThread(nullptr, 0, read_output, nullptr, 0, nullptr));
  std::atexit(show_output_of_failed_launch);
}

bool has_audience() { return output == nullptr; }

void program_starts() { launching = false; }

void show_failure(const std::string& cause) {
  const wchar_t* heading = launching.exchange(false) ? L"The program could not start.\n\n" : L"The program failed.\n\n";
  std::wstring text = heading + fit_on_screen(widen(cause));
  MessageBoxW(nullptr, text.c_str(), L"Carafe", MB_OK | MB_ICONERROR | MB_SETFOREGROUND);
}

}  // namespace carafe::launcher
