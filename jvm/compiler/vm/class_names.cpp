#include "compiler/vm/class_names.h"

#include <charconv>
#include <unordered_map>

#include "runtime/class_loading.h"
#include "runtime/unloading.h"

namespace carafe::compiler {
namespace {

constexpr char kBoot = 'B', kOther = 'O', kHidden = 'H';

Mutex mutex;
std::unordered_map<u64, Class*>& hidden_classes = *new std::unordered_map<u64, Class*>;

}  // namespace

std::string lasting_name_of(Class& klass) {
  if (klass.is_hidden) return kHidden + std::to_string(klass.content_hash());
  return concat(klass.loader->is_boot() ? kBoot : kOther, klass.name);
}

std::pair<bool, Name> loadable_name(Name lasting_name) {
  return {lasting_name[0] == kBoot, lasting_name[0] == kHidden ? Name() : lasting_name.substr(1)};
}

Class* find_by_lasting_name(Name name, Loader& context) {
  auto [is_boot, plain] = loadable_name(name);
  if (plain.empty()) {
    u64 hash = 0;
    std::from_chars(name.data() + 1, name.data() + name.size(), hash);
    std::lock_guard lock(mutex);
    auto found = hidden_classes.find(hash);
    return found != hidden_classes.end() ? found->second : nullptr;
  }
  Class* found = find_loaded_class(is_boot ? Loader::boot() : context, plain);
  if (found != nullptr || is_boot) return found;
  Loader::for_each(
      [&, wanted = plain](Loader& loader) { found = found != nullptr ? found : find_loaded_class(loader, wanted); });
  return found;
}

void remember_hidden_class(Class& klass) {
  [[maybe_unused]] static const bool is_registered =
      (when_unloading(
           [] { std::erase_if(hidden_classes, [](const auto& entry) { return entry.second->is_dying(); }); }),
       true);
  u64 hash = klass.content_hash();
  std::lock_guard lock(mutex);
  hidden_classes[hash] = &klass;
}

}  // namespace carafe::compiler
