#include "runtime/class_loading.h"

#include "base/flags.h"
#include "classfile/descriptor.h"
#include "model/class_builder.h"
#include "runtime/class_creation.h"
#include "runtime/exceptions.h"
#include "runtime/hooks.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/loader_constraints.h"
#include "runtime/monitors.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

namespace carafe {
namespace {

constexpr size_t kMostDimensions = 255;

Result<Class*> ask_boot_loader(Thread& thread, Name name) {
  std::optional<FoundClass> found = hooks.find_boot_class(name);
  if (!found) return nullptr;
  return define_found_class(thread, Loader::boot(), name, *found);
}

Result<Class*> ask_java_loader(Thread& thread, Loader& loader, Name name) {
  if (Class* direct = TRY(hooks.load_directly(thread, loader, name))) {
    if (try_record_class(loader, direct)) return direct;
  }
  if (thread.avoids_java) return nullptr;
  HandleMark mark(thread);
  ObjectLock lock(thread, loading_lock(thread, loader));
  if (Class* known = loader.find_class(name)) return known;
  Handle<> binary_name = thread.handle(TRY(make_string(thread, dotted(name))));
  Object* mirror = TRY(call_virtual(thread, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;",
                                    {thread.handle(loader.object()), binary_name}))
                       .object();
  Class* klass = mirror != nullptr ? class_of_mirror(mirror) : nullptr;
  if (klass == nullptr || !klass->has_file() || klass->name != name) return nullptr;
  if (!try_record_class(loader, klass)) return raise_constraint_violation(thread, loader, klass);
  return klass;
}

/// The primitive that an array name's innermost descriptor stands for, if it is one.
Class* primitive_element(Name descriptor) {
  Type type = type_of(descriptor[0]);
  return descriptor.size() == 1 && type != Type::Reference && type != Type::Void ? known::primitive_class(type)
                                                                                 : nullptr;
}

bool is_class_descriptor(Name descriptor) {
  return descriptor.size() > 2 && descriptor.front() == 'L' && descriptor[1] != '[' && descriptor.back() == ';';
}

Result<Class*> try_load_array_class(Thread& thread, Loader& loader, Name name) {
  size_t dimensions = name.find_first_not_of('[');
  if (dimensions > kMostDimensions) return nullptr;
  Name element = name.substr(dimensions);
  Class* klass = primitive_element(element);
  if (is_class_descriptor(element)) klass = TRY(try_load_class(thread, loader, class_name_of(element)));
  for (; klass != nullptr && dimensions > 0; dimensions--) klass = TRY(array_class_of(thread, klass));
  return klass;
}

std::string describe_module(Class* klass) {
  const Module& module = *klass->module();
  bool is_the_jdks = module.location.starts_with("jrt:/java.") || module.location.starts_with("jrt:/jdk.");
  std::string version = module.version.empty() || is_the_jdks ? "" : '@' + module.version;
  return concat(module.is_named() ? "module " + module.name + version : "unnamed module", " of loader ",
                klass->loader->description());
}

}  // namespace

Loader& loader_of(Object* class_loader) {
  if (class_loader == nullptr) return Loader::boot();
  auto& slot = class_loader->at<std::atomic<Loader*>>(known::class_loader_class->injected_offset);
  if (Loader* loader = slot.load(std::memory_order_acquire)) return *loader;

  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (slot != nullptr) return *slot;
  Object* description = known::class_loader_description.get(class_loader);
  Name kind = class_loader->klass()->name;
  bool is_platform = kind == "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
  Loader* loader = Loader::create(
      class_loader, description != nullptr ? string_to_utf8(description) : class_loader->klass()->external_name(),
      is_platform, is_platform || kind == "jdk/internal/loader/ClassLoaders$AppClassLoader");
  if (Object* module = known::class_loader_unnamed_module.get(class_loader))
    bind_module(loader->unnamed_module(), module);
  slot = loader;
  return *loader;
}

Handle<> loading_lock(Thread& thread, Loader& loader) {
  bool is_parallel = loader.is_boot() || known::class_loader_lock_map.get(loader.object()) != nullptr;
  return is_parallel ? Handle<>() : thread.handle(loader.object());
}

Class* find_loaded_class(Loader& loader, Name name) {
  size_t dimensions = name.find_first_not_of('[');
  if (dimensions == 0) return loader.find_class(name);
  if (dimensions > kMostDimensions) return nullptr;
  Name element = name.substr(dimensions);
  Class* klass = is_class_descriptor(element) ? loader.find_class(class_name_of(element)) : primitive_element(element);
  for (; klass != nullptr && dimensions > 0; dimensions--) klass = klass->array_class.acquire();
  return klass;
}

Result<Class*> try_load_class(Thread& thread, Loader& loader, Name name) {
  if (name.empty()) return nullptr;
  if (name[0] == '[') return try_load_array_class(thread, loader, name);
  if (Class* known = loader.find_class(name)) return known;
  return loader.is_boot() ? ask_boot_loader(thread, name) : ask_java_loader(thread, loader, name);
}

Result<Class*> load_class(Thread& thread, Loader& loader, Name name) {
  Class* klass = try_load_class(thread, loader, name).value_or(nullptr);
  if (klass != nullptr) return klass;
  if (thread.has_exception() && !pending_is(thread, errors::kClassNotFoundException)) return Thrown();
  HandleMark mark(thread);
  return raise(thread, errors::kNoClassDefFoundError, name, thread.handle(thread.take_exception()));
}

Class* load_without_java(Thread& thread, Loader& loader, Name name) {
  JavaAvoided avoided(thread);
  return try_load_class(thread, loader, name).value_or(nullptr);
}

Result<Class*> define_found_class(Thread& thread, Loader& loader, Name name, const FoundClass& found, Handle<> domain) {
  Definition definition;
  definition.name = name;
  definition.protection_domain = domain;
  definition.is_trusted = found.from_image && !flags.verify_local;
  definition.source = found.source;
  definition.is_found_by_loader = true;
  definition.found = &found;
  Class* klass = TRY(define_class(thread, loader, found.bytes, definition));
  hooks.class_found(*klass, found);
  return klass;
}

Result<Class*> load_type(Thread& thread, Loader& loader, Name descriptor) {
  Type type = type_of(descriptor[0]);
  if (type != Type::Reference) return known::primitive_class(type);
  return load_class(thread, loader, class_name_of(descriptor));
}

Result<Class*> array_class_of(Thread& thread, Class* component) {
  if (Class* known = component->array_class.acquire()) return known;
  // The display of T[] runs through the arrays of T's supertypes, so those come first.
  Class* above = nullptr;
  for (Class* entry : component->display) {
    if (entry != nullptr && entry != component) above = entry;
  }
  Class* supertype = above != nullptr ? TRY(array_class_of(thread, above)) : known::object_class;
  Class* interfaces[] = {known::cloneable_class, known::serializable_class};
  Class* klass = build_array_class(component, supertype, known::object_class, interfaces);
  TRY(create_mirror(thread, klass));

  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (component->array_class == nullptr) component->array_class.release(klass);
  return component->array_class.get();
}

Module& java_base() {
  static Module* module = Loader::boot().add_module("java.base");
  return *module;
}

void bind_module(Module& module, Object* module_object) {
  module.object = module.loader->roots.add(module_object);
  known::module_of(module_object) = &module;
}

void complete_java_base(Thread& thread) {
  StopTheWorld no_class_is_half_made(thread);
  Object* module_object = *java_base().object;
  std::vector<Class*> classes = Loader::boot().defined_classes();
#define X(name, ...) classes.push_back(known::primitive_class(Type::name));
  CARAFE_PRIMITIVES(X)
  X(Void)
#undef X
  for (Class* element : classes) {
    for (Class* klass = element; klass != nullptr; klass = klass->array_class) {
      known::mirror_module.set(klass->mirror(), module_object);
    }
  }
}

Name kind_of(const Class* klass) {
  if (klass->is_interface()) return "interface";
  return klass->has_file() && klass->is(kAbstract) ? "abstract class" : "class";
}

std::string describe_origin(Class* klass) { return concat(klass->external_name(), " is in ", describe_module(klass)); }

std::string describe_origins(Class* first, Class* second) {
  if (first->module() != second->module()) return concat(describe_origin(first), "; ", describe_origin(second));
  return concat(first->external_name(), " and ", second->external_name(), " are in ", describe_module(first));
}

}  // namespace carafe
