// java.lang.StackWalker. The library consumes frames in batches while the native call that began the walk is still on
// the stack; its *anchor* is the address of that call's ActivationWalker.
#include "jdk-lib/reflection.h"
#include "jdk-lib/stack_traces.h"
#include "jdk-lib/support.h"
#include "runtime/continuations.h"

namespace carafe::jdk {
namespace {

constexpr jint kClassesOnly = 0x2, kShowHidden = 0x20, kLiveFrames = 0x100;

LibraryClass resolved_name_class("java/lang/invoke/ResolvedMethodName");
LibraryField<> resolved_holder("vmholder"), frame_member("classOrMemberName"), frame_name("name"), frame_type("type");
LibraryField<i32> frame_flags("flags"), frame_bci("bci");

Low<Method>& method_of(Object* resolved_name) {
  return resolved_name->at<Low<Method>>(resolved_name->klass()->injected_offset);
}

Result<void> fill_frame(Thread& thread, Handle<> info, Activation frame, jint mode) {
  Method* method = frame.method;
  frame_flags.set(info, frame_flags.get(info.get()) | modifiers_of(*method) |
                            (method->has(kCallerSensitive) ? member_flags::kSensitive : 0) |
                            (method->is_hidden() ? member_flags::kHiddenMember : 0));
  if ((mode & kClassesOnly) != 0) {
    frame_member.set(info, method->holder->mirror());
    return {};
  }
  Handle<> resolved = TRY(resolved_name_class.allocate(thread));
  method_of(resolved.get()) = method;
  resolved_holder.set(resolved, method->holder->mirror());
  frame_member.set(info, resolved.get());
  frame_bci.set(info, frame.bci);
  return {};
}

class Walk {
 public:
  /// Of a continuation that is not running, or else of the thread.
  Walk(const Thread& thread, Object* continuation) : walker_(thread), is_frozen_(continuation != nullptr) {
    if (is_frozen_) frozen_ = frozen_activations(continuation);
    for (const Activation& frame : frozen_) holds_.emplace_back(*frame.method->holder->group);
    advance();
  }

  void skip_own_frames(Class* walker_class, jint more) {
    auto is_own = [&](Class* holder) {
      return holder->is_subtype_of(walker_class) ||
             (holder->loader->is_boot() && holder->name == "java/lang/StackWalker");
    };
    while (next_ != nullptr && is_own(next_->method->holder)) advance();
    for (; next_ != nullptr && more > 0; more--) advance();
  }

  /// Returns how many it filled.
  Result<jint> fill(Thread& thread, jint mode, Handle<ObjectArray> infos, jint start, jint end) {
    jint position = start;
    for (; next_ != nullptr && position < end; advance()) {
      if ((mode & kShowHidden) == 0 && is_left_out(*next_)) continue;
      HandleMark mark(thread);
      TRY(fill_frame(thread, thread.handle(infos->get(position++)), *next_, mode));
    }
    return position - start;
  }

 private:
  void advance() { next_ = !is_frozen_ ? walker_.next() : taken_ < frozen_.size() ? &frozen_[taken_++] : nullptr; }

  ActivationWalker walker_;
  bool is_frozen_;
  std::vector<ClassHold> holds_;  // the continuation may go on meanwhile
  std::vector<Activation> frozen_;
  size_t taken_ = 0;
  const Activation* next_ = nullptr;
};

}  // namespace

JVM_EXPORT jobject JVM_CallStackWalk(JNIEnv* env, jobject stream, jint mode, jint skipped, jobject /*scope*/,
                                     jobject continuation, jint size, jint start, jobjectArray infos) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    if ((mode & kLiveFrames) != 0) return raise_unwritten(thread, "LiveStackFrame");
    Class* walker_class = TRY(load_boot_class(thread, "java/lang/StackStreamFactory$AbstractStackWalker"));
    Walk walk(thread, object_of(continuation));
    walk.skip_own_frames(walker_class, skipped);
    jint count = TRY(walk.fill(thread, mode, handle_of<ObjectArray>(infos), start, size));
    return TRY(call_method(
                   thread, walker_class->find_method("doStackWalk", "(JIIII)Ljava/lang/Object;"),
                   {handle_of(stream), static_cast<i64>(address_of(&walk)), skipped, count, start, start + count}))
        .object();
  });
}

JVM_EXPORT jint JVM_MoreStackWalk(JNIEnv* env, jobject /*stream*/, jint mode, jlong anchor, jint /*last_count*/,
                                  jint size, jint start, jobjectArray infos) {
  return in_vm(env, [&](Thread& thread) {
    return pointer_at<Walk>(anchor)->fill(thread, mode, handle_of<ObjectArray>(infos), start, size);
  });
}

JVM_EXPORT void JVM_ExpandStackFrameInfo(JNIEnv* env, jobject info) {
  in_vm(env, [&](Thread& thread) -> Result<void> {
    Method* method = method_of(frame_member.get(object_of(info)));
    frame_name.set(handle_of(info), TRY(intern(thread, method->name())));
    if (frame_type.get(object_of(info)) != nullptr) return {};
    frame_type.set(handle_of(info), TRY(make_string(thread, method->descriptor())));
    return {};
  });
}

JVM_EXPORT void JVM_InitStackTraceElement(JNIEnv* env, jobject element, jobject info) {
  in_vm(env, [&](Thread& thread) {
    Activation frame{method_of(frame_member.get(object_of(info))), frame_bci.get(object_of(info))};
    return fill_trace_element(thread, handle_of(element), frame);
  });
}

}  // namespace carafe::jdk
