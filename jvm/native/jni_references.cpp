// JNI's references, local frames, monitors and exceptions, and the table itself.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "native/jni_table.h"
#include "native/native_methods.h"
#include "runtime/exceptions.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"

namespace carafe {
namespace {

constexpr jint kMostLocals = 1 << 16;

struct JniState {
  std::vector<Root> entered_monitors;
};

JniState& state_of(Thread& thread) {
  if (thread.jni_state == nullptr) thread.jni_state = new JniState;
  return *static_cast<JniState*>(thread.jni_state);
}

Root slot_of(jobject reference) { return reinterpret_cast<Root>(reference); }

jobject new_root(JNIEnv* env, RootList& list, jobject reference) {
  RunningScope running(thread_of(env));
  Object* object = object_of(reference);
  return object != nullptr ? reinterpret_cast<jobject>(list.add(object)) : nullptr;
}

void delete_root(RootList& list, jobject reference) {
  if (reference != nullptr) list.remove(slot_of(reference));
}

jint push_local_frame(JNIEnv* env, jint capacity) {
  if (capacity < 0 || capacity > kMostLocals) return JNI_ERR;
  RunningScope running(thread_of(env));
  thread_of(env).handles.push_frame();
  return JNI_OK;
}

jobject pop_local_frame(JNIEnv* env, jobject kept) {
  Thread& thread = thread_of(env);
  RunningScope running(thread);
  Object* object = object_of(kept);
  thread.handles.pop_frame();
  return Local(thread, object);
}

jobjectRefType reference_type(JNIEnv* env, jobject reference) {
  Thread& thread = thread_of(env);
  Root slot = slot_of(reference);
  bool is_argument = address_of(slot) >= thread.stack.low && address_of(slot) < thread.stack.high;
  if (is_argument || thread.handles.contains(slot)) return JNILocalRefType;
  if (strong_roots().contains(slot)) return JNIGlobalRefType;
  return weak_roots().contains(slot) ? JNIWeakGlobalRefType : JNIInvalidRefType;
}

Result<void> enter_monitor(Thread& thread, Object* object) {
  if (object == nullptr) return raise(thread, errors::kNullPointerException);
  state_of(thread).entered_monitors.push_back(strong_roots().add(object));
  monitor_enter(thread, object);
  return {};
}

Result<void> exit_monitor(Thread& thread, Object* object) {
  if (object == nullptr) return raise(thread, errors::kNullPointerException);
  if (!monitor_exit(thread, object)) return raise_not_owner(thread);
  std::vector<Root>& entered = state_of(thread).entered_monitors;
  auto found = std::ranges::find_if(entered, [&](Root root) { return *root == object; });
  if (found != entered.end()) {
    strong_roots().remove(*found);
    entered.erase(found);
  }
  return {};
}

Result<void> throw_new(Thread& thread, Class* klass, const char* message) {
  thread.take_exception();
  Handle<> exception;
  if (message == nullptr) {
    exception = TRY(construct(thread, klass, "()V"));
  } else {
    exception = TRY(make_exception(thread, klass, message));
  }
  raise(thread, exception.get());
  return {};
}

void describe_pending(Thread& thread) {
  Handle<> exception = thread.handle(thread.take_exception());
  if (exception.is_null()) return;
  std::fprintf(stderr, "Exception in thread \"%s\" ",
               string_to_utf8(known::thread_name.get(thread.platform_thread)).c_str());
  call_virtual(thread, "printStackTrace", "()V", {exception}).leave_pending();
  thread.take_exception();
}

[[noreturn]] void fatal_error(JNIEnv* env, const char* message) {
  std::printf("FATAL ERROR in native method: %s\n", message);
  RunningScope running(thread_of(env));
  ActivationWalker walker(thread_of(env));
  while (const Activation* frame = walker.next()) std::printf("\tat %s\n", frame->method->external_name().c_str());
  std::fflush(stdout);
  std::abort();
}

}  // namespace

Local::Local(Thread& thread, Object* object)
    : slot_(object != nullptr ? thread.handles.add_reusing(object) : nullptr) {}

void end_jni_thread(Thread& thread) {
  auto* state = static_cast<JniState*>(std::exchange(thread.jni_state, nullptr));
  if (state == nullptr) return;
  for (Root root : state->entered_monitors) {
    (void)monitor_exit(thread, *root);
    strong_roots().remove(root);
  }
  delete state;
}

void add_reference_functions(JNINativeInterface_& table) {
  table.NewLocalRef = [](JNIEnv* env, jobject reference) -> jobject {
    return in_vm(env, [&](Thread&) { return object_of(reference); });
  };
  table.NewGlobalRef = [](JNIEnv* env, jobject reference) { return new_root(env, strong_roots(), reference); };
  table.NewWeakGlobalRef = [](JNIEnv* env, jobject reference) { return new_root(env, weak_roots(), reference); };
  table.DeleteLocalRef = [](JNIEnv* env, jobject reference) {
    if (reference == nullptr) return;
    RunningScope running(thread_of(env));
    thread_of(env).handles.remove(slot_of(reference));
  };
  table.DeleteGlobalRef = [](JNIEnv*, jobject reference) { delete_root(strong_roots(), reference); };
  table.DeleteWeakGlobalRef = [](JNIEnv*, jobject reference) { delete_root(weak_roots(), reference); };
  table.IsSameObject = [](JNIEnv* env, jobject first, jobject second) -> jboolean {
    return in_vm(env, [&](Thread&) { return object_of(first) == object_of(second); });
  };
  table.GetObjectRefType = reference_type;
  table.EnsureLocalCapacity = [](JNIEnv*, jint capacity) -> jint {
    return capacity >= 0 && capacity <= kMostLocals ? JNI_OK : JNI_ERR;
  };
  table.PushLocalFrame = push_local_frame;
  table.PopLocalFrame = pop_local_frame;

  table.MonitorEnter = [](JNIEnv* env, jobject object) {
    return in_vm(env, [&](Thread& thread) { return status_of(enter_monitor(thread, object_of(object))); });
  };
  table.MonitorExit = [](JNIEnv* env, jobject object) {
    return in_vm(env, [&](Thread& thread) { return status_of(exit_monitor(thread, object_of(object))); });
  };

  table.Throw = [](JNIEnv* env, jthrowable exception) -> jint {
    in_vm(env, [&](Thread& thread) { raise(thread, object_of(exception)); });
    return JNI_OK;
  };
  table.ThrowNew = [](JNIEnv* env, jclass klass, const char* message) {
    return in_vm(env, [&](Thread& thread) { return status_of(throw_new(thread, class_of(klass), message)); });
  };
  table.ExceptionOccurred = [](JNIEnv* env) -> jthrowable {
    return in_vm(env, [](Thread& thread) { return thread.pending_exception; });
  };
  // A collection may move the exception meanwhile, but never makes it null.
  table.ExceptionCheck = [](JNIEnv* env) -> jboolean { return thread_of(env).has_exception(); };
  table.ExceptionClear = [](JNIEnv* env) { in_vm(env, [](Thread& thread) { thread.take_exception(); }); };
  table.ExceptionDescribe = [](JNIEnv* env) { in_vm(env, describe_pending); };
  table.FatalError = fatal_error;
}

const void* jni_function_table() {
  static const JNINativeInterface_ table = [] {
    JNINativeInterface_ functions = {};
    add_class_functions(functions);
    add_member_functions(functions);
    add_reference_functions(functions);
    add_array_functions(functions);
    return functions;
  }();
  return &table;
}

}  // namespace carafe
