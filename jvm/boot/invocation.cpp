// JNI's Invocation API. A process can have one VM, once.
#include <jni.h>

#include <algorithm>

#include "base/flags.h"
#include "boot/start_up.h"
#include "jdk-lib/library.h"
#include "native/jni_support.h"
#include "native/native_methods.h"
#include "runtime/footprint.h"
#include "runtime/hooks.h"
#include "runtime/java_threads.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"
#include "serviceability/agents.h"

namespace carafe {
namespace {

enum class Life : u8 { NotCreated, Starting, Running, Ended };
std::atomic<Life> life = Life::NotCreated;

Result<void> give_java_thread(Thread& thread, const JavaVMAttachArgs* arguments, bool is_daemon) {
  HandleMark mark(thread);
  bool has_arguments = arguments != nullptr && is_supported_jni_version(arguments->version);
  Handle<> name, group;
  if (has_arguments && arguments->name != nullptr)
    name = thread.handle(TRY(make_string(thread, Name(arguments->name))));
  if (has_arguments) group = handle_of(arguments->group);
  return create_java_thread(thread, group.is_null() ? thread.handle(jdk::main_thread_group()) : group, name, is_daemon);
}

template <bool kIsDaemon>
jint attach(JavaVM* /*vm*/, void** env, void* arguments) {
  if (life != Life::Starting && life != Life::Running) return JNI_ERR;
  if (Thread::current() == nullptr) {
    Thread& thread = Thread::attach();
    on_thread_start(thread);
    if (!give_java_thread(thread, static_cast<JavaVMAttachArgs*>(arguments), kIsDaemon).ok()) {
      thread.detach();
      return JNI_ERR;
    }
    if (Observer* agents = observer) agents->thread_started(thread);
    thread.become_safe();
  }
  *env = env_of(*Thread::current());
  return JNI_OK;
}

jint detach(JavaVM* /*vm*/) {
  Thread* thread = Thread::current();
  if (thread == nullptr || life == Life::Ended) return JNI_OK;
  if (thread->last_frame != nullptr) return JNI_ERR;
  thread->become_running();
  end_java_thread(*thread);
  thread->detach();
  return JNI_OK;
}

jint get_env(JavaVM* /*vm*/, void** env, jint version) {
  *env = nullptr;
  if (life != Life::Ended) *env = tools::make_environment(version);
  if (*env != nullptr) return JNI_OK;
  if (Thread::current() == nullptr || life == Life::Ended) return JNI_EDETACHED;
  if (!is_supported_jni_version(version)) return JNI_EVERSION;
  *env = env_of(*Thread::current());
  return JNI_OK;
}

jint destroy(JavaVM* vm) {
  char name[] = "DestroyJavaVM";
  JavaVMAttachArgs arguments = {JNI_VERSION_1_2, name, nullptr};
  void* env = nullptr;
  if (life != Life::Running || attach<false>(vm, &env, &arguments) != JNI_OK) return JNI_ERR;
  Thread& thread = *Thread::current();
  if (thread.last_frame != nullptr) return JNI_ERR;
  thread.become_running();
  wait_for_other_threads(thread);
  jdk::shut_down(thread);
  thread.take_exception();
  if (Observer* agents = observer) agents->vm_ending(thread);
  end_java_thread(thread);
  if (flags.finish_compiling && hooks.compiler != nullptr) hooks.compiler->finish(thread);
  // The world is never started again, so daemon threads run no more Java code.
  static auto* const stopped = new StopTheWorld(thread);
  print_footprint_if_asked(*stopped);
  hooks.before_exit();
  life = Life::Ended;
  return JNI_OK;
}

const JNIInvokeInterface_ invoke_interface = {nullptr,       nullptr, nullptr, destroy,
                                              attach<false>, detach,  get_env, attach<true>};
JavaVM the_vm = {&invoke_interface};

}  // namespace

extern "C" {

JNIEXPORT jint JNICALL JNI_GetDefaultJavaVMInitArgs(void* arguments) {
  // Launchers ask for the default stack size through version 1.1's structure, which jni.h no longer has.
  struct FirstVersion {
    jint version;
    char** properties;
    jint check_source, native_stack_size, java_stack_size;
  };
  auto* first = static_cast<FirstVersion*>(arguments);
  if (first->version != JNI_VERSION_1_1) return is_supported_jni_version(first->version) ? JNI_OK : JNI_ERR;
  first->version = JNI_VERSION_1_2;
  first->java_stack_size = static_cast<jint>(flags.thread_stack_kilobytes * KB);
  return JNI_ERR;
}

JNIEXPORT jint JNICALL JNI_CreateJavaVM(JavaVM** vm, void** env, void* arguments) {
  const auto& options = *static_cast<JavaVMInitArgs*>(arguments);
  if (!is_supported_jni_version(options.version) || options.version == JNI_VERSION_1_1) return JNI_EVERSION;
  if (Life fresh = Life::NotCreated; !life.compare_exchange_strong(fresh, Life::Starting)) {
    return fresh == Life::Ended ? JNI_ERR : JNI_EEXIST;
  }
  java_vm = &the_vm;
  Thread* thread = start_vm(options);
  life = thread != nullptr ? Life::Running : Life::Ended;
  if (thread == nullptr) return JNI_ERR;
  thread->become_safe();
  *vm = &the_vm;
  *env = env_of(*thread);
  return JNI_OK;
}

JNIEXPORT jint JNICALL JNI_GetCreatedJavaVMs(JavaVM** vms, jsize capacity, jsize* count) {
  bool exists = life == Life::Running;
  if (count != nullptr) *count = exists ? 1 : 0;
  if (exists && capacity > 0) *vms = &the_vm;
  return JNI_OK;
}

}  // extern "C"
}  // namespace carafe
