// A program's plan: the classes that its earlier runs loaded, in order, each with its methods that have stored code
// and the instructions that the interpreter had to resolve.
// A thread follows it ahead of the program, loading, linking, resolving and installing whatever takes no Java code.
#pragma once

#include "model/class.h"

namespace carafe::cache {

/// Starts the thread, if there is a plan to follow.
void read_plan(Name program);

/// Says that classes can be loaded, or more of them than before. All that are not the boot loader's are found through
/// `application`, which is null until there is one.
void follow_plan(Loader* application);
Loader* application_loader();

/// For the next run. Only classes that the VM can find by itself count.
void plan_class(Class& klass);
void plan_code(Method& method);
void plan_resolution(Method& method, u32 bci);
/// If this run has added to it. With the world stopped.
void store_plan();

}  // namespace carafe::cache
