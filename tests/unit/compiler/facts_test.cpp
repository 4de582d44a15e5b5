#include "tests/unit/compiler/made_class.h"

namespace carafe::compiler {
namespace {

using enum Op;

/// Allocates, stores a reference, inlines through the hierarchy, and calls what is not resolved.
class FactsTest : public CompilerTest {
 protected:
  void SetUp() override {
    CompilerTest::SetUp();
    made.method({.descriptor = "([LMade;)I",
                 .code = join({aload_0, iconst_0, new_, made.type("Made"), aastore, invokestatic,
                               made.member(Tag::Methodref, "Later", "run", "()V"), aload_0, iconst_1, aaload,
                               invokevirtual, method("get", "()I"), ireturn})});
    made.method(
        {.name = "get", .descriptor = "()I", .flags = kPublic, .code = join({aload_0, getfield, field("a"), ireturn})});
    MadeOracle oracle(file());
    Facts facts(oracle);
    ASSERT_EQ(compile(facts, {}, code), nullptr);
    log = facts.log();
  }

  MachineCode code;
  FactLog log;
};

TEST_F(FactsTest, ALogReproducesTheCompilation) {
  heap::card_table = pointer_at<u8>(7 * MB);
  Replay replay(log);
  Facts facts(replay);
  MachineCode again;
  ASSERT_EQ(compile(facts, {}, again), nullptr);
  EXPECT_GT(code.relocations.size(), 5);
  EXPECT_TRUE(again == code);
}

TEST_F(FactsTest, ALogHoldsOnlyWhileTheAnswersAreTheSame) {
  MadeOracle oracle(file());
  EXPECT_TRUE(log.holds_for(oracle));
  oracle.is_overridden = true;
  EXPECT_FALSE(log.holds_for(oracle));
}

TEST_F(FactsTest, ALogDoesNotHoldForAnotherClassFile) {
  made.utf8("one more constant");
  Parsed changed(made.bytes());
  MadeOracle oracle(changed.file);
  EXPECT_FALSE(log.holds_for(oracle));
}

TEST_F(FactsTest, ACallSiteHasItsLiveReferenceAndItsState) {
  constexpr u16 kCallBci = 6;
  auto site = std::ranges::find(code.sites.sites, kCallBci, &Site::bci);
  ASSERT_NE(site, code.sites.sites.end());
  StreamReader details_stream(code.sites, site->details);
  SiteDetails details(details_stream);
  ASSERT_EQ(details.reference_slots, 1);
  StreamReader stream(code.sites, details.state);
  SavedState state(stream);
  EXPECT_EQ(state.resume, Resume::After);
  SavedValue array = stream.value();
  EXPECT_EQ(array.where, SavedValue::Where::Slot);
  EXPECT_EQ(array.detail, 8 * details_stream.number());
}

}  // namespace
}  // namespace carafe::compiler
