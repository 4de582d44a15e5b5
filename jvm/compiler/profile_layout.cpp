#include "compiler/profile_layout.h"

#include "classfile/bytecodes.h"

namespace carafe::compiler {

ProfileLayout::ProfileLayout(Arena& arena, const ClassFile& file, const MethodInfo& info)
    : cells_(arena.array<u32>(info.code_length)) {
  Bytes code = file.code(info);
  u32 next = kHeaderCells;
  auto take = [&](u32 count) { return std::exchange(next, next + count); };
  for (u32 bci = 0; bci < code.size(); bci = Instruction(code, bci).next()) {
    Op op = Instruction(code, bci).op();
    if (op == Op::invokevirtual || op == Op::invokeinterface || op == Op::checkcast || op == Op:: instanceof)
      cells_[bci] = take(kTypeRecordCells);
  }
  header.counters = take(file.handler_count(info));
  for (u32 bci = 0; bci < code.size(); bci = Instruction(code, bci).next()) {
    Instruction instruction(code, bci);
    if (instruction.has(kSwitches)) cells_[bci] = take(instruction.switch_table().size() + 1);
    if (!instruction.has(kBranches)) continue;
    bool goes_back = instruction.target() <= bci;
    if (instruction.general_op() != Op::goto_ || goes_back)
      cells_[bci] = take(instruction.general_op() == Op::goto_ ? 1 : 2);
    if (goes_back) back_edges.add(arena, {instruction.target(), next - 1});
  }
  header.traps = take((info.code_length + 31) / 32);
  header.size = next;
}

}  // namespace carafe::compiler
