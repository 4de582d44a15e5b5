#include "launcher/windows/command_line.h"

#include <algorithm>

#include "launcher/windows/text.h"

namespace carafe::launcher {
namespace {

constexpr std::string_view kBlanks = " \t";

bool ends_word(std::string_view text, bool quoted) {
  return text.empty() || (!quoted && kBlanks.find(text.front()) != std::string_view::npos);
}

size_t skip_all(std::string_view& text, std::string_view characters) {
  size_t count = std::min(text.find_first_not_of(characters), text.size());
  text.remove_prefix(count);
  return count;
}

/// A file name has no quotes, so here a backslash escapes nothing.
void skip_program(std::string_view& text) {
  for (bool quoted = false; !ends_word(text, quoted); text.remove_prefix(1)) quoted ^= text.front() == '"';
}

void read_word(std::string_view& text, CommandLine& line) {
  std::string word;
  bool is_pattern = false;
  for (bool quoted = false; !ends_word(text, quoted);) {
    if (size_t backslashes = skip_all(text, "\\")) {
      // Only before a quote do backslashes pair up, and an odd one escapes it.
      bool before_quote = text.starts_with('"');
      word.append(before_quote ? backslashes / 2 : backslashes, '\\');
      if (!before_quote || backslashes % 2 == 0) continue;
      word += '"';
    } else if (quoted && text.starts_with("\"\"")) {
      word += '"';
      text.remove_prefix(1);
    } else if (text.front() == '"') {
      quoted = !quoted;
    } else {
      is_pattern |= !quoted && (text.front() == '*' || text.front() == '?');
      word += text.front();
    }
    text.remove_prefix(1);
  }
  line.words.push_back(word);
  line.is_pattern.push_back(is_pattern);
}

}  // namespace

CommandLine read_command_line() {
  std::string whole = narrow(GetCommandLineW());
  std::string_view text = whole;
  skip_program(text);
  CommandLine line;
  for (skip_all(text, kBlanks); !text.empty(); skip_all(text, kBlanks)) read_word(text, line);
  return line;
}

}  // namespace carafe::launcher
