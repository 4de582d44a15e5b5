// What generated code, interpreted or compiled, calls when its fast path does not apply.
//
// Unless marked as a leaf, each may reach a safepoint and may leave an exception pending, so it is called with
// Thread::last_frame set. An object argument is not kept alive or updated for the caller: its frame must do that.
#pragma once

#include "model/class.h"
#include "model/resolved.h"

namespace carafe::slow_path {

/// Raises StackOverflowError if the stack has overflowed, else stops for a safepoint.
void stack_check(Thread* thread);
void safepoint(Thread* thread);

Class* resolve_class(Thread* thread, Class* from, u32 index);
ResolvedConstant* resolve_constant(Thread* thread, Class* from, u32 index);
ResolvedField* resolve_field(Thread* thread, Method* method, u32 bci);
ResolvedCall* resolve_call(Thread* thread, Method* method, u32 bci);
void initialize(Thread* thread, Class* klass);
/// For an interface call that found no method in the table.
Method* select_interface_method(Thread* thread, Class* receiver, Class* interface, u32 index);

/// `new`, with its checks and initialization.
Object* new_instance(Thread* thread, Class* klass);
Object* new_array(Thread* thread, Class* array_class, i32 length);
Object* new_object_array(Thread* thread, Class* component, i32 length);
/// The lengths are in 8-byte slots as on the operand stack: the last at `last_length`, the earlier ones above it.
Object* new_multi_array(Thread* thread, Class* array_class, u32 dimensions, const u64* last_length);

/// May leave Thread::blocker, which the caller must then see through with `stubs.block`.
void monitor_enter(Thread* thread, Object* object);
void monitor_exit(Thread* thread, Object* object);

void throw_null_pointer(Thread* thread);
void throw_division_by_zero(Thread* thread);
void throw_index_out_of_bounds(Thread* thread, i32 index, i32 length);
void throw_class_cast(Thread* thread, Object* object, Class* wanted);
void throw_array_store(Thread* thread, Object* value);
void throw_abstract_method(Thread* thread, Method* method);
void throw_stack_overflow(Thread* thread);

// Leaves.
/// Whether the stack may grow past its limit, down to `bottom`, because the frame of this link is in a method marked
/// @ReservedStackAccess or in one that it has called. Such a method must not be cut short.
bool may_use_reserve(Thread* thread, Address bottom, Address fp, Address pc);
bool is_subtype(const Class* klass, const Class* wanted);
bool try_monitor_enter(Thread* thread, Object* object);
bool try_monitor_exit(Thread* thread, Object* object);
i32 identity_hash(Thread* thread, Object* object);
float float_remainder(float dividend, float divisor);
double double_remainder(double dividend, double divisor);

}  // namespace carafe::slow_path
