// The warm cache: what one run learns, the next starts with. It changes speed and nothing else.
#pragma once

#include <string>

#include "base/text.h"

namespace carafe::cache {

/// Opens the store, and fills in the hooks that concern it. Before any class is loaded.
void start(const std::string& home, Name program);

}  // namespace carafe::cache
