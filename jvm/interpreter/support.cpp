#include "interpreter/support.h"

#include <memory>
#include <unordered_map>

#include "classfile/descriptor.h"
#include "classfile/frame_kinds.h"
#include "interpreter/frame.h"
#include "runtime/hooks.h"
#include "runtime/monitors.h"
#include "runtime/resolution.h"

#include "base/mutex.h"
#include "classfile/bytecodes.h"
#include "interpreter/interpreter.h"
#include "interpreter/tracing.h"
#include "runtime/exceptions.h"
#include "runtime/observer.h"
#include "runtime/unloading.h"

namespace carafe::interpreter {
namespace {

class InterpretedFrame {
 public:
  explicit InterpretedFrame(Frame frame) : frame_(frame) {}
  explicit InterpretedFrame(Thread* thread) : frame_(thread->last_frame) {}

  Method& method() const { return *frame_.at<Method*>(kMethodOffset); }
  const u8*& instruction() const { return frame_.at<const u8*>(kInstructionOffset); }
  u32 bci() const { return instruction() - method().bytecode; }
  bool is_entering() const { return frame_.at<i64>(kStackTopOffset) == kEntering; }
  size_t depth() const { return (stack_top(method(), 0) - frame_.at<i64>(kStackTopOffset)) / 8; }
  Object*& local(int index) const { return frame_.at<Object*>(local_offset(index)); }
  Object*& monitor(int index) const { return frame_.at<Object*>(monitor_offset(method(), index)); }
  Object*& operand(int index) const { return frame_.at<Object*>(operand_offset(method(), index)); }

 private:
  Frame frame_;
};

/// The reference maps of the places where collections have found frames. Also of those where continuations have
/// yielded.
class ReferenceMaps {
 public:
  const std::vector<SlotKind>& of(const InterpretedFrame& frame) {
    auto known = by_instruction_.find(frame.instruction());
    if (known != by_instruction_.end()) return known->second;
    Method& method = frame.method();
    std::unique_ptr<FrameKinds>& analysis = by_method_[&method];
    if (analysis == nullptr) analysis = std::make_unique<FrameKinds>(method.holder->file, *method.info);
    std::vector<SlotKind>& kinds = analysis->has_subroutines() ? for_one_frame_ : by_instruction_[frame.instruction()];
    return kinds = analysis->at(frame.bci(), reinterpret_cast<u64*>(&frame.local(0)),
                                reinterpret_cast<u64*>(&frame.operand(0)));
  }

  void clear() {
    by_method_.clear();
    by_instruction_.clear();
  }

  Mutex mutex;

 private:
  std::unordered_map<const Method*, std::unique_ptr<FrameKinds>> by_method_;
  std::unordered_map<const u8*, std::vector<SlotKind>> by_instruction_;
  std::vector<SlotKind> for_one_frame_;
};

ReferenceMaps& reference_maps = *new ReferenceMaps;
[[gnu::constructor]] void forget_maps_at_unloading() {
  when_unloading([] { reference_maps.clear(); });
}

void visit_arguments(const InterpretedFrame& frame, RootVisitor& visitor) {
  int slot = 0;
  if (!frame.method().is(kStatic)) visitor.visit_nullable(&frame.local(slot++));
  for (Name parameter : Parameters(frame.method().descriptor())) {
    if (type_of(parameter[0]) == Type::Reference) visitor.visit_nullable(&frame.local(slot));
    slot += slots_of(type_of(parameter[0]));
  }
}

bool covers(const ExceptionHandler& handler, u32 bci) { return bci >= handler.start && bci < handler.end; }

/// Returns whether the frame held just its method's own monitor.
bool release_all(Thread& thread, const InterpretedFrame& frame) {
  bool is_balanced = true;
  for (int i = frame.method().monitor_slots; i-- > 0;) {
    Object* object = std::exchange(frame.monitor(i), nullptr);
    bool is_own = i == 0 && frame.method().is(kSynchronized);
    bool was_held = object != nullptr && monitor_exit(thread, object);
    is_balanced &= was_held == is_own;
  }
  return is_balanced;
}

/// Tells a debugger, which may move the exception.
template <class Tell>
void trace(Thread& thread, Object*& exception, Tell tell) {
  if (!is_debugged || Tracer::instance == nullptr) return;
  HandleMark mark(thread);
  Handle<> kept = thread.handle(exception);
  tell();
  exception = kept.get();
}

/// Without a compiler, nothing refills a budget.
bool wants_compiler(Method& method) {
  if (method.budget >= 0) return false;
  if (hooks.compiler == nullptr) method.budget = INT32_MAX;
  return hooks.compiler != nullptr;
}

}  // namespace

void InterpreterCode::visit_references(Frame raw, RootVisitor& visitor) const {
  InterpretedFrame frame(raw);
  if (frame.is_entering()) return visit_arguments(frame, visitor);
  std::lock_guard lock(reference_maps.mutex);
  const std::vector<SlotKind>& kinds = reference_maps.of(frame);
  int locals = frame.method().info->max_locals;
  for (int i = 0; i < locals; i++) {
    if (kinds[i] == SlotKind::Reference) visitor.visit_nullable(&frame.local(i));
  }
  for (int i = 0; i < frame.method().monitor_slots; i++) visitor.visit_nullable(&frame.monitor(i));
  for (int i = 0, depth = static_cast<int>(std::min(frame.depth(), kinds.size() - locals)); i < depth; i++) {
    if (kinds[locals + i] == SlotKind::Reference) visitor.visit_nullable(&frame.operand(i));
  }
}

size_t InterpreterCode::activations(Frame raw, Activation* out) const {
  InterpretedFrame frame(raw);
  *out = {&frame.method(), static_cast<i32>(frame.bci())};
  return 1;
}

Result<Root> InterpreterCode::anchor(Thread& /*thread*/, Frame raw) {
  return InterpretedFrame(raw).method().holder->keeper.get();
}

Address InterpreterCode::landing(Frame raw) const {
  InterpretedFrame frame(raw);
  const Method& method = frame.method();
  const ClassFile& file = method.holder->file;
  bool wanted = method.monitor_slots != 0 || is_debugged;
  for (size_t i = 0, count = file.handler_count(*method.info); i < count && !wanted; i++) {
    wanted = covers(file.handler(*method.info, i), frame.bci());
  }
  return wanted && !frame.is_entering() ? resume_points.throw_exception : 0;
}

bool entered_method(Thread* thread) {
  Method& method = InterpretedFrame(thread).method();
  bool has_fault = thread->has_memory_fault && thread->has_memory_fault.exchange(false);
  if (has_fault) thread->stack_check = thread->stack_limit;
  thread->poll();
  if (has_fault) raise(*thread, errors::kInternalError, "a fault occurred in an unsafe memory access operation");
  // In the stack's reserve, compiled code would only hand the call back.
  if (has_fault || Frame(thread->last_frame).sp() < thread->stack_limit + 16 * KB) return false;
  if (wants_compiler(method)) hooks.compiler->method_is_hot(*thread, method);
  return method.interpreter_entry != hooks.entries.interpreted;
}

Address branched_back(Thread* thread) {
  InterpretedFrame frame(thread);
  thread->poll();
  return wants_compiler(frame.method()) ? hooks.compiler->loop_is_hot(*thread, frame.method(), frame.bci()) : 0;
}

Object* find_handler(Thread* thread, Object* exception) {
  InterpretedFrame frame(thread);
  trace(*thread, exception, [&] { Tracer::instance->thrown(*thread, exception); });
  Method& method = frame.method();
  const ClassFile& file = method.holder->file;
  for (size_t i = 0, count = file.handler_count(*method.info); i < count; i++) {
    ExceptionHandler handler = file.handler(*method.info, i);
    if (!covers(handler, frame.bci())) continue;
    if (handler.catch_type != 0) {
      HandleMark mark(*thread);
      Handle<> kept = thread->handle(exception);
      Class* caught = resolve_class(*thread, method.holder, handler.catch_type).value_or(nullptr);
      exception = caught != nullptr ? kept.get() : thread->take_exception();
      if (caught == nullptr || !is_instance(exception, caught)) continue;
    }
    frame.instruction() = method.bytecode + handler.target;
    trace(*thread, exception, [&] { Tracer::instance->caught(*thread, exception); });
    return exception;
  }
  trace(*thread, exception, [&] { Tracer::instance->unwinding(*thread); });
  if (!release_all(*thread, frame)) {
    raise_not_owner(*thread);
    exception = thread->take_exception();
  }
  frame.instruction() = nullptr;
  return exception;
}

void release_monitors(Thread* thread) {
  if (!release_all(*thread, InterpretedFrame(thread))) raise_not_owner(*thread);
}

void* resolve(Thread* thread) {
  InterpretedFrame frame(thread);
  Method& method = frame.method();
  u16 index = Instruction({method.bytecode, method.info->code_length}, frame.bci()).constant();
  if (on_resolution != nullptr && method.holder->resolved_at<void>(index) == nullptr)
    on_resolution(method, frame.bci());
  return resolve_instruction(*thread, &method, frame.bci()).value_or(nullptr);
}

}  // namespace carafe::interpreter
