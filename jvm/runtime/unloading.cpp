#include "runtime/unloading.h"

#include <algorithm>
#include <cstdio>
#include <unordered_set>

#include "base/flags.h"
#include "model/loader.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/frames.h"
#include "runtime/loader_constraints.h"

namespace carafe {
namespace {

constexpr size_t kLeastGrowth = 24 * MB;

Mutex listeners_mutex;
std::vector<void (*)()>& listeners() {
  static auto& all = *new std::vector<void (*)()>;
  return all;
}

std::atomic<u64> unloaded_count = 0;
/// The bytes of metadata and code at which the next marking is due.
std::atomic<size_t> threshold = kLeastGrowth;

size_t metadata_and_code() { return low_memory::used() + code_space::used(); }

/// A method stays `overridden`, which only makes the compiler look at the subclasses.
void leave_hierarchy(std::span<Class* const> dying) {
  std::unordered_set<Class*> bereaved;
  for (Class* klass : dying) {
    if (!klass->super->is_dying()) bereaved.insert(klass->super);
    for (Class* interface : klass->interfaces) {
      if (interface->implementor == klass) interface->implementor = nullptr;
    }
  }
  for (Class* super : bereaved) {
    for (Low<Class>* link = &super->first_subclass; *link != nullptr;) {
      if ((*link)->is_dying()) {
        *link = (*link)->next_sibling;
      } else {
        link = &(*link)->next_sibling;
      }
    }
  }
}

void forget_dying() {
  std::vector<Class*> dying;
  Loader::for_each([&](Loader& loader) {
    std::ranges::copy_if(loader.defined_classes(), std::back_inserter(dying), &Class::is_dying);
  });
  unloaded_count += dying.size();
  if (flags.print_class_loading) {
    for (Class* klass : dying) std::printf("[class,unload] unloading class %s\n", klass->external_name().c_str());
    std::fflush(stdout);
  }
  std::lock_guard lock(listeners_mutex);
  for (auto forget : listeners()) forget();
  leave_hierarchy(dying);
  forget_dying_constraints();
  Loader::forget_dying();
}

}  // namespace

void when_unloading(void (*forget)()) {
  std::lock_guard lock(listeners_mutex);
  listeners().push_back(forget);
}

void unload_classes() {
  if (free_unused_code != nullptr) free_unused_code();
  bool has_dying = false;
  ClassGroup::for_each([&](const ClassGroup& group) { has_dying |= group.is_dying; });
  if (has_dying) {
    forget_dying();
    ClassGroup::delete_dying();
  }
  threshold = metadata_and_code() + std::max(kLeastGrowth, metadata_and_code() / 2);
}

u64 unloaded_class_count() { return unloaded_count; }

void note_growth_of_metadata() {
  if (metadata_and_code() <= threshold) return;
  threshold = SIZE_MAX;
  request_marking();
}

Result<void> make_room_for_metadata(Thread& thread, size_t bytes) {
  note_growth_of_metadata();
  // An error cannot be raised without its own classes.
  auto fits = [&] {
    return low_memory::used() + 2 * bytes <= low_memory::limit() || thread.exceptions_being_built > 0;
  };
  for (auto kind : {heap::Collection::Full, heap::Collection::LastResort}) {
    if (!fits() && !thread.avoids_java) collect_garbage(thread, kind);
  }
  if (fits()) return {};
  return raise_out_of_memory(thread, "Metaspace");
}

}  // namespace carafe
