// What to make of Facts::subject. With the facts, it is all that a compilation depends on.
#pragma once

#include <optional>

#include "base/types.h"

namespace carafe::compiler {

/// A place in mid-loop where the interpreter hands over.
struct LoopEntry {
  u16 bci;
  u16 monitors;  // how many its frame holds, a synchronized method's own included

  bool operator==(const LoopEntry&) const = default;
};

struct Request {
  std::optional<LoopEntry> loop;
  u32 inline_size = 35;  // the most bytes of code in a method that is inlined without being marked for it
  /// Keeps what is needed to deoptimize at every safepoint, though no fact calls for it.
  bool is_revocable = false;
  bool prints_graph = false;
};

}  // namespace carafe::compiler
