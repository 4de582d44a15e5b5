// JNI's functions on classes, native method registration, direct buffers, and the VM itself.
#include "classfile/descriptor.h"
#include "native/jni_table.h"
#include "native/native_methods.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/members.h"
#include "runtime/observer.h"

namespace carafe {
namespace {

/// That of the calling native method's class; with no Java frame, the system class loader.
Result<Loader*> context_loader(Thread& thread) {
  ActivationWalker walker(thread);
  if (const Activation* caller = walker.next()) {
    Class* context = TRY(native_hooks.context_class(thread, caller->method));
    if (context != nullptr) return context->loader;
  }
  Field* system_loader = known::class_loader_class->find_field("scl", "Ljava/lang/ClassLoader;");
  return &loader_of(load_value(known::class_loader_class->mirror(), system_loader->offset, Type::Reference).object());
}

Result<Class*> find_class(Thread& thread, const char* text) {
  if (text == nullptr) return raise(thread, errors::kNoClassDefFoundError, "No class name given");
  // The descriptor of a class is taken for its name, as on HotSpot.
  Name name = text;
  if (name.size() > 2 && name.front() == 'L' && name.back() == ';') name = class_name_of(name);
  Class* klass = TRY(load_class(thread, *TRY(context_loader(thread)), name));
  TRY(initialize_class(thread, klass));
  return klass;
}

Result<void> register_natives(Thread& thread, Class* klass, std::span<const JNINativeMethod> natives) {
  for (const JNINativeMethod& native : natives) {
    Method* method = lookup_method(klass, native.name, native.signature);
    if (Observer* agents = observer; agents != nullptr && method != nullptr) {
      std::vector<std::string> prefixes = agents->native_prefixes();
      for (size_t i = prefixes.size(); i-- > 0 && !method->is(kNative);) {
        if (Method* wrapped = lookup_method(klass, concat(prefixes[i], method->name()), native.signature))
          method = wrapped;
      }
    }
    if (method == nullptr || !method->is(kNative)) {
      bool is_readable = is_valid_method_descriptor(native.signature);
      return raise(
          thread, errors::kNoSuchMethodError,
          concat("Method '", is_readable ? external_method(klass->name, native.name, native.signature) : native.name,
                 method == nullptr ? "' name or signature does not match" : "' is not declared as native"));
    }
    method->native_function = native.fnPtr;
  }
  return {};
}

Result<Handle<>> new_direct_buffer(Thread& thread, void* address, jlong capacity) {
  Class* klass = TRY(load_boot_class(thread, "java/nio/DirectByteBuffer"));
  return construct(thread, klass, "(JJ)V", {static_cast<i64>(address_of(address)), static_cast<i64>(capacity)});
}

/// A field of java.nio.Buffer, if the object is a direct buffer.
i64 direct_buffer_field(Object* buffer, Name name, Type type, i64 otherwise) {
  Class* direct = Loader::boot().find_class("sun/nio/ch/DirectBuffer");
  Class* base = Loader::boot().find_class("java/nio/Buffer");
  if (direct == nullptr || base == nullptr || !is_instance(buffer, direct) || !is_instance(buffer, base))
    return otherwise;
  return load_value(buffer, offset_of_field(base, name), type).as_long();
}

Result<Object*> module_of(Thread& thread, Object* mirror) {
  if (mirror == nullptr) return raise(thread, errors::kNullPointerException, "class is null");
  if (mirror->klass() != known::mirror_class) return raise(thread, errors::kIllegalArgumentException, "Invalid class");
  return known::mirror_module.get(mirror);
}

}  // namespace

void add_class_functions(JNINativeInterface_& table) {
  table.GetVersion = [](JNIEnv*) -> jint { return JNI_VERSION_24; };
  table.GetJavaVM = [](JNIEnv*, JavaVM** vm) -> jint {
    *vm = static_cast<JavaVM*>(java_vm);
    return JNI_OK;
  };
  table.DefineClass = [](JNIEnv* env, const char* name, jobject loader, const jbyte* bytes, jsize length) -> jclass {
    return in_vm(env, [&](Thread& thread) {
      Definition definition;
      definition.name = name != nullptr ? name : "";
      definition.source = "JNI";
      return define_class(thread, loader_of(object_of(loader)),
                          {reinterpret_cast<const u8*>(bytes), static_cast<size_t>(length)}, definition);
    });
  };
  table.FindClass = [](JNIEnv* env, const char* name) -> jclass {
    return in_vm(env, [&](Thread& thread) { return find_class(thread, name); });
  };
  table.GetSuperclass = [](JNIEnv* env, jclass klass) -> jclass {
    return in_vm(env, [&](Thread&) { return class_of(klass)->is_interface() ? nullptr : class_of(klass)->super; });
  };
  table.IsAssignableFrom = [](JNIEnv* env, jclass from, jclass to) -> jboolean {
    return in_vm(env, [&](Thread&) { return class_of(from)->is_subtype_of(class_of(to)); });
  };
  table.GetObjectClass = [](JNIEnv* env, jobject object) -> jclass {
    return in_vm(env, [&](Thread&) { return object_of(object)->klass(); });
  };
  table.IsInstanceOf = [](JNIEnv* env, jobject object, jclass klass) -> jboolean {
    return in_vm(
        env, [&](Thread&) { return object_of(object) == nullptr || is_instance(object_of(object), class_of(klass)); });
  };
  table.GetModule = [](JNIEnv* env, jclass klass) -> jobject {
    return in_vm(env, [&](Thread& thread) { return module_of(thread, object_of(klass)); });
  };
  table.IsVirtualThread = [](JNIEnv* env, jobject object) -> jboolean {
    Class* klass = Loader::boot().find_class("java/lang/BaseVirtualThread");
    return klass != nullptr && in_vm(env, [&](Thread&) { return is_instance(object_of(object), klass); });
  };

  table.RegisterNatives = [](JNIEnv* env, jclass klass, const JNINativeMethod* natives, jint count) {
    return in_vm(env, [&](Thread& thread) {
      return status_of(
          register_natives(thread, class_of(klass), {natives, static_cast<size_t>(std::max(count, jint{0}))}));
    });
  };
  table.UnregisterNatives = [](JNIEnv* env, jclass klass) -> jint {
    for (Method& method : in_vm(env, [&](Thread&) { return class_of(klass)->methods; })) {
      if (method.is(kNative)) method.native_function = nullptr;
    }
    return JNI_OK;
  };

  table.NewDirectByteBuffer = [](JNIEnv* env, void* address, jlong capacity) -> jobject {
    return in_vm(env, [&](Thread& thread) { return new_direct_buffer(thread, address, capacity); });
  };
  table.GetDirectBufferAddress = [](JNIEnv* env, jobject buffer) {
    return pointer_at<void>(
        in_vm(env, [&](Thread&) { return direct_buffer_field(object_of(buffer), "address", Type::Long, 0); }));
  };
  table.GetDirectBufferCapacity = [](JNIEnv* env, jobject buffer) -> jlong {
    return in_vm(env, [&](Thread&) { return direct_buffer_field(object_of(buffer), "capacity", Type::Int, -1); });
  };
}

}  // namespace carafe
