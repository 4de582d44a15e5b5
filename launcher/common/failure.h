#pragma once

#include <stdexcept>
#include <string>

namespace carafe::launcher {

/// Ends the launch, with this message and status 1.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& cause) : std::runtime_error("Error: " + cause) {}
};

}  // namespace carafe::launcher
