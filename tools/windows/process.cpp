#include "tools/process.h"

#include <Poco/Path.h>
#include <Poco/Process.h>

#include <csignal>

#include "launcher/common/platform.h"

namespace carafe::tools {

int run_java(const std::vector<std::string>& arguments) {
  // The console sends Ctrl+C to both processes. This one stays for the other's status.
  std::signal(SIGINT, SIG_IGN);
  std::string java = Poco::Path(launcher::executable_path()).setFileName("java.exe").toString();
  return Poco::Process::launch(java, arguments).wait();
}

}  // namespace carafe::tools
