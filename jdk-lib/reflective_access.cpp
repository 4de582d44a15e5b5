// java.lang.reflect.Array, and the calls that reflection makes without method handles: those early in start-up, and
// those of native methods.
#include "classfile/descriptor.h"
#include "jdk-lib/reflection.h"
#include "jdk-lib/support.h"
#include "runtime/initialization.h"
#include "runtime/members.h"

namespace carafe::jdk {
namespace {

constexpr size_t kMostDimensions = 255;

Thrown raise_mismatch(Thread& thread) {
  return raise(thread, errors::kIllegalArgumentException, "argument type mismatch");
}

/// A widening primitive conversion (JLS 5.1.2), or none.
Result<Value> widen(Thread& thread, Value value, Type from, Type to) {
  if (from == to && to != Type::Reference) return value;
  constexpr Name kByWidth = "BSIJFD";
  size_t source = kByWidth.find(from == Type::Char ? 'S' : letter_of(from)), target = kByWidth.find(letter_of(to));
  if (target == Name::npos || source >= target) return raise_mismatch(thread);
  if (from == Type::Float) return Value(double{value.as_float()});
  i64 whole = from == Type::Long ? value.as_long() : value.as_int();
  if (to == Type::Float) return Value(static_cast<float>(whole));
  if (to == Type::Double) return Value(static_cast<double>(whole));
  return to == Type::Long ? Value(whole) : value;
}

Result<Value> unbox_as(Thread& thread, Object* box, Type type) {
  if (box == nullptr) return raise(thread, errors::kIllegalArgumentException);
  Type boxed = boxed_type(box->klass());
  if (boxed == Type::Reference) return raise_mismatch(thread);
  return widen(thread, unbox(box), boxed, type);
}

Result<Array*> as_array(Thread& thread, jobject reference) {
  if (reference == nullptr) return raise(thread, errors::kNullPointerException);
  if (object_of(reference)->klass()->is_array()) return object_of<Array>(reference);
  return raise(thread, errors::kIllegalArgumentException, "Argument is not an array");
}

/// Good until the next safepoint.
struct Element {
  Value load() const { return load_value(array, offset, type); }
  void store(Value value) const { store_value(array, offset, type, value); }

  Array* array;
  size_t offset;
  Type type;
};

Result<Element> element_at(Thread& thread, jobject reference, jint index, bool must_be_primitive) {
  Array* array = TRY(as_array(thread, reference));
  Type type = array->klass()->type;
  if (must_be_primitive && type == Type::Reference) {
    return raise(thread, errors::kIllegalArgumentException, "Argument is not an array of primitive type");
  }
  if (index < 0 || index >= array->length()) return raise(thread, errors::kArrayIndexOutOfBoundsException);
  return Element{array, Array::elements_offset(type) + (static_cast<size_t>(index) << size_shift_of(type)), type};
}

Value value_of(jvalue value, Type type) {
  if (type == Type::Boolean) return Value(value.z != 0);
  if (type == Type::Byte) return Value(i32{value.b});
  if (type == Type::Char) return Value(i32{value.c});
  if (type == Type::Short) return Value(i32{value.s});
  return slots_of(type) == 1 ? Value(i32{value.i}) : Value(i64{value.j});
}

Result<Object*> new_array(Thread& thread, jclass component, std::span<const i32> lengths) {
  if (component == nullptr) return raise(thread, errors::kNullPointerException);
  if (lengths.empty() || lengths.size() > kMostDimensions) {
    return raise(thread, errors::kIllegalArgumentException, "Wrong number of dimensions");
  }
  for (i32 length : lengths) {
    if (length < 0) return raise(thread, errors::kNegativeArraySizeException, concat(length));
  }
  Class* klass = class_of(component);
  if (klass->type == Type::Void || klass->name.find_first_not_of('[') + lengths.size() > kMostDimensions) {
    return raise(thread, errors::kIllegalArgumentException);
  }
  for (size_t i = 0; i < lengths.size(); i++) klass = TRY(array_class_of(thread, klass));
  return TRY(allocate_multi_array(thread, klass, lengths));
}

Thrown raise_from_target(Thread& thread) {
  Handle<> cause = thread.handle(thread.take_exception());
  Class* wrapper = load_boot_class(thread, "java/lang/reflect/InvocationTargetException").value_or(nullptr);
  if (wrapper == nullptr) return {};
  Handle<> exception = construct(thread, wrapper, "(Ljava/lang/Throwable;)V", {cause}).value_or({});
  return exception.is_null() ? Thrown() : raise(thread, exception.get());
}

/// The receiver is null for a static method, and otherwise of the right class.
Result<Value> invoke(Thread& thread, Method* method, Handle<> receiver, Handle<ObjectArray> boxes) {
  i32 given = boxes.is_null() ? 0 : boxes->length(), wanted = parameter_count(method->descriptor());
  if (given != wanted) {
    return raise(thread, errors::kIllegalArgumentException,
                 concat("wrong number of arguments: ", given, " expected: ", wanted));
  }
  std::vector<Argument> arguments;
  if (!receiver.is_null()) arguments.emplace_back(receiver);
  size_t position = 0;
  for (Name parameter : Parameters(method->descriptor())) {
    Class* type = TRY(load_type(thread, *method->holder->loader, parameter));
    Object* given_value = boxes->get(position++);
    if (type->is_primitive()) {
      arguments.emplace_back(type->type, TRY(unbox_as(thread, given_value, type->type)));
    } else if (given_value == nullptr || is_instance(given_value, type)) {
      arguments.emplace_back(thread.handle(given_value));
    } else {
      return raise_mismatch(thread);
    }
  }
  if (!receiver.is_null() && !method->is_constructor()) {
    method = select_method(thread, receiver->klass(), dispatch_for(method->holder, method)).value_or(nullptr);
    if (method == nullptr) return raise_from_target(thread);
  }
  Result<Value> result = call_method(thread, method, arguments);
  return result.ok() ? result : raise_from_target(thread);
}

}  // namespace

JVM_EXPORT jobject JVM_InvokeMethod(JNIEnv* env, jobject reflected, jobject receiver, jobjectArray arguments) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    Method* method = reflected_method(object_of(reflected));
    TRY(initialize_class(thread, method->holder));
    if (method->is(kStatic)) {
      receiver = nullptr;
    } else if (receiver == nullptr) {
      return raise(thread, errors::kNullPointerException);
    } else if (!is_instance(object_of(receiver), method->holder)) {
      return raise(thread, errors::kIllegalArgumentException,
                   concat("object of type ", object_of(receiver)->klass()->external_name(), " is not an instance of ",
                          method->holder->external_name()));
    }
    Value result = TRY(invoke(thread, method, handle_of(receiver), handle_of<ObjectArray>(arguments)));
    if (method->result == Type::Void) return nullptr;
    return box(thread, method->result, result);
  });
}

JVM_EXPORT jobject JVM_NewInstanceFromConstructor(JNIEnv* env, jobject reflected, jobjectArray arguments) {
  return in_vm(env, [&](Thread& thread) -> Result<Handle<>> {
    Method* constructor = reflected_method(object_of(reflected));
    Class* klass = constructor->holder;
    TRY(initialize_class(thread, klass));
    if (klass->is(kAbstract)) return raise(thread, errors::kInstantiationException, klass->external_name());
    Handle<> object = thread.handle(TRY(allocate_instance(thread, klass)));
    TRY(invoke(thread, constructor, object, handle_of<ObjectArray>(arguments)));
    return object;
  });
}

JVM_EXPORT jint JVM_GetArrayLength(JNIEnv* env, jobject array) {
  return in_vm(env, [&](Thread& thread) -> Result<jint> { return TRY(as_array(thread, array))->length(); });
}

JVM_EXPORT jobject JVM_GetArrayElement(JNIEnv* env, jobject array, jint index) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    Element element = TRY(element_at(thread, array, index, false));
    return box(thread, element.type, element.load());
  });
}

/// The code is `newarray`'s.
JVM_EXPORT jvalue JVM_GetPrimitiveArrayElement(JNIEnv* env, jobject array, jint index, jint code) {
  return std::bit_cast<jvalue>(in_vm(env, [&](Thread& thread) -> Result<Value> {
                                 Element element = TRY(element_at(thread, array, index, true));
                                 return widen(thread, element.load(), element.type, static_cast<Type>(code));
                               }).bits);
}

JVM_EXPORT void JVM_SetArrayElement(JNIEnv* env, jobject array, jint index, jobject value) {
  in_vm(env, [&](Thread& thread) -> Result<void> {
    Element element = TRY(element_at(thread, array, index, false));
    if (element.type != Type::Reference) {
      element.store(TRY(unbox_as(thread, object_of(value), element.type)));
    } else if (value == nullptr || is_instance(object_of(value), element.array->klass()->component)) {
      element.store(Value(object_of(value)));
    } else {
      return raise(thread, errors::kIllegalArgumentException, "array element type mismatch");
    }
    return {};
  });
}

JVM_EXPORT void JVM_SetPrimitiveArrayElement(JNIEnv* env, jobject array, jint index, jvalue value, u8 code) {
  in_vm(env, [&](Thread& thread) -> Result<void> {
    Element element = TRY(element_at(thread, array, index, true));
    auto type = static_cast<Type>(code);
    element.store(TRY(widen(thread, value_of(value, type), type, element.type)));
    return {};
  });
}

JVM_EXPORT jobject JVM_NewArray(JNIEnv* env, jclass component, jint length) {
  return in_vm(env, [&](Thread& thread) { return new_array(thread, component, {&length, 1}); });
}

JVM_EXPORT jobject JVM_NewMultiArray(JNIEnv* env, jclass component, jintArray dimensions) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    std::span<i32> lengths = static_cast<IntArray*>(TRY(as_array(thread, dimensions)))->elements();
    return new_array(thread, component, std::vector(lengths.begin(), lengths.end()));
  });
}

}  // namespace carafe::jdk
