// Profiles: counting in them at the profiling level, and acting on them at the full level.
//
// Full code leaves out what has never happened. If it happens after all, the code deoptimizes, and that sets a trap bit
// for the bci where the interpreter goes on. No compilation speculates at such a bci again.
#include "compiler/builder/parser.h"

namespace carafe::compiler {
namespace {

/// A test that has run less often than this says too little about what it will never do.
constexpr u32 kFewestRuns = 40;
constexpr float kUnknownRounds = 8;
constexpr float kNeverShare = 1e-4F;

}  // namespace

void Parser::count(u32 cell) {
  if (!is_profiling()) return;
  Node* node = editor_.append(Opcode::Count, Type::Void);
  node->slot = static_cast<u16>(scope_->method);
  node->immediate = cell;
}

void Parser::count_type(Node* object) {
  if (!is_profiling()) return;
  Node* node = editor_.append(Opcode::CountType, Type::Void, {object});
  node->slot = static_cast<u16>(scope_->method);
  node->immediate = profile_->cell_at(bci_);
}

bool Parser::may_speculate(u32 bci) const {
  return building_.request.level == Level::Full && building_.request.prunes && !facts_.has_trapped(scope_->method, bci);
}

/// Goes from each block that is not null to its target. Their counters start at `cell`.
void Parser::follow(std::span<Block* const> blocks, std::span<const u32> targets, u32 cell) {
  bool is_decided = std::ranges::count(blocks, nullptr) + 1 == std::ssize(blocks);
  u64 total = 0;
  float frequency = 0;
  for (u32 i = 0; i < blocks.size() && has_profile() && !is_decided; i++) {
    total += count_at(cell + i);
    frequency += blocks[i]->frequency;
  }
  for (u32 i = 0; i < blocks.size(); i++) {
    if (blocks[i] == nullptr) continue;
    editor_.enter(blocks[i]);
    // What method handles and their like decide from constants would only make threads contend for the counter.
    if (!is_decided || !body_.has(kForceInline)) count(cell + i);
    if (total != 0) {
      u32 taken = count_at(cell + i);
      bool is_never = taken == 0 && total >= kFewestRuns;
      float share =
          (static_cast<float>(taken) + 0.5F) / (static_cast<float>(total) + 0.5F * static_cast<float>(blocks.size()));
      blocks[i]->frequency = frequency * (is_never ? kNeverShare : share);
      blocks[i]->is_cold |= is_never;
      u16 bci = std::exchange(bci_, static_cast<u16>(targets[i]));
      depth_before_ = depth_;
      if (is_never && may_speculate(bci_)) {
        deoptimize(Fault::Mistaken, Resume::Again);
      } else if (share <= kRareShare && graph_.allocates) {
        leaves_to_interpreter(editor_.append(Opcode::Rare, Type::Void))->flags |= kCaught;
      }
      bci_ = bci;
    }
    go_to(targets[i]);
  }
}

/// How often a loop's header is reached for each entry from the current block.
float Parser::rounds_of_loop(u32 header) const {
  if (!has_profile()) return kUnknownRounds;
  float returns = 0;
  for (auto [target, cell] : profile_->back_edges) returns += target == header ? static_cast<float>(count_at(cell)) : 0;
  float entries = static_cast<float>(count_at(kEntriesCell)) * editor_.current()->frequency / entry_frequency_;
  return std::min(1 + returns / std::max(entries, 1.0F), 1e4F);
}

/// Whether an exception from here may reach a handler that has had one, or any that has no profile.
bool Parser::is_handler_used() const {
  for (const Parser* parser = this; parser != nullptr; parser = parser->caller_) {
    for (u16 index : parser->block_->handlers) {
      if (!parser->has_profile() || parser->count_at(parser->profile_->cell_of_handler(index)) != 0) return true;
    }
  }
  return false;
}

/// Leaves out the classes that the object is known not to have here: a profile is shared by all callers.
Parser::SeenTypes Parser::seen_types(Node* object, ClassSlot bound) {
  SeenTypes seen;
  u32 cell = has_profile() ? profile_->cell_at(bci_) : 0;
  if (cell == 0) return seen;
  ClassSlot known = editor_.type_of(object).klass;
  seen.has_nulls = count_at(cell + offsetof(TypeRecord, nulls) / sizeof(u32)) != 0;
  seen.total = count_at(cell + offsetof(TypeRecord, others) / sizeof(u32));
  for (u32 row = 0; row < TypeRecord::kRows; row++) {
    u32 times = count_at(cell + row);
    if (times == 0) continue;
    ClassSlot klass = facts_.seen_class(scope_->method, cell + offsetof(TypeRecord, classes) / sizeof(u32) + row);
    auto is_outside = [&](ClassSlot type) { return type != ClassSlot::None && !facts_.is_subtype(klass, type); };
    if (klass != ClassSlot::None && (is_outside(known) || is_outside(bound))) continue;
    seen.total += times;
    if (klass != ClassSlot::None) seen.rows.add(arena_, {klass, times});
  }
  std::ranges::stable_sort(seen.rows, std::greater(), &SeenTypes::Row::count);
  return seen;
}

/// Where a cast or instanceof has seen one class, testing for just that costs no more, and tells later code more.
void Parser::assume_seen_type(Node* object, Node* klass) {
  if (!has_profile() || editor_.decide_type(object, klass) || !may_speculate(bci_)) return;
  bool is_leaf = facts_.about(klass->klass()).is_leaf;
  SeenTypes seen = seen_types(object, ClassSlot::None);
  if (seen.total < kFewestRuns || (seen.has_nulls && !editor_.is_non_null(object))) return;
  check(Condition::NotEqual, object, editor_.null(), Fault::Mistaken);
  if (!is_leaf && !seen.rows.empty() && seen.rows[0].count == seen.total)
    check(Condition::Equal, editor_.class_of(object), editor_.metadata(seen.rows[0].klass), Fault::Mistaken);
}

/// Tests for the receiver's usual classes, and calls their methods directly. False if it has done nothing.
bool Parser::call_by_profile(Callee callee, ClassSlot named, Arguments arguments, Join& results) {
  constexpr float kLeastShare = 0.12F;
  Node* receiver = arguments[0];
  SeenTypes seen = seen_types(receiver, named);
  auto share_of = [&](u64 times) { return static_cast<float>(times) / static_cast<float>(seen.total); };
  u64 listed = 0;
  for (const SeenTypes::Row& row : seen.rows) listed += row.count;
  const bool may_be_complete = listed == seen.total && seen.total >= kFewestRuns && may_speculate(bci_);
  const float frequency = editor_.current()->frequency;

  MethodSlot methods[TypeRecord::kRows] = {};
  u32 guarded = 0;
  u64 left = seen.total;
  for (; guarded < seen.rows.size(); guarded++) {
    auto [klass, times] = seen.rows[guarded];
    MethodSlot method = methods[guarded] = facts_.selected(klass, callee.method);
    if (method == MethodSlot::None) break;
    // A test pays if it saves a call, if it nearly always holds, or if it is the last one needed.
    bool ends = may_be_complete && times == left;
    bool inlines = share_of(times) >= kLeastShare && should_inline(method, facts_.body_of(method), arguments);
    if (!ends && !inlines && share_of(times) < 0.9F) break;
    left -= times;
  }
  if (guarded == 0) return false;

  Node* actual = editor_.class_of(receiver);
  Block* matches[TypeRecord::kRows] = {};
  for (u32 i = 0; i < guarded && editor_.current() != nullptr; i++) {
    Node* wanted = editor_.metadata(seen.rows[i].klass);
    if (i + 1 == guarded && left == 0 && may_be_complete) {
      check(Condition::Equal, actual, wanted, Fault::Mistaken);
      matches[i] = editor_.suspend();
      break;
    }
    auto [yes, no] = editor_.branch(Condition::Equal, actual, wanted);
    if (yes != nullptr && no != nullptr) {
      float reaching = yes->frequency + no->frequency;
      yes->frequency = frequency * share_of(seen.rows[i].count);
      no->frequency = std::max(reaching - yes->frequency, frequency * kNeverShare);
    }
    matches[i] = yes;
    editor_.enter(no);
  }
  Block* other = editor_.suspend();
  for (u32 i = 0; i < guarded; i++) {
    if (matches[i] == nullptr) continue;
    List<Block*> alike;
    for (u32 j = i; j < guarded; j++) {
      if (methods[j] == methods[i] && matches[j] != nullptr) alike.add(arena_, std::exchange(matches[j], nullptr));
    }
    editor_.merge(alike.span());
    ClassSlot holder = facts_.about(methods[i]).holder;
    if (!facts_.about(holder).is_interface) editor_.learn_class(receiver, holder);
    call(direct(methods[i]), named, arguments, results);
  }
  editor_.enter(other);
  if (other != nullptr) results.add(emit_call(callee, arguments));
  return true;
}

}  // namespace carafe::compiler
