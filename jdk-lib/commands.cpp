#include "jdk-lib/commands.h"

#include <algorithm>
#include <map>

#include "base/flags.h"
#include "base/words.h"
#include "jdk-lib/management.h"
#include "jdk-lib/support.h"
#include "jdk-lib/thread_snapshots.h"
#include "os/system.h"
#include "runtime/strings.h"
#include "serviceability/heap_dump.h"

namespace carafe::jdk {
namespace {

using Text = Result<std::string>;

/// What follows a command's name: options such as `-all` or `-format=json`, and other words.
struct Given {
  bool has(Name option) const { return options.contains(option) && options.find(option)->second != "false"; }
  std::string word(size_t position) const { return position < words.size() ? words[position] : ""; }

  std::map<std::string, std::string, std::less<>> options;
  std::vector<std::string> words;
};

std::string text_of_bytes(Value array) {
  std::span<i8> bytes = static_cast<ByteArray*>(array.object())->elements();
  return {bytes.begin(), bytes.end()};
}

Text property(Thread& thread, Name name) {
  Object* value = TRY(call_static(thread, "java/lang/System", "getProperty", "(Ljava/lang/String;)Ljava/lang/String;",
                                  {thread.handle(TRY(make_string(thread, name)))}))
                      .object();
  return value != nullptr ? string_to_utf8(value) : "";
}

Result<void> load_module(Thread& thread, Name name) {
  TRY(call_static(thread, "jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;",
                  {thread.handle(TRY(make_string(thread, name)))}));
  return {};
}

Text call_management_agent(Thread& thread, Name method, Name descriptor = "()V", Arguments arguments = {}) {
  TRY(load_module(thread, "jdk.management.agent"));
  Value result = TRY(call_static(thread, "jdk/internal/agent/Agent", method, descriptor, arguments));
  return descriptor.ends_with('V') ? "" : string_to_utf8(result.object());
}

Text start_management_agent(Thread& thread, const Given& given) {
  std::string properties;
  for (const std::string& word : given.words)
    properties += concat(properties.empty() ? "" : ",", "com.sun.management.", word);
  return call_management_agent(thread, "startRemoteManagementAgent", "(Ljava/lang/String;)V",
                               {thread.handle(TRY(make_platform_string(thread, properties)))});
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += word + ' ';
  return text;
}

Text command_line(Thread& thread, const Given& /*given*/) {
  std::string command = TRY(property(thread, "sun.java.command"));
  return concat("VM Arguments:\njvm_args: ", joined(settings().arguments), "\njava_command: ", command,
                "\njava_class_path (initial): ", TRY(property(thread, "java.class.path")), '\n');
}

Text version(Thread& thread, const Given& /*given*/) {
  std::string of_vm = TRY(property(thread, "java.vm.version"));
  return concat("Carafe 64-Bit Server VM version ", of_vm, "\nJDK ", TRY(property(thread, "java.version")), '\n');
}

std::string report_of_dump(Thread& thread, const std::string& path) {
  Result<u64, std::string> size = tools::dump_heap(thread, path);
  return concat("Dumping heap to ", path, " ...\n",
                size.ok() ? concat("Heap dump file created [", std::move(size).value(), " bytes]\n")
                          : concat("Unable to create ", path, ": ", size.error(), '\n'));
}

Text dump_heap(Thread& thread, const Given& given) {
  if (!given.has("-all")) collect_garbage(thread, heap::Collection::Full);
  if (given.has("-overwrite")) std::remove(given.word(0).c_str());
  return report_of_dump(thread, given.word(0));
}

Text class_histogram(Thread& thread, const Given& given) {
  if (!given.has("-all")) collect_garbage(thread, heap::Collection::Full);
  return tools::class_histogram(thread);
}

Text dump_threads_to_file(Thread& thread, const Given& given) {
  bool is_json = given.has("-format") && given.options.at("-format") == "json";
  return text_of_bytes(TRY(call_static(
      thread, "jdk/internal/vm/ThreadDumper", is_json ? "dumpThreadsToJson" : "dumpThreads", "(Ljava/lang/String;Z)[B",
      {thread.handle(TRY(make_platform_string(thread, given.word(0)))), given.has("-overwrite")})));
}

Text set_flag(Thread& thread, const Given& given) {
  TRY(change_flag(thread, given.word(0), given.word(1)));
  return "";
}

Text help(Thread& thread, const Given& given);

struct Command {
  const char* name;
  const char* description;
  Text (*run)(Thread& thread, const Given& given);
  Name options = {};  // each followed by a space
  size_t least_words = 0;
  Name words = {};
  bool is_for_beans = true;  // which may be remote, and must not write files or load code
};

const Command kCommands[] = {
    {"GC.class_histogram", "Count the objects of each class.", class_histogram, "-all -parallel "},
    {"GC.heap_dump", "Write the heap to a file, in the HPROF format.", dump_heap, "-all -overwrite -parallel ", 1,
     "FILE", false},
    {"GC.heap_info", "Print the size of the heap.",
     [](Thread&, const Given&) -> Text {
       return concat("heap total reserved ", heap::max_bytes() / KB, "K, committed ", heap::committed_bytes() / KB,
                     "K, used ", heap::used_bytes() / KB, "K\n");
     }},
    {"GC.run", "Collect all garbage.",
     [](Thread& thread, const Given&) -> Text {
       collect_garbage(thread, heap::Collection::Full);
       return "";
     }},
    {"JVMTI.agent_load", "Load an agent's library or jar.",
     [](Thread& thread, const Given& given) {
       if (!given.word(0).ends_with(".jar")) return load_agent(thread, {given.word(0), true, given.word(1)});
       return load_agent(thread, {"instrument", false,
                                  given.words.size() > 1 ? concat(given.word(0), '=', given.word(1)) : given.word(0)});
     },
     "", 1, "PATH [OPTIONS]", false},
    {"ManagementAgent.start", "Start the agent for remote management.", start_management_agent, "", 0,
     "[NAME=VALUE...]", false},
    {"ManagementAgent.start_local", "Start the agent for local management.",
     [](Thread& thread, const Given&) { return call_management_agent(thread, "startLocalManagementAgent"); }, "", 0, "",
     false},
    {"ManagementAgent.status", "Print the state of the management agent.",
     [](Thread& thread, const Given&) {
       return call_management_agent(thread, "getManagementAgentStatus", "()Ljava/lang/String;");
     },
     "", 0, "", false},
    {"ManagementAgent.stop", "Stop the agent for remote management.",
     [](Thread& thread, const Given&) { return call_management_agent(thread, "stopRemoteManagementAgent"); }, "", 0, "",
     false},
    {"Thread.dump_to_file", "Write all threads, virtual ones too, to a file.", dump_threads_to_file,
     "-format -overwrite ", 1, "FILE", false},
    {"Thread.print", "Print the platform threads, with their stacks and locks.",
     [](Thread& thread, const Given& given) -> Text { return thread_dump(thread, given.has("-l")); }, "-l -e "},
    {"VM.command_line", "Print the options and arguments.", command_line},
    {"VM.flags", "Print the flags that differ from their defaults.",
     [](Thread&, const Given& given) -> Text { return given.has("-all") ? table_of_flags() : flags_as_options({}); },
     "-all "},
    {"VM.set_flag", "Change a flag that can be changed.", set_flag, "", 2, "NAME VALUE"},
    {"VM.system_properties", "Print the system properties.",
     [](Thread& thread, const Given&) { return serialized_properties(thread, "serializePropertiesToByteArray"); }},
    {"VM.uptime", "Print how long the VM has run.",
     [](Thread&, const Given&) -> Text {
       return concat(uptime_millis() / 1000, '.', concat(1000 + uptime_millis() % 1000).substr(1), " s\n");
     }},
    {"VM.version", "Print the version.", version},
    {"help", "List the commands, or describe one.", help, "-all ", 0, "[COMMAND]"},
};

Result<const Command*> find_command(Thread& thread, Name name) {
  const Command* found = std::ranges::find(kCommands, name, &Command::name);
  if (found == std::end(kCommands))
    return raise(thread, errors::kIllegalArgumentException, concat("Unknown diagnostic command ", name));
  return found;
}

std::string syntax_of(const Command& command) {
  return concat("Syntax: ", command.name, ' ', command.options.empty() ? "" : concat("[ ", command.options, "] "),
                command.words);
}

Text help(Thread& thread, const Given& given) {
  if (!given.words.empty()) {
    const Command& command = *TRY(find_command(thread, given.word(0)));
    return concat(command.name, '\n', command.description, '\n', syntax_of(command), '\n');
  }
  std::string text = "The following commands are available:\n";
  for (const Command& command : kCommands) text += concat(command.name, '\n');
  return text;
}

Result<std::vector<std::string>> words_of(Thread& thread, Name line) {
  std::optional<std::vector<std::string>> words = split_words(line);
  if (!words || words->empty())
    return raise(thread, errors::kIllegalArgumentException, words ? "No command" : "Unmatched quote in the command");
  return std::move(*words);
}

/// As libmanagement_ext lays it out.
struct CommandRecord {
  const char *name, *description, *impact, *permission[3];
  jint argument_count;
  jboolean is_enabled;
};

}  // namespace

Text run_command(Thread& thread, Name line) { return run_command(thread, TRY(words_of(thread, line))); }

Text run_command(Thread& thread, std::vector<std::string> words) {
  HandleMark mark(thread);
  const Command& command = *TRY(find_command(thread, words[0]));
  Given given;
  for (std::string& word : std::span(words).subspan(1)) {
    std::string option = word.substr(0, word.find('='));
    if (!word.starts_with('-')) {
      given.words.push_back(option == "filename" ? word.substr(word.find('=') + 1) : word);
    } else if (concat(' ', command.options).find(concat(' ', option, ' ')) != Name::npos) {
      given.options[option] = word.substr(std::min(option.size() + 1, word.size()));
    } else {
      return raise(thread, errors::kIllegalArgumentException,
                   concat("Unknown argument '", option, "' in diagnostic command. ", syntax_of(command)));
    }
  }
  if (given.words.size() < command.least_words || (command.words.empty() && !given.words.empty()))
    return raise(thread, errors::kIllegalArgumentException, syntax_of(command));
  return command.run(thread, given);
}

Text serialized_properties(Thread& thread, Name method) {
  return text_of_bytes(TRY(call_static(thread, "jdk/internal/vm/VMSupport", method, "()[B")));
}

Text load_agent(Thread& thread, const tools::Agent& agent) {
  if (agent.library == "instrument") TRY(load_module(thread, "java.instrument"));
  Result<i32, std::string> code = tools::load_while_running(thread, agent);
  if (thread.has_exception()) return Thrown();
  return code.ok() ? concat("return code: ", std::move(code).value(), '\n') : code.error() + '\n';
}

void dump_heap_once(Thread& thread) {
  static std::atomic<bool> has_dumped = false;
  if (!flags.dump_on_out_of_memory || has_dumped.exchange(true)) return;
  std::string name = concat("java_pid", os::process_id(), ".hprof"),
              path = flags.heap_dump_path != nullptr ? flags.heap_dump_path : "";
  if (size_t at = path.find("%p"); at != Name::npos) path.replace(at, 2, concat(os::process_id()));
  path = path.empty() ? name : os::is_folder(path) ? concat(path, '/', name) : path;
  std::fputs(report_of_dump(thread, path).c_str(), stdout);
  std::fflush(stdout);
}

void add_command_functions(ManagementTable& table) {
  table.GetDiagnosticCommands.set(+[](JNIEnv* env) -> jobjectArray {
    std::vector<Name> names;
    for (const Command& command : kCommands) {
      if (command.is_for_beans) names.emplace_back(command.name);
    }
    return in_vm(env, [&](Thread& thread) { return make_string_array(thread, names); });
  });
  table.GetDiagnosticCommandInfo.set(+[](JNIEnv* env, jobjectArray names, CommandRecord* records) {
    in_vm(env, [&](Thread& thread) -> Result<void> {
      for (HeapRef name : object_of<ObjectArray>(names)->elements()) {
        const Command& command = *TRY(find_command(thread, string_to_utf8(name.get())));
        // The bean passes arguments on only to a command that has some.
        *records++ = {
            command.name, command.description, "Low", {}, command.options.empty() && command.words.empty() ? 0 : 1,
            JNI_TRUE};
      }
      return {};
    });
  });
  table.GetDiagnosticCommandArgumentsInfo.set(+[](JNIEnv*, jstring, std::array<const char*, 5>* record, jint count) {
    // A name, a description, a type, a default, and flags that are all clear.
    if (count > 0) *record = {"arguments", "As jcmd takes them.", "STRING", nullptr, nullptr};
  });
  table.ExecuteDiagnosticCommand.set(+[](JNIEnv* env, jstring line) -> jstring {
    return in_vm(env, [&](Thread& thread) -> Result<Object*> {
      std::vector<std::string> words = TRY(words_of(thread, string_to_utf8(object_of(line))));
      return make_string(thread, TRY(run_command(thread, std::move(words))));
    });
  });
  table.SetDiagnosticFrameworkNotificationEnabled.set(+[](JNIEnv*, jboolean) {});  // the commands never change
  table.DumpHeap.set(+[](JNIEnv* env, jstring path, jboolean only_live) -> jint {
    return in_vm(env, [&](Thread& thread) -> Result<jint> {
      if (only_live != 0) collect_garbage(thread, heap::Collection::Full);
      Result<u64, std::string> size = tools::dump_heap(thread, string_to_utf8(object_of(path)));
      return size.ok() ? Result<jint>(0) : raise(thread, "java/io/IOException", size.error());
    });
  });
}

}  // namespace carafe::jdk
