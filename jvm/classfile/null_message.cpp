#include "classfile/null_message.h"

#include <vector>

#include "classfile/bytecodes.h"
#include "classfile/descriptor.h"

namespace carafe {
namespace {

constexpr int kMaxSteps = 5;         // of a path such as a.b[i].c
constexpr int kMaxIndexDepth = 100;  // of indexes within indexes
constexpr size_t kMaxTrackedSlots = 1'000'000;
constexpr u16 kUnknown = 0xffff;
constexpr u32 kTrackedLocals = 64;
constexpr Name kLanguagePackage = "java.lang.";

/// Before an instruction: the bci that pushed each slot of the stack, and the locals that have been assigned.
struct Origins {
  bool reached = false;
  u64 assigned = 0;
  std::vector<u16> stack;
};

std::string short_class_name(Name name) {
  return dotted(name == "java/lang/Object" || name == "java/lang/String" ? name.substr(kLanguagePackage.size()) : name);
}

class Explainer {
 public:
  Explainer(const ClassFile& file, const MethodInfo& method) : file_(file), method_(method), code_(file.code(method)) {}

  std::string explain(u32 bci) {
    Instruction failed(code_, bci);
    std::string action = describe_action(failed);
    if (action.empty()) return action;
    trace_origins(bci);
    int depth = stack_effect(file_, failed).popped_slots - 1;
    std::string cause = describe_operand(bci, depth, kMaxSteps, 0);
    if (cause.empty()) return action;
    bool returned = Instruction(code_, origin(bci, depth)).has(kInvokes);
    return concat(action, " because ", returned ? "the return value of " : "", '"', cause, "\" is null");
  }

 private:
  std::string describe_action(const Instruction& failed) const {
    static constexpr Name kElements[] = {"int", "long", "float", "double", "object", "byte/boolean", "char", "short"};
    Op op = failed.op();
    if (in_range(op, Op::iaload, Op::saload))
      return concat("Cannot load from ", kElements[distance_from(Op::iaload, op)], " array");
    if (in_range(op, Op::iastore, Op::sastore))
      return concat("Cannot store to ", kElements[distance_from(Op::iastore, op)], " array");
    switch (op) {
      case Op::arraylength: return "Cannot read the array length";
      case Op::athrow: return "Cannot throw exception";
      case Op::monitorenter: return "Cannot enter synchronized block";
      case Op::monitorexit: return "Cannot exit synchronized block";
      case Op::getfield: return concat("Cannot read field \"", member_name(failed), '"');
      case Op::putfield: return concat("Cannot assign field \"", member_name(failed), '"');
      case Op::invokevirtual:
      case Op::invokespecial:
      case Op::invokeinterface:
        return member_name(failed) == "<init>" ? "" : concat("Cannot invoke \"", describe_method(failed), '"');
      default: return {};
    }
  }

  Name member_name(const Instruction& access) const { return file_.member(access.constant()).name; }

  std::string qualified_name(const Instruction& access) const {
    return concat(short_class_name(file_.class_name(file_.member_class(access.constant()))), '.', member_name(access));
  }

  std::string describe_method(const Instruction& call) const {
    std::string parameters;
    for (Name parameter : Parameters(file_.member(call.constant()).descriptor)) {
      std::string type = external_type(parameter);
      // By prefix, so StringBuilder loses its package too.
      if (type.starts_with("java.lang.Object") || type.starts_with("java.lang.String"))
        type.erase(0, kLanguagePackage.size());
      parameters += (parameters.empty() ? "" : ", ") + type;
    }
    return concat(qualified_name(call), '(', parameters, ')');
  }

  std::string describe_local(const Instruction& load, u64 assigned) const {
    u32 slot = load.local();
    Name name;
    file_.for_each_attribute(file_.code_attributes(method_), "LocalVariableTable", [&](Bytes table) {
      for (size_t at = 2; at < table.size() && name.empty(); at += 10) {
        const u8* entry = &table[at];
        bool covers = load.bci() - read_u16(entry) <= read_u16(entry + 2);
        if (covers && read_u16(entry + 8) == slot) name = file_.utf8(read_u16(entry + 4));
      }
    });
    if (!name.empty()) return std::string(name);
    if (slot < kTrackedLocals && (assigned >> slot & 1) == 0) {
      u32 end = (method_.flags & kStatic) != 0 ? 0 : 1;
      if (slot < end) return "this";
      int number = 0;
      for (Name parameter : Parameters(file_.utf8(method_.descriptor))) {
        number++;
        end += slots_of(type_of(parameter[0]));
        if (slot < end) return concat("<parameter", number, '>');
      }
    }
    return concat("<local", slot, '>');
  }

  u16 origin(u32 bci, int depth) const {
    return origins_[bci].reached ? origins_[bci].stack.rbegin()[depth] : kUnknown;
  }

  /// The expression that gave the slot this far below the top of the stack; empty if it cannot be told.
  std::string describe_operand(u32 bci, int depth, int steps, int nesting) const {
    if (steps == 0 || nesting == kMaxIndexDepth || origin(bci, depth) == kUnknown) return {};
    Instruction source(code_, origin(bci, depth));
    Op op = source.general_op();
    if (in_range(op, Op::iconst_m1, Op::iconst_5) || in_range(op, Op::bipush, Op::sipush))
      return concat(source.immediate());
    if (in_range(op, Op::invokevirtual, Op::invokeinterface)) return describe_method(source);
    switch (op) {
      case Op::aconst_null: return "null";
      case Op::iload:
      case Op::aload: return describe_local(source, origins_[bci].assigned);
      case Op::getstatic: return qualified_name(source);
      case Op::getfield: {
        std::string holder = describe_operand(source.bci(), 0, steps - 1, nesting);
        return concat(holder, holder.empty() ? "" : ".", member_name(source));
      }
      case Op::iaload:
      case Op::aaload: {
        std::string array = describe_operand(source.bci(), 1, steps - 1, nesting);
        std::string index = describe_operand(source.bci(), 0, steps, nesting + 1);
        return concat(array.empty() ? "..." : array, '[', index.empty() ? "..." : index, ']');
      }
      default: return {};
    }
  }

  /// Sweeps the code in order until it comes to the goal with a stack for it. Later paths to the goal do not count,
  /// as in HotSpot's messages.
  void trace_origins(u32 goal) {
    origins_.resize(code_.size());
    origins_[0].reached = true;
    for (u32 i = 0; i < file_.handler_count(method_); i++)
      origins_[file_.handler(method_, i).target] = {true, 0, {kUnknown}};
    size_t tracked = 0;
    for (size_t before = 1; before != tracked;) {
      before = tracked;
      for (u32 bci = 0; bci < code_.size() && tracked < kMaxTrackedSlots; bci += instruction_length(code_, bci)) {
        if (!origins_[bci].reached) continue;
        if (bci == goal) return;
        Instruction instruction(code_, bci);
        Origins after = step(instruction);
        instruction.for_each_successor([&](u32 next) {
          Origins& known = origins_[next];
          if (!known.reached) {
            known = after;
            tracked += after.stack.size() + 2;
          }
          known.assigned |= after.assigned;
          for (size_t i = 0; i < known.stack.size(); i++) {
            if (known.stack[i] != after.stack[i]) known.stack[i] = kUnknown;
          }
        });
      }
    }
  }

  Origins step(const Instruction& instruction) const {
    Origins after = origins_[instruction.bci()];
    std::vector<u16>& stack = after.stack;
    size_t size = stack.size();
    if (instruction.has(kShuffles)) {
      stack.resize(size + 2);
      stack.resize(shuffle_slots(instruction.info(), stack.data() + size) - stack.data());
    } else if (instruction.op() != Op::checkcast) {
      StackEffect effect = stack_effect(file_, instruction);
      stack.resize(size - effect.popped_slots);
      stack.resize(stack.size() + slots_of(effect.pushed), static_cast<u16>(instruction.bci()));
      if (instruction.has(kWritesLocal) && instruction.local() < kTrackedLocals) {
        after.assigned |= ((u64{1} << effect.popped_slots) - 1) << instruction.local();
      }
    }
    return after;
  }

  const ClassFile& file_;
  const MethodInfo& method_;
  Bytes code_;
  std::vector<Origins> origins_;
};

}  // namespace

std::string null_pointer_message(const ClassFile& file, const MethodInfo& method, u32 bci) {
  return bci < method.code_length ? Explainer(file, method).explain(bci) : std::string();
}

}  // namespace carafe
