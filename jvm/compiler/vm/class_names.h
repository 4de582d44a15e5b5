// Names by which a later run can find a class that a profile has seen. Any class will do that answers to the name,
// since code tests for it and a replay checks all that was concluded from it. The thread is Running.
#pragma once

#include <string>

#include "model/class.h"

namespace carafe::compiler {

std::string lasting_name_of(Class& klass);
/// Null if none is loaded. It prefers what `context` means by the name. No safepoint.
Class* find_by_lasting_name(Name name, Loader& context);
/// Whether the boot loader defines it, and the name to ask a loader for, which is empty for a hidden class.
std::pair<bool, Name> loadable_name(Name lasting_name);

/// A hidden class is known by its contents, once this has been called for it.
void remember_hidden_class(Class& klass);

}  // namespace carafe::compiler
