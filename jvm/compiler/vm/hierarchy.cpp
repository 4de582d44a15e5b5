#include "compiler/vm/hierarchy.h"

#include "model/loader.h"
#include "runtime/known.h"
#include "runtime/members.h"

namespace carafe::compiler {
namespace {

constexpr Name kCallSite = "java/lang/invoke/CallSite";

/// Whether the predicate holds for the class and all its subclasses, and there are no more of them than the budget.
template <class Predicate>
bool holds_in_subtree(Class* klass, int& budget, Predicate&& holds) {
  if (--budget < 0 || !holds(klass)) return false;
  for (Class* subclass = klass->first_subclass.acquire(); subclass != nullptr;
       subclass = subclass->next_sibling.acquire()) {
    if (!holds_in_subtree(subclass, budget, holds)) return false;
  }
  return true;
}

}  // namespace

Method* selected_method(Class* receiver, Method* method) {
  if (!receiver->is_subtype_of(method->holder) || receiver->is_interface() || receiver->is_primitive()) return nullptr;
  return try_select_method(receiver, dispatch_for(method->holder, method));
}

Method* only_target(Class* klass, Method* method) {
  if (klass->is_array()) return selected_method(klass, method);
  Method* inherited = method->holder->is_interface() ? nullptr : selected_method(klass, method);
  if (inherited != nullptr && !inherited->overridden && !inherited->holder->is_interface()) return inherited;
  int budget = 100;
  Method* only = nullptr;
  bool is_unique = holds_in_subtree(klass, budget, [&](Class* receiver) {
    if (receiver->is(kAbstract)) return true;
    Method* selected = selected_method(receiver, method);
    if (only == nullptr) only = selected;
    return selected != nullptr && selected == only;
  });
  return is_unique ? only : nullptr;
}

Class* only_implementor(Class* interface) {
  Class* implementor = interface->implementor.acquire();
  // Arrays implement these two without being in the hierarchy.
  bool is_open =
      implementor == interface || interface == known::cloneable_class || interface == known::serializable_class;
  return is_open ? nullptr : implementor;
}

bool has_no_finalizers(Class* klass) {
  int budget = 1000;
  return holds_in_subtree(klass, budget, [](const Class* subclass) { return !subclass->has_finalizer; });
}

bool is_call_site_target(const Field& field) { return field.holder->name == kCallSite && field.name() == "target"; }

Object* call_site_target(Object* site) {
  static const KnownField<Object*> target{offset_of_field(Loader::boot().find_class(kCallSite), "target")};
  return target.get(site);
}

}  // namespace carafe::compiler
