// Finding and creating classes (JVMS 5.3). Names are in internal form.
#pragma once

#include "model/class.h"
#include "model/loader.h"
#include "runtime/thread.h"

namespace carafe {

/// The VM's side of a java.lang.ClassLoader, made when first wanted; for null, the boot loader. No safepoint.
Loader& loader_of(Object* class_loader);

/// What the loader has already recorded under this name, which may be an array's. Loads nothing; no safepoint.
Class* find_loaded_class(Loader& loader, Name name);

/// Asks the loader if need be. Null if it finds none and raises nothing, as the boot loader does; a
/// ClassNotFoundException passes through.
Result<Class*> try_load_class(Thread& thread, Loader& loader, Name name);
/// Raises NoClassDefFoundError if there is no such class.
Result<Class*> load_class(Thread& thread, Loader& loader, Name name);
inline Result<Class*> load_boot_class(Thread& thread, Name name) { return load_class(thread, Loader::boot(), name); }
/// Null, with nothing raised, if that would take Java code or fails.
Class* load_without_java(Thread& thread, Loader& loader, Name name);
/// The type of a field descriptor, or `V`.
Result<Class*> load_type(Thread& thread, Loader& loader, Name descriptor);

Result<Class*> array_class_of(Thread& thread, Class* component);

struct FoundClass;

struct Definition {
  Name name;  // expected, or empty. A hidden class takes this name, whatever its file says.
  Handle<> protection_domain;
  Handle<> class_data;
  Class* nest_host = nullptr;  // for a hidden class that joins a nest
  bool is_hidden = false;
  /// For a hidden class that can be unloaded before its loader: a group of its own, which the caller holds.
  ClassGroup* group = nullptr;
  bool is_privileged = false;  // its VM annotations count, whatever its loader
  bool is_trusted = false;     // from the runtime image: neither checked nor verified
  Name source;                 // for messages
  /// By the loader's own search, so that another thread may have found the same class.
  bool is_found_by_loader = false;
  const FoundClass* found = nullptr;
};

/// Copies the bytes, which must not be in the heap.
Result<Class*> define_class(Thread& thread, Loader& loader, Bytes bytes, const Definition& definition);

Result<Class*> define_found_class(Thread& thread, Loader& loader, Name name, const FoundClass& found,
                                  Handle<> domain = {});

/// Gives a module its java.lang.Module.
void bind_module(Module& module, Object* module_object);
/// Once java.base is bound: gives the classes loaded so far their module.
void complete_java_base(Thread& thread);
/// Until java.base is defined, every boot class is in it.
Module& java_base();

/// What to lock while this loader loads or defines: itself, unless it is parallel capable.
Handle<> loading_lock(Thread& thread, Loader& loader);

/// `class`, `abstract class` or `interface`.
Name kind_of(const Class* klass);
/// `a.B is in unnamed module of loader 'app'`, and the like for two classes, as messages have it.
std::string describe_origin(Class* klass);
std::string describe_origins(Class* first, Class* second);

}  // namespace carafe
