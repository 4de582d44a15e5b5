// The walk over each method, and the matching of frames where control flow meets (JVMS 4.10.1.4 to 4.10.1.6).
#include "classfile/verifier.h"

#include <algorithm>

#include "classfile/descriptor.h"
#include "classfile/type_checker.h"

namespace carafe {
namespace {

constexpr i32 kMaxCodeLength = 0xffff;
constexpr u8 kFirstUnnamedOpcode = 0xef;  // from here on, HotSpot's message leaves the opcode out

}  // namespace

Result<void, ClassError> verify_class(const ClassFile& file, TypeOracle& oracle) {
  return TypeChecker(file, oracle).check_class();
}

TypeChecker::TypeChecker(const ClassFile& file, TypeOracle& oracle)
    : file_(file),
      oracle_(oracle),
      types_(file, oracle),
      this_class_(types_.of_class(file.index().this_class)),
      throwable_(types_.named("java/lang/Throwable")),
      protected_elsewhere_(file.index().constant_count) {}

Result<void, ClassError> TypeChecker::check_class() {
  for (const MethodInfo& method : file_.methods()) {
    if (method.code != 0 && !check_method(method).ok()) return Failure{std::move(error_)};
  }
  return {};
}

Result<> TypeChecker::check_method(const MethodInfo& method) {
  method_ = &method;
  code_ = file_.code(method);
  bci_.reset();
  marks_.assign(code_.size(), kInsideInstruction);
  for (u32 bci = 0, length = 0; bci < code_.size(); bci += length) {
    marks_[bci] = kInstruction;
    length = instruction_length(code_, bci);
    if (code_[bci] >= kOpCount && code_[bci] < kFirstUnnamedOpcode) return fail_opcode(code_[bci]);
    REQUIRE(length != 0, "Bad instruction");
  }
  TRY(check_tables());
  start_frame();
  TRY(read_stack_maps());
  return check_code();
}

Result<> TypeChecker::check_tables() {
  auto is_boundary = [&](u32 bci) { return bci == code_.size() || is_instruction(bci); };
  handlers_.clear();
  for (u32 i = 0; i < file_.handler_count(*method_); i++) {
    ExceptionHandler handler = file_.handler(*method_, i);
    if (!is_instruction(handler.start)) return fail_format("Illegal exception table start_pc %", {handler.start});
    if (!is_boundary(handler.end)) return fail_format("Illegal exception table end_pc %", {handler.end});
    if (!is_instruction(handler.target)) return fail_format("Illegal exception table handler_pc %", {handler.target});
    V caught = handler.catch_type == 0 ? throwable_ : types_.of_class(handler.catch_type);
    REQUIRE(TRY(is_assignable(caught, throwable_)), "Catch type is not a subclass of Throwable in exception handler %",
            handler.target);
    handlers_.push_back({handler, caught, 0});
  }
  Result<> variables;
  file_.for_each_attribute(file_.code_attributes(*method_), "LocalVariableTable", [&](Bytes table) {
    for (size_t at = 2; at < table.size() && variables.ok(); at += 10) {
      u32 start = read_u16(&table[at]);
      u32 length = read_u16(&table[at + 2]);
      if (!is_instruction(start)) {
        variables = fail_format("Illegal local variable table start_pc %", {start});
      } else if (!is_boundary(start + length)) {
        variables = fail_format("Illegal local variable table length %", {length});
      }
    }
  });
  return variables;
}

Result<> TypeChecker::check_code() {
  bool falls_in = true;
  for (u32 bci = 0; bci < code_.size();) {
    bci_ = bci;
    if (const MapFrame* frame = frame_at(bci)) {
      REQUIRE(!falls_in || TRY(matches(*frame, stack(), this_uninitialized_)),
              "Instruction type does not match stack map");
      adopt(*frame);
    } else {
      REQUIRE(falls_in, "Expecting a stack map frame");
    }
    if (!handlers_.empty()) TRY(check_handlers(this_uninitialized_));
    Instruction instruction(code_, bci);
    TRY(check_instruction(instruction));
    falls_in = !instruction.has(kStops);
    bci = instruction.next();
  }
  REQUIRE(!falls_in, "Control flow falls through code end");
  return {};
}

Result<> TypeChecker::check_handlers(bool this_uninitialized) {
  u32 bci = bci_.value_or(0);
  for (Handler& handler : handlers_) {
    if (bci < handler.range.start || bci >= handler.range.end || handler.checked_version == locals_version_) continue;
    const MapFrame* frame = frame_at(handler.range.target);
    REQUIRE(frame != nullptr, "Expecting a stackmap frame at branch target %", handler.range.target);
    REQUIRE(TRY(matches(*frame, {&handler.caught, 1}, this_uninitialized)),
            "Stack map does not match the one at exception handler %", handler.range.target);
    handler.checked_version = locals_version_;
  }
  return {};
}

Result<> TypeChecker::check_jump(u32 target) {
  u32 bci = bci_.value_or(0);
  auto offset = static_cast<i32>(target - bci);
  REQUIRE(offset >= -kMaxCodeLength && offset <= kMaxCodeLength, "Illegal target of jump or branch (bci % + offset %)",
          bci, offset);
  const MapFrame* frame = frame_at(target);
  REQUIRE(frame != nullptr, "Expecting a stackmap frame at branch target %", static_cast<i32>(target));
  REQUIRE(TRY(matches(*frame, stack(), this_uninitialized_)), "Inconsistent stackmap frames at branch target %",
          target);
  return {};
}

Result<bool> TypeChecker::matches(const MapFrame& frame, std::span<const V> stack, bool this_uninitialized) {
  if (stack.size() != frame.stack_size) {
    reason_ = "Current frame's stack size doesn't match stackmap.";
    return false;
  }
  for (u32 i = 0; i < frame.local_count; i++) {
    V wanted = map_types_[frame.locals + i];
    if (locals_[i] != wanted && !TRY(is_assignable(locals_[i], wanted))) return false;
  }
  for (u32 i = 0; i < frame.stack_size; i++) {
    if (!TRY(is_assignable(stack[i], map_types_[frame.stack + i]))) return false;
  }
  if (!this_uninitialized || frame.this_uninitialized) return true;
  reason_ = "Current frame's flags are not assignable to stack map frame's.";
  return false;
}

void TypeChecker::adopt(const MapFrame& frame) {
  std::fill(std::copy_n(map_types_.begin() + frame.locals, frame.local_count, locals_.begin()), locals_.end(), V::Top);
  std::copy_n(map_types_.begin() + frame.stack, frame.stack_size, stack_.begin());
  stack_size_ = frame.stack_size;
  this_uninitialized_ = frame.this_uninitialized;
  locals_version_++;
}

bool TypeChecker::mismatch(V found, Name wanted) {
  reason_ = concat("Type ", types_.describe(found), " is not assignable to ", wanted);
  return false;
}

Thrown TypeChecker::fail(const char* pattern, MessageParts parts) {
  std::string text = concat(fill_in(pattern, parts, dotted(file_.name())), "\nException Details:\n  Location:\n    ",
                            file_.name(), '.', file_.utf8(method_->name), file_.utf8(method_->descriptor));
  if (bci_) text += concat(" @", *bci_, ": ", mnemonic(static_cast<Op>(code_[*bci_])));
  if (!reason_.empty()) text += concat("\n  Reason:\n    ", reason_);
  error_ = {ClassError::Kind::Verify, text + '\n'};
  return {};
}

Thrown TypeChecker::fail_opcode(u8 opcode) {
  constexpr Name kDigits = "0123456789abcdef";
  return fail("Bad instruction: %%", {kDigits.substr(opcode / 16, 1), kDigits.substr(opcode % 16, 1)});
}

Thrown TypeChecker::fail_format(const char* pattern, MessageParts parts) {
  std::string method = external_method(file_.name(), file_.utf8(method_->name), file_.utf8(method_->descriptor));
  error_ = {ClassError::Kind::ClassFormat, concat(fill_in(pattern, parts, {}), " in method '", method, '\'')};
  return {};
}

}  // namespace carafe
