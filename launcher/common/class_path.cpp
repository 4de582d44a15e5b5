#include "launcher/common/class_path.h"

#include <Poco/Exception.h>
#include <Poco/File.h>
#include <Poco/Path.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>

#include <vector>

namespace carafe::launcher {
namespace {

/// The jars that an entry stands for; none unless it is a wildcard.
std::vector<std::string> matches_of(const std::string& entry) {
  if (!entry.ends_with('*')) return {};
  std::string folder = entry.substr(0, entry.size() - 1);
  bool whole_name = folder.empty() || folder.ends_with('/') || folder.ends_with(Poco::Path::separator());
  if (!whole_name || exists(entry)) return {};

  std::vector<std::string> names, jars;
  try {
    Poco::File(folder.empty() ? "." : folder).list(names);
  } catch (const Poco::Exception&) {
    return {};  // Like any class path entry, an unreadable folder is skipped.
  }
  for (const std::string& name : names) {
    bool is_jar = name.ends_with(".jar") || name.ends_with(".JAR");
    if (is_jar && name.find(Poco::Path::pathSeparator()) == std::string::npos) jars.push_back(folder + name);
  }
  return jars;
}

}  // namespace

std::string expand_wildcards(const std::string& class_path) {
  if (class_path.find('*') == std::string::npos) return class_path;
  const std::string separator(1, Poco::Path::pathSeparator());
  std::string expanded;
  for (const std::string& entry : Poco::StringTokenizer(class_path, separator)) {
    std::vector<std::string> jars = matches_of(entry);
    expanded += separator + (jars.empty() ? entry : Poco::cat(separator, jars.begin(), jars.end()));
  }
  return expanded.substr(1);
}

bool exists(const std::string& path) try {
  return !path.empty() && Poco::File(path).exists();
} catch (const Poco::Exception&) {
  return false;  // On Windows, Poco throws for a name that no file can have, such as one with a wildcard.
}

}  // namespace carafe::launcher
