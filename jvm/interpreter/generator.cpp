#include "interpreter/generator.h"

#include "cpu/x86_64/stubs.h"
#include "interpreter/interpreter.h"
#include "interpreter/support.h"
#include "interpreter/tracing.h"
#include "runtime/hooks.h"
#include "runtime/observer.h"
#include "runtime/slow_paths.h"

namespace carafe::interpreter {

using namespace asmjit::x86;

void generate() { Generator().generate(); }

void Generator::generate() {
  constexpr size_t kOpcodes = 256;
  dispatch_table_ = {static_cast<Address*>(low_memory::take(kOpcodes * sizeof(Address))), kOpcodes};
  null_pointer_ = out_of_line([&] { call_vm(slow_path::throw_null_pointer); });
  division_by_zero_ = out_of_line([&] { call_vm(slow_path::throw_division_by_zero); });
  out_of_bounds_ = out_of_line([&] { call_vm(slow_path::throw_index_out_of_bounds); });
  hot_loop_ = out_of_line([&] { loop_entry(); });
  after_call_3_ = newLabel();
  after_call_5_ = newLabel();
  method_entry();
  object_constructor();
  exception_landing();

  std::vector<size_t> starts;
  for (size_t opcode = 0; opcode < kOpCount; opcode++) {
    align(asmjit::AlignMode::kCode, 16);
    starts.push_back(offset());
    op_ = static_cast<Op>(opcode);
    trace_instruction();
    generate_template();
  }
  // Deferred code may defer more.
  for (size_t i = 0; i < deferred_.size(); i++) std::function<void()>(std::move(deferred_[i]))();
  // Only code that was not verified can hold any other opcode.
  starts.resize(kOpcodes, offset());
  ud2();

  Address start = install(*new InterpreterCode);
  for (size_t opcode = 0; opcode < kOpcodes; opcode++) dispatch_table_[opcode] = start + starts[opcode];
  hooks.entries.interpreted = address_at(entry_);
  hooks.entries.object_constructor = address_at(object_constructor_);
  resume_points = {address_at(execute_), address_at(after_call_3_), address_at(after_call_5_), address_at(landing_)};
}

void Generator::trace_instruction() {
  if (!is_debugged) return;
  Label traced = newLabel();
  mov(rax, address_of(&Tracer::wanted));
  mov(ecx, dword_ptr(rax));
  and_(ecx, Tracer::kSteps | ((info_of(op_).flags & kReturns) != 0 ? Tracer::kCalls : 0) |
                (in_range(op_, Op::getstatic, Op::putfield) ? Tracer::kFields : 0));
  load_method(rax);
  or_(ecx, FIELD(rax, Method, compiler_state));
  jnz(out_of_line([=, this] {
    call_vm(+[](Thread* thread) { Tracer::instance->before_instruction(*thread); });
    jmp(traced);
  }));
  bind(traced);
}

void Generator::start_method() {
  if (is_debugged) {
    mov(rax, address_of(&Tracer::wanted));
    test(byte_ptr(rax), Tracer::kCalls);
    jnz(out_of_line([this] {
      call_vm(+[](Thread* thread) { Tracer::instance->entered(*thread); });
      next(0);
    }));
  }
  next(0);
}

void Generator::generate_template() {
  const OpInfo& info = info_of(op_);
  auto is = [&](Op first, Op last) { return in_range(op_, first, last); };
  if ((info.flags & (kReadsLocal | kWritesLocal)) != 0) return local_access(op_, false);
  if ((info.flags & kShuffles) != 0) return shuffle();
  if ((info.flags & kInvokes) != 0) return invoke();
  if ((info.flags & kReturns) != 0) return return_value();
  if ((info.flags & kBranches) != 0) return (info.flags & kStops) != 0 ? jump() : conditional_branch();
  if (is(Op::aconst_null, Op::sipush)) return constant();
  if (is(Op::ldc, Op::ldc2_w)) return load_constant();
  if (is(Op::iaload, Op::saload)) return array_load();
  if (is(Op::iastore, Op::sastore)) return array_store();
  if (is(Op::iadd, Op::lxor))
    return is_floating(type_of(info.pushes[0])) ? floating_arithmetic() : integer_arithmetic();
  if (is(Op::i2l, Op::i2s)) return convert();
  if (is(Op::lcmp, Op::dcmpg)) return compare();
  if (is(Op::getstatic, Op::putfield)) return field_access();
  switch (op_) {
    case Op::nop: return next();
    case Op::tableswitch: return table_switch();
    case Op::lookupswitch: return lookup_switch();
    case Op::new_: return new_instance();
    case Op::newarray:
    case Op::anewarray: return new_array();
    case Op::multianewarray: return new_multi_array();
    case Op::checkcast:
    case Op:: instanceof: return type_check();
    case Op::monitorenter: return monitor_enter();
    case Op::monitorexit: return monitor_exit();
    case Op::arraylength:
      pop(rax);
      check_null(rax);
      mov(eax, dword_ptr(rax, Array::kLengthOffset));
      push(rax);
      return next();
    case Op::athrow:
      pop(rax);
      check_null(rax);
      mov(rsi, rax);
      save_state();
      mov(rax, rsi);
      call(asmjit::imm(stubs.throw_exception));
      return;
    case Op::wide:
      for (size_t opcode = 0; opcode < kOpCount; opcode++) {
        auto op = static_cast<Op>(opcode);
        if ((info_of(op).flags & (kReadsLocal | kWritesLocal)) == 0 || info_of(op).length == 1) continue;
        cmp(byte_ptr(kInstruction, 1), opcode);
        je(out_of_line([this, op] { local_access(op, true); }));
      }
      ud2();
      return;
    default: UNREACHABLE();
  }
}

void Generator::next(int length) {
  movzx(eax, byte_ptr(kInstruction, length));
  if (length != 0) add(kInstruction, length);
  jmp(qword_ptr(address_of(dispatch_table_.data()), rax, 3));
}

Label Generator::out_of_line(std::function<void()> body) {
  Label start = newLabel();
  deferred_.emplace_back([this, start, op = op_, body = std::move(body)] {
    op_ = op;
    bind(start);
    body();
  });
  return start;
}

void Generator::save_state() {
  mov(ptr(rbp, kInstructionOffset), kInstruction);
  mov(rax, rsp);
  sub(rax, rbp);
  mov(ptr(rbp, kStackTopOffset), rax);
}

void Generator::call_vm_at(const void* function) {
  save_state();
  mov(rax, address_of(function));
  call(asmjit::imm(stubs.call_vm));
}

void Generator::load_u16(Gp result, int offset) {
  movzx(result.r32(), word_ptr(kInstruction, offset));
  rol(result.r16(), 8);
}

void Generator::load_i32(Gp result, const Mem& from) {
  mov(result.r32(), from);
  bswap(result.r32());
  movsxd(result.r64(), result.r32());
}

void Generator::push_value(Gp value, int slots) {
  for (int i = 0; i < slots; i++) push(value.r64());
}

void Generator::pop_value(Gp value, int slots) {
  pop(value.r64());
  if (slots == 2) add(rsp, 8);
}

void Generator::check_null(Gp object) {
  test(object, object);
  jz(null_pointer_);
}

void Generator::load_loadable() {
  Label again = newLabel();
  bind(again);
  if (op_ == Op::ldc) {
    movzx(esi, byte_ptr(kInstruction, 1));
  } else {
    load_u16(rsi);
  }
  mov(eax, dword_ptr(kResolved, rsi, 2));
  test(eax, eax);
  jz(out_of_line([=, this] {
    call_vm(resolve);
    jmp(again);
  }));
}

void Generator::load_member(size_t ready_offset) {
  Label ready = newLabel();
  Label slow = out_of_line([=, this] {
    call_vm(resolve);
    jmp(ready);
  });
  load_u16(rax);
  mov(eax, dword_ptr(kResolved, rax, 2));
  Label candidate = newLabel();
  bind(candidate);
  test(eax, eax);
  jz(slow);
  if (op_ == Op::invokedynamic) {
    cmp(FIELD(rax, ResolvedCall, site), kInstruction.r32());
    je(ready);
    mov(eax, FIELD(rax, ResolvedCall, next));
    jmp(candidate);
  } else {
    test(byte_ptr(rax, static_cast<i32>(ready_offset)), ready_bit(static_cast<u8>(op_)));
    jz(slow);
  }
  bind(ready);
}

}  // namespace carafe::interpreter
