#include "compiler/vm/code_registry.h"

#include <unordered_set>

#include "base/flags.h"
#include "compiler/vm/hierarchy.h"
#include "cpu/x86_64/adapters.h"
#include "model/loader.h"
#include "runtime/allocation.h"
#include "runtime/hooks.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

namespace carafe::compiler {

using namespace method_state;

namespace {

/// Whether agents rule out code of these methods, its own first: it holds a replaced one, or could not be taken back
/// if one were replaced. The class library's own code is let off the latter, so that its stored code stays of use.
bool is_ruled_out(std::span<const Low<Method>> methods, bool is_revocable) {
  return std::ranges::any_of(methods, [](const Method* each) { return each->is_replaced(); }) ||
         (!is_revocable && methods.size() > 1 &&
          std::ranges::any_of(methods, [](const Method* each) { return !each->holder->loader->is_boot(); }));
}

}  // namespace

i32 budget_at(Level level) {
  if (flags.highest_level < 4 || flags.fill_shipped_cache) return INT32_MAX;
  return budget_for(std::max<u64>(flags.full_threshold / (level == Level::Counting ? 4 : kProfilingRounds), 2));
}

bool CodeRegistry::holds(const Dependency& dependency) {
  auto* klass = pointer_at<Class>(dependency.subject);
  switch (dependency.question) {
    case Question::OnlyTarget: return address_of(only_target(klass, dependency.method)) == dependency.answer;
    case Question::OnlyImplementor: return address_of(only_implementor(klass)) == dependency.answer;
    case Question::HasNoFinalizers: return has_no_finalizers(klass);
    default:
      return call_site_target(*pointer_at<Object*>(dependency.subject)) == *pointer_at<Object*>(dependency.answer);
  }
}

/// For a fact about a supertype that held until this class was added.
bool CodeRegistry::holds_with(const Dependency& dependency, Class& added) {
  if (dependency.question == Question::HasNoFinalizers) return !added.has_finalizer;
  if (dependency.question != Question::OnlyTarget) return holds(dependency);
  return added.is(kAbstract) || address_of(selected_method(&added, dependency.method)) == dependency.answer;
}

CompiledMethod* CodeRegistry::publish(Thread& thread, Method& method, const Request& request, MachineCode code,
                                      std::span<const FactLog::Fact> facts, VmOracle& oracle) {
  std::vector<Dependency> dependencies;
  for (const auto& [query, answer] : facts) {
    // The compiler assumes nothing from an answer of None or false.
    auto given = answer.as<u16>();
    if (!is_revocable(query.question) || given == 0) continue;
    auto* called =
        query.question == Question::OnlyTarget ? pointer_at<Method>(oracle.address_at(query.argument)) : nullptr;
    dependencies.push_back({query.question, oracle.address_at(query.slot), called, oracle.address_at(given), nullptr});
    oracle.keep(query.slot);
    oracle.keep(given);
  }
  VmLock hierarchy(thread, hierarchy_mutex());
  if (!std::ranges::all_of(dependencies, holds)) return nullptr;
  if (expects_agents) {
    std::vector<Low<Method>> methods;
    for (const InlinedMethod& scope : code.sites.scopes)
      methods.emplace_back(pointer_at<Method>(oracle.address_at(static_cast<u16>(scope.method))));
    if (is_ruled_out(methods, code.is_revocable)) return nullptr;
  }
  CompiledMethod* installed = CompiledMethod::install(method, request, std::move(code), oracle);
  if (installed == nullptr) {
    // Some code may have been freed by the time that the method asks again.
    constexpr u64 kPatience = 1'000'000;
    method.budget = budget_for(kPatience);
    if (std::exchange(has_added_code_, false)) request_marking();
    return nullptr;
  }
  if (all_.empty()) free_unused_code = [] { code_registry.free_unused(); };
  all_.push_back(installed);
  has_added_code_ = true;
  note_growth_of_metadata();
  for (Dependency& dependency : dependencies) {
    dependency.code = installed;
    bool is_on_site = dependency.question == Question::CallSiteTarget;
    (is_on_site ? on_call_sites_ : by_class_[pointer_at<Class>(dependency.subject)]).push_back(dependency);
  }
  std::lock_guard lock(mutex_);
  method.compiler_state &= kOneHeat - 1;
  if (request.level >= Level::Profiling) method.compiler_state |= kWasPromoted;
  if (charges_budget(request.level)) method.budget = budget_at(request.level);
  if (request.loop) {
    auto [first, last] = loops_.equal_range(&method);
    auto earlier =
        std::find_if(first, last, [&](const auto& entry) { return entry.second->loop->bci == request.loop->bci; });
    if (earlier != last) loops_.erase(earlier);
    loops_.emplace(&method, installed);
  } else {
    // This makes sure of the adapter that a failed stack check needs.
    if (shape_of(method).to_interpreter == 0) enter_interpreter(method);
    method.compiled = installed;
    enter_through(method, installed->start);
  }
  return installed;
}

CompiledMethod* CodeRegistry::find_loop(const Method& method, u32 bci) {
  std::lock_guard lock(mutex_);
  auto [first, last] = loops_.equal_range(&method);
  auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second->loop->bci == bci; });
  return found != last ? found->second : nullptr;
}

void CodeRegistry::unpublish(CompiledMethod& code) {
  std::lock_guard lock(mutex_);
  Method& method = code.method;
  auto [first, last] = loops_.equal_range(&method);
  auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second == &code; });
  if (found != last) loops_.erase(found);
  if (method.compiled != &code) return;
  method.compiled = nullptr;
  method.compiler_state &= kOneHeat - 1;
  // It has been hot once, so it has less to prove.
  method.compiler_state |= kProbes;
  method.budget = budget_for(flags.compile_first ? 0 : flags.compile_threshold / 8);
  enter_interpreter(method);
}

bool CodeRegistry::retire(CompiledMethod& code) {
  if ((code.method.compiler_state & kRetirements) == kRetirements) return false;
  code.method.compiler_state += kOneRetirement;
  unpublish(code);
  return true;
}

void CodeRegistry::invalidate(Thread& thread, std::span<CompiledMethod* const> broken) {
  for (CompiledMethod* code : broken) unpublish(*code);
  if (std::ranges::none_of(broken, &CompiledMethod::is_revocable)) return;
  for (CompiledMethod* code : broken) code->awaits_patch = true;
  StopTheWorld stopped(thread);
  for (CompiledMethod* code : broken) {
    if (code->is_revocable) code->patch();
    code->awaits_patch = false;
  }
}

void CodeRegistry::free_unused() {
  std::unordered_set<CompiledMethod*> unused;
  std::erase_if(all_, [&](CompiledMethod* code) {
    if (code->has_lost_referent() && std::exchange(code->is_valid, false)) unpublish(*code);
    // The method of invalid code may be gone.
    bool is_published = code->is_valid && (code->method.compiled == code || is_entered_by_loop(*code));
    bool is_used = is_published || code->has_frames() || code->awaits_patch;
    code->is_running = false;
    return !is_used && unused.insert(code).second;
  });
  if (unused.empty()) return;
  auto is_void = [&](const Dependency& dependency) {
    return !dependency.code->is_valid || unused.contains(dependency.code);
  };
  std::erase_if(on_call_sites_, is_void);
  for (auto& [klass, dependencies] : by_class_) std::erase_if(dependencies, is_void);
  std::erase_if(by_class_, [](const auto& entry) { return entry.second.empty(); });
  for (CompiledMethod* code : unused) delete code;
}

bool CodeRegistry::is_entered_by_loop(const CompiledMethod& code) const {
  auto [first, last] = loops_.equal_range(&code.method);
  return std::any_of(first, last, [&](const auto& entry) { return entry.second == &code; });
}

void CodeRegistry::class_added(Thread& thread, Class& klass) {
  if (klass.is_interface() || by_class_.empty()) return;
  std::vector<CompiledMethod*> broken;
  auto check = [&](const Class* supertype) {
    auto found = by_class_.find(supertype);
    if (found == by_class_.end()) return;
    std::erase_if(found->second, [&](const Dependency& dependency) {
      if (dependency.code->is_valid && holds_with(dependency, klass)) return false;
      if (std::exchange(dependency.code->is_valid, false)) broken.push_back(dependency.code);
      return true;
    });
  };
  for (const Class* super = klass.super; super != nullptr; super = super->super) check(super);
  std::ranges::for_each(klass.interfaces, check);
  invalidate(thread, broken);
}

void CodeRegistry::invalidate_callers(Thread& thread) {
  VmLock hierarchy(thread, hierarchy_mutex());
  std::vector<CompiledMethod*> broken;
  for (Frame frame(thread.last_frame); !frame.is_end(); frame = frame.caller()) {
    if (!frame.code()->is_compiled) continue;
    auto* code = static_cast<CompiledMethod*>(frame.code());
    if (code->is_valid && retire(*code)) {
      code->is_valid = false;
      broken.push_back(code);
    }
  }
  invalidate(thread, broken);
}

void CodeRegistry::agent_acted(Thread& thread) {
  std::vector<CompiledMethod*> broken;
  for (CompiledMethod* code : all_) {
    if (code->is_valid && is_ruled_out(code->methods(), code->is_revocable) && std::exchange(code->is_valid, false))
      broken.push_back(code);
  }
  invalidate(thread, broken);
}

void CodeRegistry::call_site_changed(Thread& thread) {
  std::vector<CompiledMethod*> broken;
  std::erase_if(on_call_sites_, [&](const Dependency& dependency) {
    if (dependency.code->is_valid && holds(dependency)) return false;
    if (!std::exchange(dependency.code->is_valid, false)) return true;
    broken.push_back(dependency.code);
    // A method gets a few chances to see its call sites settle.
    constexpr u32 kChances = 2;
    Method& method = dependency.code->method;
    if ((method.compiler_state & kRetirements) >= kChances * kOneRetirement)
      method.compiler_state |= kDistrustsCallSites;
    retire(*dependency.code);
    return true;
  });
  invalidate(thread, broken);
}

}  // namespace carafe::compiler
