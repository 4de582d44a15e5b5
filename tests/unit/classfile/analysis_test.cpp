// Frame kinds and null messages.
#include <gtest/gtest.h>

#include "class_builder.h"
#include "classfile/frame_kinds.h"
#include "classfile/null_message.h"

namespace carafe {
namespace {

using enum Op;

std::string letters(const std::vector<SlotKind>& kinds) {
  std::string text;
  for (SlotKind kind : kinds) text += ".IFJDAR"[static_cast<int>(kind)];
  return text;
}

TEST(FrameKinds, FollowLivenessIntoHandlers) {
  ClassBuilder made;
  made.method({.descriptor = "(JLA;LA;)V",
               .code = join({lload_0, pop2, aload_2, athrow, aload_3, athrow}),
               .handlers = {{1, 2, 4, 0}}});
  Parsed parsed(made.bytes());
  FrameKinds kinds(parsed.file, parsed.file.methods()[0]);
  EXPECT_EQ(letters(kinds.at(0)), "J.AA");
  EXPECT_EQ(letters(kinds.at(1)), "..AAJ.");
  EXPECT_EQ(letters(kinds.at(2)), "..A.");
  EXPECT_EQ(letters(kinds.at(4)), "...AA");
}

TEST(FrameKinds, DropAnOperandThatPathsDisagreeOn) {
  ClassBuilder made;
  made.method({.descriptor = "(I)V",
               .max_locals = 1,
               .code = join({aconst_null, iload_0, ifeq, Index{5}, pop, iload_0, return_})});
  Parsed parsed(made.bytes());
  EXPECT_EQ(letters(FrameKinds(parsed.file, parsed.file.methods()[0]).at(7)), "..");
}

TEST(FrameKinds, DependOnTheCallerInASubroutine) {
  ClassBuilder made;
  made.method({.max_locals = 2,
               .code = join({iconst_0, istore_0, jsr, Index{12}, iload_0, pop, aconst_null, astore_0, jsr, Index{5},
                             aload_0, athrow, astore_1, ret, 1})});
  Parsed parsed(made.bytes());
  FrameKinds kinds(parsed.file, parsed.file.methods()[0]);
  EXPECT_TRUE(kinds.has_subroutines());
  for (auto [site, expected] : {std::pair{5U, "IR"}, std::pair{12U, "AR"}}) {
    u64 frame[] = {0, return_address_slot(site), 0};
    EXPECT_EQ(letters(kinds.at(15, &frame[2], &frame[0])), expected);
  }
  EXPECT_EQ(letters(kinds.at(12)), "A.");
}

std::string last_message(ClassBuilder made, const char* descriptor, std::initializer_list<Piece> code, u32 length) {
  made.method({.descriptor = descriptor, .code = join(code) + join({return_})});
  Parsed parsed(made.bytes());
  const MethodInfo& method = parsed.file.methods()[0];
  return null_pointer_message(parsed.file, method, method.code_length - 1 - length);
}

TEST(NullMessages, DescribeTheCause) {
  ClassBuilder made;
  Index next = made.member(Tag::Fieldref, "a/B", "next", "La/B;");
  Index find = made.member(Tag::Methodref, "a/B", "find", "(Ljava/lang/StringBuilder;)La/B;");
  Index constructor = made.member(Tag::Methodref, "a/B", "<init>", "()V");
  EXPECT_EQ(last_message(made, "(J[La/B;)V", {aload_2, iconst_1, aaload, getfield, next, dup, putfield, next}, 3),
            R"(Cannot assign field "next" because "<parameter2>[1].next" is null)");
  EXPECT_EQ(last_message(made, "(La/B;)V", {aload_0, aload_0, invokevirtual, find, monitorenter}, 1),
            "Cannot enter synchronized block because the return value of \"a.B.find(StringBuilder)\" is null");
  EXPECT_EQ(last_message(made, "([I)V", {aconst_null, astore_0, aload_0, arraylength}, 1),
            R"(Cannot read the array length because "<local0>" is null)");
  EXPECT_EQ(last_message(made, "(I)V", {aconst_null, iload_0, ifeq, Index{5}, pop, aconst_null, athrow}, 1),
            "Cannot throw exception");
  EXPECT_EQ(last_message(made, "()V", {new_, made.type("a/B"), invokespecial, constructor}, 3), "");
}

}  // namespace
}  // namespace carafe
