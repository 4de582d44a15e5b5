#include "jdk-lib/builtin_loaders.h"

#include <unordered_map>

#include "cache/plan.h"
#include "classfile/descriptor.h"
#include "jdk-lib/boot_path.h"
#include "jdk-lib/stored_jars.h"
#include "jdk-lib/support.h"
#include "runtime/observer.h"

namespace carafe::jdk {
namespace {

std::atomic<Loader*> platform, application;

std::mutex mutex;
auto& module_domains = *new std::unordered_map<const Module*, Root>;

/// The module of a built-in loader that has this package; each of them defers to it.
Module* module_of_package(Name name) {
  for (Loader* loader : {&Loader::boot(), platform.load(), application.load()}) {
    Package* package = loader->find_package(name);
    if (package != nullptr && package->module->is_named()) return package->module;
  }
  return nullptr;
}

Result<Root> domain_of(Thread& thread, Module& module) {
  {
    std::lock_guard lock(mutex);
    if (auto found = module_domains.find(&module); found != module_domains.end()) return found->second;
  }
  if (thread.avoids_java) return nullptr;
  Handle<> location = thread.handle(TRY(make_string(thread, Name(module.location))));
  Handle<> url =
      TRY(construct(thread, TRY(load_boot_class(thread, "java/net/URL")), "(Ljava/lang/String;)V", {location}));
  Root domain = TRY(protection_domain_of(thread, *module.loader, url));
  {
    std::lock_guard lock(mutex);
    module_domains[&module] = domain;
  }
  cache::follow_plan(application);
  return domain;
}

Result<Class*> load_from_image(Thread& thread, Module& module, Name name) {
  if (module.loader->is_boot()) return try_load_class(thread, *module.loader, name);
  if (Class* known = module.loader->find_class(name)) return known;
  if (!module.location.starts_with("jrt:/") || !settings().patched_modules.empty()) return nullptr;
  std::optional<FoundClass> found = find_in_image(module.name, name);
  Root domain = found ? TRY(domain_of(thread, module)) : nullptr;
  if (domain == nullptr) return nullptr;
  bool is_first = module.loader == platform && !module.loader->find_package(package_of(name))->has_classes;
  if (is_first) {
    if (thread.avoids_java) return nullptr;
    TRY(call_method(thread,
                    known::class_loader_class->find_method(
                        "getNamedPackage", "(Ljava/lang/String;Ljava/lang/Module;)Ljava/lang/NamedPackage;"),
                    {thread.handle(module.loader->object()),
                     thread.handle(TRY(intern(thread, dotted(package_of(name))))), Handle<>::at(module.object)}));
  }
  Class* klass = TRY(define_found_class(thread, *module.loader, name, *found, Handle<>::at(domain)));
  if (is_first) cache::follow_plan(application);
  return klass;
}

}  // namespace

void start_loading_directly() {
  Class* loaders = Loader::boot().find_class("jdk/internal/loader/ClassLoaders");
  auto loader_in = [&](Name field) {
    return &loader_of(KnownField<Object*>{offset_of_field(loaders, field)}.get(loaders->mirror()));
  };
  platform = loader_in("PLATFORM_LOADER");
  application = loader_in("APP_LOADER");
  cache::follow_plan(application);
}

Result<Class*> load_directly(Thread& thread, Loader& loader, Name name) {
  if (expects_agents || application == nullptr || (&loader != application && &loader != platform)) return nullptr;
  HandleMark mark(thread);
  if (Module* module = module_of_package(package_of(name))) return load_from_image(thread, *module, name);
  return &loader == application ? load_from_stored_jar(thread, loader, name) : nullptr;
}

bool is_called_by_builtin_loader(const Thread& thread, int frames, Name method) {
  ActivationWalker walker(thread);
  const Activation* frame = walker.next();
  for (; frame != nullptr && frames > 0; frames--) frame = walker.next();
  return frame != nullptr && frame->method->holder->loader->is_boot() && frame->method->name() == method &&
         frame->method->holder->name == "jdk/internal/loader/BuiltinClassLoader";
}

Result<Class*> define_for_builtin_loader(Thread& thread, Loader& loader, Bytes bytes, const Definition& given) {
  Definition definition = given;
  // Another thread may load it directly, which takes none of the loader's locks.
  definition.is_found_by_loader = true;
  if (&loader != application) return define_class(thread, loader, bytes, definition);
  note_package_origin(loader, definition);
  Class* klass = TRY(define_class(thread, loader, bytes, definition));
  if (!expects_agents) TRY(store_jar_class(thread, klass));
  return klass;
}

Result<Root> protection_domain_of(Thread& thread, Loader& loader, Handle<> url) {
  Handle<> source = TRY(construct(thread, TRY(load_boot_class(thread, "java/security/CodeSource")),
                                  "(Ljava/net/URL;[Ljava/security/CodeSigner;)V", {url, Handle<>()}));
  Value domain =
      TRY(call_virtual(thread, "getProtectionDomain", "(Ljava/security/CodeSource;)Ljava/security/ProtectionDomain;",
                       {thread.handle(loader.object()), source}));
  return loader.roots.add(domain.object());
}

}  // namespace carafe::jdk
