// Methods of the class library that become nodes instead of calls.
#pragma once

#include "compiler/builder/parser.h"

namespace carafe::compiler {

/// False, with nothing done, if the method is not one of them. A receiver has been checked for null.
bool expand_intrinsic(Parser& parser, Callee callee, const MethodBody& body, Arguments arguments, Join& results);

}  // namespace carafe::compiler
