// The type rules of the instructions (JVMS 4.10.1.9).
#include <algorithm>

#include "classfile/type_checker.h"

namespace carafe {
namespace {

constexpr size_t kMaxArrayDimensions = 255;
constexpr Name kAnyReference = "reference type";

}  // namespace

inline Result<> TypeChecker::push(V type) {
  REQUIRE(stack_size_ + (type.is_wide() ? 2 : 1) <= method_->max_stack, "Operand stack overflow");
  stack_[stack_size_++] = type;
  if (type.is_wide()) stack_[stack_size_++] = V::SecondHalf;
  return {};
}

inline Result<VerificationType> TypeChecker::pop(V wanted) {
  REQUIRE(stack_size_ >= (wanted.is_wide() ? 2U : 1U), "Operand stack underflow");
  if (wanted.is_wide()) {
    V half = stack_[--stack_size_];
    REQUIRE(half == V::SecondHalf || mismatch(half, types_.describe(wanted)), "Bad type on operand stack");
  }
  V found = stack_[--stack_size_];
  REQUIRE(found == wanted || TRY(is_assignable(found, wanted)), "Bad type on operand stack");
  return found;
}

inline Result<VerificationType> TypeChecker::pop_reference() {
  REQUIRE(stack_size_ > 0, "Operand stack underflow");
  V found = stack_[--stack_size_];
  REQUIRE(found.is_reference() || mismatch(found, kAnyReference), "Bad type on operand stack");
  return found;
}

Result<> TypeChecker::check_instruction(const Instruction& instruction) {
  Op op = instruction.op();
  if (op == Op::ret || op == Op::jsr || op == Op::jsr_w) return fail_opcode(static_cast<u8>(op));
  if (instruction.has(kReadsLocal | kWritesLocal)) return check_local(instruction);
  if (instruction.has(kInvokes)) return check_invoke(instruction);
  if (instruction.has(kShuffles)) return check_shuffle(instruction);
  if (instruction.has(kReturns)) return check_return(instruction);
  if (instruction.has(kSwitches)) return check_switch(instruction);
  if (in_range(op, Op::getstatic, Op::putfield)) return check_field(instruction);
  if (in_range(op, Op::ldc, Op::ldc2_w)) return check_ldc(instruction);
  if (in_range(op, Op::iaload, Op::saload) || in_range(op, Op::iastore, Op::sastore))
    return check_array_access(instruction);
  if (in_range(op, Op::new_, Op::anewarray) || op == Op::multianewarray) return check_allocation(instruction);
  switch (op) {
    case Op::aconst_null: return push(V::Null);
    case Op::athrow: TRY(pop(throwable_)); return {};
    case Op::arraylength: {
      V array = TRY(pop_reference());
      REQUIRE(array == V::Null || !types_.component(array).empty(), "Bad type on operand stack in arraylength");
      return push(V::Int);
    }
    case Op::checkcast:
    case Op:: instanceof: {
      V type = TRY(class_operand(instruction));
      TRY(pop(types_.object()));
      return push(op == Op::checkcast ? type : V::Int);
    }
    default:
      TRY(check_by_table(instruction.info()));
      return instruction.has(kBranches) ? check_jump(instruction.target()) : Result<>();
  }
}

/// For instructions that pop at most two values and push at most one primitive.
Result<> TypeChecker::check_by_table(const OpInfo& info) {
  if (info.pops[1] != 0) TRY(pop_kind(info.pops[1]));
  if (info.pops[0] != 0) TRY(pop_kind(info.pops[0]));
  return info.pushes[0] != 0 ? push(V::primitive(info.pushes[0])) : Result<>();
}

Result<> TypeChecker::check_local(const Instruction& instruction) {
  u32 local = instruction.local();
  if (instruction.has(kReadsLocal)) {
    char kind = instruction.op() == Op::iinc ? 'I' : instruction.info().pushes[0];
    V wanted = V::primitive(kind);
    REQUIRE(local + (wanted.is_wide() ? 1 : 0) < method_->max_locals, "%",
            wanted.is_wide() ? "get long/double overflows locals" : "Local variable table overflow");
    V found = locals_[local];
    REQUIRE(kind == 'A' ? found.is_reference() || mismatch(found, kAnyReference) : TRY(is_assignable(found, wanted)),
            "Bad local variable type");
    return instruction.op() == Op::iinc ? Result<>() : push(found);
  }
  V value = TRY(pop_kind(instruction.info().pops[0]));
  u32 last = local + (value.is_wide() ? 1 : 0);
  REQUIRE(last < method_->max_locals, "Local variable table overflow");
  if (locals_[local] == value) return {};
  if (locals_[local] == V::SecondHalf) locals_[local - 1] = V::Top;
  if (locals_[last].is_wide()) locals_[last + 1] = V::Top;
  locals_[last] = V::SecondHalf;
  locals_[local] = value;
  locals_version_++;
  return {};
}

/// A shuffle moves one or two groups of slots, and neither may hold half a value.
Result<> TypeChecker::check_shuffle(const Instruction& instruction) {
  const OpInfo& info = instruction.info();
  size_t popped = std::strlen(info.pops);
  size_t pushed = std::strlen(info.pushes);
  size_t upper_group = pushed > popped ? pushed - popped : pushed == 0 ? popped : 1;
  for (size_t depth = 1; depth <= popped; depth++) {
    REQUIRE(depth <= stack_size_, "Operand stack underflow");
    V slot = stack_[stack_size_ - depth];
    bool splits = slot == V::SecondHalf && (depth == upper_group || depth == popped);
    REQUIRE((slot != V::Top && !splits) || mismatch(slot, "category1 type"), "Bad type on operand stack");
  }
  REQUIRE(stack_size_ - popped + pushed <= method_->max_stack, "Operand stack overflow");
  stack_size_ = static_cast<u32>(shuffle_slots(info, stack_.data() + stack_size_) - stack_.data());
  return {};
}

Result<> TypeChecker::check_array_access(const Instruction& instruction) {
  Op op = instruction.op();
  bool stores = op >= Op::iastore;
  char letter = "IJFDLBCS"[distance_from(stores ? Op::iastore : Op::iaload, op)];
  if (stores) TRY(pop(letter == 'L' ? types_.object() : V::primitive(letter)));
  TRY(pop(V::Int));
  V array = TRY(pop_reference());
  Name component = types_.component(array);
  bool suits =
      letter == 'L' ? component.size() > 1 : component.starts_with(letter) || (letter == 'B' && component == "Z");
  REQUIRE(suits || array == V::Null, "Bad type on operand stack in %", mnemonic(op));
  if (stores) return {};
  if (letter != 'L') return push(V::primitive(letter));
  return push(array == V::Null ? array : types_.of_descriptor(component));
}

Result<> TypeChecker::check_switch(const Instruction& instruction) {
  for (u32 at = instruction.bci() + 1; at % 4 != 0 && file_.index().major_version < kJava7; at++) {
    REQUIRE(code_[at] == 0, "Nonzero padding byte in lookupswitch or tableswitch");
  }
  TRY(pop(V::Int));
  SwitchTable table = instruction.switch_table();
  for (u32 i = 1; i < table.size(); i++) REQUIRE(table.key(i - 1) < table.key(i), "Bad lookupswitch instruction");
  TRY(check_jump(table.default_target()));
  for (u32 i = 0; i < table.size(); i++) TRY(check_jump(table.target(i)));
  return {};
}

Result<> TypeChecker::check_return(const Instruction& instruction) {
  V result = types_.signature(method_->descriptor).result;
  if (instruction.op() == Op::return_) {
    REQUIRE(result == V::Top, "Method expects a return value");
    REQUIRE(!this_uninitialized_ || !is_constructor(), "Constructor must call super() or this() before return");
    return {};
  }
  V value = TRY(pop_kind(instruction.info().pops[0]));
  REQUIRE(result != V::Top, "Method does not expect a return value");
  REQUIRE(TRY(is_assignable(value, result)), "Bad return type");
  return {};
}

Result<> TypeChecker::check_constant(u16 constant, bool suits) {
  if (suits) return {};
  REQUIRE(constant > 0 && constant < file_.index().constant_count, "Illegal constant pool index % in class @",
          constant);
  return fail("Illegal type at constant pool entry % in class @", {constant});
}

Result<VerificationType> TypeChecker::class_operand(const Instruction& instruction) {
  TRY(check_constant(instruction.constant(), file_.tag(instruction.constant()) == Tag::Class));
  return types_.of_class(instruction.constant());
}

Result<> TypeChecker::check_ldc(const Instruction& instruction) {
  u16 constant = instruction.constant();
  V type;
  switch (file_.tag(constant)) {
    case Tag::Integer: type = V::Int; break;
    case Tag::Float: type = V::Float; break;
    case Tag::Long: type = V::Long; break;
    case Tag::Double: type = V::Double; break;
    case Tag::String: type = types_.named("java/lang/String"); break;
    case Tag::Class: type = types_.named("java/lang/Class"); break;
    case Tag::MethodHandle: type = types_.named("java/lang/invoke/MethodHandle"); break;
    case Tag::MethodType: type = types_.named("java/lang/invoke/MethodType"); break;
    case Tag::Dynamic: type = types_.of_value(constant); break;
    default: break;
  }
  bool suits = type != V::Top && type.is_wide() == (instruction.op() == Op::ldc2_w);
  TRY(check_constant(constant, suits));
  return push(type);
}

void TypeChecker::replace_in_locals(V from, V to) {
  for (V& local : locals_) {
    if (local != from) continue;
    local = to;
    locals_version_++;
  }
}

Result<> TypeChecker::check_allocation(const Instruction& instruction) {
  if (instruction.op() == Op::newarray) {
    static constexpr Name kArrays = "[Z[C[F[D[B[S[I[J";
    Type element = instruction.element_type();
    REQUIRE(element >= Type::Boolean && element <= Type::Long, "Illegal newarray instruction");
    TRY(pop(V::Int));
    return push(types_.named(kArrays.substr(kArrays.find(letter_of(element)) - 1, 2)));
  }
  V type = TRY(class_operand(instruction));
  size_t dimensions = types_.name(type).find_first_not_of('[');
  if (instruction.op() == Op::new_) {
    V made(V::Uninitialized, instruction.bci());
    REQUIRE(dimensions == 0, "Illegal new instruction");
    REQUIRE(std::ranges::count(stack(), made) == 0, "Uninitialized object exists on backward branch %",
            instruction.bci());
    replace_in_locals(made, V::Top);
    return push(made);
  }
  if (instruction.op() == Op::anewarray) {
    TRY(pop(V::Int));
    REQUIRE(dimensions < kMaxArrayDimensions, "Illegal anewarray instruction, array has more than 255 dimensions");
    return push(types_.array_of(type));
  }
  REQUIRE(dimensions > 0, "Illegal constant pool index in multianewarray instruction");
  REQUIRE(instruction.dimensions() > 0 && instruction.dimensions() <= dimensions,
          "Illegal dimension in multianewarray instruction: %", instruction.dimensions());
  for (u32 i = 0; i < instruction.dimensions(); i++) TRY(pop(V::Int));
  return push(type);
}

/// The protected check (JVMS 4.10.1.8).
Result<bool> TypeChecker::may_access(u16 constant, V receiver) {
  if (receiver == this_class_ || receiver == V::Null) return true;
  V holder = types_.of_class(file_.member_class(constant));
  if (holder == this_class_ || !types_.component(holder).empty()) return true;
  std::optional<bool>& restricted = protected_elsewhere_[constant];
  if (!restricted) {
    auto [name, descriptor] = file_.member(constant);
    restricted = oracle_.is_protected_elsewhere(types_.name(holder), name, descriptor);
  }
  if (!*restricted) return true;
  if (holder == types_.object() && !types_.component(receiver).empty() && file_.member(constant).name == "clone")
    return true;
  // Here an interface does not stand for every class.
  if ((file_.index().flags & kInterface) != 0 && receiver == types_.object()) return false;
  return is_assignable(receiver, this_class_);
}

Result<> TypeChecker::check_field(const Instruction& instruction) {
  u16 constant = instruction.constant();
  TRY(check_constant(constant, file_.tag(constant) == Tag::Fieldref));
  V holder = types_.of_class(file_.member_class(constant));
  REQUIRE(types_.component(holder).empty(), "Expecting reference to class in class @ at constant pool index %",
          constant);
  V value = types_.of_value(constant);
  Op op = instruction.op();
  bool stores = op == Op::putstatic || op == Op::putfield;
  if (stores) TRY(pop(value));
  if (op >= Op::getfield) {
    // A constructor may assign its class's own fields before it calls another.
    auto is_target = [&](const FieldInfo& field) {
      NameAndType target = file_.member(constant);
      return file_.utf8(field.name) == target.name && file_.utf8(field.descriptor) == target.descriptor;
    };
    if (stores && stack_size_ > 0 && stack().back() == V::UninitializedThis && holder == this_class_ &&
        std::ranges::any_of(file_.fields(), is_target)) {
      stack_[stack_size_ - 1] = this_class_;
    }
    REQUIRE(!stores || stack_size_ == 0 || TRY(is_assignable(stack().back(), holder)),
            "Bad type on operand stack in putfield");
    V receiver = TRY(pop(holder));
    REQUIRE(TRY(may_access(constant, receiver)), "Bad access to protected data in %", mnemonic(op));
  }
  return stores ? Result<>() : push(value);
}

Result<> TypeChecker::check_invoke(const Instruction& instruction) {
  Op op = instruction.op();
  u16 constant = instruction.constant();
  Tag tag = file_.tag(constant);
  Tag usual = op == Op::invokedynamic     ? Tag::InvokeDynamic
              : op == Op::invokeinterface ? Tag::InterfaceMethodref
                                          : Tag::Methodref;
  bool either = (op == Op::invokespecial || op == Op::invokestatic) && file_.index().major_version >= kJava8;
  TRY(check_constant(constant, tag == usual || (either && tag == Tag::InterfaceMethodref)));

  const VerificationTypes::Signature& signature = types_.signature(constant);
  const u8* operands = &code_[instruction.bci()] + 3;
  if (op == Op::invokeinterface) {
    REQUIRE(operands[0] == signature.slots + 1, "Inconsistent args count operand in invokeinterface");
    REQUIRE(operands[1] == 0, "Fourth operand byte of invokeinterface must be zero");
  } else if (op == Op::invokedynamic) {
    REQUIRE(read_u16(operands) == 0, "Third and fourth operand bytes of invokedynamic must be zero");
  }
  Name name = file_.member(constant).name;
  bool constructs = name[0] == '<';
  REQUIRE(!constructs || (op == Op::invokespecial && name == "<init>"), "Illegal call to internal method");
  V holder = op == Op::invokedynamic || op == Op::invokestatic ? V::Top : types_.of_class(file_.member_class(constant));
  if (op == Op::invokespecial && !constructs) TRY(check_special_holder(constant, holder));

  for (u32 i = signature.count; i-- > 0;) TRY(pop(signature.parameters[i]));
  if (constructs) {
    TRY(check_construction(constant, holder));
    REQUIRE(signature.result == V::Top, "Return type must be void in <init> method");
  } else if (holder != V::Top) {
    V receiver = TRY(pop(op == Op::invokespecial ? this_class_ : holder));
    REQUIRE(op != Op::invokevirtual || TRY(may_access(constant, receiver)),
            "Bad access to protected data in invokevirtual");
  }
  return signature.result == V::Top ? Result<>() : push(signature.result);
}

Result<> TypeChecker::check_special_holder(u16 constant, V holder) {
  const ClassIndex& index = file_.index();
  if (holder == this_class_ || (index.super_class != 0 && holder == types_.of_class(index.super_class))) return {};
  for (u32 i = 0; i < index.interface_count; i++) {
    if (holder == types_.of_class(file_.interface(i))) return {};
  }
  REQUIRE(TRY(is_assignable(this_class_, holder)),
          "Bad invokespecial instruction: current class isn't assignable to reference class.");
  REQUIRE(file_.tag(constant) != Tag::InterfaceMethodref,
          "Bad invokespecial instruction: interface method to invoke is not in a direct superinterface.");
  return {};
}

Result<> TypeChecker::check_construction(u16 constant, V holder) {
  V blank = TRY(pop_reference());
  bool is_this = blank == V::UninitializedThis;
  if (is_this) {
    u16 super = file_.index().super_class;
    REQUIRE(holder == this_class_ || (super != 0 && holder == types_.of_class(super)), "Bad <init> method call");
  } else {
    REQUIRE(blank.kind() == V::Uninitialized, "Bad operand type when invoking <init>");
    REQUIRE(TRY(class_operand(Instruction(code_, blank.number()))) == holder, "Call to wrong <init> method");
    REQUIRE(TRY(may_access(constant, holder)), "Bad access to protected <init> method");
  }
  V made = is_this ? this_class_ : holder;
  std::replace(stack_.begin(), stack_.begin() + stack_size_, blank, made);
  replace_in_locals(blank, made);
  // A handler must also accept the new locals, and may not try again on a half-built object.
  TRY(check_handlers(this_uninitialized_));
  if (is_this) this_uninitialized_ = false;
  return {};
}

}  // namespace carafe
