// From an allocated graph to x86-64 code.
//
//   fp + 16   arguments that did not fit in registers
//   fp        the caller's frame pointer
//   fp - 8    slots, downward
//   sp        arguments of the next call that do not fit in registers
//
// A method that calls nothing and needs no slot makes a frame only on its way to a slow path.
#pragma once

#include "compiler/backend/stubs.h"
#include "compiler/backend/x86_64/machine.h"
#include "compiler/machine_code.h"
#include "cpu/x86_64/macro_assembler.h"

namespace carafe::compiler {

struct VectorStep;

class Emitter : MacroAssembler {
 public:
  Emitter(Graph& graph, Facts& facts, const Liveness& liveness, const Allocation& allocation, MachineCode& code);

  u32 frame_bytes() const { return frame_bytes_; }
  /// Emits it twice: the first time shows which forward jumps are near enough for the short form.
  void emit_method();

  asmjit::Error _emit(asmjit::InstId instruction, const asmjit::Operand_& first, const asmjit::Operand_& second,
                      const asmjit::Operand_& third, const asmjit::Operand_* rest) override;

 private:
  /// Where a value is, or is to go.
  struct Location {
    enum class Kind : u8 { Register, Slot, Outgoing, Constant } kind;
    i32 index;  // a Place, or an offset

    bool operator==(const Location&) const = default;
  };
  struct Move {
    const Node* value;
    Location from, to;
  };
  struct SlowPath {
    Label entry, back;
    u32 position;
    bool is_landing = false;
  };
  struct Jump {
    u32 end;
    u32 label;
    bool is_short;
  };
  struct JumpTable {
    Label start;
    std::span<const Block*> targets;
  };

  // emitter.cpp
  void emit_all();
  bool shorten_jumps();
  void prologue();
  void epilogue();
  void emit_block(const Block* block);
  void select_node(u32 position);
  void emit_node();
  void jump(const Block* target);
  void fork(x86::CondCode condition);
  void branch_on_floating();
  void switch_on();
  void switch_among(std::span<const SwitchCase> cases, bool is_last);
  bool try_jump_table(std::span<const SwitchCase> cases);
  void emit_jump_tables();

  // layout.cpp
  const Block* destination(const Block* block) const;
  void lay_out();
  List<const Block*> order_by_frequency();
  void rotate_loops();

  // vectors.cpp
  void vector_step(const VectorStep& step, u32 lanes);
  void vector_loop();

  // moves.cpp
  static Location in_register(u32 place) { return {Location::Kind::Register, static_cast<i32>(place)}; }
  Location location_of(const Node* value, Place place) const;
  Location input_location(size_t i) const { return location_of(node_->input(i), step_->inputs[i] & ~kLoadFirst); }
  static x86::Mem memory_at(Location location, u32 bytes);
  void load_constant(const Node* value, Place place);
  void move(const Node* value, Location from, Location to);
  void move_input(size_t i, u32 place) { move(node_->input(i), input_location(i), in_register(place)); }
  void spill(const Node* value, Place place);
  std::span<Move> moves_after(const Block* block);
  /// As if all at once. Uses up `moves`.
  void move_all(std::span<Move> moves);

  // arithmetic.cpp
  static Gp sized(u32 number, Type kind) {
    return kind == Type::Int || kind == Type::Float ? Gp(x86::gpd(number)) : Gp(x86::gpq(number));
  }
  /// At the width of its kind.
  Gp in(size_t i) const { return sized(step_->inputs[i] & ~kLoadFirst, node_->input(i)->kind); }
  Gp out() const { return sized(step_->output, node_->kind); }
  x86::Xmm floating_in(size_t i) const { return x86::xmm((step_->inputs[i] & ~kLoadFirst) - kFirstFloating); }
  x86::Xmm floating_out() const { return x86::xmm(step_->output - kFirstFloating); }
  /// A register, a slot or an immediate.
  asmjit::Operand operand(size_t i) const;
  x86::CondCode compare_inputs();
  void note_zero_flag();
  void emit_arithmetic();
  void integer_binary(asmjit::InstId instruction);
  void floating_binary(asmjit::InstId single, asmjit::InstId twice);
  void shift(asmjit::InstId instruction, asmjit::InstId by_any_register);
  void wide_arithmetic();
  void change_sign(asmjit::InstId instruction);
  void extreme();
  void convert();
  void select();

  // objects.cpp
  x86::Mem address();
  void load();
  void store();
  void mark_card(const x86::Mem& slot);
  void atomic();
  void probe_interfaces(Gp entry, ClassSlot interface);
  void test_type(const Label& if_null, bool is_near);
  void check_store();
  void equal_bytes();
  void retry_check_store(const SlowPath& path);
  void count();
  void poll(const Label& slow);
  void emit_fast_path();
  void resolve(const Label& slow);
  void write_header();
  void new_instance(const Label& slow);
  void new_array(const Label& slow);
  void monitor(const Label& slow);

  // calls.cpp
  /// Describes the 32-bit field that ends this many bytes back, and sets it to `addend`.
  void relocate(Relocation::Kind kind, u16 index, u32 addend = 0, u32 bytes_after = 0);
  static x86::Mem absolute(u32 bytes);
  void call_stub(Stub stub);
  void jump_to_stub(Stub stub, std::optional<x86::CondCode> condition = {});
  void leave_room_for_patch(u32 bytes_before);
  void add_site();
  void emit_call();
  void select_interface_method(Callee callee);
  void take_result();
  const SlowPath& add_slow_path(bool comes_back);
  void emit_slow_path(const SlowPath& path);
  void call_throwing_stub(Fault fault);
  void leave_code(Fault fault);
  void new_exception();

  static constexpr i32 kWideImmediate = INT32_MAX;  // makes the encoder leave a whole field for a relocation

  Graph& graph_;
  Arena& arena_;
  Facts& facts_;
  const Liveness& liveness_;
  const Allocation& allocation_;
  MachineCode& code_;
  u32 frame_bytes_ = 0;
  bool has_frame_ = false;
  bool has_calls_ = false;

  List<const Block*> layout_;
  BitSet aligned_;  // by block
  bool is_final_pass_ = false;
  std::span<Label> labels_;           // by block
  std::span<std::span<Move>> moves_;  // by block
  const Block* next_block_ = nullptr;
  u32 position_ = 0;
  const Node* node_ = nullptr;
  const Allocation::Step* step_ = nullptr;

  List<SlowPath> slow_paths_;
  List<JumpTable> jump_tables_;
  List<Jump> jumps_;
  u32 next_jump_ = 0;
  List<EmittedSite> sites_;
  List<Move> scratch_moves_;
  size_t patch_end_ = 0;
  /// The zero flag says whether this value is zero, as long as the code ends at this offset.
  const Node* flags_value_ = nullptr;
  size_t flags_offset_ = 0;
};

}  // namespace carafe::compiler
