// Access control (JVMS 5.4.4).
#pragma once

#include "model/class.h"
#include "runtime/thread.h"

namespace carafe {

/// Reaches no safepoint.
bool can_access_class(Class* from, Class* target);
/// Raises IllegalAccessError.
Result<void> check_class_access(Thread& thread, Class* from, Class* target);
/// Why `can_access_class` said no, if the modules are the reason; otherwise empty.
std::string module_access_problem(Class* from, Class* target);

/// A member with these flags, declared in `holder` and referred to through `named`.
Result<bool> can_access_member(Thread& thread, Class* from, Class* named, Class* holder, u16 flags);

/// A class whose claim to a nest fails is its own host.
Result<Class*> nest_host_of(Thread& thread, Class* klass);

/// Whether an attribute that is a list of Class constants (NestMembers, PermittedSubclasses) has this name.
bool lists_class(const Class* owner, Name attribute, Name class_name);

}  // namespace carafe
