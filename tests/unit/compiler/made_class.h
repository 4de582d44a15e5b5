// Compiles methods of one made-up class, with no VM.
#pragma once

#include <gtest/gtest.h>

#include "compiler/builder/builder.h"
#include "compiler/machine_code.h"
#include "compiler/passes/passes.h"
#include "compiler/profile_layout.h"
#include "heap/barrier.h"
#include "tests/unit/classfile/class_builder.h"

namespace carafe::compiler {

/// Slot 1 is Made, slot 2 is every other class, and Made's methods follow. Only references to Made's own members are
/// resolved. A field's offset comes from the letter that is its name.
class MadeOracle final : public Oracle {
 public:
  static constexpr ClassSlot kMade{1}, kOther{2};
  static constexpr u16 kFirstMethod = 3;

  explicit MadeOracle(const ClassFile& file) : file_(file) {}
  ClassFile file_of(ClassSlot /*klass*/) override { return file_; }

  Answer answer(Query query) override {
    using enum Question;
    switch (query.question) {
      case Subject: return Answer::of(MethodSlot{kFirstMethod});
      case KnownClass:
      case PrimitiveArray: return Answer::of(kOther);
      case AboutClass:
        return Answer::of(ClassFacts{16, ClassSlot::None, Type::Void, 1, false, false, false, true, false});
      case AboutMethod:
        return Answer::of(
            MethodFacts{kMade, static_cast<u16>(query.slot - kFirstMethod), false, true, Polymorphic::No});
      case IsInitialized: return Answer::of(true);
      case UsageOf: return Answer::of(Usage{0, true, false, false});
      case Cpu: return Answer::of(CpuFacts{true, true, true, true, 32});
      case ProfileCell:
        return query.slot == kFirstMethod && query.argument < profile.size() ? Answer::of(profile[query.argument])
                                                                             : Answer();
      case HasTrapped: return Answer::of(has_trapped);
      case ClassAt: return Answer::of(file_.class_name(query.argument) == "Made" ? kMade : ClassSlot::None);
      case FieldAt: return is_own(query.argument) ? Answer::of(field(file_.member(query.argument).name)) : Answer();
      case CallAt: return is_own(query.argument) ? Answer::of(call(query)) : Answer();
      case OnlyTarget: return is_overridden ? Answer() : Answer::of(static_cast<MethodSlot>(query.argument));
      default: return {};
    }
  }

  bool is_overridden = false;
  bool has_trapped = false;
  std::vector<u32> profile;  // of the first method

 private:
  bool is_own(u32 member) const { return file_.class_name(file_.member_class(member)) == "Made"; }

  static FieldFacts field(Name name) {
    return {8 + 4 * static_cast<u32>(name[0] - 'a'), kMade, name == "v", false, false, false};
  }

  CallFacts call(Query query) const {
    u16 index = 0;
    while (file_.utf8(file_.methods()[index].name) != file_.member(query.argument).name) index++;
    CallKind kind = static_cast<Op>(query.detail) == Op::invokevirtual ? CallKind::Virtual : CallKind::Direct;
    return {{static_cast<MethodSlot>(kFirstMethod + index), ClassSlot::None, index, kind}, kMade, ObjectSlot::None};
  }

  const ClassFile& file_;
};

/// The first method added to `made` is the one that is compiled.
class CompilerTest : public testing::Test {
 protected:
  void SetUp() override { heap::card_table = pointer_at<u8>(MB); }

  Index field(const std::string& name) { return made.member(Tag::Fieldref, "Made", name, "I"); }
  Index method(const std::string& name, const std::string& descriptor) {
    return made.member(Tag::Methodref, "Made", name, descriptor);
  }

  const ClassFile& file() {
    if (!parsed_) parsed_ = std::make_unique<Parsed>(made.bytes());
    EXPECT_EQ(parsed_->error, "");
    return parsed_->file;
  }

  /// Builds and optimizes `graph`.
  void build(bool is_overridden = false) {
    MadeOracle oracle(file());
    oracle.is_overridden = is_overridden;
    build_with(oracle, {.validates_graph = true});
  }

  /// At the full level, for a method that has been called 100 times. `counters` are those of its branches, in order.
  void build_full(std::initializer_list<u32> counters, bool has_trapped = false) {
    MadeOracle oracle(file());
    oracle.has_trapped = has_trapped;
    ProfileHeader header = ProfileLayout(arena, file(), file().methods()[0]).header;
    oracle.profile.resize(header.size);
    oracle.profile[0] = header.size;
    oracle.profile[kEntriesCell] = 100;
    std::ranges::copy(counters, oracle.profile.begin() + header.counters);
    build_with(oracle, {.level = Level::Full, .validates_graph = true});
  }

  void build_with(Oracle& oracle, const Request& request) {
    Facts facts(oracle);
    ASSERT_EQ(build_graph(graph, facts, request), nullptr);
    optimize(graph, facts, request);
  }

  std::vector<const Node*> all(Opcode opcode) const {
    std::vector<const Node*> found;
    for (const Block* block : graph.blocks) {
      for (const Nodes& nodes : {block->phis, block->nodes}) {
        for (const Node* node : nodes) {
          if (node->is(opcode)) found.push_back(node);
        }
      }
    }
    return found;
  }
  size_t count(Opcode opcode) const { return all(opcode).size(); }

  ClassBuilder made;
  Arena arena;
  Graph graph{arena};

 private:
  std::unique_ptr<Parsed> parsed_;
};

}  // namespace carafe::compiler
