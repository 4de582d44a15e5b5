// Loading agents, and the stages of the VM's life that they are told of.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/types.h"

namespace carafe {
class Thread;
}

namespace carafe::tools {

struct Agent {
  std::string library;  // a path, or a name such as `instrument`
  bool is_path = false;
  std::string options;
};

/// What agents can see and change of the class library's side.
struct AgentHooks {
  /// As the options have them; a later one wins. Agents add to them only while they are loaded at the start.
  std::vector<std::pair<std::string, std::string>>* properties = nullptr;
  /// False if that is no jar.
  bool (*append_to_boot_path)(const std::string& path) = nullptr;
};
inline AgentHooks agent_hooks;

/// Before there is a thread or a class. The error is a message for the user.
Result<void, std::string> load_at_start(const Agent& agent);
/// Gives what the agent's Agent_OnAttach returned.
Result<i32, std::string> load_while_running(Thread& thread, const Agent& agent);

/// The module system is up; and the program is about to start.
void announce_start(Thread& thread);
void announce_life(Thread& thread);

/// The current one, which starts or else ends.
void announce_virtual_thread(Thread& thread, bool starts);

/// For JNI's GetEnv: a new JVMTI environment, or null if the version is none of JVMTI's that is served.
void* make_environment(i32 version);

}  // namespace carafe::tools
