// The answers that can stop being true. They are final only while the hierarchy lock is held.
#pragma once

#include "model/class.h"

namespace carafe::compiler {

/// Null where the call would throw.
Method* selected_method(Class* receiver, Method* method);
/// These are null, or false, where the answer would take long to find.
Method* only_target(Class* klass, Method* method);
Class* only_implementor(Class* interface);
bool has_no_finalizers(Class* klass);

bool is_call_site_target(const Field& field);
Object* call_site_target(Object* site);

}  // namespace carafe::compiler
