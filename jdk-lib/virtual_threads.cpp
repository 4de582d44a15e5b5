// jdk.internal.vm.Continuation and java.lang.VirtualThread.
#include "jdk-lib/support.h"
#include "runtime/virtual_monitors.h"

namespace carafe::jdk {
namespace {

template <int kChange>
void change_pins(JNIEnv* env, jclass /*holder*/) {
  in_vm(env, [](Thread& thread) {
    if (thread.continuation == nullptr) return;
    u32& pins = thread.continuation->pins;
    if (pins == (kChange < 0 ? 0 : UINT32_MAX)) {
      raise(thread, errors::kIllegalStateException, kChange < 0 ? "not pinned" : "pin overflow");
    } else {
      pins += kChange;
    }
  });
}

jint pinning(JNIEnv* env, jclass /*holder*/, jobject /*scope*/) {
  return in_vm(
      env, [](Thread& thread) { return thread.continuation != nullptr ? static_cast<jint>(pinning_of(thread)) : 0; });
}

}  // namespace

Builtins continuation_builtins() {
  static const Builtin table[] = {{"pin", change_pins<1>}, {"unpin", change_pins<-1>}, {"isPinned0", pinning}};
  return table;
}

JVM_EXPORT jboolean JVM_IsContinuationsSupported() { return JNI_TRUE; }
JVM_EXPORT void JVM_RegisterContinuationMethods(JNIEnv* /*env*/, jclass /*holder*/) {}

JVM_EXPORT jobject JVM_TakeVirtualThreadListToUnblock(JNIEnv* env, jclass /*holder*/) {
  return in_vm(env, take_threads_to_unblock);
}

JVM_EXPORT void JVM_VirtualThreadStart(JNIEnv* env) {
  in_vm(env, [](Thread& thread) { tools::announce_virtual_thread(thread, true); });
}
JVM_EXPORT void JVM_VirtualThreadEnd(JNIEnv* env) {
  in_vm(env, [](Thread& thread) { tools::announce_virtual_thread(thread, false); });
}

// Agents are not told of these, and there is no flight recorder.
JVM_EXPORT void JVM_VirtualThreadMount() {}
JVM_EXPORT void JVM_VirtualThreadUnmount() {}
JVM_EXPORT void JVM_VirtualThreadDisableSuspend() {}
JVM_EXPORT void JVM_VirtualThreadPinnedEvent() {}

}  // namespace carafe::jdk
