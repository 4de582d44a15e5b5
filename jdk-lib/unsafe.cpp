// jdk.internal.misc.Unsafe. A place is an object and an offset in it, or null and an address; a static field's object
// is its class's mirror.
#include <algorithm>
#include <cstdlib>

#include "jdk-lib/reflection.h"
#include "jdk-lib/support.h"
#include "os/system.h"
#include "runtime/initialization.h"
#include "runtime/java_threads.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {
namespace {

/// Good until the next safepoint.
template <class T = u8>
T* place(jobject base, jlong offset) {
  return pointer_at<T>(address_of(object_of(base)) + offset);
}

/// How values of a JNI type are stored.
template <class T>
struct Stored {
  using Bits = T;
  static T encode(T value) { return std::is_same_v<T, jboolean> ? static_cast<T>(value != 0) : value; }
  static T decode(T bits) { return encode(bits); }
  static void after_store(T* /*slot*/) {}
};

template <>
struct Stored<jobject> {
  using Bits = u32;
  static u32 encode(jobject value) { return HeapRef::to(object_of(value)).bits; }
  static Object* decode(u32 bits) { return HeapRef{bits}.get(); }
  static void after_store(u32* slot) { heap::dirty_card(slot); }
};

template <class T, int kOrder>
T get(JNIEnv* env, jobject /*unsafe*/, jobject base, jlong offset) {
  return in_vm(env, [&](Thread&) {
    typename Stored<T>::Bits bits;
    __atomic_load(place<typename Stored<T>::Bits>(base, offset), &bits, kOrder);
    return Stored<T>::decode(bits);
  });
}

template <class T, int kOrder>
void put(JNIEnv* env, jobject /*unsafe*/, jobject base, jlong offset, T value) {
  in_vm(env, [&](Thread&) {
    auto* slot = place<typename Stored<T>::Bits>(base, offset);
    auto bits = Stored<T>::encode(value);
    __atomic_store(slot, &bits, kOrder);
    Stored<T>::after_store(slot);
  });
}

/// Returns the bits that were there.
template <class T>
auto exchange_if(jobject base, jlong offset, T expected, T value) {
  auto* slot = place<typename Stored<T>::Bits>(base, offset);
  auto found = __sync_val_compare_and_swap(slot, Stored<T>::encode(expected), Stored<T>::encode(value));
  Stored<T>::after_store(slot);
  return found;
}

template <class T>
T compare_and_exchange(JNIEnv* env, jobject /*unsafe*/, jobject base, jlong offset, T expected, T value) {
  return in_vm(env, [&](Thread&) { return Stored<T>::decode(exchange_if(base, offset, expected, value)); });
}

template <class T>
jboolean compare_and_set(JNIEnv* env, jobject /*unsafe*/, jobject base, jlong offset, T expected, T value) {
  return in_vm(env, [&](Thread&) { return exchange_if(base, offset, expected, value) == Stored<T>::encode(expected); });
}

void full_fence(JNIEnv* /*env*/, jobject /*unsafe*/) { std::atomic_thread_fence(std::memory_order_seq_cst); }

// Native code may free what Java allocated, and the reverse, so this is the C library's memory.
jlong reallocate_memory(JNIEnv* /*env*/, jobject /*unsafe*/, jlong address, jlong bytes) {
  return static_cast<jlong>(address_of(std::realloc(pointer_at<void>(address), bytes)));
}
jlong allocate_memory(JNIEnv* env, jobject unsafe, jlong bytes) { return reallocate_memory(env, unsafe, 0, bytes); }
void free_memory(JNIEnv* /*env*/, jobject /*unsafe*/, jlong address) { std::free(pointer_at<void>(address)); }

void set_memory(JNIEnv* env, jobject /*unsafe*/, jobject base, jlong offset, jlong bytes, jbyte value) {
  in_vm(env, [&](Thread&) { std::memset(place(base, offset), value, bytes); });
}

void copy_memory(JNIEnv* env, jobject /*unsafe*/, jobject source, jlong source_at, jobject target, jlong target_at,
                 jlong bytes) {
  in_vm(env, [&](Thread&) { std::memmove(place(target, target_at), place(source, source_at), bytes); });
}

void copy_swapping(JNIEnv* env, jobject /*unsafe*/, jobject source, jlong source_at, jobject target, jlong target_at,
                   jlong bytes, jlong element_size) {
  in_vm(env, [&](Thread&) {
    u8* start = place(target, target_at);
    std::memmove(start, place(source, source_at), bytes);
    for (u8* element = start; element < start + bytes; element += element_size)
      std::reverse(element, element + element_size);
  });
}

jlong field_offset(JNIEnv* env, jobject field, bool is_static) {
  return in_vm(env, [&](Thread& thread) -> Result<jlong> {
    Field* found = reflected_field(object_of(field));
    if (found->is(kStatic) != is_static) return raise(thread, errors::kIllegalArgumentException);
    return jlong{found->offset};
  });
}
jlong instance_field_offset(JNIEnv* env, jobject /*unsafe*/, jobject field) { return field_offset(env, field, false); }
jlong static_field_offset(JNIEnv* env, jobject /*unsafe*/, jobject field) { return field_offset(env, field, true); }

jlong named_field_offset(JNIEnv* env, jobject /*unsafe*/, jclass holder, jstring name) {
  return in_vm(env, [&](Thread& thread) -> Result<jlong> {
    std::string text = string_to_utf8(object_of(name));
    for (const Field& field : class_of(holder)->fields) {
      if (field.name() == text) return jlong{field.offset};
    }
    return raise(thread, errors::kInternalError, text);
  });
}

jobject static_field_base(JNIEnv* env, jobject /*unsafe*/, jobject field) {
  return in_vm(env, [&](Thread& thread) -> Result<Class*> {
    Field* found = reflected_field(object_of(field));
    if (!found->is(kStatic)) return raise(thread, errors::kIllegalArgumentException);
    return found->holder.get();
  });
}

jint about_elements(JNIEnv* env, jclass mirror, jint (*answer)(Type element)) {
  return in_vm(env, [&](Thread& thread) -> Result<jint> {
    if (!class_of(mirror)->is_array()) return raise(thread, errors::kIllegalArgumentException, "not an array class");
    return answer(class_of(mirror)->type);
  });
}
jint array_base(JNIEnv* env, jobject /*unsafe*/, jclass mirror) {
  return about_elements(env, mirror, [](Type element) { return static_cast<jint>(Array::elements_offset(element)); });
}
jint array_scale(JNIEnv* env, jobject /*unsafe*/, jclass mirror) { return about_elements(env, mirror, size_of); }

jboolean should_be_initialized(JNIEnv* env, jobject /*unsafe*/, jclass mirror) {
  return in_vm(env, [&](Thread&) { return class_of(mirror)->has_file() && !class_of(mirror)->is_initialized(); });
}

void ensure_initialized(JNIEnv* env, jobject /*unsafe*/, jclass mirror) {
  in_vm(env, [&](Thread& thread) {
    return class_of(mirror)->has_file() ? initialize_class(thread, class_of(mirror)) : Result<void>();
  });
}

jobject allocate(JNIEnv* env, jobject /*unsafe*/, jclass mirror) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    if (mirror == nullptr) return raise(thread, errors::kNullPointerException);
    Class* klass = class_of(mirror);
    if (klass == known::mirror_class) return raise(thread, "java/lang/IllegalAccessException", klass->external_name());
    if (!klass->has_file() || klass->is(kAbstract) || klass->is_interface()) {
      return raise(thread, errors::kInstantiationException, klass->external_name());
    }
    TRY(initialize_class(thread, klass));
    return allocate_instance(thread, klass);
  });
}

jclass define(JNIEnv* env, jobject /*unsafe*/, jstring name, jbyteArray array, jint offset, jint length, jobject loader,
              jobject domain) {
  std::vector<u8> bytes(length);
  env->GetByteArrayRegion(array, offset, length, reinterpret_cast<jbyte*>(bytes.data()));
  return in_vm(env, [&](Thread& thread) -> Result<Class*> {
    if (thread.has_exception()) return Thrown();
    std::string text = name != nullptr ? replace_all(string_to_utf8(object_of(name)), '.', '/') : "";
    Definition definition;
    definition.name = text;
    definition.protection_domain = handle_of(domain);
    return define_class(thread, loader_of(object_of(loader)), bytes, definition);
  });
}

void throw_exception(JNIEnv* env, jobject /*unsafe*/, jthrowable exception) {
  in_vm(env, [&](Thread& thread) {
    return exception != nullptr ? raise(thread, object_of(exception)) : raise(thread, errors::kNullPointerException);
  });
}

/// An absolute time is in milliseconds since 1970; a relative one in nanoseconds, and 0 is forever.
void park_thread(JNIEnv* env, jobject /*unsafe*/, jboolean is_absolute, jlong time) {
  constexpr i64 kNanosPerMilli = 1'000'000;
  i64 deadline = time == 0 ? os::kForever : deadline_after(std::max<i64>(time, 0));
  if (is_absolute != 0) {
    i64 now = os::wall_time() / kNanosPerMilli;
    deadline = deadline_after(time > now ? time - now : 0, kNanosPerMilli);
  }
  in_vm(env, [&](Thread& thread) { park(thread, deadline); });
}

void unpark_thread(JNIEnv* env, jobject /*unsafe*/, jobject java_thread) {
  in_vm(env, [&](Thread&) {
    Thread* target =
        is_instance(object_of(java_thread), known::thread_class) ? carafe::thread_of(object_of(java_thread)) : nullptr;
    if (target != nullptr) target->park_permit.unpark();
  });
}

jint load_average(JNIEnv* env, jobject /*unsafe*/, jdoubleArray averages, jint count) {
  return in_vm(
      env, [&](Thread&) { return os::load_averages(object_of<ArrayOf<double>>(averages)->elements().data(), count); });
}

bool is_accessing_scoped_memory(const Thread& thread) {
  constexpr int kDeepest = 10;
  ActivationWalker walker(thread);
  const Activation* frame = nullptr;
  for (int depth = 0; depth < kDeepest && (frame = walker.next()) != nullptr; depth++) {
    if (frame->method->has(kScoped)) return true;
  }
  return false;
}

/// The session is closed already, so no access begins; this waits for those that had begun.
void close_scope(JNIEnv* env, jobject /*self*/, jobject /*session*/, jobject /*error*/) {
  in_vm(env, [](Thread& thread) {
    std::vector<Thread*> inside;
    for (bool is_first = true; is_first || !inside.empty(); is_first = false) {
      if (!is_first) os::yield();
      StopTheWorld world(thread);
      std::vector<Thread*> earlier = std::exchange(inside, {});
      for (Thread* other : world.threads()) {
        bool was_inside = is_first || std::ranges::find(earlier, other) != earlier.end();
        if (other != &thread && was_inside && is_accessing_scoped_memory(*other)) inside.push_back(other);
      }
    }
  });
}

}  // namespace

Builtins unsafe_builtins() {
#define ACCESS(name, type)                                                                \
  {"get" #name, get<type, __ATOMIC_RELAXED>}, {"put" #name, put<type, __ATOMIC_RELAXED>}, \
      {"get" #name "Volatile", get<type, __ATOMIC_SEQ_CST>}, {"put" #name "Volatile", put<type, __ATOMIC_SEQ_CST>},
#define PRIMITIVE_ACCESS(name, stored, letter, keyword) ACCESS(name, j##keyword)
#define ATOMIC(name, type) \
  {"compareAndSet" #name, compare_and_set<type>}, {"compareAndExchange" #name, compare_and_exchange<type>},
  static const Builtin table[] = {{"fullFence", full_fence},
                                  {"allocateMemory0", allocate_memory},
                                  {"reallocateMemory0", reallocate_memory},
                                  {"freeMemory0", free_memory},
                                  {"setMemory0", set_memory},
                                  {"copyMemory0", copy_memory},
                                  {"copySwapMemory0", copy_swapping},
                                  {"objectFieldOffset0", instance_field_offset},
                                  {"objectFieldOffset1", named_field_offset},
                                  {"staticFieldOffset0", static_field_offset},
                                  {"staticFieldBase0", static_field_base},
                                  {"arrayBaseOffset0", array_base},
                                  {"arrayIndexScale0", array_scale},
                                  {"shouldBeInitialized0", should_be_initialized},
                                  {"ensureClassInitialized0", ensure_initialized},
                                  {"allocateInstance", allocate},
                                  {"defineClass0", define},
                                  {"throwException", throw_exception},
                                  {"park", park_thread},
                                  {"unpark", unpark_thread},
                                  {"getLoadAverage0", load_average},
                                  CARAFE_PRIMITIVES(PRIMITIVE_ACCESS) ACCESS(Reference, jobject) ATOMIC(Int, jint)
                                      ATOMIC(Long, jlong) ATOMIC(Reference, jobject)};
  return table;
}

Builtins scoped_memory_builtins() {
  static const Builtin table[] = {{"closeScope0", close_scope}};
  return table;
}

}  // namespace carafe::jdk
