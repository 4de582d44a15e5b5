// The `carafe` command.
#include <Poco/Exception.h>

#include <cstdio>
#include <exception>

#include "tools/cache_commands.h"
#include "tools/process.h"

namespace carafe::tools {
namespace {

constexpr const char* kUsage = R"(Usage: carafe COMMAND

  cache list               the programs in the cache, with their sizes and last use
  cache explain [PROGRAM]  what the last run reused, and why the rest was not
  cache clear              empty the cache; running programs are not disturbed
  warm -- JAVA-ARGUMENTS   run a program as `java` does, and finish compiling before it exits
  --version, --help

The cache is in the folder that CARAFE_CACHE names, by default the user's cache folder.
)";

using Words = std::vector<std::string>;

int refuse(const std::string& cause) {
  std::fprintf(stderr, "Error: %s\n\n%s", cause.c_str(), kUsage);
  return 2;
}

int cache_command(const Words& words) {
  if (words.empty()) return refuse("`cache` needs one of list, explain and clear");
  size_t most = words[0] == "explain" ? 2 : 1;
  if (words.size() > most) return refuse("`cache " + words[0] + "` does not take the argument " + words[most]);
  if (words[0] == "list") {
    list_cache();
  } else if (words[0] == "clear") {
    clear_cache();
  } else if (words[0] == "explain") {
    explain_cache(words.size() > 1 ? words[1] : "");
  } else {
    return refuse("there is no command `cache " + words[0] + "`");
  }
  return 0;
}

int warm(Words words) {
  if (!words.empty() && words[0] == "--") words.erase(words.begin());
  if (words.empty()) return refuse("`warm` needs the arguments of `java`, as in: carafe warm -- -jar app.jar");
  require_usable_cache();
  words.insert(words.begin(), "-XX:+FinishCompiling");
  return run_java(words);
}

int run(const Words& words) {
  if (words.empty()) return refuse("a command is missing");
  const std::string& command = words[0];
  if (command == "cache") return cache_command({words.begin() + 1, words.end()});
  if (command == "warm") return warm({words.begin() + 1, words.end()});
  bool wants_help = command == "--help" || command == "-h" || command == "help";
  if (!wants_help && command != "--version") return refuse("there is no command `" + command + "`");
  std::fputs(wants_help ? kUsage : "Carafe " CARAFE_VERSION "\n", stdout);
  return 0;
}

}  // namespace
}  // namespace carafe::tools

int main(int count, char** words) {
  try {
    return carafe::tools::run({words + 1, words + count});
  } catch (const Poco::Exception& failure) {
    std::fprintf(stderr, "Error: %s\n", failure.displayText().c_str());
  } catch (const std::exception& failure) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s\n", failure.what());
  }
  return 1;
}
