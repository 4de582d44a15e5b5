// What to make of Facts::subject. With the facts, it is all that a compilation depends on.
#pragma once

#include <optional>

#include "base/text.h"

namespace carafe::compiler {

/// A place in mid-loop where the interpreter hands over.
struct LoopEntry {
  u16 bci;
  u16 monitors;  // how many its frame holds, a synchronized method's own included

  bool operator==(const LoopEntry&) const = default;
};

/// The first three are the quick level. Code of the middle two charges its method's budget, as the interpreter does.
enum class Level : u8 { Plain, Counting, Profiling, Full };

constexpr bool charges_budget(Level level) { return level == Level::Counting || level == Level::Profiling; }

struct Request {
  std::optional<LoopEntry> loop{};
  Level level = Level::Plain;
  u32 inline_size = 35;  // the most bytes of code in a method that is inlined without being marked for it
  /// Keeps what is needed to deoptimize at every safepoint, though no fact calls for it.
  bool is_revocable = false;
  /// Whether full code leaves out what its profile has never seen, and whether it moves checks out of loops.
  bool prunes = true, predicts = true;
  bool prints_graph = false;
  bool validates_graph = false;
  Name disabled_passes{};  // with commas between
};

}  // namespace carafe::compiler
