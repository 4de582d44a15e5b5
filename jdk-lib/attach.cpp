#include "jdk-lib/attach.h"

#include <algorithm>

#include "base/flags.h"
#include "base/records.h"
#include "jdk-lib/commands.h"
#include "jdk-lib/management.h"
#include "jdk-lib/signals.h"
#include "os/attach.h"
#include "os/platform.h"
#include "runtime/java_threads.h"
#include "runtime/strings.h"

namespace carafe::jdk {
namespace {

/// The operations of sun.tools.attach.HotSpotVirtualMachine.
Result<std::string> operate(Thread& thread, const std::vector<std::string>& words) {
  const std::string &operation = words[0], &first = words[1], &second = words[2];
  if (operation == "load") return load_agent(thread, {first, second == "true", words[3]});
  if (operation == "jcmd") return run_command(thread, first);
  if (operation == "properties") return run_command(thread, "VM.system_properties");
  if (operation == "agentProperties") return serialized_properties(thread, "serializeAgentPropertiesToByteArray");
  if (operation == "threaddump")
    return run_command(thread, first.find('l') != Name::npos ? "Thread.print -l" : "Thread.print");
  if (operation == "inspectheap")
    return run_command(thread, first == "-all" ? "GC.class_histogram -all" : "GC.class_histogram");
  if (operation == "dumpheap")
    return run_command(thread, std::vector<std::string>{"GC.heap_dump", "filename=" + first,
                                                        second == "-all" ? "-all" : "-all=false"});
  if (operation == "setflag") return run_command(thread, std::vector<std::string>{"VM.set_flag", first, second});
  if (operation == "printflag") return flags_as_options(first);
  // Tools begin by asking for this, and fall back on version 1 if it is refused.
  if (operation == "getversion") return "1";
  return raise(thread, errors::kIllegalArgumentException, concat("Operation ", operation, " not recognized!"));
}

void serve(Thread& thread, const os::ToolRequest& request) {
  HandleMark mark(thread);
  std::string reply = "0\n" + operate(thread, request.words).value_or("");
  if (Object* failure = thread.take_exception()) {
    Object* message = known::throwable_message.get(failure);
    reply = concat("-1\n", failure->klass()->external_name(), ": ", message != nullptr ? string_to_utf8(message) : "",
                   '\n');
  }
  SafeScope safe(thread);
  os::answer(request, reply);
}

/// The data file is this and its entries, in the format of sun.jvmstat.perfdata.monitor.v2_0.
struct Prologue {
  u8 magic[4] = {0xCA, 0xFE, 0xC0, 0xC0};
  u8 is_little_endian = 1, major_version = 2, minor_version = 0, is_accessible = 1;
  u32 used = 0, overflow = 0;
  u64 time_stamp = 1;
  u32 first_entry = sizeof(Prologue), entry_count = 0;
};

struct TextEntry {
  u32 length, name_offset, text_size;
  u8 type = 'B', is_supported = 1, units = 5, variability = 1;
  u32 text_offset = 0;
};

std::string setting(Name name) {
  std::string found;
  for (const auto& [key, value] : settings().properties) {
    if (key == name) found = value;
  }
  return found;
}

std::string vm_arguments() {
  std::string text;
  for (const std::string& argument : settings().arguments) text += text.empty() ? argument : ' ' + argument;
  return text;
}

std::vector<u8> process_data() {
  const std::pair<std::string, std::string> texts[] = {{"sun.rt.javaCommand", setting("sun.java.command")},
                                                       {"sun.rt.jvmCapabilities", flags.disable_attach ? "00" : "10"},
                                                       {"java.rt.vmArgs", vm_arguments()},
                                                       {"java.rt.vmFlags", ""},
                                                       {"java.property.java.vm.version", "25"},
                                                       {"java.property.java.vm.name", "Carafe 64-Bit Server VM"}};
  std::vector<u8> data(sizeof(Prologue));
  for (const auto& [name, text] : texts) {
    u32 text_offset = sizeof(TextEntry) + name.size() + 1, size = text.size() + 1, start = data.size();
    TextEntry entry = {.length = align_up(text_offset + size, 8),
                       .name_offset = sizeof(TextEntry),
                       .text_size = size,
                       .text_offset = text_offset};
    data.resize(start + entry.length);
    std::ranges::copy(bytes_of(entry), &data[start]);
    std::ranges::copy(concat(name, '\0', text), &data[start + sizeof entry]);
  }
  std::ranges::copy(bytes_of(Prologue{.used = static_cast<u32>(data.size()), .entry_count = std::size(texts)}),
                    data.begin());
  data.resize(align_up(data.size(), 4 * KB));
  return data;
}

}  // namespace

bool accept_tool() {
  if (flags.disable_attach || !os::is_attach_wanted()) return false;
  if (std::optional<intptr_t> listener = os::listen_for_tools()) {
    start_system_thread("Attach Listener", [listener = *listener](Thread& thread) {
      while (std::optional<os::ToolRequest> request = (SafeScope(thread), os::next_request(listener)))
        serve(thread, *request);
    });
  }
  return true;
}

void publish_for_tools() {
  if (os::kIsWindows || !flags.use_perf_data) return;
  auto publish = [](void* /*unused*/) {
    constexpr i64 kPause = 100'000'000;
    std::atomic<u32> never = 0;
    os::wait_on(never, 0, deadline_after(kPause));
    os::publish_process_data(process_data());
  };
  os::start_thread(publish, nullptr, 256 * KB);
}

jobject read_published(JNIEnv* env, jobject /*perf*/, jint process) {
  std::optional<std::vector<u8>> data = process == 0 ? process_data() : os::read_process_data(process);
  if (!data) {
    in_vm(env, [](Thread& thread) { raise(thread, errors::kIllegalArgumentException, "Process not found"); });
    return nullptr;
  }
  auto* copy = new u8[data->size()];
  std::ranges::copy(*data, copy);
  return env->NewDirectByteBuffer(copy, std::ssize(*data));
}

/// On Windows a tool calls this, on a thread that it has started in this process, and then opens its pipe.
JVM_EXPORT jint JVM_EnqueueOperation(const char* operation, const char* first, const char* second, const char* third,
                                     const char* pipe) {
  constexpr jint kDisabled = 100;
  if (!os::kIsWindows || flags.disable_attach) return kDisabled;
  os::ToolRequest request = {{operation, first, second, third}, -1, pipe};
  start_system_thread("Attach Listener", [request](Thread& thread) { serve(thread, request); });
  return 0;
}

JVM_EXPORT jboolean JVM_PrintWarningAtDynamicAgentLoad() {
  return std::ranges::count(settings().arguments, "-XX:+EnableDynamicAgentLoading") == 0;
}

JVM_EXPORT jobject JVM_InitAgentProperties(JNIEnv* env, jobject properties) {
  return in_vm(env, [&](Thread& thread) -> Result<Handle<>> {
    const std::pair<Name, std::string> all[] = {
        {"sun.java.command", setting("sun.java.command")}, {"sun.jvm.flags", ""}, {"sun.jvm.args", vm_arguments()}};
    for (const auto& [name, value] : all) {
      Handle<> key = thread.handle(TRY(make_string(thread, name)));
      TRY(call_virtual(thread, "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
                       {handle_of(properties), key, thread.handle(TRY(make_platform_string(thread, value)))}));
    }
    return handle_of(properties);
  });
}

}  // namespace carafe::jdk
