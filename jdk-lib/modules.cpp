// java.lang.Module, and the boot loader's packages. The library has checked its arguments, except against what only the
// VM knows.
#include <algorithm>

#include "jdk-lib/boot_path.h"
#include "jdk-lib/support.h"

namespace carafe::jdk {
namespace {

LibraryField<> module_name("name"), module_loader("loader");

std::string text_or_empty(Object* string) { return string != nullptr ? string_to_utf8(string) : ""; }
std::string package_name(Object* string) { return replace_all(string_to_utf8(string), '.', '/'); }

Module* module_at(jobject reference) {
  // A loader's unnamed module becomes known with the loader.
  loader_of(module_loader.get(object_of(reference)));
  return known::module_of(object_of(reference));
}

void add_once(std::vector<const Module*>& modules, const Module* module) {
  if (std::ranges::find(modules, module) == modules.end()) modules.push_back(module);
}

/// Empty if there is none.
std::string find_clash(Loader& loader, const std::string& name, const std::vector<std::string>& packages) {
  if (loader.find_module(name) != nullptr) return concat("Module ", name, " is already defined");
  for (const std::string& each : packages) {
    Package* package = loader.find_package(each);
    if (package == nullptr) continue;
    const Module& owner = *package->module;
    return concat("Package ", dotted(each), " for module ", name, " is already in ",
                  owner.is_named() ? concat("another module, ", owner.name, ',') : "the unnamed module",
                  " defined to the class loader");
  }
  return {};
}

template <class Change>
void change_export(JNIEnv* env, jobject from, jstring name, Change change) {
  in_vm(env, [&](Thread& thread) -> Result<void> {
    Module* module = module_at(from);
    if (!module->is_named() || module->is_open) return {};
    Package* package = module->loader->find_package(package_name(object_of(name)));
    if (package == nullptr || package->module != module) {
      return raise(thread, errors::kIllegalArgumentException,
                   concat("Package ", string_to_utf8(object_of(name)), " not found in from_module ", module->name));
    }
    change(*package);
    return {};
  });
}

}  // namespace

JVM_EXPORT void JVM_DefineModule(JNIEnv* env, jobject object, jboolean is_open, jstring version, jstring location,
                                 jobjectArray package_names) {
  in_vm(env, [&](Thread& thread) -> Result<void> {
    Loader& loader = loader_of(module_loader.get(object_of(object)));
    std::string name = string_to_utf8(module_name.get(object_of(object)));
    std::vector<std::string> packages;
    for (HeapRef each : object_of<ObjectArray>(package_names)->elements()) packages.push_back(package_name(each.get()));

    bool is_base = loader.is_boot() && name == java_base().name && java_base().object == nullptr;
    std::unique_lock lock(module_mutex());
    if (std::string clash = is_base ? "" : find_clash(loader, name, packages); !clash.empty()) {
      lock.unlock();
      return raise(thread, errors::kIllegalStateException, clash);
    }
    Module* module = is_base ? &java_base() : loader.add_module(name);
    module->is_open = is_open != 0;
    module->version = text_or_empty(object_of(version));
    module->location = text_or_empty(object_of(location));
    for (const std::string& each : packages) loader.package(each)->module = module;
    bind_module(*module, object_of(object));
    lock.unlock();
    if (is_base) complete_java_base(thread);
    return {};
  });
}

JVM_EXPORT void JVM_SetBootLoaderUnnamedModule(JNIEnv* env, jobject object) {
  in_vm(env, [&](Thread&) { bind_module(Loader::boot().unnamed_module(), object_of(object)); });
}

JVM_EXPORT void JVM_AddReadsModule(JNIEnv* env, jobject from, jobject to) {
  in_vm(env, [&](Thread&) {
    Module* reader = module_at(from);
    Module* read = to != nullptr ? module_at(to) : nullptr;
    std::lock_guard lock(module_mutex());
    if (read != nullptr) return add_once(reader->reads, read);
    reader->reads_all_unnamed = true;
  });
}

JVM_EXPORT void JVM_AddModuleExports(JNIEnv* env, jobject from, jstring name, jobject to) {
  change_export(env, from, name, [&](Package& package) {
    Module* target = module_at(to);
    std::lock_guard lock(module_mutex());
    add_once(package.exported_to, target);
  });
}

JVM_EXPORT void JVM_AddModuleExportsToAll(JNIEnv* env, jobject from, jstring name) {
  change_export(env, from, name, [](Package& package) { package.exported_to_all = true; });
}

JVM_EXPORT void JVM_AddModuleExportsToAllUnnamed(JNIEnv* env, jobject from, jstring name) {
  change_export(env, from, name, [](Package& package) { package.exported_to_unnamed = true; });
}

JVM_EXPORT jstring JVM_GetSystemPackage(JNIEnv* env, jstring name) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    Package* package = Loader::boot().find_package(string_to_utf8(object_of(name)));
    if (package == nullptr || !package->has_classes) return nullptr;
    if (package->module->is_named()) return make_string(thread, package->module->location);
    std::string location = appended_location(package->name);
    if (location.empty()) return nullptr;
    return make_platform_string(thread, location);
  });
}

JVM_EXPORT jobjectArray JVM_GetSystemPackages(JNIEnv* env) {
  return in_vm(env, [](Thread& thread) {
    std::vector<Name> names;
    for (Package* package : Loader::boot().packages()) {
      if (package->has_classes && !package->name.empty()) names.push_back(package->name);
    }
    return make_string_array(thread, names);
  });
}

}  // namespace carafe::jdk
