#include "model/loader.h"

#include <algorithm>

#include "model/class.h"

namespace carafe {
namespace {

std::mutex loaders_mutex;
std::vector<Loader*>& loaders = *new std::vector<Loader*>;

bool contains(const std::vector<const Module*>& modules, const Module* module) {
  std::lock_guard lock(module_mutex());
  return std::find(modules.begin(), modules.end(), module) != modules.end();
}

}  // namespace

std::mutex& module_mutex() {
  static std::mutex mutex;
  return mutex;
}

bool Module::can_read(const Module* other) const {
  if (this == other || !is_named() || other->name == "java.base") return true;
  return (reads_all_unnamed && !other->is_named()) || contains(reads, other);
}

bool Package::is_exported_to(const Module* other) const {
  if (module == other || exported_to_all || !module->is_named() || module->is_open) return true;
  return (exported_to_unnamed && !other->is_named()) || contains(exported_to, other);
}

Loader::Loader(Object* object, std::string description, bool is_privileged, bool permanent)
    : ClassGroup(permanent, is_privileged ? 64 * KB : 4 * KB),
      object_(object == nullptr ? nullptr : roots.add(object)),
      description_(std::move(description)),
      is_privileged_(is_privileged) {
  unnamed_module_.loader = this;
  if (!is_permanent) keeper = object_;
  enlist();
  std::lock_guard lock(loaders_mutex);
  loaders.push_back(this);
}

Loader& Loader::boot() {
  static auto* loader = new Loader(nullptr, "'bootstrap'", true, true);
  return *loader;
}

Loader* Loader::create(Object* object, std::string description, bool is_privileged, bool permanent) {
  return new Loader(object, std::move(description), is_privileged, permanent);
}

Loader::~Loader() {
  for (Package* package : packages_.values()) std::destroy_at(package);
  for (Module* module : modules_.values()) std::destroy_at(module);
}

void Loader::forget_dying() {
  std::lock_guard lock(loaders_mutex);
  bool has_lost_loaders = std::erase_if(loaders, [](const Loader* loader) { return loader->is_dying; }) != 0;
  auto is_gone = [](const Module* module) { return module->loader->is_dying; };
  for (Loader* loader : loaders) {
    std::erase_if(loader->defined_, [](const Class* klass) { return klass->is_dying(); });
    if (!has_lost_loaders) continue;
    for (Module* module : loader->modules_.values()) std::erase_if(module->reads, is_gone);
    for (Package* package : loader->packages_.values()) std::erase_if(package->exported_to, is_gone);
    std::erase_if(loader->unnamed_module_.reads, is_gone);
  }
}

void Loader::for_each(const std::function<void(Loader&)>& action) {
  std::lock_guard lock(loaders_mutex);
  for (Loader* loader : loaders) action(*loader);
}

Class* Loader::record_class(Class* klass) {
  depend_on(klass);
  std::lock_guard lock(mutex_);
  return classes_.insert(klass);
}

std::vector<Class*> Loader::recorded_classes() {
  std::lock_guard lock(mutex_);
  return classes_.values();
}

void Loader::add_defined(Class* klass) {
  std::lock_guard lock(mutex_);
  defined_.push_back(klass);
  klass->package->has_classes = true;
}

std::vector<Class*> Loader::defined_classes() {
  std::lock_guard lock(mutex_);
  return defined_;
}

Package* Loader::package(Name name) {
  if (Package* known = find_package(name)) return known;
  auto* package = make<Package>();
  package->name = copy(name);
  package->module = &unnamed_module_;
  std::lock_guard lock(mutex_);
  return packages_.insert(package);
}

std::vector<Package*> Loader::packages() {
  std::lock_guard lock(mutex_);
  return packages_.values();
}

Module* Loader::add_module(Name name) {
  auto* module = make<Module>();
  module->loader = this;
  module->name = name;
  std::lock_guard lock(mutex_);
  return modules_.insert(module);
}

Module* Loader::find_module(Name name) {
  std::lock_guard lock(mutex_);
  return modules_.find(name);
}

std::vector<Module*> Loader::modules() {
  std::lock_guard lock(mutex_);
  return modules_.values();
}

}  // namespace carafe
