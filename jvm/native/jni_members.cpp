// JNI's functions on methods and fields. Each typed family is one template.
#include <cstdarg>

#include "classfile/descriptor.h"
#include "native/jni_table.h"
#include "native/native_methods.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/members.h"

namespace carafe {
namespace {

enum class Call : u8 { Virtual, Nonvirtual, Static, New };

/// Arguments as an array of jvalue or as C's variable arguments, which arrive promoted.
struct ArgumentSource {
  Argument next(Type type) {
    jvalue value = array != nullptr ? *array++ : read(type);
    switch (type) {
      case Type::Reference: return handle_of(value.l);
      case Type::Boolean: return value.z != 0;
      case Type::Byte: return i32{value.b};
      case Type::Char: return i32{value.c};
      case Type::Short: return i32{value.s};
      default: return {type, Value(static_cast<i64>(value.j))};
    }
  }

  jvalue read(Type type) const {
    jvalue value = {.j = 0};
    switch (type) {
      case Type::Reference: value.l = va_arg(*list, jobject); break;
      case Type::Long: value.j = va_arg(*list, jlong); break;
      case Type::Float: value.f = static_cast<jfloat>(va_arg(*list, double)); break;
      case Type::Double: value.d = va_arg(*list, double); break;
      default: value.i = va_arg(*list, jint);
    }
    return value;
  }

  const jvalue* array;
  va_list* list;
};

Result<Object*> allocate_object(Thread& thread, Class* klass) {
  if (klass->is(kAbstract) || klass->is_interface())
    return raise(thread, errors::kInstantiationException, klass->external_name());
  if (klass == known::mirror_class) return raise(thread, "java/lang/IllegalAccessException", klass->external_name());
  TRY(initialize_class(thread, klass));
  return allocate_instance(thread, klass);
}

Result<Value> invoke(Thread& thread, Call kind, jobject target, Method* method, ArgumentSource source) {
  // Calling with an exception pending is a misuse that HotSpot lets pass: the exception is there again afterwards.
  Handle<> earlier = thread.handle(thread.take_exception());
  Handle<> receiver =
      kind == Call::New ? thread.handle(TRY(allocate_object(thread, class_of(target)))) : handle_of(target);
  constexpr size_t kFew = 8;
  Argument few[kFew];
  std::vector<Argument> many(method->argument_slots > kFew ? method->argument_slots : 0);
  Argument* first = many.empty() ? few : many.data();
  Argument* end = first;
  if (kind != Call::Static) {
    if (receiver.is_null()) return raise(thread, errors::kNullPointerException);
    *end++ = receiver;
  }
  if (method->argument_slots > end - first) {
    for (Name parameter : Parameters(method->descriptor())) *end++ = source.next(type_of(parameter[0]));
  }
  if (kind == Call::Virtual)
    method = TRY(select_method(thread, receiver->klass(), dispatch_for(method->holder, method)));
  Value result = TRY(call_method(thread, method, std::span<const Argument>(first, end)));
  thread.pending_exception = earlier.get();
  return kind == Call::New ? Value(receiver.get()) : result;
}

template <class T>
T as_jni(Thread& thread, Value value) {
  if constexpr (std::is_same_v<T, jobject>) {
    return Local(thread, value.object());
  } else if constexpr (!std::is_void_v<T>) {
    T result;
    std::memcpy(&result, &value.bits, sizeof result);
    return result;
  }
}

template <class T>
Value from_jni(T given) {
  Value value;
  if constexpr (std::is_same_v<T, jobject>) {
    value = Value(object_of(given));
  } else {
    std::memcpy(&value.bits, &given, sizeof given);
  }
  return value;
}

[[gnu::noinline]] Value invoke_or_zero(Thread& thread, Call kind, jobject target, jmethodID method,
                                       ArgumentSource source) {
  HandleMark mark(thread);
  return invoke(thread, kind, target, reinterpret_cast<Method*>(method), source).value_or({});
}

/// `Target` is jobject or jclass, and `Unused` the class that a nonvirtual call also names.
template <class T, Call kKind, class Target, class... Unused>
struct Caller {
  static T call(JNIEnv* env, Target target, jmethodID method, ArgumentSource source) {
    RunningScope running(thread_of(env));
    return as_jni<T>(thread_of(env), invoke_or_zero(thread_of(env), kKind, target, method, source));
  }

  struct List {
    ~List() { va_end(arguments); }
    va_list arguments;
  };

  static T with_array(JNIEnv* env, Target target, Unused... /*unused*/, jmethodID method, const jvalue* arguments) {
    return call(env, target, method, {arguments, nullptr});
  }
  static T with_list(JNIEnv* env, Target target, Unused... /*unused*/, jmethodID method, va_list arguments) {
    List list;
    va_copy(list.arguments, arguments);
    return call(env, target, method, {nullptr, &list.arguments});
  }
  static T with_ellipsis(JNIEnv* env, Target target, Unused... /*unused*/, jmethodID method, ...) {
    List list;
    va_start(list.arguments, method);
    return call(env, target, method, {nullptr, &list.arguments});
  }
};

Object* field_base(jobject target, const Field* field) {
  return field->is(kStatic) ? field->holder->mirror() : object_of(target);
}

template <class T, class Target>
T get_field(JNIEnv* env, Target target, jfieldID id) {
  RunningScope running(thread_of(env));
  auto* field = reinterpret_cast<Field*>(id);
  return as_jni<T>(thread_of(env), load_value(field_base(target, field), field->offset, field->type));
}

template <class T, class Target>
void set_field(JNIEnv* env, Target target, jfieldID id, T value) {
  RunningScope running(thread_of(env));
  auto* field = reinterpret_cast<Field*>(id);
  store_value(field_base(target, field), field->offset, field->type, from_jni(value));
}

Result<Method*> find_method(Thread& thread, Class* klass, Name name, Name descriptor, bool is_static) {
  TRY(initialize_class(thread, klass));
  Method* method =
      name.starts_with('<') ? klass->find_method(name, descriptor) : lookup_method(klass, name, descriptor);
  if (method != nullptr && method->is(kStatic) == is_static) return method;
  return raise(thread, errors::kNoSuchMethodError,
               concat(is_static ? "static " : "", klass->descriptor(), '.', name, descriptor));
}

Result<Field*> find_field(Thread& thread, Class* klass, Name name, Name descriptor, bool is_static) {
  TRY(initialize_class(thread, klass));
  for (Class* start = klass; start != nullptr; start = start->super) {
    Field* field = lookup_field(start, name, descriptor);
    if (field != nullptr && field->is(kStatic) == is_static) return field;
  }
  return raise(thread, errors::kNoSuchFieldError, concat(klass->external_name(), '.', name, ' ', descriptor));
}

template <class Id, auto kFind, bool kIsStatic>
Id member_id(JNIEnv* env, jclass klass, const char* name, const char* descriptor) {
  return reinterpret_cast<Id>(
      in_vm(env, [&](Thread& thread) { return kFind(thread, class_of(klass), name, descriptor, kIsStatic); }));
}

/// An id may be used without further checks, so its class is initialized first.
template <class Id, class Member>
Id reflected_id(JNIEnv* env, jobject reflected, Member* (*member_of)(Object*)) {
  return reinterpret_cast<Id>(in_vm(env, [&](Thread& thread) -> Result<Member*> {
    Member* member = member_of(object_of(reflected));
    TRY(initialize_class(thread, member->holder));
    return member;
  }));
}

}  // namespace

void add_member_functions(JNINativeInterface_& table) {
  table.GetMethodID = member_id<jmethodID, find_method, false>;
  table.GetStaticMethodID = member_id<jmethodID, find_method, true>;
  table.GetFieldID = member_id<jfieldID, find_field, false>;
  table.GetStaticFieldID = member_id<jfieldID, find_field, true>;
  table.FromReflectedMethod = [](JNIEnv* env, jobject method) {
    return reflected_id<jmethodID>(env, method, native_hooks.reflected_method);
  };
  table.FromReflectedField = [](JNIEnv* env, jobject field) {
    return reflected_id<jfieldID>(env, field, native_hooks.reflected_field);
  };
  table.ToReflectedMethod = [](JNIEnv* env, jclass, jmethodID id, jboolean) -> jobject {
    return in_vm(env,
                 [&](Thread& thread) { return native_hooks.reflect_method(thread, reinterpret_cast<Method*>(id)); });
  };
  table.ToReflectedField = [](JNIEnv* env, jclass, jfieldID id, jboolean) -> jobject {
    return in_vm(env, [&](Thread& thread) { return native_hooks.reflect_field(thread, reinterpret_cast<Field*>(id)); });
  };
  table.AllocObject = [](JNIEnv* env, jclass klass) -> jobject {
    return in_vm(env, [&](Thread& thread) { return allocate_object(thread, class_of(klass)); });
  };

#define THREE_FORMS(function, ...)                     \
  table.function = Caller<__VA_ARGS__>::with_ellipsis; \
  table.function##V = Caller<__VA_ARGS__>::with_list;  \
  table.function##A = Caller<__VA_ARGS__>::with_array;
#define CALLS(name, type)                                                            \
  THREE_FORMS(Call##name##Method, type, Call::Virtual, jobject)                      \
  THREE_FORMS(CallNonvirtual##name##Method, type, Call::Nonvirtual, jobject, jclass) \
  THREE_FORMS(CallStatic##name##Method, type, Call::Static, jclass)
#define CALLS_AND_FIELDS(name, type)                      \
  CALLS(name, type)                                       \
  table.Get##name##Field = get_field<type, jobject>;      \
  table.Set##name##Field = set_field<type, jobject>;      \
  table.GetStatic##name##Field = get_field<type, jclass>; \
  table.SetStatic##name##Field = set_field<type, jclass>;
  THREE_FORMS(NewObject, jobject, Call::New, jclass)
  CALLS(Void, void)
  CALLS_AND_FIELDS(Object, jobject)
  CARAFE_JNI_PRIMITIVES(CALLS_AND_FIELDS)
#undef CALLS_AND_FIELDS
#undef CALLS
#undef THREE_FORMS
}

}  // namespace carafe
