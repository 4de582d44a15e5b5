#include "launcher/common/plan.h"

#include <Poco/Environment.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <initializer_list>
#include <string_view>

#include "launcher/common/class_path.h"
#include "launcher/common/failure.h"
#include "launcher/common/platform.h"

namespace carafe::launcher {
namespace {

using Action = Plan::Action;
using Mode = Plan::Mode;
using Names = std::initializer_list<std::string_view>;

constexpr const char* kSourceLauncher = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

/// Options that are answered at once, whatever follows them.
constexpr std::pair<std::string_view, Action> kQuestions[] = {
    {"-version", Action::Version},
    {"--version", Action::Version},
    {"-fullversion", Action::FullVersion},
    {"--full-version", Action::FullVersion},
    {"-help", Action::Help},
    {"-h", Action::Help},
    {"-?", Action::Help},
    {"--help", Action::Help},
    {"-X", Action::ExtraHelp},
    {"--help-extra", Action::ExtraHelp},
};

/// The VM takes these only as `name=value`.
constexpr std::string_view kModuleOptions[] = {"--add-modules",         "--limit-modules", "--add-exports",
                                               "--add-opens",           "--add-reads",     "--patch-module",
                                               "--enable-native-access"};

struct Synonym {
  std::string_view name;
  const char* vm_option;
  bool deprecated;
};
constexpr Synonym kSynonyms[] = {
    {"-verbosegc", "-verbose:gc", true},
    {"-noclassgc", "-Xnoclassgc", true},
    {"-verify", "-Xverify:all", true},
    {"-verifyremote", "-Xverify:remote", true},
    {"-noverify", "-Xverify:none", false},  // The VM has its own warning.
    {"-debug", nullptr, true},
    {"-server", nullptr, false},
    {"-client", nullptr, false},
    {"-Xdiag", "-Dsun.java.launcher.diag=true", false},
};

/// Bytes, as in `512k`; 0 if malformed.
int64_t parse_size(std::string_view text) {
  int64_t number = 0;
  const char* end = text.data() + text.size();
  auto [unit, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || number < 0 || end - unit > 1) return 0;
  if (unit == end) return number;
  size_t power = std::string_view("kmgt").find(static_cast<char>(std::tolower(static_cast<unsigned char>(*unit))));
  if (power == std::string_view::npos) return 0;
  size_t shift = 10 * (power + 1);
  return number > INT64_MAX >> shift ? 0 : number << shift;
}

void warn_deprecated(const std::string& name) {
  report("Warning: " + name + " option is deprecated and may be removed in a future release.");
}

class Planner {
 public:
  explicit Planner(Arguments arguments) : arguments_(std::move(arguments)) {}

  Plan run() {
    if (Poco::Environment::has("CLASSPATH")) set_class_path(Poco::Environment::get("CLASSPATH"));
    while (plan_.target.empty() && next_is_option()) {
      option_ = arguments_.take();
      if (read_question()) return plan_;
      if (!read_program_option() && !read_module_option() && !read_launcher_option()) read_vm_option();
    }
    if (plan_.target.empty() && arguments_.peek()) read_target();
    if (plan_.target.empty()) return plan_;

    Words rest = arguments_.rest();
    plan_.arguments.insert(plan_.arguments.end(), rest.begin(), rest.end());
    std::string command = "-Dsun.java.command=" + plan_.target;
    for (const std::string& argument : plan_.arguments) command.append(" ").append(argument);
    add(command);
    return plan_;
  }

 private:
  void add(std::string vm_option) { plan_.vm_options.push_back(std::move(vm_option)); }
  void set_class_path(const std::string& path) { add("-Djava.class.path=" + expand_wildcards(path)); }
  bool is(Names names) const { return std::ranges::find(names, option_.text) != names.end(); }
  bool next_is_option() { return arguments_.peek() && arguments_.peek()->text.starts_with('-'); }
  bool next_is_value() { return arguments_.peek() && !next_is_option(); }

  /// If the option is one of `names`, its value: the next word or, for a long name, what follows `=`.
  std::optional<std::string> value_of(Names names, const char* requirement, bool may_be_empty = false) {
    size_t equals = option_.text.starts_with("--") ? option_.text.find('=') : std::string::npos;
    if (std::ranges::find(names, std::string_view(option_.text).substr(0, equals)) == names.end()) return {};
    std::optional<std::string> value;
    if (equals != std::string::npos) {
      value = option_.text.substr(equals + 1);
    } else if (next_is_value()) {
      value = arguments_.take().text;
    }
    if (!value || (value->empty() && !may_be_empty)) throw Failure(option_.text + " requires " + requirement);
    return value;
  }

  /// The environment may say how a program runs, but not whether and which.
  void refuse_from_environment() const {
    if (!option_.from_environment) return;
    throw Failure("Option " + option_.text + " is not allowed in environment variable " + kOptionsVariable);
  }

  void set_mode(Mode mode) {
    refuse_from_environment();
    if (plan_.mode == Mode::Source) throw Failure("Option " + option_.text + " is not allowed with --source");
    plan_.mode = mode;
  }

  bool read_question() {
    for (auto [name, action] : kQuestions) {
      if (option_.text != name) continue;
      refuse_from_environment();
      plan_.action = action;
      plan_.to_stderr = !name.starts_with("--");
      return true;
    }
    return false;
  }

  bool read_program_option() {
    if (is({"-jar"})) {
      set_mode(Mode::Jar);
      if (!arguments_.peek()) throw Failure("-jar requires jar file specification");
    } else if (auto module = value_of({"-m", "--module"}, "module name")) {
      set_mode(Mode::Module);
      plan_.target = *module;
      add("-Djdk.module.main=" + module->substr(0, module->find('/')));
    } else if (auto version = value_of({"--source"}, "source version")) {
      plan_.mode = Mode::Source;
      add("-Djdk.internal.javac.source=" + *version);
    } else if (auto path = value_of({"-cp", "-classpath", "--class-path"}, "class path specification", true)) {
      set_class_path(*path);
    } else {
      return false;
    }
    return true;
  }

  bool read_module_option() {
    for (std::string_view name : kModuleOptions) {
      if (auto value = value_of({name}, "modules to be specified")) {
        add(std::string(name) + "=" + *value);
        return true;
      }
    }
    if (auto path = value_of({"-p", "--module-path"}, "module path specification")) {
      add("--module-path=" + *path);
    } else if (auto upgrade_path = value_of({"--upgrade-module-path"}, "module path specification")) {
      add("--upgrade-module-path=" + *upgrade_path);
    } else if (auto module = value_of({"-d", "--describe-module"}, "module name")) {
      plan_.action = Action::DescribeModule;
      plan_.described_module = *module;
    } else if (is({"--list-modules"})) {
      plan_.action = Action::ListModules;
    } else if (is({"--validate-modules"})) {
      plan_.action = Action::ValidateModules;
      add("-Djdk.module.validation=true");
    } else if (is({"--show-module-resolution"})) {
      add("-Djdk.module.showModuleResolution=true");
    } else if (is({"--show-resolved-modules"})) {
      plan_.show_resolved_modules = true;
    } else {
      return false;
    }
    return true;
  }

  bool read_launcher_option() {
    if (is({"-showversion", "--show-version"})) {
      plan_.show_version = true;
      plan_.to_stderr = is({"-showversion"});
    } else if (is({"--dry-run"})) {
      refuse_from_environment();
      plan_.action = Action::DryRun;
    } else if (is({"--disable-@files"})) {
      arguments_.stop_expanding();
    } else if (is({"-XshowSettings"}) || option_.text.starts_with("-XshowSettings:")) {
      plan_.show_settings = option_.text;
    } else if (option_.text.starts_with("-splash:")) {
      plan_.splash_file = option_.text.substr(option_.text.find(':') + 1);
    } else {
      return false;
    }
    return true;
  }

  void read_vm_option() {
    std::string text = option_.text;
    for (const Synonym& synonym : kSynonyms) {
      if (text != synonym.name) continue;
      if (synonym.deprecated) warn_deprecated(text);
      if (synonym.vm_option) add(synonym.vm_option);
      return;
    }
    if (text.starts_with("-ss") || text.starts_with("-ms") || text.starts_with("-mx")) {
      warn_deprecated(text.substr(0, 3));
      text.insert(1, "X");
    }
    if (text.starts_with("-Xss")) plan_.stack_size = parse_size(text.substr(4));
    if (text.starts_with("-Xms")) plan_.initial_heap_size = parse_size(text.substr(4));
    if (text.starts_with("-Xmx")) plan_.max_heap_size = parse_size(text.substr(4));
    if (text.starts_with("-Djava.awt.headless=")) plan_.headless = text.ends_with("=true");
    add(text);
  }

  void read_target() {
    Arguments::Word word = arguments_.take();
    if (word.from_environment) {
      throw Failure(std::string("Cannot specify main class in environment variable ") + kOptionsVariable);
    }
    plan_.target = word.text;
    if (plan_.mode == Mode::None) {
      auto sets_class_path = [](const std::string& option) { return option.starts_with("-Djava.class.path="); };
      if (std::ranges::none_of(plan_.vm_options, sets_class_path)) set_class_path(".");
      plan_.mode = word.text.ends_with(".java") && exists(word.text) ? Mode::Source : Mode::Class;
    }
    if (plan_.mode == Mode::Jar) {
      if (!exists(word.text)) throw Failure("Unable to access jarfile " + word.text);
      add("-Djava.class.path=" + word.text);
    } else if (plan_.mode == Mode::Source) {
      add("--add-modules=ALL-DEFAULT");
      add("-Dsun.java.launcher.mode=source");
      plan_.target = kSourceLauncher;
      plan_.arguments.push_back(word.text);
    }
  }

  Arguments arguments_;
  Arguments::Word option_;
  Plan plan_;
};

}  // namespace

Plan make_plan(Arguments arguments) {
  Plan plan = Planner(std::move(arguments)).run();
  plan.vm_options.emplace_back("-Dsun.java.launcher=SUN_STANDARD");
  return plan;
}

}  // namespace carafe::launcher
