// Splitting a line as HotSpot splits its environment variables, option files and commands.
#pragma once

#include <optional>
#include <vector>

#include "base/text.h"

namespace carafe {

/// At white space outside quotes. Nothing if a quote is unmatched.
std::optional<std::vector<std::string>> split_words(Name text);

}  // namespace carafe
