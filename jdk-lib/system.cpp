// System and Runtime: properties, clocks, memory, assertions and the end of the process.
#include <algorithm>
#include <cstdlib>

#include "base/flags.h"
#include "classfile/descriptor.h"
#include "jdk-lib/support.h"
#include "os/libraries.h"
#include "os/system.h"
#include "runtime/footprint.h"
#include "runtime/hooks.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {
namespace {

constexpr i64 kNanosPerSecond = 1'000'000'000, kNanosPerMilli = 1'000'000;

std::atomic<i64> last_requested_collection = os::monotonic_time();

Result<Object*> make_platform_strings(Thread& thread, const std::vector<std::string>& texts) {
  return make_array(thread, known::string_class, texts,
                    [&](const std::string& text) { return make_platform_string(thread, text); });
}

Result<std::string> library_version(Thread& thread, Name field) {
  Class* versions = TRY(LibraryClass("java/lang/VersionProps").get(thread));
  return string_to_utf8(KnownField<Object*>{offset_of_field(versions, field)}.get(versions->mirror()));
}

/// Names and values in turn. Of two with one name, the library keeps the later.
Result<std::vector<std::string>> all_properties(Thread& thread) {
  std::vector<std::string> texts;
  auto add = [&](Name name, Name value) {
    texts.emplace_back(name);
    texts.emplace_back(value);
  };
  add("java.home", settings().home);
  add("java.class.path", "");
  add("java.library.path", os::library_search_path());
  add("java.vm.info", hooks.compiler == nullptr ? "interpreted mode"
                      : flags.compile_first     ? "compiled mode"
                                                : "mixed mode");
  if (hooks.compiler != nullptr) add("sun.management.compiler", "Carafe 64-Bit Compiler");
  std::string boot_libraries = os::library_folder(settings().home);
  for (const auto& [name, value] : settings().properties) {
    if (name == "sun.boot.library.path") boot_libraries += os::kPathListSeparator + value;
    add(name, value);
  }

  add("sun.boot.library.path", boot_libraries);
  add("java.vm.name", "Carafe 64-Bit Server VM");
  add("java.vm.vendor", "Carafe");
  add("java.vm.version", TRY(library_version(thread, "java_runtime_version")));
  add("java.vm.specification.name", "Java Virtual Machine Specification");
  add("java.vm.specification.vendor", "Oracle Corporation");
  add("java.vm.specification.version", TRY(library_version(thread, "VERSION_SPECIFICATION")));
  add("jdk.debug", kDebug ? "fastdebug" : "release");
  if (flags.max_direct_memory_size != 0) add("sun.nio.MaxDirectMemorySize", concat(flags.max_direct_memory_size));
  std::string appended;
  for (const std::string& list : settings().appended_boot_path) {
    appended += appended.empty() ? list : os::kPathListSeparator + list;
  }
  if (!appended.empty()) add("jdk.boot.class.path.append", appended);
  return texts;
}

std::optional<bool> assertion_rule(Name name, bool is_package) {
  std::optional<bool> enables;
  for (const Settings::AssertionRule& rule : settings().assertion_rules) {
    if (rule.is_package == is_package && rule.name == name) enables = rule.enables;
  }
  return enables;
}

bool wants_assertions(Class* klass) {
  if (!klass->has_file()) return false;
  std::optional<bool> enables = assertion_rule(klass->external_name(), false);
  std::string package = dotted(package_of(klass->name));
  while (!enables) {
    enables = assertion_rule(package, true);
    size_t dot = package.rfind('.');
    if (dot == std::string::npos) break;
    package.resize(dot);
  }
  return enables.value_or(klass->loader->is_boot() ? settings().system_assertions : settings().assertions);
}

Result<void> list_assertion_rules(Thread& thread, Handle<> directives, bool of_packages) {
  std::vector<std::string> names;
  std::vector<u8> enabled;
  for (const Settings::AssertionRule& rule : settings().assertion_rules) {
    if (rule.is_package != of_packages) continue;
    names.push_back(rule.name);
    enabled.push_back(rule.enables ? 1 : 0);
  }
  LibraryField<>(of_packages ? "packages" : "classes").set(directives, TRY(make_platform_strings(thread, names)));
  Array* states = TRY(allocate_primitive_array(thread, Type::Boolean, static_cast<i32>(enabled.size())));
  std::ranges::copy(enabled, states->data(Type::Boolean));
  LibraryField<>(of_packages ? "packageEnabled" : "classEnabled").set(directives, states);
  return {};
}

/// Our Windows launchers choose UTF-8 for the sake of names and arguments. Text in files and pipes keeps its encoding.
jobjectArray platform_properties(JNIEnv* env, jclass raw) {
  void* original = find_in_libjava("Java_jdk_internal_util_SystemProps_00024Raw_platformProperties");
  jobjectArray values = reinterpret_cast<decltype(&platform_properties)>(original)(env, raw);
  std::string encoding = os::replaced_native_encoding();
  if (values == nullptr || encoding.empty()) return values;
  if (jfieldID index = env->GetStaticFieldID(raw, "_native_encoding_NDX", "I")) {
    env->SetObjectArrayElement(values, env->GetStaticIntField(raw, index), env->NewStringUTF(encoding.c_str()));
  }
  return values;
}

}  // namespace

Builtins property_builtins() {
  static const Builtin table[] = {{"platformProperties", platform_properties}};
  return table;
}

JVM_EXPORT jobjectArray JVM_GetProperties(JNIEnv* env) {
  return in_vm(env, [](Thread& thread) -> Result<Object*> {
    return make_platform_strings(thread, TRY(all_properties(thread)));
  });
}

JVM_EXPORT jobjectArray JVM_GetVmArguments(JNIEnv* env) {
  return in_vm(env, [](Thread& thread) { return make_platform_strings(thread, settings().arguments); });
}

JVM_EXPORT jstring JVM_GetTemporaryDirectory(JNIEnv* env) {
  return in_vm(env, [](Thread& thread) { return make_platform_string(thread, os::temporary_folder()); });
}

JVM_EXPORT jlong JVM_CurrentTimeMillis(JNIEnv* /*env*/, jclass /*system*/) { return os::wall_time() / kNanosPerMilli; }
JVM_EXPORT jlong JVM_NanoTime(JNIEnv* /*env*/, jclass /*system*/) { return os::monotonic_time(); }

/// Nanoseconds since the given second, or -1 if that is 2^32 seconds away.
JVM_EXPORT jlong JVM_GetNanoTimeAdjustment(JNIEnv* /*env*/, jclass /*vm*/, jlong second) {
  constexpr i64 kReach = i64{1} << 32;
  i64 now = os::wall_time(), this_second = now / kNanosPerSecond;
  if (second <= this_second - kReach || second >= this_second + kReach) return -1;
  return (this_second - second) * kNanosPerSecond + now % kNanosPerSecond;
}

JVM_EXPORT void JVM_GC() {
  if (flags.disable_explicit_gc) return;
  in_vm(current_env(), [](Thread& thread) { collect_on_request(thread); });
  last_requested_collection = os::monotonic_time();
}

/// An upper bound on the milliseconds since every object was last looked at.
JVM_EXPORT jlong JVM_MaxObjectInspectionAge() {
  return (os::monotonic_time() - last_requested_collection) / kNanosPerMilli;
}

JVM_EXPORT jlong JVM_MaxMemory() { return static_cast<jlong>(heap::max_bytes()); }
JVM_EXPORT jlong JVM_TotalMemory() { return static_cast<jlong>(heap::committed_bytes()); }
JVM_EXPORT jlong JVM_FreeMemory() {
  return in_vm(current_env(),
               [](Thread&) { return std::max<jlong>(0, JVM_TotalMemory() - static_cast<jlong>(heap::used_bytes())); });
}

JVM_EXPORT jint JVM_ActiveProcessorCount() {
  return static_cast<jint>(flags.active_processor_count != 0 ? flags.active_processor_count : os::processor_count());
}

JVM_EXPORT jboolean JVM_IsUseContainerSupport() { return JNI_TRUE; }
JVM_EXPORT jboolean JVM_IsContainerized() { return os::is_confined(); }
JVM_EXPORT jboolean JVM_IsPreviewEnabled() { return flags.enable_preview; }

JVM_EXPORT void JVM_BeforeHalt() {}

JVM_EXPORT void JVM_Halt(jint status) {
  if (settings().exit_hook != nullptr) settings().exit_hook(status);
  in_vm(current_env(), [&](Thread& thread) {
    if (Observer* agents = observer) agents->vm_ending(thread);
    if (flags.finish_compiling && hooks.compiler != nullptr) hooks.compiler->finish(thread);
    // No Java code may run while the process takes its libraries down.
    StopTheWorld world(thread);
    print_footprint_if_asked(world);
    hooks.before_exit();
    std::exit(status);
  });
}

JVM_EXPORT jboolean JVM_DesiredAssertionStatus(JNIEnv* env, jclass /*holder*/, jclass mirror) {
  return in_vm(env, [&](Thread&) { return wants_assertions(class_of(mirror)); });
}

JVM_EXPORT jobject JVM_AssertionStatusDirectives(JNIEnv* env, jclass /*holder*/) {
  return in_vm(env, [](Thread& thread) -> Result<Handle<>> {
    Handle<> directives = TRY(LibraryClass("java/lang/AssertionStatusDirectives").allocate(thread));
    TRY(list_assertion_rules(thread, directives, false));
    TRY(list_assertion_rules(thread, directives, true));
    LibraryField<bool>("deflt").set(directives, settings().assertions);
    return directives;
  });
}

}  // namespace carafe::jdk
