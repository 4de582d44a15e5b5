// The table itself, its numbered attributes, and the VM's flags.
#include "jdk-lib/management.h"

#include <variant>

#include "base/flags.h"
#include "os/memory.h"
#include "os/system.h"
#include "runtime/java_threads.h"
#include "runtime/unloading.h"

namespace carafe::jdk {
namespace {

constexpr jint kVersion = 0x20040000;
constexpr i64 kNanosPerMilli = 1'000'000;

const i64 start_on_wall = os::wall_time(), start_on_clock = os::monotonic_time();
/// The clocks always run; the library only wants this remembered.
bool cpu_time_enabled = true;

// The numbers by which libmanagement asks.
enum class Quantity : u16 {
  ClassesLoaded = 1,
  ClassesUnloaded,
  ThreadsStarted,
  ThreadsLive,
  ThreadsPeak,
  Daemons,
  StartTime,
  CollectionTime = 9,
  Collections,
  Uptime,
  FlagCount = 104,
  ProcessId = 201,
  PhysicalMemory,
};
enum class Switch : u8 { VerboseGc = 21, VerboseClass, CpuTime = 24 };
enum class Statistic : u16 { PeakThreads = 801, PeakPoolUsage = 805 };

struct Flag {
  Name name;
  std::variant<bool, u64, const char*> value;
  bool is_default;
};

/// With two facts that libraries ask for by HotSpot's names, to work out the sizes of objects.
std::vector<Flag> all_flags() {
  Flags now = flags, defaults;
  now.max_heap_size = heap::max_bytes();
#define X(type, name, option, initial, meaning) {#option, now.name, flags.name == defaults.name},
  return {CARAFE_FLAGS(X){"UseCompressedOops", true, true}, {"ObjectAlignmentInBytes", u64{kObjectAlignment}, true}};
#undef X
}

/// As libmanagement_ext lays it out.
struct FlagRecord {
  enum Kind : u8 { Boolean = 1, Text, Number };
  static constexpr u32 kDefault = 1, kCommandLine = 2, kExternal = 2;

  jstring name;
  jvalue value;
  u32 kind, origin, traits;
  void* reserved[2];
};

FlagRecord describe(JNIEnv* env, const Flag& flag) {
  FlagRecord record{};
  record.name = env->NewStringUTF(std::string(flag.name).c_str());
  record.origin = flag.is_default ? FlagRecord::kDefault : FlagRecord::kCommandLine;
  record.traits = FlagRecord::kExternal;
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
      case Quantity::CollectionTime: return heap::statistics().collection_nanos / kNanosPerMilli;
      case Quantity::Collections: return heap::collection_count();
      case Quantity::Uptime: return (os::monotonic_time() - start_on_clock) / kNanosPerMilli;
      case Quantity::FlagCount: return all_flags().size();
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
  }
  return nullptr;
}

jboolean get_switch(JNIEnv* /*env*/, jint which) { return switch_of(which) != nullptr && *switch_of(which); }

jboolean set_switch(JNIEnv* /*env*/, jint which, jboolean is_on) {
  return switch_of(which) != nullptr && std::exchange(*switch_of(which), is_on != 0);
}

jint get_version(JNIEnv* /*env*/) { return kVersion; }

/// Of the optional features, only the processor time of threads: the current one's, and others'.
jint get_support(JNIEnv* /*env*/, u32* features) {
  *features = 1 << 3 | 1 << 4;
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
  add_memory_functions(table);
  add_thread_functions(table);
  return table;
}

}  // namespace

JVM_EXPORT void* JVM_GetManagement(jint version) {
  static ManagementTable table = make_table();
  return version == kVersion ? &table : nullptr;
}

}  // namespace carafe::jdk
