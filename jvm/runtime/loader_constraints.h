// Loading constraints (JVMS 5.3.4): loaders that pass a type between them must mean the same class by its name.
#pragma once

#include "model/class.h"
#include "model/loader.h"
#include "runtime/thread.h"

namespace carafe {

/// Imposes a constraint for each class named in a field or method descriptor. Returns the first name for which that
/// is impossible, or an empty one. No safepoint.
Name impose_constraints(Name descriptor, Loader& first, Loader& second);

/// Records that the loader initiated the class, unless that breaks a constraint or it has another by that name.
/// No safepoint.
bool try_record_class(Loader& loader, Class* klass);
Thrown raise_constraint_violation(Thread& thread, Loader& loader, Class* klass);

/// With the world stopped.
void forget_dying_constraints();

}  // namespace carafe
