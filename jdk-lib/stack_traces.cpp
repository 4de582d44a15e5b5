// Throwable, StackTraceElement, and questions about who is calling.
#include "jdk-lib/stack_traces.h"

#include "base/flags.h"
#include "classfile/null_message.h"
#include "jdk-lib/support.h"

namespace carafe::jdk {
namespace {

LibraryClass element_class("java/lang/StackTraceElement");
LibraryField<> element_mirror("declaringClassObject"), element_loader("classLoaderName"), element_module("moduleName"),
    element_version("moduleVersion"), element_holder("declaringClass"), element_method("methodName"),
    element_file("fileName"), loader_name("name"), module_name("name");
LibraryField<i32> element_line("lineNumber");

i32 line_of(const Activation& frame) {
  constexpr i32 kNativeLine = -2;
  if (frame.method->is(kNative)) return kNativeLine;
  return frame.method->holder->file.line_number(*frame.method->info, frame.bci);
}

Name source_file_of(const Class* klass) {
  u16 index = klass->file.index().source_file;
  return index != 0 ? klass->file.utf8(index) : Name();
}

/// A Utf8 constant as an interned string. The resolved table has no other use for its entry.
Result<Object*> constant_text(Thread& thread, Class* klass, u16 index) {
  if (index == 0) return nullptr;
  if (auto* known = klass->resolved_at<Object*>(index)) return *known;
  Root root = klass->group->roots.add(TRY(intern(thread, klass->file.utf8(index))));
  return *static_cast<Root>(klass->resolved.get()[index].publish(root));
}

/// A frame that only passes a call on, through reflection or a method handle.
bool is_go_between(const Method& method) {
  if (method.has(kCompiledLambdaForm)) return true;
  const Class* holder = method.holder;
  if (!holder->loader->is_boot()) return false;
  if (holder->name == "java/lang/reflect/Method") return method.name() == "invoke";
  return holder->super != nullptr && holder->super->name == "jdk/internal/reflect/MethodAccessorImpl";
}

}  // namespace

Result<Object*> binary_name(Thread& thread, Class* klass) {
  static LibraryField<> cached("name");
  if (Object* known = cached.get(klass->mirror())) return known;
  Object* name = TRY(intern(thread, klass->external_name()));
  cached.set(Handle<>::at(klass->mirror_root), name);
  return name;
}

bool is_left_out(const Activation& frame) { return frame.method->is_hidden() && !flags.show_hidden_frames; }

std::vector<Activation> visible_frames(const Thread& thread, size_t most) {
  std::vector<Activation> frames;
  ActivationWalker walker(thread);
  for (const Activation* frame = nullptr; frames.size() < most && (frame = walker.next()) != nullptr;) {
    if (!is_left_out(*frame)) frames.push_back(*frame);
  }
  return frames;
}

std::string describe_frame(const Activation& frame) {
  const Class* holder = frame.method->holder;
  Name file = frame.method->is(kNative) ? "Native Method" : source_file_of(holder);
  i32 line = line_of(frame);
  return concat(holder->external_name(), '.', frame.method->name(), '(', file.empty() ? "Unknown Source" : file,
                line >= 0 ? concat(':', line) : "", ')');
}

Result<void> fill_trace_element(Thread& thread, Handle<> element, const Activation& frame) {
  Class* holder = frame.method->holder;
  element_mirror.set(element, holder->mirror());
  if (Object* loader = holder->loader->object()) element_loader.set(element, loader_name.get(loader));
  const Module& module = *holder->module();
  if (module.object != nullptr) element_module.set(element, module_name.get(*module.object));
  if (!module.version.empty()) element_version.set(element, TRY(intern(thread, module.version)));
  element_holder.set(element, TRY(binary_name(thread, holder)));
  element_method.set(element, TRY(constant_text(thread, holder, frame.method->info->name)));
  element_file.set(element, TRY(constant_text(thread, holder, holder->file.index().source_file)));
  element_line.set(element, line_of(frame));
  return {};
}

Result<Object*> make_trace(Thread& thread, const std::vector<Activation>& frames) {
  return make_array(thread, TRY(element_class.get(thread)), frames, [&](const Activation& frame) -> Result<Handle<>> {
    Handle<> element = TRY(element_class.allocate(thread));
    TRY(fill_trace_element(thread, element, frame));
    return element;
  });
}

JVM_EXPORT void JVM_FillInStackTrace(JNIEnv* env, jobject throwable) {
  in_vm(env, [&](Thread& thread) { capture_stack_trace(thread, handle_of(throwable)); });
}

JVM_EXPORT void JVM_InitStackTraceElementArray(JNIEnv* env, jobjectArray elements, jobject backtrace, jint depth) {
  in_vm(env, [&](Thread& thread) -> Result<void> {
    std::vector<Activation> frames = decode_stack_trace(object_of(backtrace));
    if (std::ssize(frames) != depth) return raise(thread, errors::kIndexOutOfBoundsException);
    for (size_t i = 0; i < frames.size(); i++) {
      HandleMark mark(thread);
      TRY(fill_trace_element(thread, thread.handle(object_of<ObjectArray>(elements)->get(i)), frames[i]));
    }
    return {};
  });
}

JVM_EXPORT jstring JVM_GetExtendedNPEMessage(JNIEnv* env, jthrowable throwable) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    Object* backtrace = known::throwable_backtrace.get(object_of(throwable));
    std::vector<Activation> frames = decode_stack_trace(backtrace);
    if (!flags.helpful_null_messages || frames.empty() || top_frame_was_hidden(backtrace)) return nullptr;
    auto [method, bci] = frames.front();
    if (method->is(kNative)) return nullptr;
    std::string message = null_pointer_message(method->holder->file, *method->info, bci);
    if (message.empty()) return nullptr;
    return make_string(thread, message);
  });
}

JVM_EXPORT jclass JVM_GetCallerClass(JNIEnv* env) {
  return in_vm(env, [](Thread& thread) -> Result<Class*> {
    ActivationWalker walker(thread);
    walker.next();
    const Activation* frame = walker.next();
    if (frame == nullptr || !frame->method->has(kCallerSensitive)) {
      return raise(thread, errors::kInternalError, "CallerSensitive annotation expected at frame 1");
    }
    while ((frame = walker.next()) != nullptr) {
      if (!is_go_between(*frame->method)) return frame->method->holder.get();
    }
    return nullptr;
  });
}

JVM_EXPORT jobject JVM_LatestUserDefinedLoader(JNIEnv* env) {
  return in_vm(env, [](Thread& thread) -> Object* {
    ActivationWalker walker(thread);
    while (const Activation* frame = walker.next()) {
      const Loader& loader = *frame->method->holder->loader;
      if (!loader.is_privileged()) return loader.object();
    }
    return nullptr;
  });
}

}  // namespace carafe::jdk
