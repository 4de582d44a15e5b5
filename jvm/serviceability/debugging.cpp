// Breakpoints, steps, watched fields and the other events of the interpreter; local variables; and tags.
#include "serviceability/debugging.h"

#include <algorithm>
#include <set>

#include "classfile/bytecodes.h"
#include "classfile/descriptor.h"
#include "classfile/frame_kinds.h"
#include "interpreter/frame.h"
#include "interpreter/tracing.h"
#include "model/loader.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/monitors.h"
#include "runtime/resolution.h"
#include "runtime/unloading.h"

namespace carafe::tools {
namespace {

using interpreter::Tracer;
using Callbacks = jvmtiEventCallbacks;

/// Whether an event is wanted at a place: a method and a bci, a field, or a thread's id and a frame's height. These are
/// shared by all environments, as only one debugger can be served.
class Watches {
 public:
  /// False if it was so already.
  bool set(jvmtiEvent event, i64 subject, i64 detail, bool is_on) {
    std::lock_guard lock(mutex_);
    return is_on ? places_.emplace(event, subject, detail).second : places_.erase({event, subject, detail}) != 0;
  }
  bool has(jvmtiEvent event, i64 subject, i64 detail = 0) {
    std::lock_guard lock(mutex_);
    return places_.contains({event, subject, detail});
  }
  /// For 0, of any subject.
  bool has_any(jvmtiEvent event, i64 subject = 0) {
    std::lock_guard lock(mutex_);
    auto first = places_.lower_bound({event, subject, 0});
    return first != places_.end() && std::get<0>(*first) == event && (subject == 0 || std::get<1>(*first) == subject);
  }
  template <class Predicate>
  void remove_if(Predicate is_void) {
    std::lock_guard lock(mutex_);
    std::erase_if(places_, [&](const auto& place) { return is_void(std::get<0>(place), std::get<1>(place)); });
  }

 private:
  Mutex mutex_;
  std::set<std::tuple<jvmtiEvent, i64, i64>> places_;
};

Watches& watches = *new Watches;

i64 key_of(const void* subject) { return static_cast<i64>(address_of(subject)); }

bool is_wanted(jvmtiEvent event, const Thread* thread = nullptr) {
  for (Environment* each = Environment::first; each != nullptr && phase == JVMTI_PHASE_LIVE; each = each->next) {
    if (each->wants(event, thread)) return true;
  }
  return false;
}

/// The version that calls now run.
Method& version_in_use(Method& method) {
  return method.is_replaced() ? method.holder->current_edition()->methods[method.slot()] : method;
}

/// The frame that called the tracer.
struct Top {
  explicit Top(Thread& running) : thread(running), frame(running.last_frame) { frame.code()->activations(frame, &at); }
  jmethodID id() const { return id_of(at.method); }
  jlocation location() const { return at.bci; }
  u64 operand(int from_top) const {
    return frame.at<u64>(frame.at<i64>(interpreter::kStackTopOffset) + i64{8} * from_top);
  }
  Handle<> object(int from_top) const { return thread.handle(pointer_at<Object>(operand(from_top))); }

  /// The top operand. A reference is a handle's slot, and so a local reference.
  jvalue value(Type type) const {
    jvalue value{};
    if (type == Type::Reference) value.l = reinterpret_cast<jobject>(object(0).slot());
    if (type != Type::Reference && type != Type::Void) value.j = static_cast<jlong>(operand(0));
    return value;
  }

  Thread& thread;
  Frame frame;
  Activation at{};
};

void leave(const Top& top, bool is_by_exception) {
  Thread& thread = top.thread;
  if (is_wanted(JVMTI_EVENT_METHOD_EXIT, &thread)) {
    post(thread, JVMTI_EVENT_METHOD_EXIT, &Callbacks::MethodExit, self(thread), top.id(), jboolean{is_by_exception},
         top.value(is_by_exception ? Type::Void : top.at.method->result));
  }
  i64 id = id_of_thread(subject_of(thread));
  if (!watches.has_any(JVMTI_EVENT_FRAME_POP, id) ||
      !watches.set(JVMTI_EVENT_FRAME_POP, id, std::ssize(own_frames(thread)), false))
    return;
  post(thread, JVMTI_EVENT_FRAME_POP, &Callbacks::FramePop, self(thread), top.id(), jboolean{is_by_exception});
  update_tracing();
}

void access_field(const Top& top, Op op) {
  Thread& thread = top.thread;
  bool writes = op == Op::putfield || op == Op::putstatic;
  jvmtiEvent event = writes ? JVMTI_EVENT_FIELD_MODIFICATION : JVMTI_EVENT_FIELD_ACCESS;
  auto* resolved =
      top.at.method->holder->resolved_at<ResolvedField>(read_u16(top.at.method->bytecode + top.at.bci + 1));
  // If this fails, so will the instruction.
  if (resolved == nullptr) resolved = resolve_field_instruction(thread, top.at.method, top.at.bci).value_or(nullptr);
  thread.take_exception();
  if (resolved == nullptr || !watches.has(event, key_of(resolved->field))) return;
  Field* field = resolved->field;
  Handle<> holder = Handle<>::at(field->holder->mirror_root),
           object = field->is(kStatic) ? Handle<>() : top.object(writes ? slots_of(field->type) : 0);
  auto* id = reinterpret_cast<jfieldID>(field);
  if (!writes)
    return post(thread, event, &Callbacks::FieldAccess, self(thread), top.id(), top.location(), holder, object, id);
  post(thread, event, &Callbacks::FieldModification, self(thread), top.id(), top.location(), holder, object, id,
       letter_of(field->type), top.value(field->type));
}

/// By the names of classes, so that nothing is loaded.
std::pair<jmethodID, jlocation> find_catcher(const Thread& thread, const Class* thrown) {
  for (const SeenFrame& seen : own_frames(thread)) {
    auto [method, bci] = seen.activation;
    const ClassFile& file = method->holder->file;
    for (size_t i = 0; bci >= 0 && i < file.handler_count(*method->info); i++) {
      ExceptionHandler handler = file.handler(*method->info, i);
      for (const Class* klass = thrown; klass != nullptr && bci >= handler.start && bci < handler.end;
           klass = klass->super) {
        if (handler.catch_type == 0 || file.class_name(handler.catch_type) == klass->name)
          return {id_of(method), handler.target};
      }
    }
  }
  return {};
}

class EventTracer final : public Tracer {
 public:
  void before_instruction(Thread& thread) override {
    if (subject_of(thread) == nullptr) return;
    wait_while_suspended(thread);
    HandleMark mark(thread);
    Top top(thread);
    Method& method = *top.at.method;
    if (is_wanted(JVMTI_EVENT_SINGLE_STEP, &thread))
      post(thread, JVMTI_EVENT_SINGLE_STEP, &Callbacks::SingleStep, self(thread), top.id(), top.location());
    if (method.compiler_state != 0 && watches.has(JVMTI_EVENT_BREAKPOINT, key_of(&method), top.at.bci))
      post(thread, JVMTI_EVENT_BREAKPOINT, &Callbacks::Breakpoint, self(thread), top.id(), top.location());
    auto op = static_cast<Op>(method.bytecode[top.at.bci]);
    if ((wanted & kFields) != 0 && in_range(op, Op::getstatic, Op::putfield)) access_field(top, op);
    if ((wanted & kCalls) != 0 && in_range(op, Op::ireturn, Op::return_)) leave(top, false);
  }

  void entered(Thread& thread) override {
    post(thread, JVMTI_EVENT_METHOD_ENTRY, &Callbacks::MethodEntry, self(thread), Top(thread).id());
  }

  void thrown(Thread& thread, Object* exception) override {
    if (std::exchange(is_unwinding_, false) || !is_wanted(JVMTI_EVENT_EXCEPTION, &thread)) return;
    Top top(thread);
    auto [catcher, handler] = find_catcher(thread, exception->klass());
    post(thread, JVMTI_EVENT_EXCEPTION, &Callbacks::Exception, self(thread), top.id(), top.location(),
         thread.handle(exception), catcher, handler);
  }

  void caught(Thread& thread, Object* exception) override {
    Top top(thread);
    post(thread, JVMTI_EVENT_EXCEPTION_CATCH, &Callbacks::ExceptionCatch, self(thread), top.id(), top.location(),
         thread.handle(exception));
  }

  void unwinding(Thread& thread) override {
    Top top(thread);
    if ((wanted & kCalls) != 0 && subject_of(thread) != nullptr) leave(top, true);
    // Native code, or the VM, may swallow it. If not, it counts as thrown again.
    is_unwinding_ = !top.frame.caller().code()->is_entry;
  }

 private:
  static inline thread_local bool is_unwinding_ = false;
};

jvmtiError changed(bool has_changed, bool is_on) {
  update_tracing();
  return has_changed ? JVMTI_ERROR_NONE : is_on ? JVMTI_ERROR_DUPLICATE : JVMTI_ERROR_NOT_FOUND;
}

template <bool kIsOn>
jvmtiError set_breakpoint(jvmtiEnv* env, jmethodID id, jlocation bci) {
  if (Environment::of(env).capabilities.can_generate_breakpoint_events == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  Method& method = version_in_use(*reinterpret_cast<Method*>(id));
  if (bci < 0 || bci >= method.info->code_length) return JVMTI_ERROR_INVALID_LOCATION;
  bool has_changed = watches.set(JVMTI_EVENT_BREAKPOINT, key_of(&method), bci, kIsOn);
  if (has_changed) method.compiler_state += kIsOn ? 1 : -1;
  return changed(has_changed, kIsOn);
}

template <jvmtiEvent kEvent, bool kIsOn>
jvmtiError watch_field(jvmtiEnv* env, jclass /*holder*/, jfieldID id) {
  if (Environment::of(env).capabilities.can_generate_field_access_events == 0)
    return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  return changed(watches.set(kEvent, key_of(id), 0, kIsOn), kIsOn);
}

/// Runs `use(thread, slot)` if the local holds a value of this type.
template <class Use>
jvmtiError with_local(jvmtiEnv* env, jthread reference, jint depth, jint local, Type type, Use use) {
  if (Environment::of(env).capabilities.can_access_local_variables == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  return with_frames(reference, [&](Thread& thread, i64, std::span<SeenFrame> frames) {
    if (depth < 0 || depth >= std::ssize(frames)) return JVMTI_ERROR_NO_MORE_FRAMES;
    auto [activation, frame] = frames[depth];
    Method& method = *activation.method;
    if (frame.is_end() || method.is(kNative)) return JVMTI_ERROR_OPAQUE_FRAME;
    if (local < 0 || local + slots_of(type) > method.max_locals) return JVMTI_ERROR_INVALID_SLOT;
    SlotKind kind = FrameKinds(method.holder->file, *method.info)
                        .at(activation.bci, &frame.at<u64>(interpreter::local_offset(0)),
                            &frame.at<u64>(interpreter::operand_offset(method, 0)))[local];
    constexpr Type kTypes[] = {Type::Void,   Type::Int,       Type::Float, Type::Long,
                               Type::Double, Type::Reference, Type::Void};
    if (kTypes[static_cast<size_t>(kind)] != type)
      return kind == SlotKind::Dead ? JVMTI_ERROR_INVALID_SLOT : JVMTI_ERROR_TYPE_MISMATCH;
    use(thread, frame.at<u64>(interpreter::local_offset(local + slots_of(type) - 1)));
    return JVMTI_ERROR_NONE;
  });
}

template <class T, Type kType>
jvmtiError get_local(jvmtiEnv* env, jthread reference, jint depth, jint local, T* out) {
  return with_local(env, reference, depth, local, kType, [&](Thread& thread, u64& slot) {
    if constexpr (kType == Type::Reference) {
      *out = Local(thread, pointer_at<Object>(slot));
    } else {
      std::memcpy(out, &slot, sizeof(T));
    }
  });
}

template <class T, Type kType>
jvmtiError set_local(jvmtiEnv* env, jthread reference, jint depth, jint local, T value) {
  return with_local(env, reference, depth, local, kType, [&](Thread&, u64& slot) {
    if constexpr (kType == Type::Reference) {
      slot = address_of(object_of(value));
    } else {
      slot = 0;
      std::memcpy(&slot, &value, sizeof(T));
    }
  });
}

/// Objects move, so they are found by their identity hashes.
struct Tag {
  Environment* environment;
  Root object;  // weak
  jlong value;
};

std::mutex tags_mutex;
auto& tags = *new std::unordered_multimap<i32, Tag>;

/// Reads a tag into `value`, or sets it from there.
jvmtiError use_tag(jvmtiEnv* env, jobject reference, jlong* value, bool sets) {
  if (Environment::of(env).capabilities.can_tag_objects == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  return served([&](Thread& thread) {
    Object* object = object_of(reference);
    if (object == nullptr) return JVMTI_ERROR_INVALID_OBJECT;
    i32 hash = identity_hash(thread, object);
    std::lock_guard lock(tags_mutex);
    auto [first, last] = tags.equal_range(hash);
    auto found = std::find_if(first, last, [&](const auto& entry) {
      return entry.second.environment == env && *entry.second.object == object;
    });
    if (!sets) return give(found != last ? found->second.value : 0, value);
    if (found != last) weak_roots().remove(tags.extract(found).mapped().object);
    if (*value != 0) tags.emplace(hash, Tag{&Environment::of(env), weak_roots().add(object), *value});
    return JVMTI_ERROR_NONE;
  });
}

}  // namespace

void update_tracing() {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  Tracer::wanted =
      (has_suspended_threads() || is_wanted(JVMTI_EVENT_SINGLE_STEP) ? Tracer::kSteps : 0) |
      (watches.has_any(JVMTI_EVENT_FRAME_POP) || is_wanted(JVMTI_EVENT_METHOD_ENTRY) ||
               is_wanted(JVMTI_EVENT_METHOD_EXIT)
           ? Tracer::kCalls
           : 0) |
      (watches.has_any(JVMTI_EVENT_FIELD_ACCESS) || watches.has_any(JVMTI_EVENT_FIELD_MODIFICATION) ? Tracer::kFields
                                                                                                    : 0);
}

void forget_thread(i64 id) {
  for (Environment* each = Environment::first; each != nullptr; each = each->next)
    each->change_thread(id, [](Environment::PerThread& own) { own = {}; });
  watches.remove_if([&](jvmtiEvent event, i64 subject) { return event == JVMTI_EVENT_FRAME_POP && subject == id; });
  update_tracing();
}

void report_freed_objects(Thread& thread) {
  static std::atomic<u64> collections;
  if (collections.exchange(heap::collection_count()) == heap::collection_count()) return;
  std::vector<Tag> freed;
  {
    std::lock_guard lock(tags_mutex);
    std::erase_if(tags, [&](const auto& entry) {
      return *entry.second.object == nullptr && (freed.push_back(entry.second), true);
    });
  }
  for (auto [environment, root, value] : freed) {
    weak_roots().remove(root);
    if (!environment->wants(JVMTI_EVENT_OBJECT_FREE, nullptr) || environment->callbacks.ObjectFree == nullptr) continue;
    SafeScope safe(thread);
    environment->callbacks.ObjectFree(environment, value);
  }
}

void add_debugging_functions(jvmtiInterface_1_& table) {
  static EventTracer tracer;
  Tracer::instance = &tracer;
  when_unloading([] {
    watches.remove_if([](jvmtiEvent event, i64 subject) {
      if (event == JVMTI_EVENT_FRAME_POP) return false;
      return (event == JVMTI_EVENT_BREAKPOINT ? pointer_at<Method>(subject)->holder
                                              : pointer_at<Field>(subject)->holder)
          ->group->is_dying;
    });
  });
  table.SetBreakpoint = set_breakpoint<true>;
  table.ClearBreakpoint = set_breakpoint<false>;
  table.SetFieldAccessWatch = watch_field<JVMTI_EVENT_FIELD_ACCESS, true>;
  table.ClearFieldAccessWatch = watch_field<JVMTI_EVENT_FIELD_ACCESS, false>;
  table.SetFieldModificationWatch = watch_field<JVMTI_EVENT_FIELD_MODIFICATION, true>;
  table.ClearFieldModificationWatch = watch_field<JVMTI_EVENT_FIELD_MODIFICATION, false>;
  table.NotifyFramePop = [](jvmtiEnv*, jthread reference, jint depth) {
    return with_frames(reference, [&](Thread&, i64 id, std::span<SeenFrame> frames) {
      if (depth < 0 || depth >= std::ssize(frames)) return JVMTI_ERROR_NO_MORE_FRAMES;
      if (frames[depth].activation.method->is(kNative)) return JVMTI_ERROR_OPAQUE_FRAME;
      return changed(watches.set(JVMTI_EVENT_FRAME_POP, id, std::ssize(frames) - depth, true), true);
    });
  };
  table.ClearAllFramePops = [](jvmtiEnv*, jthread reference) {
    return with_frames(reference, [&](Thread&, i64 id, std::span<SeenFrame>) {
      watches.remove_if([&](jvmtiEvent event, i64 subject) { return event == JVMTI_EVENT_FRAME_POP && subject == id; });
      return changed(true, false);
    });
  };
#define X(name, c_type, type)                     \
  table.GetLocal##name = get_local<c_type, type>; \
  table.SetLocal##name = set_local<c_type, type>;
  X(Object, jobject, Type::Reference)
  X(Int, jint, Type::Int)
  X(Long, jlong, Type::Long)
  X(Float, jfloat, Type::Float)
  X(Double, jdouble, Type::Double)
#undef X
  table.GetLocalInstance = [](jvmtiEnv* env, jthread reference, jint depth, jobject* out) {
    // A debugger asks each frame for this, and one that cannot tell must not fail it.
    jvmtiError error = get_local<jobject, Type::Reference>(env, reference, depth, 0, out);
    return error == JVMTI_ERROR_OPAQUE_FRAME ? give(nullptr, out) : error;
  };
  table.GetTag = [](jvmtiEnv* env, jobject object, jlong* out) { return use_tag(env, object, out, false); };
  table.SetTag = [](jvmtiEnv* env, jobject object, jlong value) { return use_tag(env, object, &value, true); };
}

}  // namespace carafe::tools
