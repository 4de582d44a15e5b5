#pragma once

#include <string>
#include <vector>

namespace carafe::tools {

/// Runs the `java` beside this executable in its place, and gives its exit status if it returns at all.
int run_java(const std::vector<std::string>& arguments);

}  // namespace carafe::tools
