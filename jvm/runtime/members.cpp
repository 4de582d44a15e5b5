#include "runtime/members.h"

#include <algorithm>

#include "base/mutex.h"
#include "classfile/descriptor.h"
#include "model/class_builder.h"
#include "runtime/access.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/loader_constraints.h"
#include "runtime/method_handles.h"

namespace carafe {
namespace {

struct Signature {
  Signature(Name name, Name descriptor) : name(name), descriptor(descriptor), key(member_key(name, descriptor)) {}
  explicit Signature(const Method* method)
      : name(method->name()), descriptor(method->descriptor()), key(method->info->key) {}

  Method* in(const Class* klass) const { return klass->find_method(name, descriptor, key); }

  Name name, descriptor;
  u32 key;
};

/// The maximally specific superinterface methods of JVMS 5.4.3.3.
struct Candidates {
  Candidates(const Class* klass, const Signature& signature) {
    std::vector<Method*> all;
    for (Class* interface : klass->interfaces) {
      Method* method = signature.in(interface);
      if (method != nullptr && !method->is(kPrivate) && !method->is(kStatic)) all.push_back(method);
    }
    for (Method* method : all) {
      auto hides = [&](Method* other) { return other != method && other->holder->is_subtype_of(method->holder); };
      if (std::ranges::any_of(all, hides)) continue;
      any = method;
      if (!method->is(kAbstract)) defaults.push_back(method);
    }
  }

  Method* only_default() const { return defaults.size() == 1 ? defaults[0] : nullptr; }

  Method* any = nullptr;
  std::vector<Method*> defaults;
};

Name access_word(u16 flags) {
  return (flags & kPrivate) != 0 ? "private " : (flags & kProtected) != 0 ? "protected " : "";
}

Result<void> check_constraints(Thread& thread, Class* from, Class* holder, Name what, Name name, Name descriptor) {
  Name type = impose_constraints(descriptor, *from->loader, *holder->loader);
  if (type.empty()) return {};
  return raise(
      thread, errors::kLinkageError,
      concat("loader constraint violation: when resolving ", what, " \"", name, "\" the class loader ",
             from->loader->description(), " of the current class, ", from->external_name(), ", and the class loader ",
             holder->loader->description(), " for the ", what, "'s defining class, ", holder->external_name(),
             ", have different Class objects for the type ", dotted(type), " (", describe_origins(from, holder), ')'));
}

/// An interface's call indexes number its own methods, then those of its superinterfaces, then Object's.
template <class Visitor>
void for_each_method_source(Class* interface, Visitor visit) {
  visit(interface);
  std::ranges::for_each(interface->interfaces, visit);
  visit(known::object_class);
}

Method* method_at_index(Class* interface, u32 index) {
  Method* method = nullptr;
  for_each_method_source(interface, [&](Class* source) {
    if (method == nullptr && index < source->methods.size()) method = &source->methods[index];
    index -= source->methods.size();
  });
  return method;
}

/// What a class or its superclasses declare for an interface's method.
Method* declared_implementation(Class* receiver, const Signature& signature) {
  for (Class* klass = receiver; klass != nullptr; klass = klass->super) {
    Method* method = signature.in(klass);
    if (method != nullptr && !method->is(kStatic) && !method->is(kPrivate)) return method;
  }
  return nullptr;
}

Method* select_for_interface(Class* receiver, Method* resolved) {
  if (resolved->is(kPrivate)) return resolved;
  Signature signature(resolved);
  Method* method = declared_implementation(receiver, signature);
  if (method == nullptr) method = Candidates(receiver, signature).only_default();
  return method != nullptr && method->is(kPublic) && !method->is(kAbstract) ? method : nullptr;
}

void remember_selection(Class* receiver, InterfaceEntry& entry, u32 index, Method* method) {
  static Mutex mutex;
  std::lock_guard lock(mutex);
  if (entry.methods == unselected_methods()) {
    size_t count = 0;
    for_each_method_source(entry.interface, [&](Class* source) { count += source->methods.size(); });
    entry.methods.release(receiver->group->array<Low<Method>>(count).data());
  }
  entry.methods.get()[index].release(method);
}

Thrown raise_unselected(Thread& thread, Class* receiver, Method* resolved) {
  Signature signature(resolved);
  Method* declared = declared_implementation(receiver, signature);
  if (declared != nullptr && !declared->is(kAbstract) && resolved->holder->is_interface()) {
    return raise(thread, errors::kIllegalAccessError, concat('\'', declared->external_name(), '\''));
  }
  if (Candidates candidates(receiver, signature); declared == nullptr && candidates.defaults.size() > 1) {
    std::string message = "Conflicting default methods:";
    for (Method* method : candidates.defaults) message += concat(' ', method->holder->name, '.', method->name());
    return raise(thread, errors::kIncompatibleClassChangeError, message);
  }
  return raise(
      thread, errors::kAbstractMethodError,
      concat("Receiver class ", receiver->external_name(),
             " does not define or inherit an implementation of the resolved method '",
             resolved->is(kAbstract) ? "abstract " : "", external_type(result_descriptor(signature.descriptor)), ' ',
             signature.name, '(', external_parameters(signature.descriptor), ")' of ", kind_of(resolved->holder), ' ',
             resolved->holder->external_name(), '.'));
}

}  // namespace

Field* lookup_field(Class* klass, Name name, Name descriptor) {
  for (; klass != nullptr; klass = klass->super) {
    if (Field* field = klass->find_field(name, descriptor)) return field;
    for (Class* interface : klass->direct_interfaces) {
      if (Field* field = lookup_field(interface, name, descriptor)) return field;
    }
  }
  return nullptr;
}

Method* lookup_method(Class* klass, Name name, Name descriptor) {
  Signature signature(name, descriptor);
  for (Class* holder = klass; holder != nullptr; holder = holder->super) {
    Method* method = signature.in(holder);
    bool is_hidden_from_interface =
        holder != klass && klass->is_interface() && method != nullptr && !method->is(kPublic);
    if (method != nullptr && !is_hidden_from_interface) return method;
  }
  Candidates candidates(klass, signature);
  return candidates.only_default() != nullptr ? candidates.only_default() : candidates.any;
}

Method* lookup_polymorphic_method(Class* klass, Name name) {
  for (Class* holder : {known::method_handle_class, known::var_handle_class}) {
    if (!klass->is_subtype_of(holder)) continue;
    for (Method& method : holder->methods) {
      if (method.is(kNative) && method.is(kVarargs) && method.name() == name) return &method;
    }
  }
  return nullptr;
}

Result<Field*> resolve_field(Thread& thread, Class* from, Class* named, Name name, Name descriptor) {
  Field* field = lookup_field(named, name, descriptor);
  if (field == nullptr) {
    return raise(thread, errors::kNoSuchFieldError,
                 concat("Class ", named->external_name(), " does not have member field '", external_type(descriptor),
                        ' ', name, '\''));
  }
  if (from == nullptr) return field;
  if (!TRY(can_access_member(thread, from, named, field->holder, field->info->flags))) {
    return raise(thread, errors::kIllegalAccessError,
                 concat("class ", from->external_name(), " tried to access ", access_word(field->info->flags), "field ",
                        field->holder->external_name(), '.', name, " (", describe_origins(from, field->holder), ')'));
  }
  TRY(check_constraints(thread, from, field->holder, "field", name, descriptor));
  return field;
}

Result<Method*> resolve_method(Thread& thread, Class* from, Class* named, Name name, Name descriptor,
                               bool as_interface) {
  if (named->is_interface() != as_interface) {
    return raise(thread, errors::kIncompatibleClassChangeError,
                 concat("Found ", as_interface ? "class " : "interface ", named->external_name(), ", but ",
                        as_interface ? "interface" : "class", " was expected"));
  }
  // VarHandle's subclasses have static methods named like its access methods.
  Method* method = lookup_method(named, name, descriptor);
  Method* polymorphic = lookup_polymorphic_method(named, name);
  if (method == nullptr) method = polymorphic;
  if (method != polymorphic) polymorphic = nullptr;
  if (method == nullptr || (name == "<init>" && method->holder != named)) {
    return raise(thread, errors::kNoSuchMethodError,
                 concat('\'', external_method(named->name, name, descriptor), '\''));
  }
  if (from != nullptr) {
    u16 flags = named->is_array() && name == "clone" ? u16{kPublic} : method->flags;
    if (!TRY(can_access_member(thread, from, named, method->holder, flags))) {
      return raise(thread, errors::kIllegalAccessError,
                   concat("class ", from->external_name(), " tried to access ",
                          method->is(kAbstract) ? "abstract " : "", access_word(flags), "method '",
                          method->external_name(), "' (", describe_origins(from, method->holder), ')'));
    }
    if (polymorphic == nullptr) TRY(check_constraints(thread, from, method->holder, "method", name, descriptor));
  }
  Method* own = polymorphic != nullptr ? polymorphic_method(polymorphic, descriptor) : nullptr;
  return own != nullptr ? own : method;
}

CallTarget dispatch_for(Class* named, Method* method) {
  Class* interface = named->is_interface() ? named : method->holder->is_interface() ? method->holder.get() : nullptr;
  if (interface != nullptr && !method->is(kStatic)) {
    u32 index = method->slot();
    bool found = false;
    for_each_method_source(interface, [&](Class* source) {
      found |= source == method->holder;
      if (!found) index += source->methods.size();
    });
    CHECK(index < kMostInterfaceMethods);
    return {method, index, interface, Dispatch::Interface};
  }
  if (method->is_statically_bound() || method->polymorphic != Polymorphic::No)
    return {method, 0, nullptr, Dispatch::Direct};
  return {method, method->vtable_index, nullptr, Dispatch::Virtual};
}

Result<Method*> select_special(Thread& thread, Class* from, Class* named, Method* resolved) {
  Class* start = named;
  Method* method = resolved;
  bool names_superclass = from != nullptr && !named->is_interface() && from != named && from->is_subtype_of(named);
  if (names_superclass && from->super != named && !resolved->is_constructor()) {
    start = from->super;
    method = lookup_method(start, resolved->name(), resolved->descriptor());
  }
  if (method->is(kStatic)) {
    return raise(thread, errors::kIncompatibleClassChangeError,
                 concat("Expected instance not static method '", method->external_name(), '\''));
  }
  if (method->holder->is_interface() && method->holder != start &&
      Candidates(start, Signature(method)).defaults.size() > 1) {
    return raise_unselected(thread, start, method);
  }
  if (method->is(kAbstract))
    return raise(thread, errors::kAbstractMethodError, concat('\'', method->external_name(), '\''));
  return method;
}

Method* try_select_method(Class* receiver, const CallTarget& target) {
  if (target.dispatch != Dispatch::Interface) {
    Method* method = target.dispatch == Dispatch::Virtual ? receiver->vtable()[target.index] : target.method;
    return method->is(kAbstract) ? nullptr : method;
  }
  InterfaceEntry* entry = receiver->find_interface(target.interface);
  if (entry == nullptr) return nullptr;
  if (Method* known = entry->methods.acquire()[target.index].acquire()) return known;
  Method* method = select_for_interface(receiver, method_at_index(target.interface, target.index));
  if (method != nullptr) remember_selection(receiver, *entry, target.index, method);
  return method;
}

Result<Method*> select_method(Thread& thread, Class* receiver, const CallTarget& target) {
  if (Method* method = try_select_method(receiver, target)) return method;
  if (target.dispatch != Dispatch::Interface) return raise_unselected(thread, receiver, target.method);
  if (receiver->find_interface(target.interface) == nullptr) {
    return raise(thread, errors::kIncompatibleClassChangeError,
                 concat("Class ", receiver->external_name(), " does not implement the requested interface ",
                        target.interface->external_name()));
  }
  return raise_unselected(thread, receiver, method_at_index(target.interface, target.index));
}

}  // namespace carafe
