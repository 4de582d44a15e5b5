#include "compiler/vm/early_resolution.h"

#include "classfile/descriptor.h"
#include "runtime/access.h"
#include "runtime/class_loading.h"
#include "runtime/members.h"
#include "runtime/resolution.h"

namespace carafe::compiler {
namespace {

/// The cases of JVMS 5.4.4 that need nothing loaded.
bool is_plainly_accessible(Class* from, Class* named, Class* holder, u16 flags) {
  if ((flags & kPublic) != 0 || from == holder) return true;
  if ((flags & kPrivate) != 0)
    return from->nest_host.acquire() != nullptr && from->nest_host.acquire() == holder->nest_host.acquire();
  if (from->package == holder->package) return true;
  if ((flags & kProtected) == 0 || !from->is_subtype_of(holder)) return false;
  return (flags & kStatic) != 0 || named->is_subtype_of(from) || from->is_subtype_of(named);
}

/// Whether both loaders already take each name in the descriptor for the same class.
bool loaders_agree(Name descriptor, Loader& first, Loader& second) {
  if (&first == &second) return true;
  for (size_t start = descriptor.find('L'); start != Name::npos;) {
    size_t end = descriptor.find(';', start);
    Name name = descriptor.substr(start + 1, end - start - 1);
    // Only the platform's own loaders can define a class in these packages.
    if (!name.starts_with("java/") &&
        (first.find_class(name) == nullptr || first.find_class(name) != second.find_class(name)))
      return false;
    start = descriptor.find('L', end);
  }
  return true;
}

template <class Member>
Member* if_plainly_resolved(Member* member, Class* from, Class* named) {
  if (member == nullptr || !is_plainly_accessible(from, named, member->holder, member->info->flags)) return nullptr;
  return loaders_agree(member->descriptor(), *from->loader, *member->holder->loader) ? member : nullptr;
}

Method* foresee_method(Class* from, Class* named, u32 index) {
  if (auto* resolved = from->resolved_at<ResolvedCall>(index)) return resolved->target.method;
  auto [name, descriptor] = from->file.member(index);
  if (named->is_interface() != (from->file.tag(index) == Tag::InterfaceMethodref)) return nullptr;
  if (lookup_polymorphic_method(named, name) != nullptr) return nullptr;
  Method* method = lookup_method(named, name, descriptor);
  if (method != nullptr && method->is_constructor() && method->holder != named) return nullptr;
  if (!named->is_array() || name != "clone") method = if_plainly_resolved(method, from, named);
  if (method != nullptr) record_resolution(from, index, named, method);
  return method;
}

}  // namespace

Class* foresee_class(Class* from, u32 index) {
  if (auto* resolved = from->resolved_at<Class>(index)) return resolved;
  bool is_own = index == from->file.index().this_class;
  if (!is_own && from->failures.acquire() != nullptr) return nullptr;
  Class* klass = is_own ? from->identity() : find_loaded_class(*from->loader, from->file.class_name(index));
  if (klass == nullptr || !can_access_class(from, klass)) return nullptr;
  record_resolution(from, index, klass);
  return klass;
}

Field* foresee_field(Method* user, u32 index, Op op) {
  Class* from = user->holder;
  Field* field = nullptr;
  if (auto* resolved = from->resolved_at<ResolvedField>(index)) {
    field = resolved->field;
  } else if (Class* named = foresee_class(from, from->file.member_class(index))) {
    auto [name, descriptor] = from->file.member(index);
    field = if_plainly_resolved(lookup_field(named, name, descriptor), from, named);
    if (field != nullptr) record_resolution(from, index, field);
  }
  bool is_static = op == Op::getstatic || op == Op::putstatic;
  if (field == nullptr || field->is(kStatic) != is_static) return nullptr;
  if (!field->is(kFinal) || op == Op::getstatic || op == Op::getfield) return field;
  constexpr u16 kFirstStrictVersion = 53;
  bool is_initializer = user->name() == (is_static ? "<clinit>" : "<init>");
  return field->holder == from && (is_initializer || from->file.index().major_version < kFirstStrictVersion) ? field
                                                                                                             : nullptr;
}

CallTarget foresee_call(Class* from, u32 index, Op op) {
  Class* named = foresee_class(from, from->file.member_class(index));
  Method* method = named != nullptr ? foresee_method(from, named, index) : nullptr;
  if (method == nullptr || method->is(kStatic) != (op == Op::invokestatic)) return {};
  if (op == Op::invokestatic) return {method, 0, nullptr, Dispatch::Direct};
  auto* resolved = from->resolved_at<ResolvedCall>(index);
  if (op != Op::invokespecial) return resolved->target;
  Method* special = resolved->special.acquire();
  bool needs_no_selection =
      method->is_constructor() || ((named == from || named == from->super) && !method->holder->is_interface());
  if (special == nullptr && needs_no_selection && !method->is(kAbstract)) special = method;
  return {special, 0, nullptr, Dispatch::Direct};
}

}  // namespace carafe::compiler
