// The table itself, its numbered attributes, and the VM's flags.
#include "jdk-lib/management.h"

#include <algorithm>
#include <variant>

#include "base/flags.h"
#include "os/memory.h"
#include "os/system.h"
#include "runtime/java_threads.h"
#include "runtime/observer.h"
#include "runtime/unloading.h"

namespace carafe::jdk {
namespace {

constexpr jint kVersion = 0x20040000;
constexpr i64 kNanosPerMilli = 1'000'000;

const i64 start_on_wall = os::wall_time(), start_on_clock = os::monotonic_time();
/// The clocks and counters always run; the library only wants these remembered.
bool cpu_time_enabled = true, allocation_counting_enabled = true;

// The numbers by which libmanagement asks.
enum class Quantity : u16 {
  ClassesLoaded = 1,
  ClassesUnloaded,
  ThreadsStarted,
  ThreadsLive,
  ThreadsPeak,
  Daemons,
  StartTime,
  CompilationTime,
  CollectionTime,
  Collections,
  Uptime,
  FlagCount = 104,
  ProcessId = 201,
  PhysicalMemory,
  CollectorAttributes = 401,
};
enum class Switch : u8 { VerboseGc = 21, VerboseClass, CpuTime = 24, AllocationCounting };
enum class Statistic : u16 { PeakThreads = 801, PeakPoolUsage = 805 };

struct Flag {
  Name name;
  std::variant<bool, u64, const char*> value;
  bool is_default;
};

/// With the facts that libraries ask for by HotSpot's names, mostly to work out the sizes of objects.
std::vector<Flag> all_flags() {
  Flags now = flags, defaults;
  now.max_heap_size = heap::max_bytes();
#define X(type, name, option, initial, meaning) {#option, now.name, flags.name == defaults.name},
  std::vector<Flag> all = {CARAFE_FLAGS(X){"ObjectAlignmentInBytes", u64{kObjectAlignment}, true}};
#undef X
  for (Name name : {"UseCompressedOops", "UseCompressedClassPointers", "UseCompactObjectHeaders", "CompactStrings",
                    "TieredCompilation", "UseContainerSupport"})
    all.push_back({name, true, true});
  for (Name name :
       {"UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC", "UseJVMCICompiler", "FlightRecorder"})
    all.push_back({name, false, true});
  return all;
}

bool is_writable(Name name) { return name == "HeapDumpOnOutOfMemoryError" || name == "HeapDumpPath"; }

std::string text_of(const Flag& flag) {
  if (const bool* is_on = std::get_if<bool>(&flag.value)) return *is_on ? "true" : "false";
  if (const char* const* text = std::get_if<const char*>(&flag.value)) return *text != nullptr ? *text : "";
  return concat(*std::get_if<u64>(&flag.value));
}

/// As libmanagement_ext lays it out.
struct FlagRecord {
  enum Kind : u8 { Boolean = 1, Text, Number };
  static constexpr u32 kDefault = 1, kCommandLine = 2, kWritable = 1, kExternal = 2;

  jstring name;
  jvalue value;
  u32 kind, origin, traits;
  void* reserved[2];
};

FlagRecord describe(JNIEnv* env, const Flag& flag) {
  FlagRecord record{};
  record.name = env->NewStringUTF(std::string(flag.name).c_str());
  record.origin = flag.is_default ? FlagRecord::kDefault : FlagRecord::kCommandLine;
  record.traits = FlagRecord::kExternal | (is_writable(flag.name) ? FlagRecord::kWritable : 0);
  if (const bool* is_on = std::get_if<bool>(&flag.value)) {
    record.kind = FlagRecord::Boolean;
    record.value.z = *is_on ? JNI_TRUE : JNI_FALSE;
  } else if (const u64* number = std::get_if<u64>(&flag.value)) {
    record.kind = FlagRecord::Number;
    record.value.j = static_cast<jlong>(*number);
  } else if (const char* const* text = std::get_if<const char*>(&flag.value)) {
    record.kind = FlagRecord::Text;
    record.value.l = *text != nullptr ? env->NewStringUTF(*text) : nullptr;
  }
  return record;
}

/// The library asks for one flag, or with null for all.
jint get_flags(JNIEnv* env, jobjectArray names, FlagRecord* records, jint room) {
  std::string wanted = in_vm(env, [&](Thread&) {
    Object* name = names != nullptr ? object_of<ObjectArray>(names)->get(0) : nullptr;
    return name != nullptr ? string_to_utf8(name) : "";
  });
  jint count = 0;
  for (const Flag& flag : all_flags()) {
    if (count < room && (names == nullptr || flag.name == wanted)) records[count++] = describe(env, flag);
  }
  return count;
}

void set_flag(JNIEnv* env, jstring name, jvalue value) {
  in_vm(env, [&](Thread& thread) {
    std::string flag = string_to_utf8(object_of(name));
    return change_flag(thread, flag, flag == "HeapDumpPath" ? string_to_utf8(object_of(value.l)) : concat(value.z));
  });
}

jobjectArray get_flag_names(JNIEnv* env) {
  return in_vm(env, [](Thread& thread) {
    return make_array(thread, known::string_class, all_flags(),
                      [&](const Flag& flag) { return make_string(thread, flag.name); });
  });
}

i64 count_classes() {
  i64 count = 0;
  Loader::for_each([&](Loader& loader) { count += std::ssize(loader.defined_classes()); });
  return count;
}

jlong get_quantity(JNIEnv* env, jobject /*bean*/, jint which) {
  return in_vm(env, [&](Thread& thread) -> Result<i64> {
    switch (static_cast<Quantity>(which)) {
      case Quantity::ClassesLoaded: return count_classes() + unloaded_class_count();
      case Quantity::ClassesUnloaded: return unloaded_class_count();
      case Quantity::ThreadsStarted: return thread_counts.started.load();
      case Quantity::ThreadsLive: return thread_counts.live.load();
      case Quantity::ThreadsPeak: return thread_counts.peak.load();
      case Quantity::Daemons: return thread_counts.daemons.load();
      case Quantity::StartTime: return start_on_wall / kNanosPerMilli;
      case Quantity::CompilationTime: return compilation_nanos / kNanosPerMilli;
      case Quantity::CollectionTime: return heap::statistics().collection_nanos / kNanosPerMilli;
      case Quantity::Collections: return heap::collection_count();
      case Quantity::Uptime: return uptime_millis();
      case Quantity::FlagCount: return all_flags().size();
      case Quantity::CollectorAttributes: return 1;
      case Quantity::ProcessId: return os::process_id();
      case Quantity::PhysicalMemory: return os::available_memory();
    }
    return raise_unwritten(thread, concat("the management attribute ", which));
  });
}

/// Null for a feature that `get_support` denies.
bool* switch_of(jint which) {
  switch (static_cast<Switch>(which)) {
    case Switch::VerboseGc: return &flags.print_gc;
    case Switch::VerboseClass: return &flags.print_class_loading;
    case Switch::CpuTime: return &cpu_time_enabled;
    case Switch::AllocationCounting: return &allocation_counting_enabled;
  }
  return nullptr;
}

jboolean get_switch(JNIEnv* /*env*/, jint which) { return switch_of(which) != nullptr && *switch_of(which); }

jboolean set_switch(JNIEnv* /*env*/, jint which, jboolean is_on) {
  return switch_of(which) != nullptr && std::exchange(*switch_of(which), is_on != 0);
}

jint get_version(JNIEnv* /*env*/) { return kVersion; }

jint get_support(JNIEnv* /*env*/, u32* features) {
  enum Feature : u32 {
    kCompilationTime = 1 << 1,
    kOwnCpuTime = 1 << 3,
    kOthersCpuTime = 1 << 4,
    kMonitors = 1 << 5,
    kSynchronizers = 1 << 6,
    kAllocation = 1 << 7,
    kCommands = 1 << 8
  };
  *features = kCompilationTime | kOwnCpuTime | kOthersCpuTime | kMonitors | kSynchronizers | kAllocation | kCommands;
  return 0;
}

jboolean reset(JNIEnv* env, jvalue subject, jint which) {
  return in_vm(env, [&](Thread& thread) -> Result<bool> {
    switch (static_cast<Statistic>(which)) {
      case Statistic::PeakThreads: thread_counts.peak = thread_counts.live.load(); return true;
      case Statistic::PeakPoolUsage: reset_peak_usage(object_of(subject.l)); return true;
    }
    return raise_unwritten(thread, concat("resetting the management statistic ", which));
  });
}

ManagementTable make_table() {
  ManagementTable table{};
#define X(name)                                             \
  table.name.set(+[](JNIEnv* env) -> jobject {              \
    throw_unwritten(env, "the management function " #name); \
    return nullptr;                                         \
  });
  CARAFE_MANAGEMENT_FUNCTIONS(X)
#undef X
  table.GetVersion.set(get_version);
  table.GetOptionalSupport.set(get_support);
  table.GetLongAttribute.set(get_quantity);
  table.GetBoolAttribute.set(get_switch);
  table.SetBoolAttribute.set(set_switch);
  table.GetVMGlobalNames.set(get_flag_names);
  table.GetVMGlobals.set(get_flags);
  table.ResetStatistic.set(reset);
  table.SetVMGlobal.set(set_flag);
  add_command_functions(table);
  add_memory_functions(table);
  add_thread_functions(table);
  return table;
}

}  // namespace

i64 uptime_millis() { return (os::monotonic_time() - start_on_clock) / kNanosPerMilli; }

std::string table_of_flags() {
  std::vector<Flag> all = all_flags();
  std::ranges::sort(all, {}, &Flag::name);
  std::string table = "[Global flags]\n";
  for (const Flag& flag : all) {
    auto padded = [](std::string text, size_t width) { return text.append(width - std::min(width, text.size()), ' '); };
    // Scripts match on the types that HotSpot has for the sizes of memory.
    Name number = flag.name == "MaxDirectMemorySize" || flag.name == "MaxRAM"           ? " uint64_t "
                  : flag.name.ends_with("HeapSize") || flag.name.ends_with("spaceSize") ? "   size_t "
                                                                                        : "     intx ";
    const Name types[] = {"     bool ", number, "    ccstr "};
    table += concat(types[flag.value.index()], padded(std::string(flag.name), 40), " = ", padded(text_of(flag), 40),
                    " {product} ", flag.is_default ? "{default}\n" : "{command line}\n");
  }
  return table;
}

std::string flags_as_options(Name name) {
  std::string text;
  for (const Flag& flag : all_flags()) {
    if (name.empty() ? flag.is_default && flag.name != "MaxHeapSize" : flag.name != name) continue;
    const bool* is_on = std::get_if<bool>(&flag.value);
    text += concat(text.empty() ? "-XX:" : " -XX:",
                   is_on != nullptr ? concat(*is_on ? '+' : '-', flag.name) : concat(flag.name, '=', text_of(flag)));
  }
  return text.empty() ? concat("no such flag '", name, "'\n") : text + '\n';
}

Result<void> change_flag(Thread& thread, Name name, const std::string& value) {
  if (!is_writable(name))
    return raise(thread, errors::kIllegalArgumentException, concat("The flag ", name, " cannot be changed"));
  if (name == "HeapDumpPath") {
    flags.heap_dump_path = (new std::string(value))->c_str();
  } else if (bool is_on = value == "true" || value == "1"; is_on || value == "false" || value == "0") {
    flags.dump_on_out_of_memory = is_on;
  } else {
    return raise(thread, errors::kIllegalArgumentException, concat("The flag ", name, " takes true or false"));
  }
  return {};
}

JVM_EXPORT void* JVM_GetManagement(jint version) {
  static ManagementTable table = make_table();
  return version == kVersion ? &table : nullptr;
}

}  // namespace carafe::jdk
