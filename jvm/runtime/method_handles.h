// The VM's side of java.lang.invoke: the class library links call sites, and the VM supplies a few primitive methods.
#pragma once

#include "model/class.h"
#include "model/resolved.h"
#include "runtime/thread.h"

namespace carafe {

/// The VM's own method for a call of invokeBasic or a linkTo method, or null if `declared` is another. No safepoint.
Method* polymorphic_method(Method* declared, Name descriptor);

/// A MethodType, with its classes loaded as `from` sees them and checked for access.
Result<Handle<>> make_method_type(Thread& thread, Class* from, Name descriptor);
/// A MethodHandle constant.
Result<Handle<>> make_method_handle(Thread& thread, Class* from, u32 index);
/// The value of a Dynamic constant, boxed.
Result<Handle<>> compute_dynamic_constant(Thread& thread, Class* from, u32 index);

struct LinkedCall {
  Method* adapter = nullptr;
  Handle<> appendix;
};

Result<LinkedCall> link_call_site(Thread& thread, Class* from, u32 index);
/// For invokeExact, invoke and VarHandle's access methods.
Result<LinkedCall> link_polymorphic_call(Thread& thread, Class* from, Class* named, Name name, Name descriptor);

}  // namespace carafe
