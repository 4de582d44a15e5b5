// Finding and defining classes. The library's native code has turned the dots of their names into slashes.
#include "jdk-lib/builtin_loaders.h"
#include "jdk-lib/support.h"
#include "runtime/access.h"
#include "runtime/initialization.h"

namespace carafe::jdk {
namespace {

/// MethodHandleNatives.Constants.
constexpr int kNestmateClass = 0x1, kHiddenClass = 0x2, kTiedToLoader = 0x4, kVmAnnotations = 0x8;

Name name_or_empty(const char* text) { return text != nullptr ? text : Name(); }
Bytes bytes_at(const jbyte* bytes, jsize length) {
  return {reinterpret_cast<const u8*>(bytes), static_cast<size_t>(length)};
}

}  // namespace

JVM_EXPORT jclass JVM_FindPrimitiveClass(JNIEnv* env, const char* name) {
  return in_vm(env, [&](Thread& thread) -> Result<Class*> {
    for (auto code = static_cast<u8>(Type::Boolean); code <= static_cast<u8>(Type::Void); code++) {
      Class* klass = known::primitive_class(static_cast<Type>(code));
      if (klass != nullptr && klass->name == name) return klass;
    }
    return raise(thread, errors::kClassNotFoundException, name);
  });
}

JVM_EXPORT jclass JVM_FindClassFromBootLoader(JNIEnv* env, const char* name) {
  return in_vm(env, [&](Thread& thread) { return try_load_class(thread, Loader::boot(), name_or_empty(name)); });
}

JVM_EXPORT jclass JVM_FindClassFromCaller(JNIEnv* env, const char* name, jboolean initialize, jobject loader,
                                          jclass /*caller*/) {
  return in_vm(env, [&](Thread& thread) -> Result<Class*> {
    Class* klass = TRY(try_load_class(thread, loader_of(object_of(loader)), name));
    if (klass == nullptr) return raise(thread, errors::kClassNotFoundException, name);
    if (initialize != 0 && klass->has_file()) TRY(initialize_class(thread, klass));
    return klass;
  });
}

JVM_EXPORT jclass JVM_FindLoadedClass(JNIEnv* env, jobject loader, jstring name) {
  return in_vm(env, [&](Thread& thread) -> Result<Class*> {
    if (name == nullptr) return nullptr;
    Loader& asked = loader_of(object_of(loader));
    std::string text = replace_all(string_to_utf8(object_of(name)), '.', '/');
    if (Class* known = find_loaded_class(asked, text)) return known;
    // That method loads the class next in any case, and no other caller must find it loaded early.
    if (!is_called_by_builtin_loader(thread, 2, "loadClassOrNull")) return nullptr;
    return load_directly(thread, asked, text);
  });
}

JVM_EXPORT jclass JVM_DefineClassWithSource(JNIEnv* env, const char* name, jobject loader, const jbyte* bytes,
                                            jsize length, jobject domain, const char* source) {
  return in_vm(env, [&](Thread& thread) {
    Definition definition;
    definition.name = name_or_empty(name);
    definition.protection_domain = handle_of(domain);
    definition.source = name_or_empty(source);
    auto* define = is_called_by_builtin_loader(thread, 3, "defineClass") ? define_for_builtin_loader : define_class;
    return define(thread, loader_of(object_of(loader)), bytes_at(bytes, length), definition);
  });
}

JVM_EXPORT jclass JVM_LookupDefineClass(JNIEnv* env, jclass lookup, const char* name, const jbyte* bytes, jsize length,
                                        jobject domain, jboolean initialize, int options, jobject class_data) {
  return in_vm(env, [&](Thread& thread) -> Result<Class*> {
    Class* host = class_of(lookup);
    Definition definition;
    definition.name = name_or_empty(name);
    definition.protection_domain = handle_of(domain);
    definition.class_data = handle_of(class_data);
    definition.is_hidden = (options & kHiddenClass) != 0;
    definition.is_privileged = (options & kVmAnnotations) != 0;
    definition.source = host->name;
    if (definition.is_hidden && (options & kTiedToLoader) == 0) definition.group = &ClassGroup::create();
    ClassHold hold(definition.group != nullptr ? *definition.group : *host->loader);
    if ((options & kNestmateClass) != 0) definition.nest_host = TRY(nest_host_of(thread, host));
    Class* klass = TRY(define_class(thread, *host->loader, bytes_at(bytes, length), definition));
    // The library puts the hidden classes of its method handle proxies into packages of their own.
    if (klass->package != host->package && (!definition.is_hidden || definition.nest_host != nullptr)) {
      return raise(thread, errors::kIllegalArgumentException,
                   "Lookup class and defined class are in different packages");
    }
    TRY(initialize != 0 ? initialize_class(thread, klass) : link_class(thread, klass));
    return klass;
  });
}

}  // namespace carafe::jdk
