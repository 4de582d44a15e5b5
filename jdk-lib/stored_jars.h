// Classes of the application class path's jars, kept in the cache as the loader found them.
//
// A kept class is used while its jar and every jar before it on the class path have the same *outline*: the names of
// their entries, and their manifest. If its own jar has changed in other ways, the class is compared once. These are
// left to the loader: signed jars, folders, all that follows a jar with a Class-Path attribute, and a package's classes
// in any jar but the one that defined the package.
#pragma once

#include "runtime/class_loading.h"

namespace carafe::jdk {

Result<Class*> load_from_stored_jar(Thread& thread, Loader& loader, Name name);

/// Before and after the loader defines a class that it has found.
void note_package_origin(Loader& loader, const Definition& definition);
Result<void> store_jar_class(Thread& thread, Class* klass);

}  // namespace carafe::jdk
