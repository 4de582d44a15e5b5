#include "runtime/initialization.h"

#include <algorithm>

#include "base/mutex.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/loader_constraints.h"
#include "runtime/members.h"
#include "runtime/observer.h"
#include "runtime/resolution.h"
#include "runtime/strings.h"
#include "runtime/verification.h"

namespace carafe {
namespace {

/// Guards every class's step into and out of Initializing; `finished` changes at each step out.
Mutex mutex;
std::atomic<u32> finished;
u32 waiters = 0;
std::atomic<u32> clock;

Result<void> constrain_override(Thread& thread, Class* klass, Method* method, Method* overridden) {
  Name type = impose_constraints(method->descriptor(), *method->holder->loader, *overridden->holder->loader);
  if (type.empty()) return {};
  return raise(
      thread, errors::kLinkageError,
      concat("loader constraint violation for class ", klass->external_name(), ": when selecting overriding method '",
             method->external_name(), "' the class loader ", method->holder->loader->description(),
             " of the selected method's type ", method->holder->external_name(), " and the class loader ",
             overridden->holder->loader->description(), " for its super type ", overridden->holder->external_name(),
             " have different Class objects for the type ", dotted(type), " used in the signature (",
             describe_origins(method->holder, overridden->holder), ')'));
}

/// JVMS 5.4.2.
Result<void> constrain_overrides(Thread& thread, Class* klass) {
  if (klass->loader->is_boot() || klass->is_interface()) return {};
  std::span<Low<Method>> inherited = klass->super->vtable();
  for (size_t index = 0; index < inherited.size(); index++) {
    Method* method = klass->vtable()[index];
    if (method != inherited[index]) TRY(constrain_override(thread, klass, method, inherited[index]));
  }
  bool has_one_loader = true;
  for (Class* ancestor = klass; ancestor->super != nullptr; ancestor = ancestor->super)
    has_one_loader &= ancestor->loader == klass->loader;
  for (Class* interface : klass->interfaces) {
    if (has_one_loader && interface->loader == klass->loader) continue;
    bool is_new = !klass->super->is_subtype_of(interface);
    for (Method& declared : interface->methods) {
      if (declared.is(kStatic) || declared.is(kPrivate)) continue;
      Method* method = klass->find_method(declared.name(), declared.descriptor(), declared.info->key);
      if (method == nullptr && is_new) method = lookup_method(klass, declared.name(), declared.descriptor());
      if (method != nullptr) TRY(constrain_override(thread, klass, method, &declared));
    }
  }
  return {};
}

Result<void> set_constant_values(Thread& thread, Class* klass) {
  for (Field& field : klass->fields) {
    std::optional<Bytes> constant;
    if (field.is(kStatic)) constant = klass->file.attribute(field.info->attributes, "ConstantValue");
    if (!constant) continue;
    u16 index = read_u16(constant->data());
    Value value;
    if (field.type == Type::Reference) {
      value = Value(TRY(intern(thread, klass->file.text(index))));
    } else {
      value.bits = slots_of(field.type) == 2 ? klass->file.bits64(index) : klass->file.bits32(index);
    }
    store_value(klass->mirror(), field.offset, field.type, value);
  }
  return {};
}

Result<void> initialize_interfaces(Thread& thread, Class* klass) {
  for (Class* interface : klass->direct_interfaces) {
    TRY(initialize_interfaces(thread, interface));
    if (interface->has_default_methods) TRY(initialize_class(thread, interface));
  }
  return {};
}

/// What later uses of a failed class give as their cause: the failure's text and trace, not its objects.
void remember_failure(Thread& thread, Class* klass) {
  Handle<> failure = thread.handle(thread.take_exception());
  Object* message = known::throwable_message.get(failure.get());
  Object* name = thread.platform_thread != nullptr ? known::thread_name.get(thread.platform_thread) : nullptr;
  std::string text =
      concat("Exception ", failure->klass()->external_name(), message != nullptr ? ": " + string_to_utf8(message) : "",
             " [in thread \"", name != nullptr ? string_to_utf8(name) : "", "\"]");
  raise(thread, errors::kExceptionInInitializerError, text);
  if (pending_is(thread, errors::kExceptionInInitializerError)) {
    Object* summary = thread.pending_exception;
    known::throwable_backtrace.set(summary, known::throwable_backtrace.get(failure.get()));
    known::throwable_depth.set(summary, known::throwable_depth.get(failure.get()));
    klass->initialization_error = klass->group->roots.add(summary);
  }
  thread.pending_exception = failure.get();
}

Method* initializer_of(const Class* klass) {
  static const u32 key = member_key("<clinit>", "()V");
  Method* initializer = klass->find_method("<clinit>", "()V", key);
  return initializer != nullptr && initializer->is(kStatic) ? initializer : nullptr;
}

Result<void> run_initializers(Thread& thread, Class* klass) {
  TRY(set_constant_values(thread, klass));
  if (!klass->is_interface()) {
    if (klass->super != nullptr) TRY(initialize_class(thread, klass->super));
    TRY(initialize_interfaces(thread, klass));
  }
  if (Method* initializer = initializer_of(klass)) TRY(call_method(thread, initializer, {}));
  return {};
}

enum class Turn : u8 { Ours, Done, Failed };

/// Steps 1 to 6 of JVMS 5.5.
Turn wait_for_turn(Thread& thread, Class* klass) {
  std::unique_lock lock(mutex);
  while (klass->state == ClassState::Initializing && klass->initializing_thread != &thread) {
    u32 seen = finished;
    waiters++;
    lock.unlock();
    {
      SafeScope safe(thread);
      os::wait_on(finished, seen);
    }
    lock.lock();
    waiters--;
  }
  if (klass->state != ClassState::Linked) return klass->state == ClassState::Failed ? Turn::Failed : Turn::Done;
  klass->initializing_thread = &thread;
  klass->initialization_began = ++clock;
  klass->state = ClassState::Initializing;
  return Turn::Ours;
}

void end_turn(Class* klass, bool succeeded) {
  std::lock_guard lock(mutex);
  klass->initializing_thread = nullptr;
  klass->initialization_ended = ++clock;
  klass->state = succeeded ? ClassState::Initialized : ClassState::Failed;
  if (succeeded && !klass->is(kAbstract) && !klass->is_interface()) klass->quick_size = klass->instance_size;
  finished++;
  if (waiters > 0) os::wake_all(finished);
}

}  // namespace

bool is_inert(const Class* klass) {
  if (klass->is_initialized()) return true;
  if (initializer_of(klass) != nullptr) return false;

  return klass->is_interface() || ((klass->super == nullptr || is_inert(klass->super)) &&
                                   std::ranges::all_of(klass->direct_interfaces, implementing_is_inert));
}

u32 initialization_clock() { return clock; }

bool implementing_is_inert(const Class* interface) {
  return (!interface->has_default_methods || is_inert(interface)) &&
         std::ranges::all_of(interface->direct_interfaces, implementing_is_inert);
}

// Linking changes nothing until it has succeeded, so threads that race may each do it.
Result<void> link_class(Thread& thread, Class* klass) {
  if (klass->is_linked()) return {};
  Observer* agents = observer;
  if (thread.avoids_java && agents != nullptr && agents->watches_classes() && !klass->is_hidden)
    return raise_stand_in(thread);
  if (klass->super != nullptr) TRY(link_class(thread, klass->super));
  for (Class* interface : klass->direct_interfaces) TRY(link_class(thread, interface));
  TRY(verify(thread, klass));
  TRY(constrain_overrides(thread, klass));
  ClassState loaded = ClassState::Loaded;
  bool is_first = klass->state.compare_exchange_strong(loaded, ClassState::Linked);
  if (is_first && agents != nullptr && !thread.avoids_java) agents->class_linked(thread, *klass);
  return {};
}

Result<void> initialize_slowly(Thread& thread, Class* klass) {
  if (klass->initializing_thread == &thread) return {};
  HandleMark mark(thread);
  TRY(link_class(thread, klass));
  if (thread.avoids_java && !is_inert(klass)) return raise_stand_in(thread);
  switch (wait_for_turn(thread, klass)) {
    case Turn::Done: return {};
    case Turn::Failed:
      return raise(thread, errors::kNoClassDefFoundError, "Could not initialize class " + klass->external_name(),
                   Handle<>::at(klass->initialization_error));
    case Turn::Ours: break;
  }
  bool succeeded = run_initializers(thread, klass).ok();
  if (!succeeded) remember_failure(thread, klass);
  end_turn(klass, succeeded);
  if (succeeded) return {};
  if (is_instance(thread.pending_exception, known::error_class)) return Thrown();
  Handle<> cause = thread.handle(thread.take_exception());
  Class* wrapper = TRY(load_boot_class(thread, errors::kExceptionInInitializerError));
  return raise(thread, TRY(construct(thread, wrapper, "(Ljava/lang/Throwable;)V", {cause})).get());
}

}  // namespace carafe
