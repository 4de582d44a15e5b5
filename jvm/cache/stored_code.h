// Compiled code in the cache. It is installed in a later run exactly when its facts get the same answers there.
#pragma once

#include "compiler/vm/code_store.h"

namespace carafe::cache {

compiler::CodeStore& stored_code();

}  // namespace carafe::cache
