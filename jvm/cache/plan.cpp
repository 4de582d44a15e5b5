#include "cache/plan.h"

#include <algorithm>
#include <deque>

#include "base/flags.h"
#include "base/name_table.h"
#include "cache/store.h"

#include "runtime/class_loading.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"

namespace carafe::cache {
namespace {

struct Step {
  Name name;
  bool is_boot = false;
  u64 content_hash = 0;  // of the class whose methods these are
  std::vector<u16> methods;
};

struct StoredStep {
  Name name;
  bool is_boot;
  u64 content_hash;
  std::span<const u16> methods;
  Class* klass = nullptr;
};

std::vector<StoredStep> read_steps(Record stored) {
  std::vector<StoredStep> steps;
  for (RecordReader record(stored); !record.at_end();) {
    steps.push_back({record.get_text(), record.get<bool>(), record.get<u64>(), record.get_all<u16>()});
  }
  return steps;
}

struct State {
  std::optional<Key> key;
  Record earlier;
  std::atomic<Loader*> application = nullptr;
  std::atomic<u32> retries = 0;

  // What this run has done that the plan did not foresee.
  std::mutex mutex;
  std::vector<Class*> classes;
  std::vector<Method*> methods;
};
State& state = *new State;

thread_local bool is_following = false;

class Follower {
 public:
  void run() {
    std::vector<StoredStep> steps = read_steps(state.earlier);
    for (StoredStep& step : steps) unloaded_.push_back(&step);
    // The program initializes classes without telling anyone, so this thread looks, less and less often.
    constexpr i64 kShortestPause = 50'000, kLongestPause = 500'000'000;
    u32 seen = state.retries - 1;
    for (i64 pause = kShortestPause; (!unloaded_.empty() || !awaiting_.empty()) && pause < kLongestPause;) {
      bool has_worked = std::exchange(seen, state.retries) != state.retries && load_classes();
      has_worked |= install_code();
      pause = has_worked ? kShortestPause : pause + pause / 8;
      SafeScope safe(thread_);
      if (!has_worked) os::wait_on(state.retries, seen, os::monotonic_time() + pause);
    }
    thread_.detach();
  }

 private:
  bool load_classes() {
    constexpr size_t kLookEvery = 16;
    size_t loaded = 0;
    std::erase_if(unloaded_, [&](StoredStep* step) {
      thread_.poll();
      if (!load(*step)) return false;
      if (hooks.compiler != nullptr && !step->methods.empty() && step->klass->content_hash() == step->content_hash) {
        awaiting_.push_back({step->klass, step->klass, step->methods});
      }
      if (++loaded % kLookEvery == 0) install_code();
      return true;
    });
    return loaded > 0;
  }

  bool load(StoredStep& step) {
    Loader* loader = step.is_boot ? &Loader::boot() : state.application.load();
    if (loader == nullptr) return false;
    JavaAvoided avoided(thread_);
    step.klass = try_load_class(thread_, *loader, step.name).value_or(nullptr);
    if (step.klass != nullptr) initialize_class(thread_, step.klass).leave_pending();
    return step.klass != nullptr;
  }

  bool install_code() {
    std::vector<Awaiting> ready;
    std::erase_if(awaiting_, [&](const Awaiting& each) {
      if (each.awaited->is_initialized()) ready.push_back(each);
      return !ready.empty() && ready.back().positions.data() == each.positions.data();
    });
    for (const Awaiting& each : ready) {
      for (const u16& position : each.positions) {
        thread_.poll();
        Class* awaited = hooks.compiler->offer_stored_code(thread_, each.holder->methods[position]);
        if (awaited != nullptr && awaited->state != ClassState::Failed)
          awaiting_.push_back({awaited, each.holder, {&position, 1}});
      }
    }
    return !ready.empty();
  }

  /// Methods whose code can be tried once a class is initialized: at first their own.
  struct Awaiting {
    Class* awaited;
    Class* holder;
    std::span<const u16> positions;
  };

  Thread& thread_ = Thread::attach();
  std::vector<StoredStep*> unloaded_;
  std::vector<Awaiting> awaiting_;
};

/// The earlier plan with this run's additions at its end.
class Merger {
 public:
  Merger() {
    for (const StoredStep& step : read_steps(state.earlier)) {
      by_name_.insert(&steps_.emplace_back(
          Step{step.name, step.is_boot, step.content_hash, {step.methods.begin(), step.methods.end()}}));
    }
  }

  void add(Class& klass) {
    if (by_name_.find(klass.name) != nullptr) return;
    by_name_.insert(&steps_.emplace_back(Step{klass.name, klass.loader->is_boot(), 0, {}}));
    has_changed = true;
  }

  void add(Method& method) {
    Step* step = by_name_.find(method.holder->name);
    if (step == nullptr) return;
    if (std::exchange(step->content_hash, method.holder->content_hash()) != method.holder->content_hash())
      step->methods.clear();
    if (std::ranges::count(step->methods, method.slot()) != 0) return;
    step->methods.push_back(method.slot());
    has_changed = true;
  }

  void write(RecordWriter& record) const {
    for (const Step& step : steps_) {
      record.put_all(step.name);
      record.put(step.is_boot);
      record.put(step.content_hash);
      record.put_all(step.methods);
    }
  }

  bool has_changed = false;

 private:
  std::deque<Step> steps_;
  NameTable<Step> by_name_;
};

}  // namespace

void follow_plan(Name program) {
  state.key = Key(Kind::Plan, program);
  std::optional<Record> own = find(*state.key);
  // The build leaves one with what any program needs to start.
  state.earlier = own ? *own : find(Key(Kind::Plan, Name("any-program.jar"))).value_or(Record());
  // With one processor there is nobody to be ahead of; and the list of loaded classes should be the program's own.
  if (state.earlier.empty() || os::processor_count() < 2 || flags.print_class_loading) return;
  auto follow = [](void* /*unused*/) {
    os::set_thread_name("Cache");
    is_following = true;
    Follower().run();
  };
  os::start_thread(follow, nullptr, 1 * MB);
}

void retry_plan(Loader& application) {
  state.application = &application;
  state.retries++;
  os::wake_one(state.retries);
}

void plan_class(Class& klass) {
  if (is_following || !is_writable()) return;
  std::lock_guard lock(state.mutex);
  state.classes.push_back(&klass);
}

void plan_code(Method& method) {
  if (is_following || !is_writable()) return;
  std::lock_guard lock(state.mutex);
  state.methods.push_back(&method);
}

void store_plan() {
  if (!state.key || !is_writable()) return;
  std::lock_guard lock(state.mutex);
  Merger merger;
  for (Class* klass : state.classes) merger.add(*klass);
  for (Method* method : state.methods) merger.add(*method);
  if (!merger.has_changed) return;
  RecordWriter record;
  merger.write(record);
  add(*state.key, record.bytes());
}

}  // namespace carafe::cache
