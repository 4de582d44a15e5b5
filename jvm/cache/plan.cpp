#include "cache/plan.h"

#include <algorithm>
#include <deque>

#include "base/flags.h"
#include "base/name_table.h"
#include "cache/store.h"

#include "base/mutex.h"
#include "os/memory.h"
#include "os/paging.h"
#include "runtime/class_loading.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"
#include "runtime/resolution.h"

namespace carafe::cache {
namespace {

/// A method's position, then a bci.
using Place = u32;

struct Step {
  Name name;
  bool is_boot = false;
  u64 content_hash = 0;  // of the class whose methods these are
  std::vector<u16> methods;
  std::vector<Place> resolutions;
};

struct StoredStep {
  Name name;
  bool is_boot;
  u64 content_hash;
  std::span<const u16> methods;
  std::span<const Place> resolutions;
  Class* klass = nullptr;
};

std::vector<StoredStep> read_steps(Record stored) {
  std::vector<StoredStep> steps;
  for (RecordReader record(stored); !record.at_end();) {
    steps.push_back(
        {record.get_text(), record.get<bool>(), record.get<u64>(), record.get_all<u16>(), record.get_all<Place>()});
  }
  return steps;
}

struct State {
  std::optional<Key> key;
  Record earlier;
  bool has_own = false;
  std::atomic<Loader*> application = nullptr;
  std::atomic<u32> retries = 0;

  // What this run has done that the plan did not foresee.
  Mutex mutex;
  std::vector<Class*> classes;
  std::vector<Method*> methods;
  std::vector<std::pair<Low<Method>, u16>> resolutions;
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
      u32 retries = state.retries;
      bool has_worked = false;
      if (std::exchange(seen, retries) != retries) {
        for (bool may_skip : {true, false}) has_worked |= load_classes(may_skip);
      }
      has_worked |= install_code();
      pause = has_worked ? kShortestPause : pause + pause / 8;
      SafeScope safe(thread_);
      if (!has_worked) os::wait_on(state.retries, seen, os::monotonic_time() + pause);
    }
    thread_.detach();
  }

 private:
  bool load_classes(bool may_skip) {
    constexpr size_t kLookEvery = 16, kLead = 24;
    size_t loaded = 0, to_skip = 0;
    std::erase_if(unloaded_, [&](StoredStep* step) {
      thread_.poll();
      // Where the program has caught up, the two would only repeat each other's work: it gets the next few classes.
      if (to_skip > 0) {
        to_skip--;
        return false;
      }
      if (may_skip && is_being_overtaken(*step)) to_skip = kLead;
      if (!load(*step)) return false;
      if (step->klass->content_hash() == step->content_hash) {
        resolve(*step);
        if (hooks.compiler != nullptr && !step->methods.empty())
          awaiting_.push_back({step->klass, step->klass, step->methods});
      }
      if (++loaded % kLookEvery == 0) install_code();
      return true;
    });
    return loaded > 0;
  }

  static Loader* loader_for(const StoredStep& step) {
    return step.is_boot ? &Loader::boot() : state.application.load();
  }

  /// Whether the program has been here: this thread runs no initializers.
  static bool is_being_overtaken(const StoredStep& step) {
    Class* klass = loader_for(step) != nullptr ? loader_for(step)->find_class(step.name) : nullptr;
    return klass != nullptr && klass->state >= ClassState::Initializing &&
           klass->find_method("<clinit>", "()V") != nullptr;
  }

  bool load(StoredStep& step) {
    Loader* loader = loader_for(step);
    if (loader == nullptr) return false;
    JavaAvoided avoided(thread_);
    step.klass = try_load_class(thread_, *loader, step.name).value_or(nullptr);
    if (step.klass != nullptr) initialize_class(thread_, step.klass).leave_pending();
    return step.klass != nullptr;
  }

  void resolve(const StoredStep& step) {
    for (Place place : step.klass->is_linked() ? step.resolutions : std::span<const Place>()) {
      JavaAvoided avoided(thread_);
      resolve_instruction(thread_, &step.klass->methods[place >> 16], place & 0xFFFF).leave_pending();
    }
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
      by_name_.insert(&steps_.emplace_back(Step{step.name,
                                                step.is_boot,
                                                step.content_hash,
                                                {step.methods.begin(), step.methods.end()},
                                                {step.resolutions.begin(), step.resolutions.end()}}));
    }
  }

  void add(Class& klass) {
    if (by_name_.find(klass.name) != nullptr) return;
    by_name_.insert(&steps_.emplace_back(Step{klass.name, klass.loader->is_boot(), 0, {}, {}}));
    has_changed = true;
  }

  void add(Method& method) {
    if (Step* step = step_for(*method.holder)) add_once<u16>(step->methods, method.slot());
  }

  void add(Method& method, u32 bci) {
    Step* step = step_for(*method.holder);
    if (step != nullptr && std::ranges::count(step->methods, method.slot()) == 0)
      add_once(step->resolutions, method.slot() << 16 | bci);
  }

  void write(RecordWriter& record) {
    for (Step& step : steps_) {
      std::erase_if(step.resolutions, [&](Place place) { return std::ranges::count(step.methods, place >> 16) != 0; });
      record.put_all(step.name);
      record.put(step.is_boot);
      record.put(step.content_hash);
      record.put_all(step.methods);
      record.put_all(step.resolutions);
    }
  }

  bool has_changed = false;

 private:
  Step* step_for(Class& klass) {
    Step* step = by_name_.find(klass.name);
    if (step != nullptr && std::exchange(step->content_hash, klass.content_hash()) != klass.content_hash()) {
      step->methods.clear();
      step->resolutions.clear();
    }
    return step;
  }

  template <class T>
  void add_once(std::vector<T>& values, T value) {
    if (std::ranges::find(values, value) != values.end()) return;
    values.push_back(value);
    has_changed = true;
  }

  std::deque<Step> steps_;
  NameTable<Step> by_name_;
};

}  // namespace

void read_plan(Name program) {
  state.key = Key(Kind::Plan, program);
  std::optional<Record> own = find(*state.key);
  // The build leaves one with what any program needs to start.
  state.has_own = own.has_value();
  state.earlier = own ? *own : find(Key(Kind::Plan, Name("any-program.jar"))).value_or(Record());
  // With one processor there is nobody to be ahead of; and the list of loaded classes should be the program's own.
  if (state.earlier.empty() || os::processor_count() < 2 || flags.print_class_loading) return;
  auto follow = [](void* /*unused*/) {
    os::set_thread_name("Cache");
    is_following = true;
    // The VM is still making its interpreter, so there is time to bring in pages that start-up is sure to touch.
    os::populate(align_down(address_of(low_memory::take(1)), os::kPageSize), os::kHugePageSize - 256 * KB);
    while (state.retries == 0) os::wait_on(state.retries, 0);
    Follower().run();
  };
  os::start_thread(follow, nullptr, 1 * MB);
}

void follow_plan(Loader* application) {
  state.application = application;
  state.retries++;
  os::wake_one(state.retries);
}

Loader* application_loader() { return state.application; }

void plan_class(Class& klass) {
  if (is_following || klass.keeper != nullptr || !is_writable()) return;
  std::lock_guard lock(state.mutex);
  state.classes.push_back(&klass);
}

void plan_code(Method& method) {
  if (is_following || method.holder->keeper != nullptr || !is_writable()) return;
  std::lock_guard lock(state.mutex);
  state.methods.push_back(&method);
}

void plan_resolution(Method& method, u32 bci) {
  // Only the built-in loaders' classes are in a plan.
  if (method.holder->keeper != nullptr) return;
  // A program that keeps making classes would keep adding to this.
  constexpr size_t kMost = 1'000'000;
  std::lock_guard lock(state.mutex);
  if (state.resolutions.size() < kMost) state.resolutions.emplace_back(&method, bci);
}

void store_plan() {
  // A run that has had nothing to compile or store has done little that is new.
  if (!state.key || !is_writable() || (state.has_own && !has_additions())) return;
  std::lock_guard lock(state.mutex);
  Merger merger;
  for (Class* klass : state.classes) merger.add(*klass);
  for (Method* method : state.methods) merger.add(*method);
  for (auto [method, bci] : state.resolutions) merger.add(*method, bci);
  if (!merger.has_changed && state.has_own) return;
  RecordWriter record;
  merger.write(record);
  add(*state.key, record.bytes());
}

}  // namespace carafe::cache
