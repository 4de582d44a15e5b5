#include "runtime/class_creation.h"

#include <cstdio>

#include "base/flags.h"
#include "classfile/descriptor.h"
#include "model/class_builder.h"
#include "model/field_layout.h"
#include "runtime/access.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/hooks.h"
#include "runtime/known.h"
#include "runtime/loader_constraints.h"
#include "runtime/monitors.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

namespace carafe {
namespace {

/// The classes whose supertypes this thread is loading.
class Deriving : Pinned {
 public:
  Deriving(Loader& loader, Name name) : loader_(loader), name_(name), outer_(std::exchange(innermost_, this)) {}
  ~Deriving() { innermost_ = outer_; }

  static bool is_under_way(const Loader& loader, Name name) {
    for (Deriving* other = innermost_; other != nullptr; other = other->outer_) {
      if (&other->loader_ == &loader && other->name_ == name) return true;
    }
    return false;
  }

 private:
  static inline thread_local Deriving* innermost_ = nullptr;

  Loader& loader_;
  Name name_;
  Deriving* outer_;
};

template <class T>
const T* keep(ClassGroup& group, std::span<const T> values) {
  return static_cast<const T*>(std::memcpy(group.allocate(values.size_bytes()), values.data(), values.size_bytes()));
}

Result<ClassFile> read_file(Thread& thread, Loader& loader, ClassGroup& group, Bytes bytes,
                            const Definition& definition) {
  const FoundClass* found = definition.found;
  const ClassIndex* index = found != nullptr ? found->index : nullptr;
  if (index == nullptr) {
    auto parsed = parse_class(bytes, {.expected_name = definition.name,
                                      .trusted = definition.is_trusted,
                                      .privileged = definition.is_privileged || loader.is_privileged(),
                                      .preview_enabled = flags.enable_preview});
    if (!parsed.ok()) return raise(thread, parsed.error());
    index = reinterpret_cast<const ClassIndex*>(keep<u32>(group, std::move(parsed).value()));
  }
  return ClassFile(found != nullptr && found->owned.empty() ? bytes.data() : keep(group, bytes), index);
}

Name hidden_name(ClassGroup& group, Name base) {
  static std::atomic<unsigned long long> count;
  char suffix[24];
  std::snprintf(suffix, sizeof suffix, "+0x%016llx", ++count);
  return group.copy(concat(base, suffix));
}

Result<void> check_sealed(Thread& thread, Class* klass, Class* supertype) {
  if (supertype->file.index().major_version < 61 || !supertype->file.attribute("PermittedSubclasses")) return {};
  bool permitted = klass->module() == supertype->module() &&
                   (klass->is(kPublic) || klass->package == supertype->package) &&
                   lists_class(supertype, "PermittedSubclasses", klass->name);
  if (permitted) return {};
  Name relation = !supertype->is_interface() ? " cannot inherit from sealed class "
                  : klass->is_interface()    ? " cannot extend sealed interface "
                                             : " cannot implement sealed interface ";
  return raise(thread, errors::kIncompatibleClassChangeError,
               concat("class ", klass->external_name(), relation, supertype->external_name()));
}

Result<void> check_supertype(Thread& thread, Class* klass, Class* supertype) {
  TRY(check_sealed(thread, klass, supertype));
  if (can_access_class(klass, supertype)) return {};
  Name role = supertype->is_interface() ? "superinterface" : "superclass";
  std::string problem = module_access_problem(klass, supertype);
  if (!problem.empty())
    return raise(thread, errors::kIllegalAccessError, concat(role, " access check failed: ", problem));
  return raise(thread, errors::kIllegalAccessError,
               concat("class ", klass->external_name(), " cannot access its ",
                      supertype->is(kAbstract) && !supertype->is_interface() ? "abstract " : "", role, ' ',
                      supertype->external_name(), " (", describe_origins(klass, supertype), ')'));
}

Result<void> check_final_methods(Thread& thread, Class* klass) {
  for (Method& method : klass->methods) {
    if (method.is(kStatic) || method.is(kPrivate)) continue;
    Name name = method.name(), descriptor = method.descriptor();
    for (Class* ancestor = klass->super; ancestor != nullptr; ancestor = ancestor->super) {
      Method* inherited = ancestor->find_method(name, descriptor, method.info->key);
      if (inherited == nullptr || !inherited->is(kFinal) || inherited->is(kStatic)) continue;
      if (!can_override_directly(klass, inherited)) continue;
      return raise(thread, errors::kIncompatibleClassChangeError,
                   concat("class ", klass->external_name(), " overrides final method ", ancestor->external_name(), '.',
                          name, descriptor));
    }
  }
  return {};
}

Result<Class*> derive(Thread& thread, ClassParts parts, bool is_trusted) {
  Loader& loader = *parts.loader;
  const ClassIndex& index = parts.file.index();
  if (Deriving::is_under_way(loader, parts.name)) return raise(thread, errors::kClassCircularityError, parts.name);
  Deriving deriving(loader, parts.name);
  auto load_supertype = [&](u16 constant) -> Result<Class*> {
    Name name = parts.file.class_name(constant);
    if (Deriving::is_under_way(loader, name)) return raise(thread, errors::kClassCircularityError, name);
    return load_class(thread, loader, name);
  };
  auto incompatible = [&](const auto&... text) {
    return raise(thread, errors::kIncompatibleClassChangeError, concat("class ", dotted(parts.name), text...));
  };

  std::vector<Class*> interfaces;
  for (size_t i = 0; i < index.interface_count; i++) {
    Class* interface = TRY(load_supertype(parts.file.interface(i)));
    if (!interface->is_interface()) {
      return incompatible(" can not implement ", interface->external_name(), ", because it is not an interface (",
                          describe_origin(interface), ')');
    }
    interfaces.push_back(interface);
  }
  parts.interfaces = interfaces;
  if (index.super_class != 0) {
    Class* super = parts.super = TRY(load_supertype(index.super_class));
    if (super->is_interface()) return incompatible(" has interface ", super->external_name(), " as super class");
    if (super->is(kFinal)) return incompatible(" cannot inherit from final class ", super->external_name());
  }

  Class* klass = build_class(parts);
  if (is_trusted) return klass;
  if (klass->super != nullptr) TRY(check_supertype(thread, klass, klass->super));
  for (Class* interface : interfaces) TRY(check_supertype(thread, klass, interface));
  TRY(check_final_methods(thread, klass));
  return klass;
}

void join_hierarchy(Class* klass) {
  if (klass->super == nullptr || klass->is_interface()) return;
  klass->next_sibling = std::exchange(klass->super->first_subclass, klass);
  std::span<Low<Method>> inherited = klass->super->vtable();
  for (size_t index = 0; index < inherited.size(); index++) {
    if (klass->vtable()[index] != inherited[index]) inherited[index]->overridden = true;
  }
  for (Class* interface : klass->interfaces) {
    if (klass->super->is_subtype_of(interface)) continue;
    interface->implementor = interface->implementor == nullptr ? klass : interface;
  }
}

/// Gives the class that the loader now has under this name, which is another if one was defined first.
Result<Class*> publish(Thread& thread, Class* klass) {
  Loader& loader = *klass->loader;
  {
    VmLock lock(thread, hierarchy_mutex());
    if (Class* earlier = klass->is_hidden ? nullptr : loader.find_class(klass->name)) return earlier;
    join_hierarchy(klass);
    if (hooks.compiler != nullptr) hooks.compiler->class_added(thread, *klass);
    if (klass->is_hidden || try_record_class(loader, klass)) {
      loader.add_defined(klass);
      // java.base may have been given its java.lang.Module while this thread waited for the lock.
      if (klass->mirror() != nullptr)
        known::mirror_module.set(klass->mirror(), Handle<>::at(klass->module()->object).get());
      return klass;
    }
  }
  return raise_constraint_violation(thread, loader, klass);
}

}  // namespace

std::mutex& hierarchy_mutex() {
  static std::mutex mutex;
  return mutex;
}

Thrown raise(Thread& thread, const ClassError& error) {
  constexpr Name kNames[] = {errors::kClassFormatError, errors::kUnsupportedClassVersionError,
                             errors::kNoClassDefFoundError, errors::kVerifyError};
  if (error.kind == ClassError::Kind::Pending) return {};
  return raise(thread, kNames[static_cast<size_t>(error.kind)], error.message);
}

u16 modifiers_of(Class* klass) {
  if (!klass->has_file()) {
    u16 access = klass->is_array() ? modifiers_of(klass->element()) & (kPublic | kPrivate | kProtected) : kPublic;
    return access | kAbstract | kFinal;
  }
  constexpr u16 kWritten = 0x7FFF & ~kSuper;
  if (std::optional<Bytes> nested = klass->file.attribute("InnerClasses")) {
    for (size_t at = 2; at + 8 <= nested->size(); at += 8) {
      u16 inner = read_u16(&(*nested)[at]);
      if (klass->file.tag(inner) != Tag::Class || klass->file.class_name(inner) != klass->file.name()) continue;
      u16 access = read_u16(&(*nested)[at + 6]);
      if ((access & kInterface) != 0) access |= kAbstract;
      return access & kWritten & ~(kVolatile | kTransient | kNative | kStrict);
    }
  }
  return klass->flags & kWritten;
}

void give_entries(Method& method) {
  const InitialEntries& entries = hooks.entries;
  Address interpreted = method.is(kNative) ? entries.link_interpreter_entry : entries.interpreted;
  if (method.holder->super == nullptr && method.is_constructor()) interpreted = entries.object_constructor;
  bool is_abstract = method.is(kAbstract);
  method.interpreter_entry.store(is_abstract ? entries.throw_abstract : interpreted, std::memory_order_relaxed);
  method.compiled_entry.store(is_abstract ? entries.throw_abstract : entries.link_compiled_entry,
                              std::memory_order_relaxed);
  method.budget = hooks.first_budget;
}

void keep_for_retransformation(Class& klass, const Transformation& transformation) {
  Bytes before = transformation.before_retransformation;
  if (before.empty()) return;
  klass.before_retransformation = &(*klass.loader->make<Bytes>() = {keep(*klass.loader, before), before.size()});
}

Result<void> create_mirror(Thread& thread, Class* klass, const Definition& definition) {
  lay_out_statics(*klass, known::mirror_class->instance_size);
  Object* mirror = TRY(allocate_mirror(thread, klass));
  RootList::set(klass->mirror_root, mirror);
  known::mirror_loader.set(mirror, klass->loader->object());
  known::mirror_module.set(mirror, Handle<>::at(klass->module()->object).get());
  known::mirror_modifiers.set(mirror, modifiers_of(klass));
  known::mirror_is_primitive.set(mirror, klass->is_primitive());
  known::mirror_protection_domain.set(mirror, definition.protection_domain.get());
  known::mirror_class_data.set(mirror, definition.class_data.get());
  if (klass->is_array()) known::mirror_component.set(mirror, klass->component->mirror());
  return {};
}

Result<Class*> define_class(Thread& thread, Loader& loader, Bytes bytes, const Definition& given) {
  HandleMark mark(thread);
  Observer* agents = observer;
  bool is_watched = agents != nullptr && agents->watches_classes();
  if (thread.avoids_java && !given.is_hidden && (is_watched || (expects_agents && !loader.is_boot())))
    return raise_stand_in(thread);
  ObjectLock lock(thread, given.is_hidden ? Handle<>() : loading_lock(thread, loader));
  Definition definition = given;
  Transformation changed{bytes, {}, {}};
  if (is_watched && !given.is_hidden)
    changed = agents->transform(thread, loader, given.name, given.protection_domain, bytes);
  if (!changed.buffers.empty()) definition.found = nullptr;
  ClassGroup& group = definition.group != nullptr ? *definition.group : loader;
  TRY(make_room_for_metadata(thread, changed.bytes.size()));
  ClassFile file = TRY(read_file(thread, loader, group, changed.bytes, definition));
  Name name = file.name();
  if (definition.is_hidden) {
    name = hidden_name(group, definition.name.empty() ? name : definition.name);
  } else if (!definition.name.empty() && definition.name != name) {
    return raise(thread, errors::kNoClassDefFoundError, concat(definition.name, " (wrong name: ", name, ')'));
  }
  if (!loader.is_privileged() && name.starts_with("java/")) {
    return raise(thread, errors::kSecurityException, "Prohibited package name: " + dotted(package_of(name)));
  }
  if (loader.is_boot() && java_base().object == nullptr) loader.package(package_of(name))->module = &java_base();

  Class* klass =
      TRY(derive(thread, {&loader, &group, file, name, nullptr, {}, definition.is_hidden}, definition.is_trusted));
  if (definition.is_hidden) klass->nest_host = definition.nest_host != nullptr ? definition.nest_host : klass;
  if (definition.nest_host != nullptr) group.depend_on(definition.nest_host);
  klass->is_trusted = definition.is_trusted;
  if (definition.found != nullptr) klass->known_content_hash = definition.found->content_hash;
  keep_for_retransformation(*klass, changed);
  for (Method& method : klass->methods) give_entries(method);

  if (special_offsets.mirror_class != 0) TRY(create_mirror(thread, klass, definition));
  Class* published = TRY(publish(thread, klass));
  if (published != klass &&
      !(definition.is_found_by_loader && (is_watched || published->content_hash() == klass->content_hash()))) {
    return raise(thread, errors::kLinkageError,
                 concat("loader ", loader.description(), " attempted duplicate ", kind_of(klass), " definition for ",
                        klass->external_name(), ". (", describe_origin(published), ')'));
  }
  if (flags.print_class_loading && published == klass) {
    std::printf("%s\n", concat("[class,load] ", klass->external_name(), " source: ", definition.source).c_str());
    std::fflush(stdout);
  }
  if (is_watched && published == klass && !thread.avoids_java)
    agents->class_loaded(thread, *klass, !changed.buffers.empty());
  return published;
}

}  // namespace carafe
