// Loads classes for the platform and application class loaders without running their Java code: from the runtime image,
// and from what the cache has kept of unchanged jars. The outcome is the one that they would have come to.
#pragma once

#include "runtime/class_loading.h"

namespace carafe::jdk {

/// Once the module system is up.
void start_loading_directly();

/// For `hooks.load_directly`. Null where the loader itself must be asked.
Result<Class*> load_directly(Thread& thread, Loader& loader, Name name);

/// Whether the method that many frames up is one of BuiltinClassLoader's, of this name.
bool is_called_by_builtin_loader(const Thread& thread, int frames, Name method);

/// `define_class` for a class that such a loader has found by itself.
Result<Class*> define_for_builtin_loader(Thread& thread, Loader& loader, Bytes bytes, const Definition& given);

/// The loader's protection domain for unsigned classes from this java.net.URL.
Result<Root> protection_domain_of(Thread& thread, Loader& loader, Handle<> url);

}  // namespace carafe::jdk
