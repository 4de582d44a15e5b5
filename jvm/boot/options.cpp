#include "boot/options.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>

#include "base/flags.h"
#include "base/words.h"
#include "boot/foreign_flags.h"
#include "boot/log_settings.h"
#include "classfile/frame_kinds.h"
#include "os/memory.h"
#include "os/platform.h"
#include "runtime/observer.h"

namespace carafe {
namespace {

using Outcome = Result<void, std::string>;

constexpr char kPathSeparator = os::kIsWindows ? ';' : ':';

/// Options that the class library's module system reads as a property, or as numbered ones if the name ends in a dot.
constexpr std::pair<Name, Name> kModuleOptions[] = {
    {"--add-modules=", "jdk.module.addmods."},
    {"--add-reads=", "jdk.module.addreads."},
    {"--add-exports=", "jdk.module.addexports."},
    {"--add-opens=", "jdk.module.addopens."},
    {"--patch-module=", "jdk.module.patch."},
    {"--enable-native-access=", "jdk.module.enable.native.access."},
    {"--illegal-native-access=", "jdk.module.illegal.native.access"},
    {"--limit-modules=", "jdk.module.limitmods"},
    {"--module-path=", "jdk.module.path"},
    {"--upgrade-module-path=", "jdk.module.upgrade.path"},
    {"--sun-misc-unsafe-memory-access=", "sun.misc.unsafe.memory.access"},
};

/// Options that are short for flags.
constexpr std::pair<Name, Name> kAliases[] = {
    {"-Xint", "TieredStopAtLevel=0"},
    {"-Xcomp", "+CompileAtFirstCall"},
    {"-Xmixed", "-CompileAtFirstCall"},
    {"-verbose", "+PrintClassLoading"},
    {"-verbose:class", "+PrintClassLoading"},
    {"-verbose:gc", "+PrintGC"},
    {"-Xlog:gc", "+PrintGC"},
    {"-Xnoclassgc", "-ClassUnloading"},
    {"-Xverify", "+BytecodeVerificationLocal"},
    {"-Xverify:all", "+BytecodeVerificationLocal"},
    {"-Xverify:remote", "-BytecodeVerificationLocal"},
    {"-Xverify:none", "-BytecodeVerificationRemote"},
    {"--enable-preview", "+EnablePreview"},
    {"--finalization=enabled", "+Finalization"},
    {"--finalization=disabled", "-Finalization"},
};

/// HotSpot's, which tune or report on parts that this VM does not have.
constexpr Name kIgnoredOptions[] = {"-Xshare:auto", "-Xshare:off", "-Xshare:on",   "-Xbatch",
                                    "-Xdebug",      "-Xcheck:jni", "-verbose:jni", "-verbose:module",
                                    "-Xlog",        "vfprintf",    "abort"};
constexpr Name kIgnoredPrefixes[] = {"-Xlog:", "-Xloggc:", "-Xmaxf", "-Xminf"};

std::optional<u64> parse_size(Name text) {
  bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  u64 value = 0;
  auto [end, error] =
      std::from_chars(text.data() + (is_hex ? 2 : 0), text.data() + text.size(), value, is_hex ? 16 : 10);
  Name suffix = text.substr(end - text.data());
  if (error != std::errc() || suffix.size() > 1) return {};
  if (suffix.empty()) return value;
  size_t unit = Name("kmgtKMGT").find(suffix[0]);
  if (unit == Name::npos || __builtin_mul_overflow(value, u64{1} << 10 * (unit % 4 + 1), &value)) return {};
  return value;
}

class Reader {
 public:
  Result<jdk::Settings, std::string> read(const JavaVMInitArgs& arguments) {
    TRY(add_variable("JAVA_TOOL_OPTIONS"));
    for (const JavaVMOption& option : std::span(arguments.options, arguments.nOptions)) {
      if (Name(option.optionString) == "exit") {
        settings_.exit_hook = reinterpret_cast<void (*)(int)>(option.extraInfo);
      } else {
        TRY(add(option.optionString));
      }
    }
    TRY(add_variable("_JAVA_OPTIONS"));
    ignores_unknown_ =
        arguments.ignoreUnrecognized != 0 || std::ranges::count(options_, "-XX:+IgnoreUnrecognizedVMOptions") != 0;
    for (const std::string& option : options_) {
      TRY(apply(option));
      bool is_launchers = option.starts_with("-Djava.class.path") || option.starts_with("-Dsun.java.");
      if (!is_launchers) settings_.arguments.push_back(option);
    }
    expects_agents = !settings_.agents.empty() || std::ranges::any_of(options_, [](Name option) {
      return option == "-XX:+EnableDynamicAgentLoading" || option.starts_with("-Djdk.attach.allowAttachSelf");
    });
    // The library starts its agent for remote management only if the module is there.
    if (std::ranges::any_of(options_, [](Name option) { return option.starts_with("-Dcom.sun.management"); })) {
      settings_.starts_management_agent = true;
      TRY(apply("--add-modules=jdk.management.agent"));
    }
    if (is_debugged) flags.highest_level = 0;
    keeps_dead_locals = is_debugged;
    TRY(settle_heap());
    return std::move(settings_);
  }

 private:
  Outcome add_words(Name text, Name source) {
    std::optional<std::vector<std::string>> words = split_words(text);
    if (!words) return Failure{concat("Unmatched quote in ", source)};
    for (const std::string& word : *words) TRY(add(word));
    return {};
  }

  Outcome add_variable(const char* variable) {
    const char* text = std::getenv(variable);
    if (text == nullptr || *text == 0) return {};
    std::fprintf(stderr, "Picked up %s: %s\n", variable, text);
    return add_words(text, variable);
  }

  Outcome add(const std::string& option) {
    constexpr Name kFromFile = "-XX:VMOptionsFile=";
    if (!option.starts_with(kFromFile)) {
      options_.push_back(option);
      return {};
    }
    if (std::exchange(is_in_file_, true))
      return Failure{concat("A VM options file may not refer to a VM options file: ", option)};
    std::string path = option.substr(kFromFile.size()), text;
    FILE* file = std::fopen(path.c_str(), "rb");
    if (file == nullptr) return Failure{concat("Could not open options file '", path, '\'')};
    for (int c; (c = std::fgetc(file)) != EOF;) text += static_cast<char>(c);
    std::fclose(file);
    TRY(add_words(text, path));
    is_in_file_ = false;
    return {};
  }

  /// If the option starts so, leaves the rest of it in `value_`.
  bool has(Name prefix) {
    if (option_.starts_with(prefix)) value_ = option_.substr(prefix.size());
    return option_.starts_with(prefix);
  }

  Outcome read_size(u64& size, Name what) {
    std::optional<u64> parsed = parse_size(value_);
    if (!parsed) return Failure{concat("Invalid ", what, " size: ", option_)};
    size = *parsed;
    return {};
  }

  Outcome apply(Name option) {
    option_ = option;
    u64 size = 0;
    if (has("-D")) {
      size_t equals = std::min(value_.find('='), value_.size());
      settings_.properties.emplace_back(value_.substr(0, equals), value_.substr(std::min(equals + 1, value_.size())));
    } else if (has("-XX:")) {
      return set_flag(value_);
    } else if (has("-Xmx")) {
      TRY(read_size(flags.max_heap_size, "maximum heap"));
      if (flags.max_heap_size == 0) return Failure{concat("Invalid maximum heap size: ", option)};
    } else if (has("-Xms")) {
      return read_size(flags.initial_heap_size, "initial heap");
    } else if (has("-Xmn")) {
      return read_size(size, "initial young generation");
    } else if (has("-Xss")) {
      TRY(read_size(size, "thread stack"));
      if (size > GB)
        return Failure{concat("Invalid thread stack size: ", option,
                              "\nThe specified size exceeds the maximum representable size.")};
      if (size != 0) flags.thread_stack_kilobytes = align_up(size, KB) / KB;
    } else if (has("-Xbootclasspath/a:")) {
      for (size_t end = 0; !value_.empty(); value_.remove_prefix(std::min(end + 1, value_.size()))) {
        end = std::min(value_.find(kPathSeparator), value_.size());
        settings_.appended_boot_path.emplace_back(value_.substr(0, end));
      }
    } else if (has("-javaagent:")) {
      settings_.agents.push_back({"instrument", false, std::string(value_)});
      return apply("--add-modules=java.instrument");
    } else if (has("-agentlib:") || has("-agentpath:") || has("-Xrun")) {
      size_t end = std::min(value_.find(option.starts_with("-X") ? ':' : '='), value_.size());
      settings_.agents.push_back({std::string(value_.substr(0, end)), option.starts_with("-agentpath"),
                                  std::string(value_.substr(std::min(end + 1, value_.size())))});
      Name library = settings_.agents.back().library;
      is_debugged |= library == "jdwp" || library.ends_with("libjdwp.so") || library.ends_with("jdwp.dll");
    } else if (option == "-Xrs") {
      settings_.reduce_signals = true;
    } else if (!apply_assertions()) {
      return apply_from_tables();
    }
    return {};
  }

  bool apply_assertions() {
    for (bool enables : {true, false}) {
      if (option_ == (enables ? "-esa" : "-dsa") ||
          option_ == (enables ? "-enablesystemassertions" : "-disablesystemassertions")) {
        settings_.system_assertions = enables;
        return true;
      }
      if (!has(enables ? "-enableassertions" : "-disableassertions") && !has(enables ? "-ea" : "-da")) continue;
      if (value_.empty() || value_ == ":") {
        settings_.assertions = enables;
      } else if (value_[0] == ':') {
        bool is_package = value_.ends_with("...");
        settings_.assertion_rules.push_back(
            {dotted(value_.substr(1, value_.size() - (is_package ? 4 : 1))), is_package, enables});
      }
      return value_.empty() || value_[0] == ':';
    }
    return false;
  }

  Outcome apply_from_tables() {
    for (auto [prefix, property] : kModuleOptions) {
      if (has(prefix)) return set_module_property(property);
    }
    for (auto [alias, flag] : kAliases) {
      if (option_ == alias) return set_flag(flag);
    }
    if (has("-Xlog:") && !is_log_setting(value_)) return Failure{concat("Invalid -Xlog option '", option_, '\'')};
    auto starts_option = [&](Name prefix) { return option_.starts_with(prefix); };
    if (std::ranges::count(kIgnoredOptions, option_) != 0 || std::ranges::any_of(kIgnoredPrefixes, starts_option) ||
        ignores_unknown_)
      return {};
    return Failure{concat("Unrecognized option: ", option_)};
  }

  Outcome set_module_property(Name property) {
    if (property == "jdk.module.patch.") {
      size_t equals = value_.find('=');
      if (equals == Name::npos) return Failure{concat("Missing '=' after module name: ", option_)};
      settings_.patched_modules.emplace_back(value_.substr(0, equals), value_.substr(equals + 1));
    }
    settings_.properties.emplace_back(property.ends_with('.') ? concat(property, counts_[property]++) : property,
                                      value_);
    return {};
  }

  static bool assign(bool& flag, std::optional<bool> sign, std::optional<Name> value) {
    if (sign && !value) flag = *sign;
    return sign && !value;
  }

  static bool assign(u64& flag, std::optional<bool> sign, std::optional<Name> value) {
    std::optional<u64> size = !sign && value ? parse_size(*value) : std::nullopt;
    flag = size.value_or(flag);
    return size.has_value();
  }

  static bool assign(const char*& flag, std::optional<bool> sign, std::optional<Name> value) {
    if (!sign && value) flag = (new std::string(*value))->c_str();
    return !sign && value;
  }

  static bool assign(double& flag, std::optional<bool> sign, std::optional<Name> value) {
    return !sign && value && std::from_chars(value->begin(), value->end(), flag).ptr == value->end() && flag >= 0 &&
           flag <= 100;
  }

  Outcome set_flag(Name text) {
    std::optional<bool> sign;
    if (text.starts_with('+') || text.starts_with('-')) sign = text[0] == '+';
    Name spelled = text.substr(sign ? 1 : 0), name = spelled.substr(0, spelled.find('='));
    std::optional<Name> value;
    if (name.size() < spelled.size()) value = spelled.substr(name.size() + 1);
    auto set = [&](auto& flag) -> Outcome {
      if (assign(flag, sign, value) || ignores_unknown_) return {};
      return Failure{concat("Improperly specified VM option '", spelled, '\'')};
    };
#define X(type, member, option, initial, meaning) \
  if (name == #option) return set(flags.member);
    CARAFE_FLAGS(X)
#undef X
    if (name == "MaxRAMPercentage") return set(memory_percentage_);
    if (name == "ReduceSignalUsage") return set(settings_.reduce_signals);
    if (is_foreign_flag(name) || ignores_unknown_) return {};
    return Failure{concat("Unrecognized VM option '", spelled, '\'')};
  }

  Outcome settle_heap() const {
    constexpr u64 kSmallestHeap = 2 * MB, kSmallestStack = 144, kLargestHeap = 32 * GB;
    if (flags.max_heap_size == 0 && (flags.max_memory != 0 || memory_percentage_ >= 0)) {
      auto memory = static_cast<double>(flags.max_memory != 0 ? flags.max_memory : os::available_memory());
      auto share = static_cast<u64>(memory * (memory_percentage_ >= 0 ? memory_percentage_ : 25) / 100);
      flags.max_heap_size = std::max(std::clamp<u64>(share, 8 * MB, kLargestHeap), flags.initial_heap_size);
    }
    constexpr Name kStarting = "Error occurred during initialization of VM\n";
    if (flags.max_heap_size != 0 && flags.max_heap_size < kSmallestHeap)
      return Failure{concat(kStarting, "Too small maximum heap")};
    if (flags.max_heap_size != 0 && flags.initial_heap_size > flags.max_heap_size) {
      return Failure{concat(kStarting, "Initial heap size set to a larger value than the maximum heap size")};
    }
    if (flags.thread_stack_kilobytes == 0) flags.thread_stack_kilobytes = Flags().thread_stack_kilobytes;
    if (flags.thread_stack_kilobytes < kSmallestStack) {
      return Failure{
          concat("The Java thread stack size specified is too small. Specify at least ", kSmallestStack, 'k')};
    }
    return {};
  }

  jdk::Settings settings_;
  std::vector<std::string> options_;
  std::map<Name, int> counts_;
  Name option_, value_;
  double memory_percentage_ = -1;
  bool ignores_unknown_ = false;
  bool is_in_file_ = false;
};

}  // namespace

Result<jdk::Settings, std::string> read_options(const JavaVMInitArgs& arguments) { return Reader().read(arguments); }

}  // namespace carafe
