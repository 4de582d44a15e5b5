#include <gtest/gtest.h>

#include <random>

#include "class_builder.h"
#include "classfile/descriptor.h"
#include "classfile/frame_kinds.h"
#include "classfile/null_message.h"

namespace carafe {
namespace {

using enum Op;

ClassBuilder sample() {
  ClassBuilder made;
  made.field(kStatic, "f", "J",
             {made.attribute("RuntimeVisibleAnnotations",
                             join({Index{1}, made.utf8("Ljdk/internal/vm/annotation/Stable;"), Index{0}}))});
  made.method(
      {.descriptor = "(LMade;D)I",
       .code = join({aload_0, monitorenter, aload_0, invokevirtual, made.member(Tag::Methodref, "Made", "size", "()I"),
                     ireturn, athrow}),
       .handlers = {{0, 6, 7, 0}},
       .attributes = {made.attribute("LineNumberTable", join({Index{2}, Index{2}, Index{11}, Index{0}, Index{10}})),
                      made.attribute("StackMapTable", join({Index{1}, 64 + 7, 7, made.type("java/lang/Throwable")}))}});
  return made;
}

TEST(Descriptors, AreTakenApart) {
  EXPECT_EQ(external_method("a/B", "c", "(I[[Lx/Y;)V"), "void a.B.c(int, x.Y[][])");
  EXPECT_EQ(result_descriptor("(La)b;)Lc);"), "Lc);");
  EXPECT_EQ(parameter_slots("(J[JLJ;D)V"), 6);
  EXPECT_EQ(package_of("[[Lx/y/Z;"), "x/y");
}

TEST(Descriptors, AreChecked) {
  for (Name bad : {"", "V", "L;", "La", "La//b;", "La.b;", "[", "II"})
    EXPECT_FALSE(is_valid_field_descriptor(bad)) << bad;
  for (Name bad : {"(", "()", "(V)V", "()VV"}) EXPECT_FALSE(is_valid_method_descriptor(bad)) << bad;
  EXPECT_TRUE(is_valid_field_name("a-b"));
  EXPECT_FALSE(is_valid_field_name("a-b", NameRules::Identifiers));
  EXPECT_TRUE(is_valid_modified_utf8("12345678\xc0\x80"));
  EXPECT_FALSE(is_valid_modified_utf8("\xc1\x81"));
}

TEST(Instructions, FoldWideAndMustFit) {
  std::string code = join({wide, iinc, Index{300}, Index{0xffff}, sipush, 0});
  Instruction first(bytes_of(code), 0);
  EXPECT_EQ(first.op(), iinc);
  EXPECT_EQ(first.local(), 300);
  EXPECT_EQ(first.immediate(), -1);
  EXPECT_EQ(instruction_length(bytes_of(code), first.next()), 0U);
}

TEST(Parser, IndexesMembers) {
  Parsed parsed(sample().bytes(), {.expected_name = "Made", .privileged = true});
  ASSERT_EQ(parsed.error, "");
  const MethodInfo& method = parsed.file.methods()[0];
  EXPECT_EQ(parsed.file.fields()[0].annotations, kStable);
  EXPECT_EQ(method.argument_slots, 3);
  EXPECT_EQ(method.monitor_enters, 1);
  EXPECT_EQ(method.result, Type::Int);
  EXPECT_EQ(parsed.file.line_number(method, 1), 10);
  EXPECT_EQ(parsed.file.line_number(method, 6), 11);
  EXPECT_EQ(parsed.words,
            Parsed(sample().bytes(), {.expected_name = "Made", .trusted = true, .privileged = true}).words);
  EXPECT_EQ(Parsed(sample().bytes()).file.fields()[0].annotations, 0);
}

TEST(Parser, RefusesEveryTruncation) {
  std::string bytes = sample().bytes();
  for (size_t size = 0; size < bytes.size(); size++)
    EXPECT_EQ(Parsed(bytes.substr(0, size)).error, "Truncated class file") << size;
  EXPECT_EQ(Parsed(bytes + 'x').error, "Extra bytes at the end of class file Made");
}

TEST(Parser, NamesTheFault) {
  ClassBuilder twice = sample();
  twice.field(0, "f", "J");
  EXPECT_EQ(Parsed(twice.bytes()).error, "Duplicate field name \"f\" with signature \"J\" in class file Made");
  ClassBuilder flags = sample();
  flags.flags = kFinal | kAbstract;
  EXPECT_EQ(Parsed(flags.bytes(), {.expected_name = "Made"}).error, "Illegal class modifiers in class Made: 0x410");
}

TEST(Parser, NormalizesOldInitializers) {
  ClassBuilder made;
  made.method({.name = "<clinit>", .flags = kPublic | kNative, .code = join({return_})});
  EXPECT_EQ(Parsed(made.bytes()).error, "Method <clinit> is not static in class file Made");
  made.version = 50;
  EXPECT_EQ(Parsed(made.bytes()).file.methods()[0].flags, kStatic);
}

TEST(Mutations, AreRefusedOrSafeToAnalyse) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  const std::string good = sample().bytes();
  int refused = 0;
  int analysed = 0;
  for (int round = 0; round < 20'000; round++) {
    std::string bytes = good;
    for (int i = 0; i <= round % 2; i++) bytes[random() % bytes.size()] = static_cast<char>(random());
    Parsed parsed(bytes);
    FakeOracle oracle;
    if (!parsed.error.empty() || !verify_class(parsed.file, oracle).ok()) {
      refused++;
      continue;
    }
    const MethodInfo& method = parsed.file.methods()[0];
    FrameKinds kinds(parsed.file, method);
    for (u32 bci = 0; bci < method.code_length; bci += instruction_length(parsed.file.code(method), bci)) {
      EXPECT_LE(kinds.at(bci).size(), size_t{method.max_locals} + method.max_stack);
      if (!null_pointer_message(parsed.file, method, bci).empty()) analysed++;
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(analysed, 1000);
}

}  // namespace
}  // namespace carafe
