#include "runtime/loader_constraints.h"

#include <algorithm>
#include <list>

#include "base/mutex.h"
#include "classfile/descriptor.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"

namespace carafe {
namespace {

/// Loaders that must agree, and the class that they agree on once any has loaded it.
struct Agreement {
  std::vector<Loader*> loaders;
  Class* klass = nullptr;
};

struct Constraints {
  std::list<Agreement>::iterator find(Loader& loader) {
    return std::ranges::find_if(agreements, [&](Agreement& a) { return std::ranges::count(a.loaders, &loader) != 0; });
  }

  std::list<Agreement>::iterator find_or_add(Loader& loader) {
    auto found = find(loader);
    return found != agreements.end() ? found : agreements.insert(found, {{&loader}, loader.find_class(name)});
  }

  std::string name;
  std::list<Agreement> agreements;
};

Mutex mutex;
NameTable<Constraints>* table = new NameTable<Constraints>;

bool impose(Name name, Loader& first, Loader& second) {
  // Only the two privileged loaders can define these, and no package is in both.
  if (name.starts_with("java/")) return true;
  std::lock_guard lock(mutex);
  Class* firsts = first.find_class(name);
  Class* seconds = second.find_class(name);
  if (firsts != nullptr && seconds != nullptr) return firsts == seconds;

  Constraints* constraints = table->find(name);
  if (constraints == nullptr) constraints = table->insert(new Constraints{std::string(name), {}});
  auto kept = constraints->find_or_add(first);
  auto merged = constraints->find_or_add(second);
  if (kept == merged) return true;
  if (kept->klass != nullptr && merged->klass != nullptr && kept->klass != merged->klass) return false;
  if (kept->klass == nullptr) kept->klass = merged->klass;
  kept->loaders.insert(kept->loaders.end(), merged->loaders.begin(), merged->loaders.end());
  constraints->agreements.erase(merged);
  return true;
}

}  // namespace

Name impose_constraints(Name descriptor, Loader& first, Loader& second) {
  if (&first == &second) return {};
  for (size_t at = descriptor.find('L'); at != Name::npos; at = descriptor.find('L', descriptor.find(';', at))) {
    Name name = class_name_of(first_descriptor(descriptor.substr(at)));
    if (!impose(name, first, second)) return name;
  }
  return {};
}

bool try_record_class(Loader& loader, Class* klass) {
  if (Class* earlier = loader.find_class(klass->name)) return earlier == klass;
  std::lock_guard lock(mutex);
  if (Class* earlier = loader.find_class(klass->name)) return earlier == klass;
  if (Constraints* constraints = table->find(klass->name)) {
    if (auto agreement = constraints->find(loader); agreement != constraints->agreements.end()) {
      if (agreement->klass != nullptr && agreement->klass != klass) return false;
      agreement->klass = klass;
    }
  }
  loader.record_class(klass);
  return true;
}

void forget_dying_constraints() {
  std::lock_guard lock(mutex);
  auto* kept = new NameTable<Constraints>;
  for (Constraints* constraints : table->values()) {
    for (Agreement& agreement : constraints->agreements) {
      std::erase_if(agreement.loaders, [](const Loader* loader) { return loader->is_dying; });
      if (agreement.klass != nullptr && agreement.klass->is_dying()) agreement.klass = nullptr;
    }
    constraints->agreements.remove_if([](const Agreement& agreement) { return agreement.loaders.size() < 2; });
    if (constraints->agreements.empty()) {
      delete constraints;
    } else {
      kept->insert(constraints);
    }
  }
  delete std::exchange(table, kept);
}

Thrown raise_constraint_violation(Thread& thread, Loader& loader, Class* klass) {
  return raise(thread, errors::kLinkageError,
               concat("loader constraint violation: loader ", loader.description(), " wants to load ", kind_of(klass),
                      ' ', klass->external_name(), ". A different ", kind_of(klass),
                      " with the same name was previously loaded. (", describe_origin(klass), ')'));
}

}  // namespace carafe
