// The code of invokeBasic and the linkTo methods. Each finds a method and jumps to it, leaving no frame.
#pragma once

#include "model/method.h"

namespace carafe {

/// One serves every signature.
Address interpreted_method_handle_stub(Polymorphic kind);
Address compiled_method_handle_stub(Method& method);

}  // namespace carafe
