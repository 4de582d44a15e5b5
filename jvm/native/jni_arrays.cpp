// JNI's functions on arrays and strings.
#include <algorithm>

#include "heap/barrier.h"
#include "native/jni_table.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

namespace carafe {
namespace {

/// A copy for native code, with a zero after it, to be freed with `release_copy`.
template <class T, class Range>
T* copy_for_native(const Range& range, jboolean* is_copy) {
  if (is_copy != nullptr) *is_copy = JNI_TRUE;
  T* copy = new T[range.size() + 1];
  static_assert(sizeof range[0] == sizeof(T));
  std::memcpy(copy, range.data(), range.size() * sizeof(T));
  copy[range.size()] = 0;
  return copy;
}

template <class T>
void release_copy(JNIEnv* /*env*/, jstring /*string*/, const T* copy) {
  delete[] copy;
}

[[gnu::cold, gnu::noinline]] void raise_bad_region(Thread& thread, jsize start, jsize count, jsize length) {
  HandleMark mark(thread);
  (void)raise(thread, errors::kArrayIndexOutOfBoundsException,
              count < 0
                  ? concat("Length ", count, " is negative")
                  : concat("Array region ", start, "..", i64{start} + count, " out of bounds for length ", length));
}

/// Empty if it has raised.
template <class T>
std::span<T> region_of(Thread& thread, jarray reference, jsize start, jsize count) {
  auto* array = object_of<ArrayOf<T>>(reference);
  if ((start | count) >= 0 && count <= array->length() - start) return array->elements().subspan(start, count);
  raise_bad_region(thread, start, count, array->length());
  return {};
}

template <Type kType, class T, class JniArray>
struct PrimitiveArrays {
  static JniArray make(JNIEnv* env, jsize length) {
    return in_vm(env, [&](Thread& thread) { return allocate_primitive_array(thread, kType, length); });
  }
  static T* get_elements(JNIEnv* env, JniArray array, jboolean* is_copy) {
    return in_vm(env, [&](Thread&) { return copy_for_native<T>(object_of<ArrayOf<T>>(array)->elements(), is_copy); });
  }
  static void release_elements(JNIEnv* env, JniArray array, T* copy, jint mode) {
    in_vm(env, [&](Thread&) {
      std::span<T> elements = object_of<ArrayOf<T>>(array)->elements();
      if (mode != JNI_ABORT) std::copy_n(copy, elements.size(), elements.begin());
    });
    if (mode != JNI_COMMIT) delete[] copy;
  }
  static void get_region(JNIEnv* env, JniArray array, jsize start, jsize count, T* to) {
    RunningScope running(thread_of(env));
    std::ranges::copy(region_of<T>(thread_of(env), array, start, count), to);
  }
  static void set_region(JNIEnv* env, JniArray array, jsize start, jsize count, const T* from) {
    RunningScope running(thread_of(env));
    std::span<T> region = region_of<T>(thread_of(env), array, start, count);
    std::copy_n(from, region.size(), region.begin());
  }
};

Result<HeapRef*> element_at(Thread& thread, jobjectArray array, jsize index) {
  std::span<HeapRef> elements = object_of<ObjectArray>(array)->elements();
  if (static_cast<u32>(index) < elements.size()) return &elements[index];
  return raise(thread, errors::kArrayIndexOutOfBoundsException,
               concat("Index ", index, " out of bounds for length ", elements.size()));
}

Result<void> set_element(Thread& thread, jobjectArray array, jsize index, Object* value) {
  HeapRef* slot = TRY(element_at(thread, array, index));
  Class* klass = object_of(array)->klass();
  if (value != nullptr && !is_instance(value, klass->component)) {
    std::string target = klass->source_name();
    target.insert(target.find('[') + 1, concat(index));
    return raise(thread, errors::kArrayStoreException,
                 concat("type mismatch: can not store ", value->klass()->external_name(), " to ", target));
  }
  heap::store(*slot, value);
  return {};
}

Result<std::u16string> string_region(Thread& thread, jstring string, jsize start, jsize count) {
  if (start < 0 || count < 0 || i64{start} + count > string_length(object_of(string))) {
    return raise(thread, errors::kStringIndexOutOfBoundsException);
  }
  return string_to_utf16(object_of(string), start, count);
}

const jchar* string_chars(JNIEnv* env, jstring string, jboolean* is_copy) {
  return in_vm(env, [&](Thread&) { return copy_for_native<jchar>(string_to_utf16(object_of(string)), is_copy); });
}

jlong utf8_length(JNIEnv* env, jstring string) {
  std::string room;
  return in_vm(env, [&](Thread&) { return static_cast<jlong>(string_as_utf8(object_of(string), room).size()); });
}

void add_string_functions(JNINativeInterface_& table) {
  table.NewString = [](JNIEnv* env, const jchar* chars, jsize length) -> jstring {
    return in_vm(env, [&](Thread& thread) {
      return make_string(thread, std::u16string_view(reinterpret_cast<const char16_t*>(chars), length));
    });
  };
  table.NewStringUTF = [](JNIEnv* env, const char* text) -> jstring {
    if (text == nullptr) return nullptr;
    return in_vm(env, [&](Thread& thread) { return make_string(thread, Name(text)); });
  };
  table.GetStringLength = [](JNIEnv* env, jstring string) -> jsize {
    return in_vm(env, [&](Thread&) { return string_length(object_of(string)); });
  };
  table.GetStringUTFLengthAsLong = utf8_length;
  table.GetStringUTFLength = [](JNIEnv* env, jstring string) {
    return static_cast<jsize>(std::min<jlong>(utf8_length(env, string), INT32_MAX - 1));
  };
  table.GetStringChars = table.GetStringCritical = string_chars;
  table.ReleaseStringChars = table.ReleaseStringCritical = release_copy<jchar>;
  table.GetStringUTFChars = [](JNIEnv* env, jstring string, jboolean* is_copy) -> const char* {
    std::string room;
    return in_vm(env, [&](Thread&) { return copy_for_native<char>(string_as_utf8(object_of(string), room), is_copy); });
  };
  table.ReleaseStringUTFChars = release_copy<char>;
  table.GetStringRegion = [](JNIEnv* env, jstring string, jsize start, jsize count, jchar* to) {
    in_vm(env,
          [&](Thread& thread) { std::ranges::copy(string_region(thread, string, start, count).value_or({}), to); });
  };
  table.GetStringUTFRegion = [](JNIEnv* env, jstring string, jsize start, jsize count, char* to) {
    in_vm(env, [&](Thread& thread) -> Result<void> {
      std::string text = encode_modified_utf8(TRY(string_region(thread, string, start, count)));
      if (to != nullptr) std::memcpy(to, text.c_str(), text.size() + 1);
      return {};
    });
  };
}

}  // namespace

void add_array_functions(JNINativeInterface_& table) {
  add_string_functions(table);
#define X(name, type)                                                                                    \
  table.New##name##Array = PrimitiveArrays<Type::name, type, type##Array>::make;                         \
  table.Get##name##ArrayElements = PrimitiveArrays<Type::name, type, type##Array>::get_elements;         \
  table.Release##name##ArrayElements = PrimitiveArrays<Type::name, type, type##Array>::release_elements; \
  table.Get##name##ArrayRegion = PrimitiveArrays<Type::name, type, type##Array>::get_region;             \
  table.Set##name##ArrayRegion = PrimitiveArrays<Type::name, type, type##Array>::set_region;
  CARAFE_JNI_PRIMITIVES(X)
#undef X

  table.GetArrayLength = [](JNIEnv* env, jarray array) -> jsize {
    return in_vm(env, [&](Thread&) { return object_of<Array>(array)->length(); });
  };
  table.NewObjectArray = [](JNIEnv* env, jsize length, jclass component, jobject initial) -> jobjectArray {
    return in_vm(env, [&](Thread& thread) -> Result<Object*> {
      ObjectArray* array = TRY(allocate_object_array(thread, class_of(component), length));
      for (jsize i = 0; initial != nullptr && i < length; i++) heap::store(array, i, object_of(initial));
      return array;
    });
  };
  table.GetObjectArrayElement = [](JNIEnv* env, jobjectArray array, jsize index) -> jobject {
    return in_vm(env, [&](Thread& thread) -> Result<Object*> { return TRY(element_at(thread, array, index))->get(); });
  };
  table.SetObjectArrayElement = [](JNIEnv* env, jobjectArray array, jsize index, jobject value) {
    in_vm(env, [&](Thread& thread) { return set_element(thread, array, index, object_of(value)); });
  };

  table.GetPrimitiveArrayCritical = [](JNIEnv* env, jarray reference, jboolean* is_copy) -> void* {
    if (is_copy != nullptr) *is_copy = JNI_FALSE;
    return in_vm(env, [&](Thread&) {
      auto* array = object_of<Array>(reference);
      heap::pin(array);
      return array->data(array->klass()->type);
    });
  };
  table.ReleasePrimitiveArrayCritical = [](JNIEnv* env, jarray array, void*, jint) {
    in_vm(env, [&](Thread&) { heap::unpin(object_of(array)); });
  };
}

}  // namespace carafe
