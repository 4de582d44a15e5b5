#include "launcher/common/tools.h"

#include <Poco/Environment.h>
#include <Poco/StringTokenizer.h>

#include <algorithm>
#include <string_view>

#include "launcher/common/class_path.h"
#include "launcher/common/failure.h"

namespace carafe::launcher {
namespace {

struct Tool {
  std::string_view name;
  const char* main;
  const char* vm_options = "";
  bool expands_class_path = false;
};

constexpr const char* kAllModules = "--add-modules=ALL-DEFAULT";

// The build reads the names from this table.
constexpr Tool kTools[] = {
    {"jar", "jdk.jartool/sun.tools.jar.Main"},
    {"jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"},
    {"javac", "jdk.compiler/com.sun.tools.javac.Main", kAllModules, true},
    {"javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main", kAllModules, true},
    {"javap", "jdk.jdeps/com.sun.tools.javap.Main", "", true},
    {"jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd"},
    {"jconsole", "jdk.jconsole/sun.tools.jconsole.JConsole",
     "--add-modules=ALL-DEFAULT --add-opens=java.base/java.io=jdk.jconsole -Djconsole.showOutputViewer "
     "-Djdk.attach.allowAttachSelf=true"},
    {"jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY"},
    {"jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main", "", true},
    {"jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main", "", true},
    {"jfr", "jdk.jfr/jdk.jfr.internal.tool.Main"},
    {"jimage", "jdk.jlink/jdk.tools.jimage.Main"},
    {"jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo"},
    {"jlink", "jdk.jlink/jdk.tools.jlink.internal.Main"},
    {"jmap", "jdk.jcmd/sun.tools.jmap.JMap"},
    {"jmod", "jdk.jlink/jdk.tools.jmod.Main"},
    {"jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main", "", true},
    {"jpackage", "jdk.jpackage/jdk.jpackage.main.Main"},
    {"jps", "jdk.jcmd/sun.tools.jps.Jps"},
    {"jrunscript", "java.scripting/com.sun.tools.script.shell.Main", kAllModules},
    {"jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", "", true},
    {"jstack", "jdk.jcmd/sun.tools.jstack.JStack"},
    {"jstat", "jdk.jcmd/sun.tools.jstat.Jstat"},
    {"jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd"},
    {"jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer"},
    {"keytool", "java.base/sun.security.tools.keytool.Main"},
    {"rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl"},
    {"serialver", "jdk.compiler/sun.tools.serialver.SerialVer"},
};

void expand_class_paths(Words& arguments) {
  const std::string joined = "--class-path=";
  bool is_path = false;
  for (std::string& argument : arguments) {
    if (is_path) argument = expand_wildcards(argument);
    if (argument.starts_with(joined)) {
      argument.replace(joined.size(), std::string::npos, expand_wildcards(argument.substr(joined.size())));
    }
    is_path = argument == "-cp" || argument == "-classpath" || argument == "--class-path";
  }
}

/// By default jshell runs snippets in a second VM, through the debugger's agent, which would only interpret them.
void run_snippets_locally(Words& arguments) {
  // jshell takes any unambiguous start of an option's name, after one hyphen or two.
  auto chooses = [](const std::string& word) { return word.starts_with("--exe") || word.starts_with("-exe"); };
  if (std::ranges::none_of(arguments, chooses)) arguments.insert(arguments.begin(), "--execution=local");
}

}  // namespace

std::optional<Words> tool_command(const std::string& name, const std::string& home, const Words& arguments) {
  const Tool* tool = std::ranges::find(kTools, name, &Tool::name);
  if (tool == std::end(kTools)) return {};

  // CLASSPATH describes the tool's input, so the tool is told of it but does not run on it.
  Words command = {"-Djava.class.path=", "-Dapplication.home=" + home};
  if (Poco::Environment::has("CLASSPATH")) {
    command.push_back("-Denv.class.path=" + expand_wildcards(Poco::Environment::get("CLASSPATH")));
  }
  for (const std::string& option : Poco::StringTokenizer(tool->vm_options, " ")) command.push_back(option);

  Words own;
  for (const std::string& argument : arguments) {
    if (argument == "-J") throw Failure("The -J option should not be followed by a space.");
    if (argument.starts_with("-J")) {
      command.push_back(argument.substr(2));
    } else {
      own.push_back(argument);
    }
  }
  if (tool->expands_class_path) expand_class_paths(own);
  if (name == "jshell") run_snippets_locally(own);
  if (name == "jlink" || name == "jpackage") {  // See jdk-lib/link_lists.cmake.
    command.insert(command.end(), {kAllModules, "--patch-module=jdk.jlink=" + home + "/lib/jlink",
                                   "--add-opens=java.base/jdk.internal.module=jdk.jlink", "-m",
                                   "jdk.jlink/jdk.tools.jlink.internal.PatchedTool", name});
  } else {
    command.insert(command.end(), {"-m", tool->main});
  }
  command.insert(command.end(), own.begin(), own.end());
  return command;
}

}  // namespace carafe::launcher
