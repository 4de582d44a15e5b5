// A jar that the VM reads by itself. Not thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

struct zip;

namespace carafe::jdk {

class JarFile {
 public:
  /// One that cannot be opened has no entries.
  explicit JarFile(const std::string& path);

  bool is_open() const { return archive_ != nullptr; }
  /// Good for as long as this is.
  std::vector<Name> names() const;
  std::optional<std::vector<u8>> read(const std::string& name) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace carafe::jdk
