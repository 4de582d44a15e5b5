#include "runtime/method_handles.h"

#include <algorithm>

#include "base/flags.h"
#include "classfile/descriptor.h"
#include "runtime/access.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/resolution.h"
#include "runtime/strings.h"

namespace carafe {
namespace {

constexpr Name kLinker = "java/lang/invoke/MethodHandleNatives";

/// In the order of Polymorphic, after No.
constexpr Name kPrimitiveMethods[] = {"invokeBasic",   "linkToVirtual",   "linkToStatic",
                                      "linkToSpecial", "linkToInterface", "linkToNative"};

Name basic_type(Name descriptor) {
  Type type = type_of(descriptor[0]);
  if (type == Type::Reference) return "Ljava/lang/Object;";
  return slots_of(type) == 1 && type != Type::Float ? "I" : descriptor;
}

std::string erase(Name descriptor) {
  std::string erased = "(";
  for (Name parameter : Parameters(descriptor)) erased += basic_type(parameter);
  return concat(erased, ')', basic_type(result_descriptor(descriptor)));
}

Result<Class*> accessible_type(Thread& thread, Class* from, Name descriptor) {
  Class* type = TRY(load_type(thread, *from->loader, descriptor));
  TRY(check_class_access(thread, from, type));
  return type;
}

Result<Handle<>> interned(Thread& thread, Name text) { return thread.handle(TRY(intern(thread, text))); }

/// The library takes null for no arguments, a lone argument as itself unless it is an array, or else an Object[].
Result<Handle<>> static_arguments(Thread& thread, Class* from, const BootstrapMethod& bootstrap) {
  if (bootstrap.argument_count == 0) return Handle<>();
  auto all = thread.handle(TRY(allocate_object_array(thread, known::object_class, bootstrap.argument_count)));
  for (size_t i = 0; i < bootstrap.argument_count; i++) {
    Object* argument = TRY(resolve_boxed_constant(thread, from, bootstrap.argument(i)));
    if (bootstrap.argument_count == 1 && argument != nullptr && !argument->klass()->is_array())
      return thread.handle(argument);
    heap::store(all.get(), i, argument);
  }
  return all;
}

Result<Handle<ObjectArray>> make_appendix_box(Thread& thread) {
  return thread.handle(TRY(allocate_object_array(thread, known::object_class, 1)));
}

Result<LinkedCall> linked_call(Thread& thread, Value member_name, Handle<ObjectArray> appendix_box) {
  Method* adapter = known::member_target(member_name.object()).method;
  // The handle keeps the class until the call site does.
  thread.handle(adapter->holder->mirror());
  TRY(initialize_class(thread, adapter->holder));
  return LinkedCall{adapter, thread.handle(appendix_box->get(0))};
}

}  // namespace

Method* polymorphic_method(Method* declared, Name descriptor) {
  const Name* found = std::ranges::find(kPrimitiveMethods, declared->name());
  if (found == std::end(kPrimitiveMethods) || declared->holder != known::method_handle_class) return nullptr;

  struct Entry {
    Name name;  // the method's name, then its basic descriptor
    PolymorphicMethod method;
  };
  static std::mutex mutex;
  static auto& made = *new NameTable<Entry>;
  std::string key = concat(*found, erase(descriptor));
  std::lock_guard lock(mutex);
  if (Entry* known = made.find(key)) return &known->method;

  auto* entry = Loader::boot().make<Entry>();
  entry->name = Loader::boot().copy(key);
  PolymorphicMethod& method = entry->method;
  method.basic_descriptor = entry->name.substr(found->size());
  method.polymorphic = static_cast<Polymorphic>(1 + (found - kPrimitiveMethods));
  method.info = declared->info;
  method.holder = declared->holder;
  method.flags = declared->flags & ~kVarargs;
  method.vtable_index = Method::kNoVtableIndex;
  method.argument_slots = parameter_slots(descriptor) + (method.is(kStatic) ? 0 : 1);
  method.result = type_of(result_descriptor(method.basic_descriptor)[0]);
  method.interpreter_entry = hooks.entries.link_interpreter_entry;
  method.compiled_entry = hooks.entries.link_compiled_entry;
  return &made.insert(entry)->method;
}

Result<Handle<>> make_method_type(Thread& thread, Class* from, Name descriptor) {
  auto parameters = thread.handle(TRY(allocate_object_array(thread, known::mirror_class, parameter_count(descriptor))));
  size_t position = 0;
  for (Name parameter : Parameters(descriptor)) {
    Class* type = TRY(accessible_type(thread, from, parameter));
    heap::store(parameters.get(), position++, type->mirror());
  }
  Class* result = TRY(accessible_type(thread, from, result_descriptor(descriptor)));
  return thread.handle(
      TRY(call_static(thread, kLinker, "findMethodHandleType",
                      "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;", {result, parameters}))
          .object());
}

Result<Handle<>> make_method_handle(Thread& thread, Class* from, u32 index) {
  u32 member = from->file.handle_member(index);
  auto [name, descriptor] = from->file.member(member);
  Class* named = TRY(resolve_class(thread, from, from->file.member_class(member)));
  Tag tag = from->file.tag(member);
  if (tag != Tag::Fieldref && named->is_interface() != (tag == Tag::InterfaceMethodref)) {
    return raise(thread, errors::kIncompatibleClassChangeError,
                 concat("Inconsistent constant pool data in classfile for class ", named->external_name(), ". Method '",
                        external_method(named->name, name, descriptor), "' is of the wrong kind"));
  }
  Argument type = tag == Tag::Fieldref ? Argument(TRY(load_type(thread, *from->loader, descriptor)))
                                       : Argument(TRY(make_method_type(thread, from, descriptor)));
  Handle<> member_name = TRY(interned(thread, name));
  return thread.handle(
      TRY(call_static(thread, kLinker, "linkMethodHandleConstant",
                      "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/"
                      "MethodHandle;",
                      {from, static_cast<i32>(from->file.handle_kind(index)), named, member_name, type}))
          .object());
}

Result<Handle<>> compute_dynamic_constant(Thread& thread, Class* from, u32 index) {
  // A constant may be among its own bootstrap arguments, and then no Java frame ever notices the recursion.
  if (address_of(__builtin_frame_address(0)) < thread.stack_limit) return raise_stack_overflow(thread);
  BootstrapMethod bootstrap = from->file.bootstrap(index);
  auto [name, descriptor] = from->file.member(index);
  Handle<> handle = thread.handle(TRY(resolve_boxed_constant(thread, from, bootstrap.handle)));
  Handle<> constant_name = TRY(interned(thread, name));
  Class* type = TRY(accessible_type(thread, from, descriptor));
  Handle<> arguments = TRY(static_arguments(thread, from, bootstrap));
  return thread.handle(TRY(call_static(thread, kLinker, "linkDynamicConstant",
                                       "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/"
                                       "lang/Object;)Ljava/lang/Object;",
                                       {from, handle, constant_name, type, arguments}))
                           .object());
}

Result<LinkedCall> link_call_site(Thread& thread, Class* from, u32 index) {
  if (flags.link_call_sites_directly) {
    LinkedCall linked = hooks.link_known_call_site(thread, from, index);
    if (linked.adapter != nullptr) return linked;
  }
  if (thread.avoids_java) return raise_stand_in(thread);
  BootstrapMethod bootstrap = from->file.bootstrap(index);
  auto [name, descriptor] = from->file.member(index);
  Handle<> handle = thread.handle(TRY(resolve_boxed_constant(thread, from, bootstrap.handle)));
  Handle<> site_name = TRY(interned(thread, name));
  Handle<> type = TRY(make_method_type(thread, from, descriptor));
  Handle<> arguments = TRY(static_arguments(thread, from, bootstrap));
  Handle<ObjectArray> appendix = TRY(make_appendix_box(thread));
  Value member_name =
      TRY(call_static(thread, kLinker, "linkCallSite",
                      "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;"
                      "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
                      {from, handle, site_name, type, arguments, appendix}));
  return linked_call(thread, member_name, appendix);
}

Result<LinkedCall> link_polymorphic_call(Thread& thread, Class* from, Class* named, Name name, Name descriptor) {
  Handle<> method_name = TRY(interned(thread, name));
  Handle<> type = TRY(make_method_type(thread, from, descriptor));
  Handle<ObjectArray> appendix = TRY(make_appendix_box(thread));
  Value member_name =
      TRY(call_static(thread, kLinker, "linkMethod",
                      "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;"
                      "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
                      {from, static_cast<i32>(ReferenceKind::InvokeVirtual), named, method_name, type, appendix}));
  return linked_call(thread, member_name, appendix);
}

}  // namespace carafe
