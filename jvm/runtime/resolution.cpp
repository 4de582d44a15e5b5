#include "runtime/resolution.h"

#include "base/mutex.h"
#include "classfile/bytecodes.h"
#include "classfile/descriptor.h"
#include "runtime/access.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/members.h"
#include "runtime/method_handles.h"
#include "runtime/strings.h"

namespace carafe {

/// A LinkageError that resolving an entry raised, and that every later attempt raises too (JVMS 5.4.3).
struct ResolutionFailure {
  u32 key;  // a constant's index, or a call site
  Root error;
  Low<ResolutionFailure> next;
};

namespace {

/// Guards the lists of failures and of call sites.
Mutex outcome_mutex;

u32 site_of(Method* method, u32 bci) { return static_cast<u32>(address_of(method->bytecode + bci)); }

ResolutionFailure* find_failure(Class* from, u32 key) {
  ResolutionFailure* failure = from->failures.acquire();
  while (failure != nullptr && failure->key != key) failure = failure->next;
  return failure;
}

Result<void> repeat_failure(Thread& thread, Class* from, u32 key) {
  ResolutionFailure* failure = find_failure(from, key);
  if (failure == nullptr) return {};
  HandleMark mark(thread);
  Object* first = *failure->error;
  Object* cause = known::throwable_cause.get(first);
  Object* text = known::throwable_message.get(first);
  std::string message = text != nullptr ? string_to_utf8(text) : "";
  return raise(thread, TRY(make_exception(thread, first->klass(), text != nullptr ? Name(message) : Name(),
                                          thread.handle(cause == first ? nullptr : cause)))
                           .get());
}

/// Runs one resolution, with its failure remembered and repeated.
template <class Resolver>
auto remembering_failure(Thread& thread, Class* from, u32 key, Resolver resolve) -> decltype(resolve()) {
  TRY(repeat_failure(thread, from, key));
  auto result = resolve();
  if (result.ok() || !is_instance(thread.pending_exception, known::linkage_error_class)) return result;
  auto* failure = from->group->make<ResolutionFailure>();
  *failure = {key, from->group->roots.add(thread.pending_exception), nullptr};
  std::lock_guard lock(outcome_mutex);
  failure->next = from->failures;
  from->failures.release(failure);
  return result;
}

template <class T>
T* publish(Class* from, u32 index, T* value) {
  // The first to finish is the one that all threads see.
  return static_cast<T*>(from->resolved.get()[index].publish(value));
}

Result<Handle<>> compute_reference_constant(Thread& thread, Class* from, u32 index) {
  switch (from->file.tag(index)) {
    case Tag::String: return thread.handle(TRY(intern(thread, from->file.text(index))));
    case Tag::MethodType: return make_method_type(thread, from, from->file.text(index));
    case Tag::MethodHandle: return make_method_handle(thread, from, index);
    default: return compute_dynamic_constant(thread, from, index);
  }
}

Result<void> check_final_store(Thread& thread, Method* method, Field* field) {
  Class* from = method->holder->identity();
  Name kind = field->is(kStatic) ? "static" : "non-static";
  Name initializer = field->is(kStatic) ? "<clinit>" : "<init>";
  auto refuse = [&](const auto&... why) {
    return raise(thread, errors::kIllegalAccessError,
                 concat("Update to ", kind, " final field ", field->holder->external_name(), '.', field->name(),
                        " attempted from a different ", why...));
  };
  if (from != field->holder) return refuse("class (", from->external_name(), ") than the field's declaring class");
  if (from->file.index().major_version >= 53 && method->name() != initializer) {
    return refuse("method (", method->name(), ") than the initializer method ", initializer, ' ');
  }
  return {};
}

/// Whether every putfield of this constant in the class is in a constructor, so that none needs checking again.
bool only_constructors_store(Class* from, u32 index) {
  if (from->file.index().major_version < 53) return true;
  const u8 wanted[] = {static_cast<u8>(Op::putfield), static_cast<u8>(index >> 8), static_cast<u8>(index)};
  Name pattern(reinterpret_cast<const char*>(wanted), sizeof wanted);
  for (const Method& method : from->methods) {
    if (method.info->code == 0) continue;
    Bytes code = from->file.code(*method.info);
    if (Name(reinterpret_cast<const char*>(code.data()), code.size()).find(pattern) == Name::npos) continue;
    if (method.is_constructor()) continue;
    for (u32 bci = 0; bci < code.size(); bci += instruction_length(code, bci)) {
      if (code[bci] == wanted[0] && read_u16(&code[bci + 1]) == index) return false;
    }
  }
  return true;
}

ResolvedCall* make_call(Class* from, const LinkedCall& linked, int argument_slots) {
  auto* call = from->group->make<ResolvedCall>();
  from->group->depend_on(linked.adapter->holder);
  call->target = {linked.adapter, 0, nullptr, Dispatch::Appendix};
  if (!linked.appendix.is_null()) call->appendix = from->group->roots.add(linked.appendix.get());
  call->argument_slots = argument_slots;
  return call;
}

Result<ResolvedCall*> resolve_call_site(Thread& thread, Method* method, u32 bci, u32 index) {
  if (ResolvedCall* known = find_call_site(method, bci)) return known;
  Class* from = method->holder;
  u32 site = site_of(method, bci);
  LinkedCall linked = TRY(remembering_failure(thread, from, site, [&] { return link_call_site(thread, from, index); }));
  ResolvedCall* call = make_call(from, linked, parameter_slots(from->file.member(index).descriptor));
  call->site = site;
  call->ready = ready_bit(static_cast<u8>(Op::invokedynamic));
  std::lock_guard lock(outcome_mutex);
  if (ResolvedCall* earlier = find_call_site(method, bci)) return earlier;
  call->next = from->resolved_at<ResolvedCall>(index);
  from->resolved.get()[index].release(call);
  return call;
}

Result<ResolvedCall*> resolve_method_reference(Thread& thread, Class* from, u32 index) {
  if (auto* known = from->resolved_at<ResolvedCall>(index)) return known;
  auto [name, descriptor] = from->file.member(index);
  Class* named = TRY(resolve_class(thread, from, from->file.member_class(index)));
  Method* method = TRY(resolve_method(thread, from->identity(), named, name, descriptor,
                                      from->file.tag(index) == Tag::InterfaceMethodref));
  if (method->is(kNative) && method->polymorphic == Polymorphic::No &&
      lookup_polymorphic_method(named, name) != nullptr) {
    LinkedCall linked = TRY(link_polymorphic_call(thread, from, method->holder, name, descriptor));
    return publish(from, index, make_call(from, linked, 1 + parameter_slots(descriptor)));
  }
  return record_resolution(from, index, named, method);
}

}  // namespace

void record_resolution(Class* from, u32 index, Class* klass) { publish(from, index, klass); }

ResolvedField* record_resolution(Class* from, u32 index, Field* field) {
  auto* resolved = from->group->make<ResolvedField>();
  resolved->offset = field->offset;
  resolved->mirror = field->holder->mirror_root;
  resolved->field = field;
  resolved->type = field->type;
  resolved->is_volatile = field->is(kVolatile);
  return publish(from, index, resolved);
}

ResolvedCall* record_resolution(Class* from, u32 index, Class* named, Method* method) {
  auto* call = from->group->make<ResolvedCall>();
  call->target = dispatch_for(named, method);
  call->argument_slots = method->argument_slots;
  return publish(from, index, call);
}

Result<Class*> resolve_class(Thread& thread, Class* from, u32 index) {
  if (auto* known = from->resolved_at<Class>(index)) return known;
  if (index == from->file.index().this_class) return publish(from, index, from->identity());
  return remembering_failure(thread, from, index, [&]() -> Result<Class*> {
    Class* klass = TRY(load_class(thread, *from->loader, from->file.class_name(index)));
    TRY(check_class_access(thread, from, klass));
    return publish(from, index, klass);
  });
}

Result<ResolvedConstant*> resolve_constant(Thread& thread, Class* from, u32 index) {
  if (auto* known = from->resolved_at<ResolvedConstant>(index)) return known;
  HandleMark mark(thread);
  ResolvedConstant constant = {.type = constant_type(from->file, index)};
  Tag tag = from->file.tag(index);
  if (tag >= Tag::Integer && tag <= Tag::Double) {
    constant.bits = slots_of(constant.type) == 2 ? from->file.bits64(index) : from->file.bits32(index);
  } else {
    Handle<> value =
        TRY(remembering_failure(thread, from, index, [&] { return compute_reference_constant(thread, from, index); }));
    constant.bits =
        constant.type == Type::Reference ? address_of(from->group->roots.add(value.get())) : unbox(value.get()).bits;
  }
  return publish(from, index, &(*from->group->make<ResolvedConstant>() = constant));
}

Result<Object*> resolve_boxed_constant(Thread& thread, Class* from, u32 index) {
  if (from->file.tag(index) == Tag::Class) return TRY(resolve_class(thread, from, index))->mirror();
  ResolvedConstant* constant = TRY(resolve_constant(thread, from, index));
  if (constant->type == Type::Reference) return *constant->root();
  Type type = from->file.tag(index) == Tag::Dynamic ? type_of(from->file.member(index).descriptor[0]) : constant->type;
  return box(thread, type, Value(static_cast<i64>(constant->bits)));
}

Result<ResolvedField*> resolve_field_instruction(Thread& thread, Method* method, u32 bci) {
  Class* from = method->holder;
  auto op = static_cast<Op>(method->bytecode[bci]);
  u32 index = read_u16(method->bytecode + bci + 1);
  auto* resolved = from->resolved_at<ResolvedField>(index);
  if (resolved == nullptr) {
    auto [name, descriptor] = from->file.member(index);
    Class* named = TRY(resolve_class(thread, from, from->file.member_class(index)));
    Field* field = TRY(resolve_field(thread, from->identity(), named, name, descriptor));
    resolved = record_resolution(from, index, field);
  }

  Field* field = resolved->field;
  bool is_static = op == Op::getstatic || op == Op::putstatic;
  if (is_static != field->is(kStatic)) {
    return raise(thread, errors::kIncompatibleClassChangeError,
                 concat("Expected ", is_static ? "static" : "non-static", " field ",
                        dotted(from->file.class_name(from->file.member_class(index))), '.', field->name()));
  }
  bool stores_final = field->is(kFinal) && (op == Op::putfield || op == Op::putstatic);
  if (stores_final) TRY(check_final_store(thread, method, field));
  if (is_static) TRY(initialize_class(thread, field->holder));

  bool is_ready = is_static ? field->holder->is_initialized() : !stores_final || only_constructors_store(from, index);
  if (!is_ready) return resolved;
  // Reading needs no check beyond those passed, nor does writing a field that is not final.
  u8 read = ready_bit(static_cast<u8>(is_static ? Op::getstatic : Op::getfield));
  resolved->ready |= stores_final || !field->is(kFinal) ? read | read << 1 : read;
  return resolved;
}

Result<ResolvedCall*> resolve_call_instruction(Thread& thread, Method* method, u32 bci) {
  HandleMark mark(thread);
  Class* from = method->holder;
  auto op = static_cast<Op>(method->bytecode[bci]);
  u32 index = read_u16(method->bytecode + bci + 1);
  if (op == Op::invokedynamic) return resolve_call_site(thread, method, bci, index);

  ResolvedCall* call = TRY(resolve_method_reference(thread, from, index));
  Method* callee = call->target.method;
  bool is_adapter = call->target.dispatch == Dispatch::Appendix;
  bool is_static = callee->is(kStatic) && !is_adapter;
  if (is_static != (op == Op::invokestatic) || (is_adapter && op != Op::invokevirtual)) {
    return raise(thread, errors::kIncompatibleClassChangeError,
                 concat(is_static ? "Expecting non-static method '" : "Expected static method '",
                        callee->external_name(), '\''));
  }
  if (op == Op::invokespecial) {
    Class* named = from->resolved_at<Class>(from->file.member_class(index));
    call->special.release(TRY(select_special(thread, from->identity(), named, callee)));
  }
  if (is_static) TRY(initialize_class(thread, callee->holder));
  if (!is_static || callee->holder->is_initialized()) call->ready |= ready_bit(static_cast<u8>(op));
  return call;
}

Result<void*> resolve_instruction(Thread& thread, Method* method, u32 bci) {
  Instruction instruction({method->bytecode, method->info->code_length}, bci);
  Class* from = method->holder;
  if (instruction.has(kInvokes)) return TRY(resolve_call_instruction(thread, method, bci));
  if (in_range(instruction.op(), Op::getstatic, Op::putfield))
    return TRY(resolve_field_instruction(thread, method, bci));
  if (from->file.tag(instruction.constant()) == Tag::Class)
    return TRY(resolve_class(thread, from, instruction.constant()));
  return TRY(resolve_constant(thread, from, instruction.constant()));
}

ResolvedCall* find_call_site(Method* method, u32 bci) {
  auto* call = method->holder->resolved_at<ResolvedCall>(read_u16(method->bytecode + bci + 1));
  while (call != nullptr && call->site != site_of(method, bci)) call = call->next;
  return call;
}

}  // namespace carafe
