// Object, String.intern, System.arraycopy and java.lang.ref.
#include "base/flags.h"
#include "jdk-lib/support.h"
#include "runtime/arrays.h"
#include "runtime/monitors.h"

namespace carafe::jdk {

JVM_EXPORT jint JVM_IHashCode(JNIEnv* env, jobject object) {
  return in_vm(env, [&](Thread& thread) { return object != nullptr ? identity_hash(thread, object_of(object)) : 0; });
}

JVM_EXPORT jstring JVM_InternString(JNIEnv* env, jstring string) {
  return in_vm(env, [&](Thread&) { return intern(object_of(string)); });
}

JVM_EXPORT void JVM_ArrayCopy(JNIEnv* env, jclass /*system*/, jobject source, jint source_at, jobject target,
                              jint target_at, jint length) {
  in_vm(env, [&](Thread& thread) {
    return copy_array(thread, object_of(source), source_at, object_of(target), target_at, length);
  });
}

JVM_EXPORT jobject JVM_GetAndClearReferencePendingList(JNIEnv* env) {
  return in_vm(env, [](Thread&) { return std::exchange(heap::pending_references(), nullptr); });
}

JVM_EXPORT jboolean JVM_HasReferencePendingList(JNIEnv* env) {
  return in_vm(env, [](Thread&) { return heap::pending_references() != nullptr; });
}

JVM_EXPORT void JVM_WaitForReferencePendingList(JNIEnv* env) { in_vm(env, wait_for_pending_references); }

/// Later updates of the library have a native `Reference.get0`.
JVM_EXPORT jobject JVM_ReferenceGet(JNIEnv* env, jobject reference) {
  return in_vm(env, [&](Thread&) { return known::reference_referent.get(object_of(reference)); });
}

JVM_EXPORT jboolean JVM_ReferenceRefersTo(JNIEnv* env, jobject reference, jobject object) {
  return in_vm(env, [&](Thread&) { return known::reference_referent.get(object_of(reference)) == object_of(object); });
}

JVM_EXPORT jboolean JVM_PhantomReferenceRefersTo(JNIEnv* env, jobject reference, jobject object) {
  return JVM_ReferenceRefersTo(env, reference, object);
}

JVM_EXPORT void JVM_ReferenceClear(JNIEnv* env, jobject reference) {
  in_vm(env, [&](Thread&) { known::reference_referent.set(object_of(reference), nullptr); });
}

JVM_EXPORT jboolean JVM_IsFinalizationEnabled(JNIEnv* /*env*/) { return flags.finalization; }
/// For statistics, which nobody keeps.
JVM_EXPORT void JVM_ReportFinalizationComplete(JNIEnv* /*env*/, jobject /*finalized*/) {}

namespace {

jclass get_class(JNIEnv* env, jobject self) {
  return in_vm(env, [&](Thread&) { return object_of(self)->klass(); });
}

jobject clone(JNIEnv* env, jobject self) {
  return in_vm(env, [&](Thread& thread) { return clone_object(thread, handle_of(self)); });
}

template <bool kAll>
void notify(JNIEnv* env, jobject self) {
  in_vm(env, [&](Thread& thread) { return monitor_notify(thread, object_of(self), kAll); });
}

}  // namespace

Builtins object_builtins() {
  static const Builtin table[] = {{"getClass", get_class},
                                  {"hashCode", JVM_IHashCode},
                                  {"clone", clone},
                                  {"notify", notify<false>},
                                  {"notifyAll", notify<true>}};
  return table;
}

}  // namespace carafe::jdk
