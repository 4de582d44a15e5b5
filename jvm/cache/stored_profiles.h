// Profiles add up over runs. A stored one has names in place of its classes.
#pragma once

#include "compiler/vm/profile.h"

namespace carafe::cache {

bool has_stored_profile(Method& method);
/// A class that is not loaded is left out, with its count.
void load_stored_profile(Method& method, compiler::Profile& profile);
/// Those that this run has changed. With the world stopped.
void store_profiles();

}  // namespace carafe::cache
