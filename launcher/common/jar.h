// A look at the jar under -jar. It never decides whether the jar runs: the class library
// does, and accepts more than libzip, such as a jar with a script in front.
#pragma once

#include <string>

namespace carafe::launcher {

struct JarInfo {
  std::string main_class;
  std::string splash_name;
  std::string splash_image;

  /// What is wrong, if anything is, in words for the user.
  std::string archive_fault;
  std::string manifest_fault;
};

JarInfo inspect_jar(const std::string& path);

}  // namespace carafe::launcher
