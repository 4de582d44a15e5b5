// Generates the interpreter. Private to this folder.
//
// The operand stack is the machine's. Between instructions only the registers named below are live. A template may
// pop operands before it calls the VM, but pushes only afterwards: the collector goes by the kinds that the slots had
// before the instruction.
#pragma once

#include <functional>
#include <vector>

#include "classfile/bytecodes.h"
#include "cpu/x86_64/macro_assembler.h"
#include "interpreter/frame.h"
#include "model/class.h"
#include "model/resolved.h"

namespace carafe::interpreter {

// Native callees keep these three; Java callees do not.
constexpr x86::Gpq kInstruction = x86::r13;
constexpr x86::Gpq kResolved = x86::r14;
constexpr x86::Gpq kKept = x86::r12;  // for a template's own use across a call of the VM

class Generator : MacroAssembler {
 public:
  void generate();

 private:
  // generator.cpp: what all templates use.
  void generate_template();
  /// Advances past the current instruction, or by this many bytes, and runs the next.
  void next() { next(info_of(op_).length); }
  void next(int length);
  /// Code that is rarely run, placed after all templates. It must end with a jump.
  Label out_of_line(std::function<void()> body);
  void save_state();
  /// Its arguments are in kVmArguments.
  template <class Function>
  void call_vm(Function* function) {
    call_vm_at(reinterpret_cast<const void*>(function));
  }
  void call_vm_at(const void* function);
  void load_u16(Gp result, int offset = 1);
  void load_i32(Gp result, const x86::Mem& from);
  void push_value(Gp value, int slots);
  void pop_value(Gp value, int slots);
  void check_null(Gp object);
  void load_method(Gp result) { mov(result, x86::ptr(x86::rbp, kMethodOffset)); }
  /// The resolved entry of the instruction's constant, in rax. Resolves a class or loadable constant if need be.
  void load_loadable();
  /// The ResolvedField or ResolvedCall, ready for this instruction, in rax.
  void load_member(size_t ready_offset);
  static x86::Mem slot(int from_top, u32 bytes = 8) { return x86::ptr(x86::rsp, 8 * from_top, bytes); }

  // value_templates.cpp
  void constant();
  void load_constant();
  void local_access(Op op, bool is_wide);
  void shuffle();
  void integer_arithmetic();
  void floating_arithmetic();
  void convert();
  void compare();

  // object_templates.cpp
  void load_typed(Type type, const x86::Mem& from);
  void store_typed(Type type, const x86::Mem& to, Gp value);
  x86::Mem element(Type type, int value_slots);
  void array_load();
  void array_store();
  void for_each_field_type(Gp resolved, const std::function<void(Type)>& body);
  void field_access();
  void new_instance();
  void new_array();
  void new_multi_array();
  void type_check();
  void first_monitor_slot(Gp result, Gp count);
  void monitor_enter();
  void monitor_exit();

  // control_templates.cpp
  void method_entry();
  void object_constructor();
  /// See interpreter/tracing.h.
  void trace_instruction();
  void start_method();
  void exception_landing();
  void loop_entry();
  /// By the signed offset in rdx.
  void branch();
  void jump();
  void conditional_branch();
  void switch_operands();
  void table_switch();
  void lookup_switch();
  void invoke();
  void return_value();
  void reload_registers();

  Op op_ = Op::nop;
  std::span<Address> dispatch_table_;
  std::vector<std::function<void()>> deferred_;
  Label null_pointer_, division_by_zero_, out_of_bounds_, hot_loop_;
  Label entry_, object_constructor_, execute_, after_call_3_, after_call_5_, landing_;
};

}  // namespace carafe::interpreter
