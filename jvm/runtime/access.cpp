#include "runtime/access.h"

#include <cstdio>

#include "model/loader.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/resolution.h"

namespace carafe {
namespace {

std::string module_name(const Module* module) {
  if (module->is_named()) return "module " + module->name;
  char text[40];
  std::snprintf(text, sizeof text, "unnamed module @0x%08x",
                module->object != nullptr ? identity_hash(*Thread::current(), *module->object) : 0);
  return text;
}

}  // namespace

bool can_access_class(Class* from, Class* target) {
  target = target->element();
  if (target->is_primitive() || target->package == from->package) return true;
  return target->is(kPublic) && from->module()->can_read(target->module()) &&
         target->package->is_exported_to(from->module());
}

std::string module_access_problem(Class* from, Class* target) {
  target = target->element();
  if (!target->is(kPublic)) return {};
  std::string source = module_name(from->module()), goal = module_name(target->module());
  std::string reason = from->module()->can_read(target->module())
                           ? concat(goal, " does not export ", dotted(target->package->name), " to ", source)
                           : concat(source, " does not read ", goal);
  return concat("class ", from->external_name(), " (in ", source, ") cannot access class ", target->external_name(),
                " (in ", goal, ") because ", reason);
}

Result<void> check_class_access(Thread& thread, Class* from, Class* target) {
  if (can_access_class(from, target)) return {};
  target = target->element();
  std::string problem = module_access_problem(from, target);
  if (problem.empty()) {
    problem = concat("failed to access class ", target->external_name(), " from class ", from->external_name(), " (",
                     describe_origins(target, from), ')');
  }
  return raise(thread, errors::kIllegalAccessError, problem);
}

Result<bool> can_access_member(Thread& thread, Class* from, Class* named, Class* holder, u16 flags) {
  if ((flags & kPublic) != 0 || from == holder) return true;
  if ((flags & kPrivate) != 0) {
    Class* host = TRY(nest_host_of(thread, from));
    return host == TRY(nest_host_of(thread, holder));
  }
  if (from->package == holder->package) return true;
  if ((flags & kProtected) == 0 || from->is_interface() || !from->is_subtype_of(holder)) return false;
  return (flags & kStatic) != 0 || named == holder || from->is_subtype_of(named) || named->is_subtype_of(from);
}

Result<Class*> nest_host_of(Thread& thread, Class* klass) {
  if (Class* known = klass->nest_host.acquire()) return known;
  Class* host = klass;
  std::optional<Bytes> claim;
  if (klass->has_file() && klass->file.index().major_version >= 55) claim = klass->file.attribute("NestHost");
  if (claim) {
    Class* claimed = resolve_class(thread, klass, read_u16(claim->data())).value_or(nullptr);
    if (pending_is(thread, "java/lang/VirtualMachineError")) return Thrown();
    thread.take_exception();
    if (claimed != nullptr && claimed->has_file() && claimed->package == klass->package &&
        lists_class(claimed, "NestMembers", klass->name)) {
      host = claimed;
    }
  }
  klass->nest_host.release(host);
  return host;
}

bool lists_class(const Class* owner, Name attribute, Name class_name) {
  std::optional<Bytes> list = owner->file.attribute(attribute);
  for (size_t at = 2; list && at + 2 <= list->size(); at += 2) {
    u16 index = read_u16(&(*list)[at]);
    if (owner->file.tag(index) == Tag::Class && owner->file.class_name(index) == class_name) return true;
  }
  return false;
}

}  // namespace carafe
