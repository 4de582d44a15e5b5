// java.lang.invoke.MethodHandleNatives: resolving MemberNames, and retargeting call sites.
#include "jdk-lib/reflection.h"
#include "jdk-lib/support.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"
#include "runtime/loader_constraints.h"
#include "runtime/members.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {
namespace {

LibraryField<> member_holder("clazz"), member_name("name"), member_type("type"), type_result("rtype"),
    type_parameters("ptypes"), site_target("target");
LibraryField<i32> member_bits("flags");

i32 bits_of(ReferenceKind kind) { return static_cast<i32>(kind) << member_flags::kKindShift; }

ReferenceKind kind_of(Object* member) {
  return static_cast<ReferenceKind>(member_bits.get(member) >> member_flags::kKindShift & 0xF);
}

bool is_field(Object* member) { return (member_bits.get(member) & member_flags::kField) != 0; }

/// Of a Class, a MethodType, or a String that is one already.
std::string descriptor_of_type(Object* type) {
  if (type->klass() == known::mirror_class) return class_of_mirror(type)->descriptor();
  if (type->klass() == known::string_class) return string_to_utf8(type);
  std::string descriptor = "(";
  for (HeapRef parameter : static_cast<ObjectArray*>(type_parameters.get(type))->elements()) {
    descriptor += class_of_mirror(parameter.get())->descriptor();
  }
  return concat(descriptor, ')', class_of_mirror(type_result.get(type))->descriptor());
}

void bind_field(Handle<> member, const Field& field, bool is_setter) {
  ReferenceKind kind = field.is(kStatic) ? (is_setter ? ReferenceKind::PutStatic : ReferenceKind::GetStatic)
                                         : (is_setter ? ReferenceKind::PutField : ReferenceKind::GetField);
  member_bits.set(member, modifiers_of(field) | member_flags::kField | bits_of(kind) |
                              (field.is_trusted_final() ? member_flags::kTrustedFinal : 0));
  member_holder.set(member, field.holder->mirror());
  known::member_target(member.get()).index = field.offset;
}

/// The kind that the MemberName ends up with is that of the call it needs, not of the reference.
void bind_method(Handle<> member, Class* named, Method* method, bool is_special) {
  Class* holder = method->holder;
  CallTarget target{method, 0, nullptr, Dispatch::Direct};
  ReferenceKind kind = method->is(kStatic) ? ReferenceKind::InvokeStatic : ReferenceKind::InvokeSpecial;
  if (!is_special && !method->is(kStatic) && !method->is_constructor() && !method->is_statically_bound()) {
    // A class that inherits an interface's method counts as declaring it.
    if (holder->is_interface() && !named->is_interface()) holder = named;
    target = dispatch_for(method->holder, method);
    kind = holder->is_interface() ? ReferenceKind::InvokeInterface : ReferenceKind::InvokeVirtual;
  }
  member_bits.set(member, modifiers_of(*method) | bits_of(kind) |
                              (method->is_constructor() ? member_flags::kConstructor : member_flags::kMethod) |
                              (method->has(kCallerSensitive) ? member_flags::kSensitive : 0));
  member_holder.set(member, holder->mirror());
  known::member_target(member.get()) = target;
}

/// The library checks access to fields itself.
Result<void> resolve_as_field(Thread& thread, Handle<> member, Class* from, Class* named, Name name, Name descriptor) {
  Field* field = TRY(resolve_field(thread, nullptr, named, name, descriptor));
  if (from != nullptr && !impose_constraints(descriptor, *from->loader, *field->holder->loader).empty()) {
    return raise(thread, errors::kLinkageError,
                 concat("loader constraint violation: when resolving field \"", name, '"'));
  }
  bind_field(member, *field, kind_of(member.get()) >= ReferenceKind::PutField);
  return {};
}

Result<void> resolve_as_method(Thread& thread, Handle<> member, Class* from, Class* named, Name name, Name descriptor) {
  ReferenceKind kind = kind_of(member.get());
  bool as_interface =
      kind == ReferenceKind::InvokeInterface || (kind != ReferenceKind::InvokeVirtual && named->is_interface());
  Method* method = TRY(resolve_method(thread, from, named, name, descriptor, as_interface));
  if (method == lookup_polymorphic_method(named, name)) {
    return raise(thread, errors::kNoSuchMethodError, "method resolution failed");
  }
  if (method->is(kStatic) != (kind == ReferenceKind::InvokeStatic)) {
    return raise(thread, errors::kIncompatibleClassChangeError,
                 concat(method->is(kStatic) ? "Expected instance not static method '" : "Expected static method '",
                        method->external_name(), '\''));
  }
  bool is_special = kind == ReferenceKind::InvokeSpecial;
  if (is_special) method = TRY(select_special(thread, from, named, method));
  bind_method(member, named, method, is_special);
  return {};
}

Result<void> resolve_member(Thread& thread, Handle<> member, Class* from) {
  Object *mirror = member_holder.get(member.get()), *name = member_name.get(member.get()),
         *type = member_type.get(member.get());
  if (mirror == nullptr || name == nullptr || type == nullptr) {
    return raise(thread, errors::kIllegalArgumentException, "nothing to resolve");
  }
  Class* named = class_of_mirror(mirror);
  std::string text = string_to_utf8(name), descriptor = descriptor_of_type(type);
  if (named->is_array()) named = known::object_class;
  if (named->is_primitive()) {
    return raise(thread, is_field(member.get()) ? errors::kNoSuchFieldError : errors::kNoSuchMethodError, text);
  }
  TRY(link_class(thread, named));
  return (is_field(member.get()) ? resolve_as_field : resolve_as_method)(thread, member, from, named, text, descriptor);
}

jobject resolve(JNIEnv* env, jclass /*holder*/, jobject member, jclass caller, jint /*mode*/, jboolean is_speculative) {
  return in_vm(env, [&](Thread& thread) -> Handle<> {
    if (known::member_target(object_of(member)).method != nullptr) return handle_of(member);
    if (resolve_member(thread, handle_of(member), caller != nullptr ? class_of(caller) : nullptr).ok())
      return handle_of(member);
    if (is_speculative != 0 && is_instance(thread.pending_exception, known::linkage_error_class))
      thread.take_exception();
    return {};
  });
}

void init(JNIEnv* env, jclass /*holder*/, jobject member, jobject reflected) {
  in_vm(env, [&](Thread&) {
    if (object_of(reflected)->klass()->name == "java/lang/reflect/Field") {
      return bind_field(handle_of(member), *reflected_field(object_of(reflected)), false);
    }
    // The library makes up a polymorphic method's MemberName when it finds this one untouched.
    Method* method = reflected_method(object_of(reflected));
    if (lookup_polymorphic_method(method->holder, method->name()) == method) return;
    bind_method(handle_of(member), method->holder, method, false);
  });
}

/// Only a method's MemberName ever lacks a part.
void expand(JNIEnv* env, jclass /*holder*/, jobject reference) {
  in_vm(env, [&](Thread& thread) -> Result<void> {
    Handle<> member = handle_of(reference);
    Method* method = known::member_target(member.get()).method;
    if (method == nullptr) return raise(thread, errors::kInternalError, "nothing to expand");
    if (member_holder.get(member.get()) == nullptr) member_holder.set(member, method->holder->mirror());
    if (member_name.get(member.get()) == nullptr) member_name.set(member, TRY(intern(thread, method->name())));
    if (member_type.get(member.get()) == nullptr)
      member_type.set(member, TRY(make_string(thread, method->descriptor())));
    return {};
  });
}

jlong field_offset(JNIEnv* env, jclass /*holder*/, jobject member) {
  return in_vm(env, [&](Thread&) { return known::member_target(object_of(member)).index; });
}

jobject static_field_base(JNIEnv* env, jclass /*holder*/, jobject member) {
  return in_vm(env, [&](Thread&) { return member_holder.get(object_of(member)); });
}

/// For the library's assertions: an index that is negative for a direct call, and the class of a field or the member.
jobject member_info(JNIEnv* env, jclass /*holder*/, jobject reference) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    Handle<> member = handle_of(reference);
    CallTarget target = known::member_target(member.get());
    bool has_index = is_field(member.get()) || target.dispatch != Dispatch::Direct;
    Handle<> index = thread.handle(TRY(box(thread, Type::Long, Value(has_index ? i64{target.index} : i64{-1}))));
    return make_object_array(thread,
                             {index, is_field(member.get()) ? thread.handle(member_holder.get(member.get())) : member});
  });
}

/// For the library's assertions, which compare its constants with those that the VM lists: none.
jint named_constant(JNIEnv* /*env*/, jclass /*holder*/, jint /*which*/, jobjectArray /*name*/) { return 0; }

void set_call_site_target(JNIEnv* env, jclass /*holder*/, jobject site, jobject target) {
  in_vm(env, [&](Thread& thread) {
    VmLock lock(thread, hierarchy_mutex());
    site_target.set(handle_of(site), object_of(target));
    if (hooks.compiler != nullptr) hooks.compiler->call_site_changed(thread);
  });
}

}  // namespace

Builtins method_handle_builtins() {
  static const Builtin table[] = {{"resolve", resolve},
                                  {"init", init},
                                  {"expand", expand},
                                  {"objectFieldOffset", field_offset},
                                  {"staticFieldOffset", field_offset},
                                  {"staticFieldBase", static_field_base},
                                  {"getMemberVMInfo", member_info},
                                  {"getNamedCon", named_constant},
                                  {"setCallSiteTargetNormal", set_call_site_target},
                                  {"setCallSiteTargetVolatile", set_call_site_target}};
  return table;
}

}  // namespace carafe::jdk
