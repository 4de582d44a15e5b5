// When to compile what.
//
// Code that charges its method's budget calls here when that runs out, as the interpreter does, and the method then
// moves up: to code that only counts, to code that profiles, and to the full level.
#include "compiler/compiler.h"

#include "base/flags.h"
#include "compiler/vm/class_names.h"
#include "compiler/vm/code_registry.h"
#include "compiler/vm/profile.h"
#include "compiler/vm/tasks.h"
#include "cpu/x86_64/adapters.h"
#include "interpreter/frame.h"
#include "os/system.h"

namespace carafe::compiler {
namespace {

using namespace method_state;
using Outcome = CodeStore::Outcome;

/// How often an activation's loops must use up the budget, once its method has better code, before it is taken over.
constexpr u32 kLoopHeat = 3;
/// Profiling code is slow, so no method gets it while this many wait for the compiler.
constexpr size_t kLongQueue = 12;

/// After how many calls the cache is asked. At the last the method is hot.
constexpr u32 kProbeCalls[] = {3, 16, 64, 200};

bool probes_cache() {
  return code_store != nullptr && !flags.compile_first && flags.compile_threshold >= std::end(kProbeCalls)[-1];
}

bool stops_at_quick_level() { return flags.highest_level < 4; }
/// The shipped cache serves all programs, and no one profile fits them.
bool promotes() { return !stops_at_quick_level() && !flags.fill_shipped_cache; }

class Policy final : public Compiler {
 public:
  void method_is_hot(Thread& thread, Method& method) override {
    if (probe(thread, method)) return;
    heat_up(method);
    if (flags.stress_deoptimization) code_registry.invalidate_callers(thread);
    promote(thread, method);
  }

  Address loop_is_hot(Thread& thread, Method& method, u32 bci) override {
    LoopEntry entry{static_cast<u16>(bci), held_monitors(thread, method)};
    if (code_registry.find_loop(method, bci) == nullptr &&
        ((method.compiler_state & kProbes) != 0 || method.compiled != nullptr))
      take_best_stored(thread, method, entry);
    if (probe(thread, method)) return entry_for(method, entry);
    u32 heat = heat_up(method);
    // Most loops are short, and the next call is soon enough. An initializer has none.
    if (method.compiled == nullptr && (method.compiler_state & kRefused) == 0 && method.name() != "<clinit>" &&
        !flags.compile_first) {
      promote(thread, method);
    } else if (heat >= kLoopHeat && code_registry.find_loop(method, bci) == nullptr) {
      request(thread, {&method, entry, first_level(method)});
    }
    return entry_for(method, entry);
  }

  bool has_outgrown(Thread& thread, CompiledMethod& code, std::optional<LoopEntry> entry) {
    Method& method = code.method;
    heat_up(method);
    if (method.compiled == &code) promote(thread, method);
    if (!entry || method.compiled == &code || !promotes()) return false;
    bool is_profiling = code.level == Level::Profiling;
    if (++code.lingerings >= (is_profiling && !Profile::of(method).is_mature() ? kProfilingRounds : kLoopHeat)) {
      take_stored(thread, {&method, entry, Level::Full});
      request(thread, {&method, entry, is_profiling ? Level::Full : Level::Profiling});
    }
    const CompiledMethod* better = code_registry.find_loop(method, entry->bci);
    return better != nullptr && better->loop == entry && (better->level > code.level || better->level == Level::Plain);
  }

  Class* offer_stored_code(Thread& thread, Method& method) override {
    return take_best_stored(thread, method, {}).awaited;
  }

  void finish(Thread& thread) override {
    SafeScope safe(thread);
    for (Level level : {Level::Plain, Level::Full}) Queue::of(level).wait_until_empty();
  }

  void class_added(Thread& thread, Class& klass) override {
    // Most calls of this native method are virtual, so the intrinsic does not see them.
    if (klass.super == nullptr)
      enter_through(*klass.find_method("hashCode", "()I"), stub_addresses[static_cast<size_t>(Stub::IdentityHash)]);
    if (klass.is_hidden && code_store != nullptr) remember_hidden_class(klass);
    code_registry.class_added(thread, klass);
  }
  void agent_acted(Thread& thread) override { code_registry.agent_acted(thread); }
  void call_site_changed(Thread& thread) override { code_registry.call_site_changed(thread); }

 private:
  static Address entry_for(const Method& method, LoopEntry entry) {
    CompiledMethod* code = code_registry.find_loop(method, entry.bci);
    return code != nullptr && code->loop == entry ? code->start : 0;
  }

  static Level first_level(const Method& method) {
    if (stops_at_quick_level()) return Level::Plain;
    return (method.compiler_state & kWasPromoted) != 0 ? Level::Profiling : Level::Counting;
  }

  void promote(Thread& thread, Method& method) {
    const CompiledMethod* code = code_of(method);
    if (code == nullptr) return request(thread, {&method, {}, first_level(method)});
    bool is_profiling = code->level == Level::Profiling;
    if (!charges_budget(code->level) || !promotes() || (is_profiling && !Profile::of(method).is_mature())) return;
    if (take_stored(thread, {&method, {}, Level::Full}).outcome == Outcome::Installed) return;
    Profile* earlier = is_profiling ? nullptr : Profile::find(method);
    if (is_profiling ||
        (earlier != nullptr && earlier->header.stored_heat >= flags.full_threshold / 3 && earlier->is_mature())) {
      request(thread, {&method, {}, Level::Full});
    } else if (Queue::of(Level::Full).urgent_count() < kLongQueue) {
      request(thread, {&method, {}, Level::Profiling});
    }
  }

  static CodeStore::Attempt take_best_stored(Thread& thread, Method& method, std::optional<LoopEntry> loop) {
    CodeStore::Attempt best = take_stored(thread, {&method, loop, stops_at_quick_level() ? Level::Plain : Level::Full});
    if (best.outcome == Outcome::Installed) return best;
    CodeStore::Attempt other = take_stored(thread, {&method, loop, Level::Counting});
    return {other.outcome, other.awaited != nullptr ? other.awaited : best.awaited};
  }

  /// The budget runs out a few times before a method is hot, so that stored code is found early. False once it is hot.
  bool probe(Thread& thread, Method& method) {
    if (!probes_cache() || method.compiled != nullptr) return false;
    u32 done = (method.compiler_state & kProbes) / kOneProbe;
    if (take_best_stored(thread, method, {}).outcome == Outcome::Installed) return true;
    if (done == std::size(kProbeCalls) - 1) return false;
    u32 state = method.compiler_state;
    if ((state & kProbes) == done * kOneProbe) method.compiler_state.compare_exchange_strong(state, state + kOneProbe);
    method.budget = static_cast<i32>(kProbeCalls[done + 1] - kProbeCalls[done]) * kCallCost;
    bool is_lukewarm = done == 1 && (method.compiler_state & kNotStored) != 0;
    if (is_lukewarm && (processors_ > 1 || flags.finish_compiling) && code_store->wants_code() &&
        method.name() != "<clinit>")
      Queue::of(Level::Counting).add({&method, {}, first_level(method)}, false);
    return true;
  }

  static u32 heat_up(Method& method) {
    const CompiledMethod* code = code_of(method);
    bool is_hopeless = (~method.compiler_state & (kRefused | kLoopRefused)) == 0;
    bool is_waiting = code == nullptr || !charges_budget(code->level);
    method.budget = is_hopeless  ? INT32_MAX
                    : is_waiting ? budget_for(std::max<u64>(flags.compile_threshold, 1))
                                 : budget_at(Level::Profiling);
    return (method.compiler_state += kOneHeat) / kOneHeat;
  }

  /// UINT16_MAX if they are not in the first slots, which compiled code never expects.
  static u16 held_monitors(Thread& thread, const Method& method) {
    u16 count = 0;
    for (int i = 0; i < method.monitor_slots; i++) {
      if (Frame(thread.last_frame).at<Object*>(interpreter::monitor_offset(method, i)) != nullptr && count++ != i)
        return UINT16_MAX;
    }
    return count;
  }

  void request(Thread& thread, const Task& task) {
    if (!claim(task)) return;
    flags.compile_first || !flags.background_compilation ? run(thread, task) : Queue::of(task.level).add(task);
  }

  const u32 processors_ = os::processor_count();
};

}  // namespace

bool has_outgrown(Thread& thread, CompiledMethod& code, std::optional<LoopEntry> entry) {
  return static_cast<Policy*>(hooks.compiler)->has_outgrown(thread, code, entry);
}

}  // namespace carafe::compiler

namespace carafe {

Compiler* start_compiler() {
  compiler::stub_addresses = compiler::generate_stubs(compiler::run_slow_path);
  u64 calls = flags.compile_first ? 0 : compiler::probes_cache() ? compiler::kProbeCalls[0] : flags.compile_threshold;
  hooks.first_budget = compiler::budget_for(calls);
  return new compiler::Policy;
}

}  // namespace carafe
