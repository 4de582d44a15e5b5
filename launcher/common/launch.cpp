#include "launcher/common/launch.h"

#include <Poco/Exception.h>
#include <Poco/File.h>
#include <Poco/Path.h>
#include <jni.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "launcher/common/failure.h"
#include "launcher/common/java_main.h"
#include "launcher/common/platform.h"
#include "launcher/common/tools.h"

namespace carafe::launcher {
namespace {

/// Enough for the VM to start and to refuse an -Xss that is too small.
constexpr int64_t kMinStackSize = int64_t{64} * 1024;

/// libzip takes 2 us per entry to open a jar, on a core that the VM wants. A larger jar is looked at only on demand.
constexpr size_t kSmallJarSize = size_t{256} * 1024;

/// JNI 1.1's arguments, the only ones through which a VM tells its default stack size. jni.h no longer declares them.
struct LegacyInitArgs {
  jint version;
  char** properties;
  jint check_source;
  jint native_stack_size;
  jint java_stack_size;
  void* others[16];
};

size_t main_stack_size(const Library& vm, const Plan& plan) {
  if (plan.stack_size > 0) return std::max(plan.stack_size, kMinStackSize);
  LegacyInitArgs defaults{};
  defaults.version = JNI_VERSION_1_1;
  vm.function<decltype(JNI_GetDefaultJavaVMInitArgs)>("JNI_GetDefaultJavaVMInitArgs")(&defaults);
  return std::max(defaults.java_stack_size, 0);
}

int run_vm(decltype(JNI_CreateJavaVM)* create, const Plan& plan, const std::shared_future<JarInfo>& jar) {
  std::vector<JavaVMOption> options;
  options.reserve(plan.vm_options.size());
  for (const std::string& option : plan.vm_options) options.push_back({const_cast<char*>(option.c_str()), nullptr});
  JavaVMInitArgs arguments{JNI_VERSION_1_2, static_cast<jint>(options.size()), options.data(), JNI_FALSE};

  JavaVM* vm = nullptr;
  JNIEnv* env = nullptr;
  if (create(&vm, reinterpret_cast<void**>(&env), &arguments) != JNI_OK) {
    report(
        "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.");
    return EXIT_FAILURE;
  }
  int status = java_main(*env, plan, jar);
  // To the program the main thread ends here, with its uncaught exception, though others may run on.
  if (vm->DetachCurrentThread() != JNI_OK) {
    report("Error: Could not detach main thread.");
    status = EXIT_FAILURE;
  }
  vm->DestroyJavaVM();
  return status;
}

Arguments arguments_of(const std::string& name, const std::string& home, const Words& command_line) {
  std::optional<Words> tool = tool_command(name, home, command_line);
  Arguments arguments(tool ? *tool : command_line);
  if (!tool) arguments.read_environment();
  return arguments;
}

/// The program's arguments end the command line, except that an @argfile can add some and a tool can drop some.
std::vector<bool> find_patterns(const Words& arguments, const CommandLine& command_line) {
  if (std::ranges::count(command_line.is_pattern, true) == 0) return {};
  std::vector<bool> patterns(arguments.size());
  auto unmatched = command_line.words.rbegin();
  for (size_t index = arguments.size(); index-- > 0;) {
    auto word = std::find(unmatched, command_line.words.rend(), arguments[index]);
    if (word == command_line.words.rend()) continue;
    unmatched = word + 1;
    patterns[index] = command_line.is_pattern[command_line.words.rend() - unmatched];
  }
  return patterns;
}

int run(const CommandLine& command_line) {
  Poco::Path executable(executable_path());
  std::string home = executable.parent().parent().makeFile().toString();
  prefer_own_libraries(home, command_line.argv);

  Plan plan = make_plan(arguments_of(executable.getBaseName(), home, command_line.words));
  plan.home = home;
  plan.is_pattern = find_patterns(plan.arguments, command_line);
  if (!has_audience()) {
    plan.vm_options.insert(plan.vm_options.end(), {"-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"});
  }
  if (plan.action == Plan::Action::FullVersion) {
    if (plan.to_stderr) {
      report("openjdk full version \"" JAVA_RUNTIME_VERSION "\"");
    } else {
      std::puts("openjdk " JAVA_RUNTIME_VERSION);
    }
    return EXIT_SUCCESS;
  }

  // The VM is loaded while the process still has a single thread, which makes its own preparations cheaper.
  Library vm(vm_library_path(home));
  auto* create = vm.function<decltype(JNI_CreateJavaVM)>("JNI_CreateJavaVM");
  bool has_jar = plan.mode == Plan::Mode::Jar;
  std::shared_future<JarInfo> jar =
      std::async(std::launch::deferred, [&] { return has_jar ? inspect_jar(plan.target) : JarInfo(); });
  bool look_now = has_jar && Poco::File(plan.target).getSize() <= kSmallJarSize;

  // The first thread's stack can be neither sized nor guarded, so Java runs on another.
  int status = EXIT_FAILURE;
  auto java = [&] { status = run_vm(create, plan, jar); };
  run_on_new_thread(main_stack_size(vm, plan), java, [&] {
    if (look_now) jar.wait();
  });
  return status;
}

}  // namespace

int launch(const CommandLine& command_line) {
  try {
    return run(command_line);
  } catch (const Failure& failure) {
    report(failure.what());
  } catch (const Poco::Exception& exception) {
    report("Error: " + exception.displayText());
  }
  return EXIT_FAILURE;
}

}  // namespace carafe::launcher
