#include "jdk-lib/start_up_objects.h"

#include <algorithm>

#include "cache/object_graph.h"
#include "cache/statistics.h"
#include "cache/store.h"
#include "jdk-lib/boot_path.h"
#include "jdk-lib/support.h"
#include "runtime/initialization.h"

namespace carafe::jdk {
namespace {

constexpr Name kBootstrap = "jdk/internal/module/ModuleBootstrap";

/// The static fields that the first roots go to. The rest are the named modules.
constexpr std::pair<Name, Name> kRootFields[] = {{"jdk/internal/loader/ArchivedClassLoaders", "archivedClassLoaders"},
                                                 {"jdk/internal/module/ArchivedBootLayer", "archivedBootLayer"}};
constexpr size_t kFirstModule = std::size(kRootFields);

struct StoredPackage {
  bool exported_to_all, exported_to_unnamed;
};

/// While the module system starts from a stored graph.
struct Restoration {
  Handle<ObjectArray> roots;
  RecordReader modules;
};
Restoration* restoration;

enum class Effect : u8 { None, ChoosesLayer, AdjustsLayer, NeedsFiles };

Effect effect_of(Name property) {
  auto is = [&](Name start) { return property.starts_with(concat("jdk.module.", start)); };
  if (!is("")) return Effect::None;
  if (is("addmods.") || property == "jdk.module.main") return Effect::ChoosesLayer;
  if (is("addreads.") || is("addexports.") || is("addopens.") || is("enable.native.access."))
    return Effect::AdjustsLayer;
  return is("illegal.native.access") ? Effect::None : Effect::NeedsFiles;
}

bool any_property(Effect effect) {
  return std::ranges::any_of(settings().properties,
                             [&](const auto& property) { return effect_of(property.first) == effect; });
}

cache::Key layer_key() {
  std::string choices;
  for (const auto& [name, value] : settings().properties) {
    if (effect_of(name) == Effect::ChoosesLayer) choices += concat(name, '=', value, '\0');
  }
  return cache::Key(cache::Kind::StartUpObjects, image_identity(), choices);
}

std::vector<Module*> named_modules() {
  std::vector<Module*> modules;
  Loader::for_each([&](Loader& loader) { std::ranges::copy(loader.modules(), std::back_inserter(modules)); });
  return modules;
}

void write_modules(const std::vector<Module*>& modules, RecordWriter& record) {
  auto put_numbers = [&](const std::vector<const Module*>& some) {
    std::vector<u16> numbers;
    for (const Module* module : some) numbers.push_back(std::ranges::find(modules, module) - modules.begin());
    record.put_all(numbers);
  };
  for (const Module* module : modules) {
    for (const std::string* text : {&module->name, &module->version, &module->location}) record.put_all(*text);
    record.put(module->is_open);
  }
  for (const Module* module : modules) {
    put_numbers(module->reads);
    std::vector<Package*> packages = module->loader->packages();
    std::erase_if(packages, [&](const Package* package) { return package->module != module; });
    record.put<u32>(packages.size());
    for (const Package* package : packages) {
      record.put_all(package->name);
      record.put(StoredPackage{package->exported_to_all, package->exported_to_unnamed});
      put_numbers(package->exported_to);
    }
  }
}

void read_modules(ObjectArray* roots, RecordReader& record) {
  static LibraryField<> module_loader("loader");
  std::vector<Module*> modules;
  auto get_modules = [&](std::vector<const Module*>& some) {
    for (u16 number : record.get_all<u16>()) some.push_back(modules[number]);
  };
  for (HeapRef root : roots->elements().subspan(kFirstModule)) {
    Loader& loader = loader_of(module_loader.get(root.get()));
    Name name = record.get_text();
    Module* module = modules.emplace_back(name == java_base().name ? &java_base() : loader.add_module(name));
    module->version = record.get_text();
    module->location = record.get_text();
    module->is_open = record.get<bool>();
    bind_module(*module, root.get());
  }
  for (Module* module : modules) {
    get_modules(module->reads);
    for (u32 count = record.get<u32>(); count > 0; count--) {
      Package* package = module->loader->package(record.get_text());
      auto stored = record.get<StoredPackage>();
      package->module = module;
      package->exported_to_all = stored.exported_to_all;
      package->exported_to_unnamed = stored.exported_to_unnamed;
      get_modules(package->exported_to);
    }
  }
}

Field* field_named(Class* klass, Name name) {
  return &*std::ranges::find_if(klass->fields, [&](const Field& field) { return field.name() == name; });
}

Handle<> boot_layer(Thread& thread) {
  Class* system = Loader::boot().find_class("java/lang/System");
  return thread.handle(KnownField<Object*>{offset_of_field(system, "bootLayer")}.get(system->mirror()));
}

Result<void> store(Thread& thread) {
  std::vector<Module*> modules = named_modules();
  // Resolving an incubating module prints a warning, which a stored layer would not.
  if (std::ranges::any_of(modules, [](const Module* module) { return module->name.starts_with("jdk.incubator."); }))
    return {};
  TRY(call_static(thread, kRootFields[1].first, "archive", "(Ljava/lang/ModuleLayer;)V", {boot_layer(thread)}));

  std::vector<Object*> roots;
  for (auto [holder, field] : kRootFields) {
    Class* klass = Loader::boot().find_class(holder);
    roots.push_back(KnownField<Object*>{offset_of_field(klass, field)}.get(klass->mirror()));
  }
  for (const Module* module : modules) roots.push_back(*module->object);
  Field* dropped[] = {field_named(Loader::boot().find_class("jdk/internal/loader/BuiltinClassLoader"), "ucp"),
                      field_named(known::class_loader_class, "classLoaderValueMap")};
  auto is_loaders = [](const Class& klass) {
    return klass.package->name == "jdk/internal/loader" || klass.name == kBootstrap;
  };
  RecordWriter record;
  if (!cache::write_objects(thread, roots, {is_loaders, dropped}, record)) return {};
  write_modules(modules, record);
  cache::add(layer_key(), record.bytes());
  return {};
}

/// What the library does with the options only when it builds the layer itself.
Result<void> apply_options(Thread& thread) {
  for (const auto& [name, value] : settings().properties) {
    if (effect_of(name) != Effect::ChoosesLayer || name == "jdk.module.main") continue;
    TRY(call_static(thread, kBootstrap, "getAndRemoveProperty", "(Ljava/lang/String;)Ljava/lang/String;",
                    {thread.handle(TRY(make_string(thread, Name(name))))}));
  }
  if (!any_property(Effect::AdjustsLayer)) return {};
  for (Name step : {"addExtraReads", "addExtraExportsAndOpens", "addEnableNativeAccess"}) {
    TRY(call_static(thread, kBootstrap, step, "(Ljava/lang/ModuleLayer;)V", {boot_layer(thread)}));
  }
  return {};
}

Result<bool> run_phase(Thread& thread) {
  return TRY(call_static(thread, "java/lang/System", "initPhase2", "(ZZ)I", {false, false})).as_int() == 0;
}

Result<bool> start_from(Thread& thread, const cache::RestoredGraph& graph, RecordReader modules) {
  Restoration current = {graph.roots, modules};
  restoration = &current;
  Result<bool> started = [&]() -> Result<bool> {
    for (Class* klass : graph.classes) TRY(initialize_class(thread, klass));
    return run_phase(thread);
  }();
  restoration = nullptr;
  if (!TRY(started)) return false;
  if (apply_options(thread).ok()) return true;
  Handle<> failure = thread.handle(thread.take_exception());
  Handle<> heading = thread.handle(TRY(make_string(thread, "Error occurred during initialization of boot layer")));
  TRY(call_static(thread, "java/lang/System", "logInitException", "(ZZLjava/lang/String;Ljava/lang/Throwable;)V",
                  {false, false, heading, failure}));
  return false;
}

}  // namespace

Result<bool> start_module_system(Thread& thread) {
  HandleMark mark(thread);
  if (any_property(Effect::NeedsFiles) || !settings().appended_boot_path.empty()) return run_phase(thread);
  std::optional<cache::Record> stored = cache::find(layer_key());
  if (stored) {
    RecordReader record(*stored);
    cache::RestoredGraph graph = TRY(cache::read_objects(thread, record));
    // The loaders must not have been made meanwhile, by an initializer that the graph needed.
    bool is_in_time = Loader::boot().find_class(kRootFields[0].first) == nullptr ||
                      !Loader::boot().find_class(kRootFields[0].first)->is_initialized();
    if (!graph.roots.is_null() && is_in_time) return start_from(thread, graph, record);
  }
  if (!TRY(run_phase(thread))) return false;
  if (!stored && cache::is_writable() && !any_property(Effect::AdjustsLayer)) TRY(store(thread));
  return true;
}

JVM_EXPORT void JVM_InitializeFromArchive(JNIEnv* env, jclass mirror) {
  if (restoration == nullptr) return;
  in_vm(env, [&](Thread&) {
    for (size_t i = 0; i < std::size(kRootFields); i++) {
      if (class_of(mirror)->name != kRootFields[i].first) continue;
      KnownField<Object*>{offset_of_field(class_of(mirror), kRootFields[i].second)}.set(object_of(mirror),
                                                                                        restoration->roots->get(i));
    }
  });
}

JVM_EXPORT void JVM_DefineArchivedModules(JNIEnv* env, jobject /*platform_loader*/, jobject /*system_loader*/) {
  in_vm(env, [&](Thread& thread) {
    read_modules(restoration->roots.get(), restoration->modules);
    complete_java_base(thread);
    cache::count(cache::Event::StartUpReused);
  });
}

}  // namespace carafe::jdk
