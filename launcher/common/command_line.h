// The words that the process was started with.
#pragma once

#include <string>
#include <vector>

namespace carafe::launcher {

using Words = std::vector<std::string>;

struct CommandLine {
  /// Without the program's own name.
  Words words;
  /// Where no shell expands wildcards, which of the words have one outside of quotes. Otherwise empty.
  std::vector<bool> is_pattern;
  /// What to start the process anew with, where that can be needed.
  char** argv = nullptr;
};

}  // namespace carafe::launcher
