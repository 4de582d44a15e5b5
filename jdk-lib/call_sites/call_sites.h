// Links the two commonest kinds of invokedynamic, lambdas and string concatenation, without running their bootstrap
// methods. Those would bring up all of java.lang.invoke, and then take far longer for each site than this does.
//
// Only the plain cases are taken. Anything unusual or wrong is left to the class library, which has the last word.
#pragma once

#include "runtime/method_handles.h"

namespace carafe::jdk {

/// For `hooks.link_known_call_site`. A null adapter means that the site is left to its bootstrap method.
LinkedCall link_known_call_site(Thread& thread, Class* from, u32 index);

/// An InvokeDynamic constant.
struct CallSiteConstant {
  Class* from;
  Name name, descriptor;
  BootstrapMethod bootstrap;
};

Result<LinkedCall> link_lambda(Thread& thread, const CallSiteConstant& site);
Result<LinkedCall> link_concatenation(Thread& thread, const CallSiteConstant& site);

/// The adapters' name. Reflection shows no method whose name starts so.
constexpr Name kAdapterName = "<site>";

}  // namespace carafe::jdk
