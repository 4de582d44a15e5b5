#include <random>

#include "compiler/builder/editor.h"
#include "tests/unit/compiler/made_class.h"

namespace carafe::compiler {
namespace {

using enum Op;
using GraphTest = CompilerTest;

TEST_F(GraphTest, FoldsThroughAnInlinedCall) {
  made.method(
      {.descriptor = "()I", .code = join({bipush, 20, invokestatic, method("more", "(I)I"), iconst_2, imul, ireturn})});
  made.method({.name = "more", .descriptor = "(I)I", .code = join({iload_0, iconst_1, iadd, ireturn})});
  build();
  EXPECT_EQ(to_text(graph), "B0\n  Return 42I\n");
}

TEST_F(GraphTest, ReusesALoadAndItsNullCheck) {
  made.method({.descriptor = "(LMade;)I",
               .code = join({aload_0, getfield, field("a"), aload_0, iconst_3, putfield, field("b"), aload_0, getfield,
                             field("a"), iadd, aload_0, getfield, field("b"), iadd, ireturn})});
  build();
  EXPECT_EQ(count(Opcode::Load), 1);
  EXPECT_EQ(count(Opcode::Check), 1);
}

TEST_F(GraphTest, LoadsAgainAfterAVolatileLoadOrAStoreThatMayOverlap) {
  std::string load = join({aload_0, getfield, field("a"), iadd});
  made.method({.descriptor = "(LMade;LMade;)I",
               .code = join({iconst_0, load, aload_0, getfield, field("v"), iadd, load, aload_1, iconst_0, putfield,
                             field("a"), load, ireturn})});
  build();
  EXPECT_EQ(count(Opcode::Load), 4);
}

/// for (int i = start; i < a.length; i++) a[i] = 0;
std::string clearing_loop(Op start) {
  return join({start, istore_1, iload_1, aload_0, arraylength, if_icmpge, Index{13}, aload_0, iload_1, iconst_0,
               iastore, iinc, 1, 1, goto_, Index{0x10000 - 13}, return_});
}

TEST_F(GraphTest, RemovesTheRangeCheckOfACountedLoop) {
  made.method({.descriptor = "([I)V", .code = clearing_loop(iconst_0)});
  build();
  ASSERT_EQ(count(Opcode::Check), 1);
  EXPECT_EQ(static_cast<Fault>(all(Opcode::Check)[0]->immediate), Fault::NullPointer);
  EXPECT_EQ(count(Opcode::Phi), 1);
  EXPECT_EQ(count(Opcode::Poll), 1);
}

TEST_F(GraphTest, KeepsTheRangeCheckOfALoopThatStartsBelowZero) {
  made.method({.descriptor = "([I)V", .code = clearing_loop(iconst_m1)});
  build();
  EXPECT_EQ(count(Opcode::Check), 2);
}

/// return x != 0 ? 1 : 2;
std::string choice() { return join({iload_0, ifeq, Index{5}, iconst_1, ireturn, iconst_2, ireturn}); }

TEST_F(GraphTest, LeavesOutAPathThatWasNeverTaken) {
  made.method({.descriptor = "(I)I", .code = choice()});
  build_full({100, 0});
  ASSERT_EQ(count(Opcode::Check), 1);
  EXPECT_EQ(static_cast<Fault>(all(Opcode::Check)[0]->immediate), Fault::Mistaken);
  EXPECT_EQ(count(Opcode::Return), 1);
}

TEST_F(GraphTest, KeepsAPathAtWhichCodeHasTrapped) {
  made.method({.descriptor = "(I)I", .code = choice()});
  build_full({100, 0}, true);
  EXPECT_EQ(count(Opcode::Check), 0);
  EXPECT_EQ(count(Opcode::Return), 2);
}

class EscapeTest : public CompilerTest {
 protected:
  /// Made m = new Made(); m.a = x; if (x != 0) return m.a; outside(m); return m.a;
  void SetUp() override {
    CompilerTest::SetUp();
    std::string result = join({aload_1, getfield, field("a"), ireturn});
    Index outside = made.member(Tag::Methodref, "Other", "outside", "(LMade;)V");
    made.method({.descriptor = "(I)I",
                 .code = join({new_, made.type("Made"), dup, astore_1, iload_0, putfield, field("a"), iload_0, ifeq,
                               Index{8}, result, aload_1, invokestatic, outside, result})});
  }
};

TEST_F(EscapeTest, DescribesAnObjectThatOnlyAStateNames) {
  build_full({100, 0});
  EXPECT_EQ(count(Opcode::New) + count(Opcode::Load) + count(Opcode::Store), 0);
  ASSERT_EQ(count(Opcode::Check), 1);
  std::span<VirtualObject> objects = all(Opcode::Check)[0]->state->objects;
  ASSERT_EQ(objects.size(), 1);
  ASSERT_EQ(objects[0].fields.size(), 1);
  EXPECT_TRUE(objects[0].fields[0].value->is(Opcode::Parameter));
}

TEST_F(EscapeTest, MakesAnObjectOnTheRarePathWhereItEscapes) {
  build_full({95, 5}, true);
  ASSERT_EQ(count(Opcode::New), 1);
  EXPECT_NE(all(Opcode::New)[0]->block, graph.blocks[0]);
}

TEST_F(EscapeTest, LeavesAnObjectThatEscapesOften) {
  build_full({40, 60}, true);
  ASSERT_EQ(count(Opcode::New), 1);
  EXPECT_EQ(all(Opcode::New)[0]->block, graph.blocks[0]);
}

TEST_F(GraphTest, LeavesToTheInterpreterALoopThatIsBoundToFail) {
  made.method({.descriptor = "([I)V", .code = clearing_loop(iconst_m1)});
  build_full({10000, 100, 10000});
  EXPECT_EQ(count(Opcode::VectorLoop) + count(Opcode::Store), 0);
}

TEST_F(GraphTest, MovesAllChecksOutOfACountedLoopAndVectorizesIt) {
  made.method({.descriptor = "([II)V", .code = clearing_loop(iload_1)});
  build_full({10000, 100, 10000});
  for (const Node* check : all(Opcode::Check)) EXPECT_EQ(check->block, graph.blocks[0]);
  EXPECT_EQ(count(Opcode::VectorLoop), 1);
  EXPECT_EQ(count(Opcode::Poll), 0);
}

TEST_F(GraphTest, KeepsTheChecksInALoopWhosePredictionHasFailed) {
  made.method({.descriptor = "([II)V", .code = clearing_loop(iload_1)});
  build_full({10000, 100, 10000}, true);
  EXPECT_EQ(count(Opcode::Check), 2);
  EXPECT_EQ(count(Opcode::VectorLoop), 0);
}

TEST_F(GraphTest, BranchesOnAnInlinedTestWithoutMakingItsBoolean) {
  made.method({.descriptor = "(I)I",
               .code = join({iload_0, invokestatic, method("test", "(I)Z"), ifeq, Index{5}, iconst_5, ireturn, iconst_4,
                             ireturn})});
  made.method({.name = "test",
               .descriptor = "(I)Z",
               .code = join({iload_0, iflt, Index{7}, iconst_1, goto_, Index{4}, iconst_0, ireturn})});
  build();
  EXPECT_EQ(count(Opcode::Branch), 1);
  EXPECT_EQ(count(Opcode::Phi), 0);
}

class HierarchyTest : public CompilerTest {
 protected:
  void call_on(const std::string& receiver) {
    made.method(
        {.descriptor = "(LMade;[LMade;)I", .code = join({receiver, invokevirtual, method("get", "()I"), ireturn})});
    made.method({.name = "get", .descriptor = "()I", .flags = kPublic, .code = join({iconst_1, ireturn})});
  }
};

TEST_F(HierarchyTest, AnArgumentIsOlderThanAnyOverride) {
  call_on(join({aload_0}));
  build();
  EXPECT_EQ(count(Opcode::Call), 0);
  EXPECT_FALSE(graph.is_revocable);
}

TEST_F(HierarchyTest, ALoadedReceiverMakesTheCodeRevocable) {
  call_on(join({aload_1, iconst_0, aaload}));
  build();
  EXPECT_EQ(count(Opcode::Call), 0);
  EXPECT_TRUE(graph.is_revocable);
}

TEST_F(HierarchyTest, AnOverriddenMethodIsCalled) {
  call_on(join({aload_0}));
  build(true);
  ASSERT_EQ(count(Opcode::Call), 1);
  EXPECT_EQ(all(Opcode::Call)[0]->callee().kind, CallKind::Virtual);
}

TEST_F(GraphTest, CompilesPastAnUnresolvedReference) {
  made.method({.descriptor = "()I", .code = join({getstatic, made.member(Tag::Fieldref, "Later", "x", "I"), ireturn})});
  build();
  EXPECT_EQ(count(Opcode::Resolve), 1);
  EXPECT_EQ(count(Opcode::Return), 1);
}

TEST_F(GraphTest, ACheckNeedsItsStateOnlyUnderAHandler) {
  made.method({.descriptor = "(II)I",
               .code = join({iconst_1, iload_0, idiv, iload_1, idiv, ireturn, pop, iconst_0, ireturn}),
               .handlers = {{4, 5, 6, 0}}});
  build();
  ASSERT_EQ(count(Opcode::Check), 2);
  EXPECT_FALSE(all(Opcode::Check)[0]->has(kDeoptimizes));
  EXPECT_TRUE(all(Opcode::Check)[1]->has(kDeoptimizes));
}

TEST_F(GraphTest, RefusesAMonitorThatIsNeverLeft) {
  made.method({.descriptor = "(LMade;)V", .code = join({aload_0, monitorenter, return_})});
  MadeOracle oracle(file());
  Facts facts(oracle);
  EXPECT_STREQ(build_graph(graph, facts, {}), "unbalanced monitors");
}

TEST_F(GraphTest, TheValidatorFindsAUseBeforeItsDefinition) {
  made.method({.descriptor = "(I)I", .code = join({iload_0, iload_0, iadd, ineg, ireturn})});
  build();
  Node* sum = graph.blocks[0]->nodes.first()->next;
  sum->inputs[0] = sum->next;
  EXPECT_NE(validate(graph).find("undefined input"), std::string::npos);
}

/// Runs the nodes that a division becomes, by folding each on constants.
i64 evaluate(Editor& editor, Node* node, i64 argument) {
  if (node->is(Opcode::Parameter)) return argument;
  if (node->is_constant()) return node->immediate;
  auto input = [&](size_t i) {
    return editor.constant(node->input(i)->kind, evaluate(editor, node->input(i), argument));
  };
  if (node->is(Opcode::Convert)) return editor.convert(input(0), node->type)->immediate;
  if (node->is(Opcode::MultiplyHigh))
    return static_cast<i64>(static_cast<__int128>(input(0)->immediate) * input(1)->immediate >> 64);
  EXPECT_FALSE(node->is(Opcode::Divide));
  return editor.binary(node->opcode, input(0), input(1))->immediate;
}

TEST_F(GraphTest, DividesByAnyPositiveConstantWithoutADivision) {
  MadeOracle oracle(file());
  Facts facts(oracle);
  Editor editor(graph, facts);
  std::mt19937_64 random(1);
  for (Type kind : {Type::Int, Type::Long}) {
    const i64 most = kind == Type::Int ? INT32_MAX : INT64_MAX;
    Node* dividend = editor.append(Opcode::Parameter, kind);
    for (i64 round = 1; round < 400; round++) {
      i64 divisor = round < 130   ? round
                    : round < 133 ? most - (round - 130)
                                  : std::max<i64>(1, static_cast<i64>(random() & most) >> (random() % 31));
      Node* quotient = editor.binary(Opcode::Divide, dividend, divisor);
      i64 multiple = most / divisor * divisor;
      for (i64 value : {i64{0}, i64{-1}, most, -most - 1, multiple, multiple - 1, -multiple, 1 - multiple,
                        static_cast<i64>(random() & most)}) {
        ASSERT_EQ(evaluate(editor, quotient, value), value / divisor) << value << " / " << divisor;
      }
    }
  }
}

TEST(DominatorTest, AgreesWithWalkingUpTheTree) {
  Arena arena;
  Graph graph(arena);
  std::mt19937 random(1);
  std::vector<Block*> blocks = {graph.make_block()};
  for (size_t i = 1; i < 300; i++) {
    blocks.push_back(graph.make_block());
    blocks[i]->set_dominator(blocks[i - 1 - random() % std::min<size_t>(i, 4)]);
  }
  for (int round = 0; round < 2000; round++) {
    Block* a = blocks[random() % blocks.size()];
    Block* b = blocks[random() % blocks.size()];
    std::pair<Block*, Block*> walk = {a, b};
    while (walk.first != walk.second) {
      Block*& deeper = walk.first->depth > walk.second->depth ? walk.first : walk.second;
      deeper = deeper->dominator;
    }
    ASSERT_EQ(common_dominator(a, b), walk.first);
    ASSERT_EQ(a->dominates(b), a == walk.first);
  }
}

}  // namespace
}  // namespace carafe::compiler
