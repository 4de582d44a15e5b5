#pragma once

#include <string>

namespace carafe::launcher {

/// Replaces each entry whose file name is `*` with the jars in its folder, if there are any.
std::string expand_wildcards(const std::string& class_path);

/// Whether something of this name exists and can be reached.
bool exists(const std::string& path);

}  // namespace carafe::launcher
