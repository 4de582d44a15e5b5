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
  Value next(Type type) {
    jvalue value = array != nullptr ? *array++ : read(type);
    switch (type) {
      case Type::Reference: return Value(object_of(value.l));
      case Type::Boolean: return Value(value.z != 0);
      case Type::Byte: return Value(i32{value.b});
      case Type::Char: return Value(i32{value.c});
      case Type::Short: return Value(i32{value.s});
      default: return Value(static_cast<i64>(value.j));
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

Result<Method*> select_for(Thread& thread, Class* receiver, Method* method) {
  if (!method->holder->is_interface() && method->vtable_index != Method::kNoVtableIndex) {
    Method* selected = receiver->vtable()[method->vtable_index];
    if (!selected->is(kAbstract)) return selected;
  }
  return select_method(thread, receiver, dispatch_for(method->holder, method));
}

Result<Value> invoke(Thread& thread, Call kind, jobject target, Method* method, ArgumentSource source) {
  // Calling with an exception pending is a misuse that HotSpot lets pass: the exception is there again afterwards.
  Handle<> earlier = thread.handle(thread.take_exception());
  Handle<> receiver =
      kind == Call::New ? thread.handle(TRY(allocate_object(thread, class_of(target)))) : handle_of(target);
  if (kind != Call::Static && receiver.is_null()) return raise(thread, errors::kNullPointerException);
  if (kind == Call::Virtual) method = TRY(select_for(thread, receiver->klass(), method));
  u64 slots[kMostArgumentSlots];
  size_t count = 0;
  if (kind != Call::Static) slots[count++] = address_of(receiver.get());
  if (count < method->argument_slots) {
    for (const char* letter = method->descriptor().data() + 1; *letter != ')'; letter++) {
      Type type = type_of(*letter);
      if (slots_of(type) == 2) slots[count++] = 0;
      slots[count++] = source.next(type).bits;
      while (*letter == '[') letter++;
      if (*letter == 'L') letter = std::strchr(letter, ';');
    }
  }
  Value result = TRY(call_with_slots(thread, method, slots));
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

/// Target is jclass for a static field.
template <class T, class Target>
auto& field_at(Target target, jfieldID id) {
  const auto* field = reinterpret_cast<const Field*>(id);
  Object* base = std::is_same_v<Target, jclass> ? field->holder->mirror() : object_of(target);
  return base->at<std::conditional_t<std::is_same_v<T, jobject>, HeapRef, volatile T>>(field->offset);
}

template <class T, class Target>
T get_field(JNIEnv* env, Target target, jfieldID id) {
  RunningScope running(thread_of(env));
  if constexpr (std::is_same_v<T, jobject>) {
    return Local(thread_of(env), field_at<T>(target, id).get());
  } else {
    return field_at<T>(target, id);
  }
}

template <class T, class Target>
void set_field(JNIEnv* env, Target target, jfieldID id, T value) {
  RunningScope running(thread_of(env));
  if constexpr (std::is_same_v<T, jobject>) {
    heap::store(field_at<T>(target, id), object_of(value));
  } else {
    if constexpr (std::is_same_v<T, jboolean>) value &= 1;
    field_at<T>(target, id) = value;
  }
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
