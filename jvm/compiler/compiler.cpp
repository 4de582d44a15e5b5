// When to compile what, and on which thread.
#include "compiler/compiler.h"

#include <condition_variable>
#include <cstdio>
#include <deque>

#include "base/flags.h"
#include "compiler/vm/code_registry.h"
#include "compiler/vm/code_store.h"
#include "cpu/x86_64/adapters.h"
#include "interpreter/frame.h"
#include "os/system.h"
#include "runtime/observer.h"
#include "runtime/unloading.h"

namespace carafe::compiler {
namespace {

using namespace method_state;

/// How often an activation's loops must use up the budget, once its method is compiled, before it is taken over.
constexpr u32 kLoopHeat = 3;

/// After how many calls the cache is asked. At the last the method is hot.
constexpr u32 kProbeCalls[] = {3, 16, 64, 200};

bool probes_cache() {
  return code_store != nullptr && !flags.compile_first && flags.compile_threshold >= std::end(kProbeCalls)[-1];
}

struct Task {
  Method* method;
  std::optional<LoopEntry> loop;
};

std::string describe(const Task& task) {
  std::string name = concat(task.method->holder->external_name(), "::", task.method->name());
  return task.loop ? concat(name, " @ ", task.loop->bci) : name;
}

/// The format is that of Linux's `perf`, which looks for the file under this name.
void add_to_perf_map(const Task& task, const Code& code) {
  static FILE* const map = std::fopen(concat("/tmp/perf-", os::process_id(), ".map").c_str(), "w");
  if (map == nullptr) return;
  std::fprintf(map, "%zx %x %s\n", static_cast<size_t>(code.start), code.size, describe(task).c_str());
  std::fflush(map);
}

/// Whether the caller is now the one to give the task's method or loop its code.
bool claim(const Task& task) {
  u32 queued = task.loop ? kLoopQueued : kQueued;
  u32 refused = task.loop ? kLoopRefused : kRefused;
  if ((task.method->compiler_state & refused) != 0 || (task.loop && task.loop->monitors == UINT16_MAX)) return false;
  if ((task.method->compiler_state.fetch_or(queued) & queued) != 0) return false;
  if (task.loop || task.method->compiled == nullptr) return true;
  task.method->compiler_state &= ~queued;
  return false;
}

/// Code that has been retired is not taken from the cache again.
CodeStore::Attempt take_stored(Thread& thread, const Task& task) {
  using enum CodeStore::Outcome;
  Method& method = *task.method;
  if (code_store == nullptr || method.holder->original != nullptr ||
      (method.compiler_state & (kRetirements | (task.loop ? 0 : kNotStored))) != 0)
    return {Absent};
  if (!claim(task)) return {Early};
  CodeStore::Attempt attempt = code_store->install(thread, method, task.loop);
  if (attempt.outcome != Early && !task.loop) method.compiler_state |= kNotStored;
  method.compiler_state &= task.loop ? ~kLoopQueued : ~kQueued;
  if (attempt.outcome == Installed && flags.perf_map && !task.loop) {
    if (const Code* code = method.compiled) add_to_perf_map(task, *code);
  }
  return attempt;
}

/// The thread is Running.
void run(Thread& thread, const Task& task) {
  Method& method = *task.method;
  ClassHold hold(*method.holder->group);
  i64 started = flags.print_compilation ? os::monotonic_time() : 0;
  Request request{
      .loop = task.loop,
      .inline_size = static_cast<u32>(flags.inline_size),
      .is_revocable = flags.stress_deoptimization || expects_agents,
      .prints_graph = flags.print_graphs != nullptr && describe(task).find(flags.print_graphs) != std::string::npos};
  if (request.prints_graph) std::printf("== %s\n", describe(task).c_str());
  VmOracle oracle(thread, method);
  if ((method.compiler_state & kDistrustsCallSites) != 0) oracle.distrust_call_sites();
  bool is_kept = code_store != nullptr && code_store->wants_code() && !flags.stress_deoptimization &&
                 !flags.compile_first && method.holder->original == nullptr;
  if (is_kept) oracle.answer_for_later_runs();
  Facts facts(oracle);
  MachineCode code;
  const char* failure = "beyond the compiler's limits";
  if (is_compilable(method)) {
    SafeScope safe(thread);
    failure = compile(facts, request, code);
  }
  if (failure == nullptr && is_kept) code_store->keep(method, request, code, facts.log(), oracle);
  CompiledMethod* installed =
      failure == nullptr ? code_registry.publish(thread, method, request, std::move(code), facts.log().facts, oracle)
                         : nullptr;
  if (failure != nullptr) method.compiler_state |= task.loop ? kLoopRefused : kRefused;
  method.compiler_state &= task.loop ? ~kLoopQueued : ~kQueued;

  if (installed != nullptr && flags.perf_map) add_to_perf_map(task, *installed);
  if (!flags.print_compilation) return;
  std::string outcome = installed != nullptr ? concat(installed->size, " bytes of code")
                        : failure != nullptr ? failure
                                             : "out of date";
  std::printf("%s (%d bytes): %s, %lld us\n", describe(task).c_str(), method.info->code_length, outcome.c_str(),
              static_cast<long long>((os::monotonic_time() - started) / 1000));
}

/// One thread compiles, and always takes the method that has run most while waiting.
class Queue {
 public:
  /// One that is not urgent is compiled only when there is nothing else to do, for the sake of later runs.
  void add(const Task& task, bool is_urgent = true) {
    std::unique_lock lock(mutex_);
    is_urgent ? tasks_.push_back(task) : spare_tasks_.push_back(task);
    is_idle_ = false;
    if (!std::exchange(has_thread_, true)) {
      static Queue* const only = this;
      when_unloading([] { only->forget_dying(); });
      has_thread_ = os::start_thread([](void* queue) { static_cast<Queue*>(queue)->serve(); }, this, 2 * MB);
    }
    lock.unlock();
    has_tasks_.notify_one();
  }

  /// Shows its progress where someone is watching.
  void wait_until_empty() {
    constexpr size_t kBarLength = 40;
    bool shows = os::is_error_stream_a_terminal();
    for (size_t most = 1, left = 1; left > 0;) {
      std::unique_lock lock(mutex_);
      is_idle_changed_.wait_for(lock, std::chrono::milliseconds(50), [&] { return is_idle_; });
      left = is_idle_ || !has_thread_ ? 0 : 1 + tasks_.size() + spare_tasks_.size();
      most = std::max(most, left);
      std::string bar(kBarLength * (most - left) / most, '#');
      bar.resize(kBarLength, '.');
      if (shows) std::fprintf(stderr, "\rCompiling [%s] %zu left \b%s", bar.c_str(), left, left == 0 ? "\n" : "");
    }
  }

 private:
  void forget_dying() {
    std::lock_guard lock(mutex_);
    auto is_dying = [](const Task& task) { return task.method->holder->is_dying(); };
    std::erase_if(tasks_, is_dying);
    std::erase_if(spare_tasks_, is_dying);
  }

  void wait_for_tasks() {
    std::unique_lock lock(mutex_);
    is_idle_ = tasks_.empty() && spare_tasks_.empty();
    if (is_idle_) is_idle_changed_.notify_all();
    has_tasks_.wait(lock, [&] { return !tasks_.empty() || !spare_tasks_.empty(); });
  }

  /// The thread is Running, since a task does not keep its class loaded.
  std::optional<Task> take() {
    std::lock_guard lock(mutex_);
    while (tasks_.empty()) {
      if (spare_tasks_.empty()) return {};
      Task spare = spare_tasks_.front();
      spare_tasks_.pop_front();
      if (claim(spare)) return spare;
    }
    auto hottest = std::ranges::max_element(tasks_, {}, [](const Task& task) {
      return task.method->compiler_state.load(std::memory_order_relaxed) / kOneHeat;
    });
    Task task = *hottest;
    tasks_.erase(hottest);
    return task;
  }

  [[noreturn]] void serve() {
    os::set_thread_name("Compiler");
    Thread& thread = Thread::attach();
    thread.is_daemon = true;
    for (;;) {
      thread.become_safe();
      wait_for_tasks();
      thread.become_running();
      if (std::optional<Task> task = take()) run(thread, *task);
    }
  }

  std::mutex mutex_;
  std::condition_variable has_tasks_, is_idle_changed_;
  bool is_idle_ = true;
  std::vector<Task> tasks_;
  std::deque<Task> spare_tasks_;
  bool has_thread_ = false;
};

class Policy final : public Compiler {
 public:
  void method_is_hot(Thread& thread, Method& method) override {
    if (probe(thread, method)) return;
    heat_up(method);
    if (flags.stress_deoptimization) code_registry.invalidate_callers(thread);
    if (method.compiled == nullptr) request(thread, {&method, {}});
  }

  Address loop_is_hot(Thread& thread, Method& method, u32 bci) override {
    LoopEntry entry{static_cast<u16>(bci), held_monitors(thread, method)};
    if (code_registry.find_loop(method, bci) == nullptr && (method.compiler_state & kProbes) != 0)
      take_stored(thread, {&method, entry});
    if (probe(thread, method)) return entry_for(method, entry);
    u32 heat = heat_up(method);
    // Most loops are short, and the next call is soon enough. An initializer has none.
    if (method.compiled == nullptr && (method.compiler_state & kRefused) == 0 && method.name() != "<clinit>" &&
        !flags.compile_first) {
      request(thread, {&method, {}});
      return entry_for(method, entry);
    }
    if (code_registry.find_loop(method, bci) == nullptr && heat >= kLoopHeat) request(thread, {&method, entry});
    return entry_for(method, entry);
  }

  Class* offer_stored_code(Thread& thread, Method& method) override {
    return take_stored(thread, {&method, {}}).awaited;
  }

  void finish(Thread& thread) override {
    SafeScope safe(thread);
    queue_.wait_until_empty();
  }

  void class_added(Thread& thread, Class& klass) override {
    // Most calls of this native method are virtual, so the intrinsic does not see them.
    if (klass.super == nullptr)
      enter_through(*klass.find_method("hashCode", "()I"), stub_addresses[static_cast<size_t>(Stub::IdentityHash)]);
    code_registry.class_added(thread, klass);
  }
  void agent_acted(Thread& thread) override { code_registry.agent_acted(thread); }
  void call_site_changed(Thread& thread) override { code_registry.call_site_changed(thread); }

 private:
  static Address entry_for(const Method& method, LoopEntry entry) {
    CompiledMethod* code = code_registry.find_loop(method, entry.bci);
    return code != nullptr && code->loop == entry ? code->start : 0;
  }

  /// The budget runs out a few times before a method is hot, so that stored code is found early. False once it is hot.
  bool probe(Thread& thread, Method& method) {
    if (!probes_cache()) return false;
    u32 done = (method.compiler_state & kProbes) / kOneProbe;
    bool is_installed =
        method.compiled != nullptr || take_stored(thread, {&method, {}}).outcome == CodeStore::Outcome::Installed;
    if (done == std::size(kProbeCalls) - 1) return false;
    u32 state = method.compiler_state;
    if ((state & kProbes) == done * kOneProbe) method.compiler_state.compare_exchange_strong(state, state + kOneProbe);
    method.budget = static_cast<i32>(kProbeCalls[done + 1] - kProbeCalls[done]) * kCallCost;
    bool is_lukewarm = done == 1 && !is_installed && (method.compiler_state & kNotStored) != 0;
    if (is_lukewarm && (has_spare_processor_ || flags.finish_compiling) && code_store->wants_code() &&
        method.name() != "<clinit>")
      queue_.add({&method, {}}, false);
    return true;
  }

  static u32 heat_up(Method& method) {
    bool is_hopeless = (~method.compiler_state & (kRefused | kLoopRefused)) == 0;
    method.budget = is_hopeless ? INT32_MAX : budget_for(flags.compile_threshold);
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
    flags.compile_first || !flags.background_compilation ? run(thread, task) : queue_.add(task);
  }

  Queue queue_;
  const bool has_spare_processor_ = os::processor_count() > 1;
};

}  // namespace
}  // namespace carafe::compiler

namespace carafe {

Compiler* start_compiler() {
  compiler::stub_addresses = compiler::generate_stubs(compiler::run_slow_path);
  u64 calls = flags.compile_first ? 0 : compiler::probes_cache() ? compiler::kProbeCalls[0] : flags.compile_threshold;
  hooks.first_budget = compiler::budget_for(calls);
  return new compiler::Policy;
}

}  // namespace carafe
