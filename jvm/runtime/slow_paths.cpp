#include "runtime/slow_paths.h"

#include <cmath>

#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/initialization.h"
#include "runtime/known.h"
#include "runtime/members.h"
#include "runtime/monitors.h"
#include "runtime/resolution.h"
#include "runtime/virtual_monitors.h"

namespace carafe::slow_path {

void stack_check(Thread* thread) {
  Frame frame(thread->last_frame);
  if (frame.sp() < thread->stack_limit && !may_use_reserve(thread, frame.sp(), frame.fp(), frame.pc()))
    return throw_stack_overflow(thread);
  thread->poll();
}

bool may_use_reserve(Thread* thread, Address bottom, Address fp, Address pc) {
  constexpr int kDeepest = 64;
  if (bottom < thread->stack_limit - Thread::kStackReserve / 4) return false;
  Address link[] = {fp, pc};
  ActivationWalker walker(Frame(link), 0);
  const Activation* frame = walker.next();
  for (int depth = 0; frame != nullptr && depth < kDeepest; depth++, frame = walker.next()) {
    if (frame->method->has(kReservedStackAccess)) return true;
  }
  return false;
}

void safepoint(Thread* thread) { thread->poll(); }

Class* resolve_class(Thread* thread, Class* from, u32 index) {
  return carafe::resolve_class(*thread, from, index).value_or(nullptr);
}

ResolvedConstant* resolve_constant(Thread* thread, Class* from, u32 index) {
  return carafe::resolve_constant(*thread, from, index).value_or(nullptr);
}

ResolvedField* resolve_field(Thread* thread, Method* method, u32 bci) {
  return resolve_field_instruction(*thread, method, bci).value_or(nullptr);
}

ResolvedCall* resolve_call(Thread* thread, Method* method, u32 bci) {
  return resolve_call_instruction(*thread, method, bci).value_or(nullptr);
}

void initialize(Thread* thread, Class* klass) { initialize_class(*thread, klass).leave_pending(); }

Method* select_interface_method(Thread* thread, Class* receiver, Class* interface, u32 index) {
  return select_method(*thread, receiver, {nullptr, index, interface, Dispatch::Interface}).value_or(nullptr);
}

Object* new_instance(Thread* thread, Class* klass) {
  if (klass->is(kAbstract) || klass->is_interface()) {
    raise(*thread, errors::kInstantiationError, klass->external_name());
  } else if (klass == known::mirror_class) {
    raise(*thread, errors::kIllegalAccessError, klass->external_name());
  } else if (initialize_class(*thread, klass).ok()) {
    return allocate_instance(*thread, klass).value_or(nullptr);
  }
  return nullptr;
}

Object* new_array(Thread* thread, Class* array_class, i32 length) {
  return allocate_array(*thread, array_class, length).value_or(nullptr);
}

Object* new_object_array(Thread* thread, Class* component, i32 length) {
  return allocate_object_array(*thread, component, length).value_or(nullptr);
}

Object* new_multi_array(Thread* thread, Class* array_class, u32 dimensions, const u64* last_length) {
  std::vector<i32> lengths(std::reverse_iterator(last_length + dimensions), std::reverse_iterator(last_length));
  return allocate_multi_array(*thread, array_class, lengths).value_or(nullptr);
}

void monitor_enter(Thread* thread, Object* object) { enter_or_block(thread, object); }

void monitor_exit(Thread* thread, Object* object) {
  if (!carafe::monitor_exit(*thread, object)) raise_not_owner(*thread);
}

void throw_null_pointer(Thread* thread) { raise(*thread, errors::kNullPointerException); }

void throw_division_by_zero(Thread* thread) { raise(*thread, errors::kArithmeticException, "/ by zero"); }

void throw_index_out_of_bounds(Thread* thread, i32 index, i32 length) {
  raise(*thread, errors::kArrayIndexOutOfBoundsException,
        concat("Index ", index, " out of bounds for length ", length));
}

void throw_class_cast(Thread* thread, Object* object, Class* wanted) {
  raise(*thread, errors::kClassCastException,
        concat("class ", object->klass()->external_name(), " cannot be cast to class ", wanted->external_name(), " (",
               describe_origins(object->klass(), wanted), ')'));
}

void throw_array_store(Thread* thread, Object* value) {
  raise(*thread, errors::kArrayStoreException, value->klass()->external_name());
}

void throw_abstract_method(Thread* thread, Method* method) {
  raise(*thread, errors::kAbstractMethodError,
        concat("Missing implementation of resolved method '", method->external_name(), "'."));
}

void throw_stack_overflow(Thread* thread) { raise_stack_overflow(*thread); }

bool is_subtype(const Class* klass, const Class* wanted) { return klass->is_subtype_of(wanted); }
bool try_monitor_enter(Thread* thread, Object* object) { return monitor_try_enter(*thread, object); }
bool try_monitor_exit(Thread* thread, Object* object) { return carafe::monitor_exit(*thread, object); }
i32 identity_hash(Thread* thread, Object* object) { return carafe::identity_hash(*thread, object); }

// A remainder is exact, so a float's is the same in double precision.
float float_remainder(float dividend, float divisor) { return static_cast<float>(double_remainder(dividend, divisor)); }

double double_remainder(double dividend, double divisor) {
  // Whole numbers are the common case, and `fmod` takes a step for each bit of their quotient.
  constexpr double kLimit = 0x1p62;
  if (std::fabs(dividend) < kLimit && std::fabs(divisor) < kLimit) {
    auto whole_dividend = static_cast<i64>(dividend), whole_divisor = static_cast<i64>(divisor);
    if (whole_divisor != 0 && static_cast<double>(whole_dividend) == dividend &&
        static_cast<double>(whole_divisor) == divisor) {
      return std::copysign(static_cast<double>(whole_dividend % whole_divisor), dividend);
    }
  }
  return std::fmod(dividend, divisor);
}

}  // namespace carafe::slow_path
