#include "tools/process.h"

#include <Poco/Path.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "launcher/common/failure.h"
#include "launcher/common/platform.h"

namespace carafe::tools {

int run_java(const std::vector<std::string>& arguments) {
  std::string java = Poco::Path(launcher::executable_path()).setFileName("java").toString();
  std::vector<char*> words = {java.data()};
  for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  execv(java.c_str(), words.data());
  throw launcher::Failure("cannot run " + java + ": " + std::strerror(errno));
}

}  // namespace carafe::tools
