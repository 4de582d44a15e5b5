#include "compiler/vm/tasks.h"

#include <cstdio>

#include "base/flags.h"
#include "compiler/vm/code_registry.h"
#include "os/system.h"
#include "runtime/observer.h"
#include "runtime/unloading.h"

namespace carafe::compiler {
namespace {

using namespace method_state;

/// After this many retirements a method's code has every path, and after these it moves no check either.
constexpr u32 kMostPrunings = 6, kMostPredictions = 12;

std::string describe(const Task& task) {
  constexpr const char* kLevels[] = {"plain", "quick", "profiling", "full"};
  std::string name = concat(task.method->holder->external_name(), "::", task.method->name());
  return concat(name, task.loop ? concat(" @ ", task.loop->bci) : "", " [", kLevels[static_cast<u8>(task.level)], ']');
}

bool is_chosen(const Task& task, const char* text) {
  return text != nullptr && describe(task).find(text) != std::string::npos;
}

/// The format is that of Linux's `perf`, which looks for the file under this name.
void add_to_perf_map(const Task& task, const Code& code) {
  static FILE* const map = std::fopen(concat("/tmp/perf-", os::process_id(), ".map").c_str(), "w");
  if (map == nullptr) return;
  std::fprintf(map, "%zx %x %s\n", static_cast<size_t>(code.start), code.size, describe(task).c_str());
  std::fflush(map);
}

void print_code(const Task& task, const Code& code) {
  std::string text = concat("== code of ", describe(task), " at ", code.start, '\n');
  for (u8 byte : std::span(pointer_at<u8>(code.start), code.size))
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  std::puts(text.c_str());
}

Request request_for(const Task& task) {
  u32 retirements = (task.method->compiler_state & kRetirements) / kOneRetirement;
  return {.loop = task.loop,
          .level = task.level,
          .inline_size = static_cast<u32>(flags.inline_size),
          .is_revocable = flags.stress_deoptimization || expects_agents,
          .prunes = retirements < kMostPrunings,
          .predicts = retirements < kMostPredictions,
          .prints_graph = is_chosen(task, flags.print_graphs),
          .validates_graph = flags.verify_graphs,
          .disabled_passes = flags.disabled_passes != nullptr ? flags.disabled_passes : ""};
}

/// Returns why there can be no such code, or null.
const char* compile_and_publish(Thread& thread, const Task& task) {
  Method& method = *task.method;
  i64 started = os::monotonic_time();
  Request request = request_for(task);
  if (request.prints_graph) std::printf("== %s\n", describe(task).c_str());
  VmOracle oracle(thread, method);
  if ((method.compiler_state & kDistrustsCallSites) != 0) oracle.distrust_call_sites();
  bool is_kept = code_store != nullptr && code_store->wants_code() && !flags.stress_deoptimization &&
                 !flags.compile_first && method.holder->original == nullptr && task.level != Level::Profiling &&
                 request.disabled_passes.empty();
  if (is_kept) oracle.answer_for_later_runs(task.level);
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

  if (installed != nullptr && flags.perf_map) add_to_perf_map(task, *installed);
  if (installed != nullptr && is_chosen(task, flags.print_code)) print_code(task, *installed);
  compilation_nanos += os::monotonic_time() - started;
  if (!flags.print_compilation) return failure;
  std::string outcome = installed != nullptr ? concat(installed->size, " bytes of code")
                        : failure != nullptr ? failure
                                             : "out of date";
  std::printf("%s (%d bytes): %s, %lld us\n", describe(task).c_str(), method.info->code_length, outcome.c_str(),
              static_cast<long long>((os::monotonic_time() - started) / 1000));
  return failure;
}

void release(const Task& task) { task.method->compiler_state &= task.loop ? ~kLoopQueued : ~kQueued; }

}  // namespace

bool claim(const Task& task) {
  u32 queued = task.loop ? kLoopQueued : kQueued;
  u32 refused = task.loop ? kLoopRefused : kRefused;
  if ((task.method->compiler_state & refused) != 0 || (task.loop && task.loop->monitors == UINT16_MAX)) return false;
  if ((task.method->compiler_state.fetch_or(queued) & queued) != 0) return false;
  const CompiledMethod* present =
      task.loop ? code_registry.find_loop(*task.method, task.loop->bci) : code_of(*task.method);
  if (present == nullptr || (present->level < task.level && present->level != Level::Plain)) return true;
  release(task);
  return false;
}

void run(Thread& thread, const Task& task) {
  ClassHold hold(*task.method->holder->group);
  const char* failure = compile_and_publish(thread, task);
  // What has been inlined may have made the frame too large.
  if (failure != nullptr && task.level >= Level::Profiling)
    failure = compile_and_publish(thread, {task.method, task.loop, Level::Plain});
  if (failure != nullptr) task.method->compiler_state |= task.loop ? kLoopRefused : kRefused;
  release(task);
}

CodeStore::Attempt take_stored(Thread& thread, const Task& task) {
  using enum CodeStore::Outcome;
  Method& method = *task.method;
  u32 not_stored = task.loop || task.level == Level::Plain ? 0
                   : task.level == Level::Full             ? kFullNotStored
                                                           : kNotStored;
  if (code_store == nullptr || method.holder->original != nullptr ||
      (method.compiler_state & (kRetirements | not_stored)) != 0)
    return {Absent};
  if (!claim(task)) return {Early};
  CodeStore::Attempt attempt = code_store->install(thread, method, {.loop = task.loop, .level = task.level});
  if (attempt.outcome != Early) method.compiler_state |= not_stored;
  release(task);
  if (attempt.outcome == Installed && flags.perf_map && !task.loop) {
    if (const Code* code = method.compiled) add_to_perf_map(task, *code);
  }
  return attempt;
}

Queue& Queue::of(Level level) {
  static std::array<Queue, 2>& queues = *new std::array<Queue, 2>;
  [[maybe_unused]] static const bool is_registered =
      (when_unloading([] { std::ranges::for_each(queues, &Queue::forget_dying); }), true);
  static const bool has_processors = os::processor_count() > 2;
  return queues[level == Level::Full && has_processors ? 1 : 0];
}

void Queue::add(const Task& task, bool is_urgent) {
  std::unique_lock lock(mutex_);
  is_urgent ? tasks_.push_back(task) : spare_tasks_.push_back(task);
  is_idle_ = false;
  if (!std::exchange(has_thread_, true)) {
    has_thread_ = os::start_thread([](void* queue) { static_cast<Queue*>(queue)->serve(); }, this, 2 * MB);
  }
  lock.unlock();
  has_tasks_.notify_one();
}

size_t Queue::urgent_count() {
  std::lock_guard lock(mutex_);
  return tasks_.size();
}

void Queue::wait_until_empty() {
  constexpr size_t kBarLength = 40;
  bool shows = os::is_error_stream_a_terminal();
  for (size_t most = 1, left = 1; left > 0;) {
    std::unique_lock lock(mutex_);
    is_idle_changed_.wait_for(lock, std::chrono::milliseconds(50), [&] { return is_idle_; });
    left = is_idle_ || !has_thread_ ? 0 : 1 + tasks_.size() + spare_tasks_.size();
    most = std::max(most, left);
    std::string bar(kBarLength * (most - left) / most, '#');
    bar.resize(kBarLength, '.');
    if (shows && (most > 1 || left > 0))
      std::fprintf(stderr, "\rCompiling [%s] %zu left \b%s", bar.c_str(), left, left == 0 ? "\n" : "");
  }
}

void Queue::forget_dying() {
  std::lock_guard lock(mutex_);
  auto is_dying = [](const Task& task) { return task.method->holder->is_dying(); };
  std::erase_if(tasks_, is_dying);
  std::erase_if(spare_tasks_, is_dying);
}

void Queue::wait_for_tasks() {
  std::unique_lock lock(mutex_);
  is_idle_ = tasks_.empty() && spare_tasks_.empty();
  if (is_idle_) is_idle_changed_.notify_all();
  has_tasks_.wait(lock, [&] { return !tasks_.empty() || !spare_tasks_.empty(); });
}

/// The thread is Running.
std::optional<Task> Queue::take() {
  std::lock_guard lock(mutex_);
  while (tasks_.empty()) {
    if (spare_tasks_.empty()) return {};
    Task spare = spare_tasks_.front();
    spare_tasks_.pop_front();
    if (claim(spare)) return spare;
  }
  auto hottest = std::ranges::max_element(tasks_, {}, [](const Task& task) {
    return std::pair(task.level != Level::Full, task.method->compiler_state.load(std::memory_order_relaxed) / kOneHeat);
  });
  Task task = *hottest;
  tasks_.erase(hottest);
  return task;
}

void Queue::serve() {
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

}  // namespace carafe::compiler
