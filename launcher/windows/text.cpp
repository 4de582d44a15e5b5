#include "launcher/windows/text.h"

#include <iterator>

namespace carafe::launcher {

std::wstring widen(std::string_view text, UINT code_page) {
  std::wstring wide(text.size(), 0);
  auto size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(code_page, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string narrow(std::wstring_view text) {
  std::string bytes(3 * text.size(), 0);
  auto size = static_cast<int>(text.size());
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), size, bytes.data(), 3 * size, nullptr, nullptr));
  return bytes;
}

std::string last_error() {
  constexpr DWORD kFlags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  wchar_t text[512];
  return narrow({text, FormatMessageW(kFlags, nullptr, GetLastError(), 0, text, std::size(text), nullptr)});
}

}  // namespace carafe::launcher
