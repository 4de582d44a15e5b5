#include "base/text.h"

#include <gtest/gtest.h>

namespace carafe {
namespace {

TEST(ModifiedUtf8, EncodesNulAndSurrogatesAsClassFilesDo) {
  std::u16string text = {u'a', 0, 0xE9, 0xD83D, 0xDE00};
  EXPECT_EQ(encode_modified_utf8(text), "a\xC0\x80\xC3\xA9\xED\xA0\xBD\xED\xB8\x80");
}

TEST(ModifiedUtf8, EveryCodeUnitSurvivesTheRoundTrip) {
  std::u16string all;
  for (u32 unit = 0; unit <= 0xFFFF; unit++) all += static_cast<char16_t>(unit);
  EXPECT_EQ(decode_modified_utf8(encode_modified_utf8(all)), all);
}

TEST(ModifiedUtf8, ATruncatedSequenceIsNotReadPastItsEnd) {
  EXPECT_EQ(decode_modified_utf8(Name("\xE2\x82\xAC", 2)), std::u16string({0xE2, 0x82}));
}

}  // namespace
}  // namespace carafe
