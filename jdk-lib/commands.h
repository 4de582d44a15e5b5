// The diagnostic commands of `jcmd`, which the other tools and a management bean run too.
#pragma once

#include <string>

#include "base/text.h"
#include "runtime/thread.h"
#include "serviceability/agents.h"

namespace carafe::jdk {

/// What the command prints. One that is unknown, or wrongly given, raises IllegalArgumentException.
Result<std::string> run_command(Thread& thread, Name line);
/// The same with its words told apart already.
Result<std::string> run_command(Thread& thread, std::vector<std::string> words);

/// The library's serialized java.util.Properties, from this method of jdk.internal.vm.VMSupport.
Result<std::string> serialized_properties(Thread& thread, Name method);
/// What a tool is told of loading an agent.
Result<std::string> load_agent(Thread& thread, const tools::Agent& agent);

/// For `hooks.on_out_of_memory`.
void dump_heap_once(Thread& thread);

}  // namespace carafe::jdk
