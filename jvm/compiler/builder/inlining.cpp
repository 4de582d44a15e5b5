// Which calls are inlined.
#include "compiler/builder/parser.h"
#include "runtime/frames.h"

namespace carafe::compiler {
namespace {

/// Inlining a method this small makes less code than calling it.
constexpr u32 kTrivialSize = 6;
/// No call is inlined once the work done has passed this.
constexpr u32 kWorkLimit = 25000;
/// So that the frames that deoptimization builds fit in a thread's reserve of stack.
constexpr u32 kMostInlinedSlots = 200;

}  // namespace

bool Parser::should_inline(MethodSlot method, const MethodBody& body, Arguments arguments) {
  if (!facts_.about(method).is_compilable || body.has(kDontInline) || body.has(kReservedStackAccess)) return false;
  if (nesting_ + 2 > Activation::kMostPerFrame || work_done() > kWorkLimit) return false;
  if (body.info->max_locals + body.info->max_stack > kMostInlinedSlots) return false;
  bool is_full = building_.request.level == Level::Full;
  // There is no way back from a callee whose monitors turn out to be beyond the parser.
  if (body.info->monitor_enters != 0 && !(is_full && facts_.usage_of(method).is_compiled())) return false;
  u32 size = body.info->code_length;
  bool is_wanted = (body.has(kForceInline) && !editor_.current()->is_cold) ||
                   (is_full ? pays_at_full_level(method, size, arguments) : pays_at_quick_level(method, size));
  return is_wanted && !building_.flow_of(method).has_subroutines();
}

Parser::Nesting Parser::nesting_of(MethodSlot method) const {
  Nesting nesting;
  for (const Parser* outer = this; outer != nullptr; outer = outer->caller_) {
    nesting.recursions += outer->scope_->method == method ? 1 : 0;
    nesting.depth += outer->caller_ != nullptr && !outer->body_.has(kForceInline) ? 1 : 0;
    nesting.is_in_loop |= outer->block_->is_in_loop;
  }
  return nesting;
}

bool Parser::pays_at_quick_level(MethodSlot method, u32 size) {
  constexpr u32 kDeepest = 8;
  // A method that is called often may be this many times the usual size.
  constexpr u32 kHotFactor = 4;
  // As the work done passes these, inlining stops for those larger methods, and then for all but trivial ones.
  constexpr u32 kHotBudget = 200, kHotBudgetInLoop = 600, kOrdinaryBudget = 5000;
  constexpr u32 kLargeCode = 1000;
  auto [depth, recursions, is_in_loop] = nesting_of(method);
  if (depth >= kDeepest || recursions != 0) return false;
  u32 limit = building_.request.inline_size;
  limit -= limit * depth / (kDeepest + 2);
  if (size <= std::min(kTrivialSize, limit)) return true;
  if (size > limit * kHotFactor || editor_.current()->is_cold || work_done() > kOrdinaryBudget) return false;
  // Only a loop of the method's own can be left for better code.
  if (charges_budget(graph_.level) &&
      std::ranges::any_of(building_.flow_of(method).order(), &BytecodeBlock::is_loop_header))
    return false;
  Usage usage = facts_.usage_of(method);
  if (size <= limit) return usage.is_called;
  // A callee that is left to itself gets a profile of all that it calls.
  return usage.is_hot && usage.code_size <= kLargeCode && !is_profiling() &&
         work_done() + size <= (is_in_loop ? kHotBudgetInLoop : kHotBudget);
}

/// A call must be the more frequent, the larger its callee is and the more has been inlined already.
bool Parser::pays_at_full_level(MethodSlot method, u32 size, Arguments arguments) {
  constexpr u32 kDeepest = 15, kLargest = 325, kLargeCode = 2500, kBudget = 6000;
  // The least frequency is the size over the first of these. It has doubled when the work done is the second.
  constexpr float kSizePerCall = 2000, kDoublingWork = 1200;
  auto [depth, recursions, is_in_loop] = nesting_of(method);
  // Small methods such as those of streams come up again and again without any recursion in the program.
  bool is_small = size <= building_.request.inline_size;
  if (depth >= kDeepest || recursions > 1) return false;
  if (size <= std::min(kTrivialSize, building_.request.inline_size)) return true;
  if (size > kLargest || editor_.current()->is_cold || work_done() > kBudget) return false;
  Usage usage = facts_.usage_of(method);
  if (!usage.is_called) return false;

  // An object that is passed to no call needs no memory, and a constant may decide much.
  bool gains = std::ranges::any_of(arguments, [](const Node* value) {
    return value->is(Opcode::New) || value->is(Opcode::NewArray) || value->is(Opcode::ObjectConstant);
  });
  if (usage.is_optimized && usage.code_size > (gains ? 2 * kLargeCode : kLargeCode)) return false;
  // With no profile, all of its paths would be compiled.
  bool is_modest = size <= kLargest / 4 || (usage.is_compiled() && usage.code_size <= kLargeCode / 4);
  if (!is_modest && facts_.profile_cell(method, 0) == 0) return false;
  float grown = static_cast<float>(work_done()) / kDoublingWork;
  float least = (is_small ? 0.01F : static_cast<float>(size) / kSizePerCall) * (gains ? 0.5F : 1) * (1 + grown * grown);
  return editor_.current()->frequency >= least;
}

}  // namespace carafe::compiler
