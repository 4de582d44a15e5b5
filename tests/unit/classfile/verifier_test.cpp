#include <gtest/gtest.h>

#include "class_builder.h"

namespace carafe {
namespace {

using enum Op;

struct Verifier : testing::Test {
  /// The first line of the complaint.
  std::string verdict(const MethodText& method) {
    ClassBuilder copy = made;
    copy.method(method);
    Parsed parsed(copy.bytes());
    if (!parsed.error.empty()) return parsed.error;
    auto result = verify_class(parsed.file, oracle);
    if (result.ok()) return "ok";
    const ClassError& error = result.error();
    return error.kind == ClassError::Kind::Pending ? "pending" : error.message.substr(0, error.message.find('\n'));
  }
  std::string verdict(std::initializer_list<Piece> code, const char* descriptor = "()V") {
    return verdict(MethodText{.descriptor = descriptor, .code = join(code)});
  }

  ClassBuilder made;
  FakeOracle oracle;
};

TEST_F(Verifier, ChecksOperandsAndLocals) {
  EXPECT_EQ(verdict({lconst_0, iconst_0, dup_x2, pop, pop2, pop, return_}), "ok");
  EXPECT_EQ(verdict({lconst_0, pop, return_}), "Bad type on operand stack");
  EXPECT_EQ(verdict({lconst_0, lstore_0, iconst_0, istore_1, lload_0, return_}), "Bad local variable type");
  EXPECT_EQ(verdict({lconst_0, lconst_0, iconst_0, return_}), "Operand stack overflow");
  EXPECT_EQ(verdict({aload_0, iconst_0, laload, return_}, "([I)V"), "Bad type on operand stack in laload");
  EXPECT_EQ(verdict({fconst_0, freturn}, "()I"), "Bad return type");
  EXPECT_EQ(verdict({nop}), "Control flow falls through code end");
}

TEST_F(Verifier, MatchesStackMaps) {
  MethodText method{.code = join({iconst_0, ifeq, Index{3}, return_})};
  EXPECT_EQ(verdict(method), "Expecting a stackmap frame at branch target 4");
  method.attributes = {made.attribute("StackMapTable", join({Index{1}, 4}))};
  EXPECT_EQ(verdict(method), "ok");
  method.attributes = {made.attribute("StackMapTable", join({Index{1}, 252, Index{4}, 1}))};
  EXPECT_EQ(verdict(method), "Inconsistent stackmap frames at branch target 4");
}

TEST_F(Verifier, TracksConstruction) {
  Index constructor = made.member(Tag::Methodref, "java/lang/Object", "<init>", "()V");
  EXPECT_EQ(verdict({.name = "<init>", .flags = 0, .code = join({aload_0, invokespecial, constructor, return_})}),
            "ok");
  EXPECT_EQ(verdict({.name = "<init>", .flags = 0, .code = join({return_})}),
            "Constructor must call super() or this() before return");
  EXPECT_EQ(verdict({new_, made.type("Made"), invokespecial, constructor, return_}), "Call to wrong <init> method");
  EXPECT_EQ(verdict({new_, made.type("Made"), areturn}, "()LMade;"), "Bad return type");
}

TEST_F(Verifier, GuardsProtectedMembers) {
  made.super = "p/Base";
  Index field = made.member(Tag::Fieldref, "p/Base", "f", "I");
  EXPECT_EQ(verdict({aload_0, getfield, field, return_}, "(LMade;)V"), "ok");
  EXPECT_EQ(verdict({aload_0, getfield, field, return_}, "(Lp/Base;)V"), "Bad access to protected data in getfield");
}

TEST_F(Verifier, AsksOnlyWhatItMust) {
  EXPECT_EQ(verdict({aload_0, areturn}, "([[LMissing;)[Ljava/lang/Object;"), "ok");
  EXPECT_EQ(verdict({aload_0, areturn}, "([I)Ljava/lang/Runnable;"), "Bad return type");
  EXPECT_EQ(verdict({aload_0, areturn}, "([LA;)[Ljava/lang/Runnable;"), "ok");
  EXPECT_EQ(oracle.questions, std::vector<std::string>{"A to java/lang/Runnable"});
  EXPECT_EQ(verdict({aload_0, areturn}, "(LA;)LMissing;"), "pending");
}

}  // namespace
}  // namespace carafe
