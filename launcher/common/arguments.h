// The words of a `java` command: those of JDK_JAVA_OPTIONS, then the command line's, with @argfiles expanded.
#pragma once

#include <deque>
#include <string>

#include "launcher/common/command_line.h"

namespace carafe::launcher {

inline constexpr const char* kOptionsVariable = "JDK_JAVA_OPTIONS";

/// Expands a word only when it is reached, so that the application's own arguments stay as they are.
class Arguments {
 public:
  struct Word {
    std::string text;
    bool from_environment = false;
    bool expanded = false;
  };

  explicit Arguments(const Words& command_line);

  /// Puts the words of JDK_JAVA_OPTIONS in front, and says so.
  void read_environment();
  void stop_expanding() { expanding_ = false; }

  /// The next word, or null at the end.
  const Word* peek();
  Word take();
  Words rest() const;

 private:
  void put_in_front(const Words& texts, bool from_environment, bool expanded);

  std::deque<Word> words_;
  bool expanding_ = true;
};

}  // namespace carafe::launcher
