#include "compiler/vm/profile.h"

#include "base/flags.h"
#include "compiler/vm/code_store.h"
#include "runtime/hooks.h"
#include "runtime/unloading.h"

namespace carafe::compiler {
namespace {

Mutex mutex;
std::vector<Method*>& profiled = *new std::vector<Method*>;

Profile* present_profile(const Method& method) { return reinterpret_cast<Profile*>(method.profile.acquire()); }

void forget_dying_classes() {
  std::erase_if(profiled, [](const Method* method) { return method->holder->is_dying(); });
  for (const Method* method : profiled) {
    for (TypeRecord& record : present_profile(*method)->type_records()) {
      for (u32& klass : record.classes) klass = klass != 0 && pointer_at<Class>(klass)->is_dying() ? 0 : klass;
      close_gaps(record);
    }
  }
}

}  // namespace

void close_gaps(TypeRecord& record) {
  u32 kept = 0;
  for (u32 row = 0; row < TypeRecord::kRows; row++) {
    u32 count = std::exchange(record.counts[row], 0);
    if (record.classes[row] == 0) continue;
    u32 klass = std::exchange(record.classes[row], 0);
    record.classes[kept] = klass;
    record.counts[kept++] = count;
  }
}

Profile* Profile::find(Method& method) {
  if (Profile* present = present_profile(method)) return present;
  return code_store != nullptr && code_store->has_profile(method) ? &of(method) : nullptr;
}

Profile& Profile::of(Method& method) {
  if (Profile* present = present_profile(method)) return *present;
  Arena arena;
  ProfileHeader header = ProfileLayout(arena, method.holder->file, *method.info).header;
  u32* cells = method.holder->group->array<u32>(header.size).data();
  auto* profile = reinterpret_cast<Profile*>(cells);
  profile->header = header;
  if (code_store != nullptr) code_store->load_profile(method, *profile);
  if (method.profile.publish(cells) != cells) return *present_profile(method);
  [[maybe_unused]] static const bool is_registered = (when_unloading(forget_dying_classes), true);
  std::lock_guard lock(mutex);
  profiled.push_back(&method);
  return *profile;
}

void Profile::for_each(const std::function<void(Method&, Profile&)>& action) {
  for (Method* method : profiled) action(*method, *present_profile(*method));
}

std::span<TypeRecord> Profile::type_records() {
  return {reinterpret_cast<TypeRecord*>(this + 1), (header.counters - kHeaderCells) / kTypeRecordCells};
}

u32 Profile::heat() {
  u32 most = 0;
  for (u32 count : cells().first(header.traps).subspan(header.counters)) most = std::max(most, count);
  return header.entries + most / Compiler::kCallCost;
}

// A method that is profiled again, in this run or another, has shown that it is worth compiling.
bool Profile::is_mature() {
  return heat() >= header.heat_at_start + flags.full_threshold / (header.stored_heat != 0 ? 3 : 1);
}

void Profile::add_trap(u32 bci) {
  if (has_trapped(bci)) return;
  std::atomic_ref(cells()[header.traps + bci / 32]).fetch_or(1U << bci % 32);
  header.stored_heat = UINT32_MAX;
}

}  // namespace carafe::compiler
