// Which code is in use, and which revocable facts it rests on.
#pragma once

#include <mutex>
#include <unordered_map>

#include "compiler/vm/compiled_method.h"
#include "compiler/vm/oracle.h"
#include "runtime/hooks.h"

namespace carafe::compiler {

/// Method::compiler_state. It changes under the registry's lock or the queue's, by atomic operations.
namespace method_state {
constexpr u32 kQueued = 1;
constexpr u32 kLoopQueued = 2;
constexpr u32 kRefused = 4;
constexpr u32 kLoopRefused = 8;
constexpr u32 kDistrustsCallSites = 0x10;
/// How often the cache has been asked for its code before it was hot.
constexpr u32 kOneProbe = 0x20;
constexpr u32 kProbes = 0x60;
constexpr u32 kNotStored = 0x80;
constexpr u32 kOneRetirement = 0x100;
constexpr u32 kRetirements = 0xF00;
constexpr u32 kFullNotStored = 0x1000;
constexpr u32 kWasPromoted = 0x2000;  // beyond counting code
/// The rest counts how often the budget has run out since the method was last compiled or retired.
constexpr u32 kOneHeat = 0x4000;
}  // namespace method_state

/// A Method::budget that lasts for this many calls, or for as many as one can.
inline i32 budget_for(u64 calls) {
  return static_cast<i32>(std::min<u64>(calls, INT32_MAX / Compiler::kCallCost)) * Compiler::kCallCost;
}

/// How many budgets of profiling code make up -XX:FullThreshold.
constexpr u32 kProfilingRounds = 8;
/// What code of this level starts with.
i32 budget_at(Level level);

inline CompiledMethod* code_of(const Method& method) { return static_cast<CompiledMethod*>(method.compiled.load()); }

class CodeRegistry {
 public:
  /// Puts the code to use, unless one of the facts has stopped being true. The thread is Running.
  /// Null in that case, and if there is no room for it.
  CompiledMethod* publish(Thread& thread, Method& method, const Request& request, MachineCode code,
                          std::span<const FactLog::Fact> facts, VmOracle& oracle);
  CompiledMethod* find_loop(const Method& method, u32 bci);

  /// Lets no more calls or loops enter the code, so that the method is compiled again. False, with nothing done, if
  /// that has happened to it too often. No safepoint.
  bool retire(CompiledMethod& code);

  /// These are called with the hierarchy lock held, and may stop the world.
  void class_added(Thread& thread, Class& klass);
  void call_site_changed(Thread& thread);
  void agent_acted(Thread& thread);

  /// Invalidates the code of the thread's own frames, as long as their methods can be retired.
  void invalidate_callers(Thread& thread);

  /// With the world stopped, just after the heap has been marked.
  void free_unused();

 private:
  struct Dependency {
    Question question;
    Address subject;  // the root of a call site, or else a class
    Method* method;
    Address answer;  // a method, a class, the root of a target, or 1 for true
    CompiledMethod* code;
  };

  static bool holds(const Dependency& dependency);
  static bool holds_with(const Dependency& dependency, Class& added);
  bool is_entered_by_loop(const CompiledMethod& code) const;
  void unpublish(CompiledMethod& code);
  void invalidate(Thread& thread, std::span<CompiledMethod* const> broken);

  // Under the hierarchy lock.
  std::unordered_map<const Class*, std::vector<Dependency>> by_class_;
  std::vector<Dependency> on_call_sites_;
  std::vector<CompiledMethod*> all_;
  bool has_added_code_ = false;  // since the space was last found full

  std::mutex mutex_;  // guards `loops_` and the methods' entries
  std::unordered_multimap<const Method*, CompiledMethod*> loops_;
};

inline CodeRegistry& code_registry = *new CodeRegistry;

}  // namespace carafe::compiler
