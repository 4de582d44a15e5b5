// Finding fields and methods by name (JVMS 5.4.3.2 to 5.4.3.4), and selecting a method for a receiver (JVMS 5.4.6).
#pragma once

#include "model/class.h"
#include "model/resolved.h"
#include "runtime/thread.h"

namespace carafe {

/// Lookups alone: no checks and no safepoint. Null if there is none.
Field* lookup_field(Class* klass, Name name, Name descriptor);
/// By the rules for an interface if `klass` is one. Finds a signature-polymorphic method only by its own descriptor.
Method* lookup_method(Class* klass, Name name, Name descriptor);
/// The declaration of the signature-polymorphic method of this name, if there is one.
Method* lookup_polymorphic_method(Class* klass, Name name);

/// Lookup with the checks of resolution: access and loader constraints, both skipped if `from` is null.
Result<Field*> resolve_field(Thread& thread, Class* from, Class* named, Name name, Name descriptor);
/// `as_interface` says whether the reference is an InterfaceMethodref. For invokeBasic and the linkTo methods, gives
/// the VM's method for that signature; for invokeExact and its like, the declaration, which cannot be called.
Result<Method*> resolve_method(Thread& thread, Class* from, Class* named, Name name, Name descriptor,
                               bool as_interface);

/// How invokevirtual or invokeinterface reaches the overriders of a method resolved through `named`. No safepoint.
CallTarget dispatch_for(Class* named, Method* method);
/// What invokespecial runs.
Result<Method*> select_special(Thread& thread, Class* from, Class* named, Method* resolved);
/// What a call runs on an instance of `receiver`. Fills in the receiver's interface table.
Result<Method*> select_method(Thread& thread, Class* receiver, const CallTarget& target);
/// The same with no safepoint: null where that would raise.
Method* try_select_method(Class* receiver, const CallTarget& target);

}  // namespace carafe
