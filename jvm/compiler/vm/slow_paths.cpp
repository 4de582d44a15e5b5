// What compiled code's slow paths run.
#include "runtime/slow_paths.h"

#include <cstdio>

#include "base/flags.h"
#include "compiler/vm/code_registry.h"
#include "compiler/vm/code_store.h"
#include "compiler/vm/profile.h"
#include "heap/barrier.h"
#include "runtime/class_loading.h"

namespace carafe::compiler {
namespace {

/// Code that has been mistaken this often is compiled again. Fewer are usual, for paths that run once as a program
/// starts.
constexpr u32 kMostMistakes = 5;

void note_mistake(CompiledMethod& code, const Site& site) {
  auto [method, bci] = code.activation_at(site);
  if (code.level == Level::Full) Profile::of(*method).add_trap(bci);
  if (flags.print_compilation)
    std::printf("%s left at %s:%d\n", code.method.external_name().c_str(), method->external_name().c_str(), bci);
  if (++code.mistakes != kMostMistakes || !code_registry.retire(code) || code.level != Level::Full) return;
  Profile& profile = Profile::of(code.method);
  profile.header.heat_at_start = profile.heat();
  if (code_store != nullptr) code_store->discard(code.method, {.loop = code.loop, .level = code.level});
}

void* resolve(Thread* thread, Activation activation) {
  Method* method = activation.method;
  Instruction instruction({method->bytecode, method->info->code_length}, activation.bci);
  if (instruction.has(kInvokes)) return slow_path::resolve_call(thread, method, activation.bci);
  if (in_range(instruction.op(), Op::getstatic, Op::putfield))
    return slow_path::resolve_field(thread, method, activation.bci);
  if (method->holder->file.tag(instruction.constant()) == Tag::Class)
    return slow_path::resolve_class(thread, method->holder, instruction.constant());
  return slow_path::resolve_constant(thread, method->holder, instruction.constant());
}

class CardMarker final : public RootVisitor {
 public:
  bool visit(Object** slot) override {
    Object* object = *slot;
    const Class* klass = object->klass();
    if (!klass->is_array() || static_cast<Array*>(object)->length() <= kLongestUnmarkedArray)
      heap::dirty_cards(object, size_of(object, klass));
    return true;
  }
};

/// Compiled code marks no card for its stores into what it has just made, which a collection may have made old.
Object* allocate(Thread* thread, Frame frame, Class* klass, std::optional<i32> length) {
  u64 collections = heap::collection_count();
  Object* object = length ? slow_path::new_array(thread, klass, *length) : slow_path::new_instance(thread, klass);
  CardMarker marker;
  marker.visit_nullable(&object);
  if (heap::collection_count() != collections) frame.code()->visit_references(frame, marker);
  return object;
}

/// Gives the path's result, if it has one.
void* call_runtime(Thread* thread, Frame frame, SavedRegisters& registers) {
  auto* klass = pointer_at<Class>(registers.argument(0));
  auto* object = pointer_at<Object>(registers.argument(0));
  auto second = static_cast<i32>(registers.argument(1));
  switch (static_cast<Stub>(registers.path)) {
    case Stub::Resolve: {
      auto* code = static_cast<CompiledMethod*>(frame.code());
      return resolve(thread, code->activation_at(code->site_at(frame.pc())));
    }
    case Stub::ArrayClass: return array_class_of(*thread, klass).value_or(nullptr);
    case Stub::New: return allocate(thread, frame, klass, {});
    case Stub::NewArray: return allocate(thread, frame, klass, second);
    case Stub::NewMultiArray: return slow_path::new_multi_array(thread, klass, second, pointer_at<u64>(frame.sp()));
    case Stub::Initialize: slow_path::initialize(thread, klass); break;
    case Stub::MonitorEnter: slow_path::monitor_enter(thread, object); break;
    // It fails only if native code has unlocked the object, which JNI forbids.
    case Stub::MonitorExit: slow_path::try_monitor_exit(thread, object); break;
    case Stub::ThrowNullPointer: slow_path::throw_null_pointer(thread); break;
    case Stub::ThrowOutOfBounds:
      slow_path::throw_index_out_of_bounds(thread, static_cast<i32>(registers.argument(0)), second);
      break;
    case Stub::ThrowDivisionByZero: slow_path::throw_division_by_zero(thread); break;
    case Stub::ThrowClassCast: slow_path::throw_class_cast(thread, object, pointer_at<Class>(second)); break;
    case Stub::ThrowArrayStore: slow_path::throw_array_store(thread, object); break;
    default: UNREACHABLE();
  }
  return nullptr;
}

}  // namespace

const Resumption* run_slow_path(Thread* thread, SavedRegisters* registers) {
  Frame frame(thread->last_frame);
  auto* code = static_cast<CompiledMethod*>(frame.code());
  switch (static_cast<Stub>(registers->path)) {
    case Stub::DeoptimizeThrown:
    case Stub::Invalidated: {
      auto [site, is_landing] = code->patched_site(frame.pc() - kPatchSize);
      if (static_cast<Stub>(registers->path) == Stub::DeoptimizeThrown) note_mistake(*code, *site);
      return code->deoptimize(*thread, frame, *site,
                              is_landing ? pointer_at<Object>(registers->result(Type::Reference)) : nullptr);
    }
    case Stub::DeoptimizeToThrow: {
      // Not every check can throw in place, and one that was known to fail is no reason to compile again.
      const Site& site = code->site_at(frame.pc());
      auto [method, bci] = code->activation_at(site);
      if (code->level == Level::Full && (code->mistakes != 0 || !Profile::of(*method).has_trapped(bci)))
        note_mistake(*code, site);
      return code->deoptimize(*thread, frame, site, nullptr);
    }
    case Stub::DeoptimizeMistaken: note_mistake(*code, code->site_at(frame.pc())); [[fallthrough]];
    case Stub::Deoptimize: return code->deoptimize(*thread, frame, code->site_at(frame.pc()), nullptr);
    case Stub::Safepoint: {
      slow_path::safepoint(thread);
      if (!charges_budget(code->level) || code->method.budget >= 0) break;
      const Site& site = code->site_at(frame.pc());
      if (!has_outgrown(*thread, *code, code->loop_entry_at(site))) break;
      // The interpreter then asks at once for the loop's code.
      code->method.budget = -1;
      return code->deoptimize(*thread, frame, site, nullptr);
    }
    default: registers->argument(0) = address_of(call_runtime(thread, frame, *registers));
  }
  if (!thread->has_exception()) return nullptr;
  const Site& site = code->site_at(frame.pc());
  SiteDetails details = code->details_of(site);
  if (details.is_returned_to && static_cast<Stub>(registers->path) >= Stub::ThrowNullPointer) {
    registers->argument(0) = address_of(thread->take_exception());
    return nullptr;
  }
  return details.is_caught ? code->deoptimize(*thread, frame, site, thread->take_exception()) : nullptr;
}

}  // namespace carafe::compiler
