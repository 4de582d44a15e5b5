// A program's plan: the classes that its earlier runs loaded, in order, each with its methods that have stored code.
// A thread follows it ahead of the program, loading, linking and installing whatever takes no Java code.
#pragma once

#include "model/class.h"

namespace carafe::cache {

/// Starts following the program's plan, if it has one. Once the VM can load classes.
void follow_plan(Name program);

/// Says that more may be loadable now than before. The loader is the one through which all classes are found that are
/// not the boot loader's.
void retry_plan(Loader& application);

/// For the next run. Only classes that the VM can find by itself count.
void plan_class(Class& klass);
void plan_code(Method& method);
/// If this run has added to it. With the world stopped.
void store_plan();

}  // namespace carafe::cache
