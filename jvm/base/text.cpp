#include "base/text.h"
#include "base/words.h"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <cctype>
#include <utility>

namespace carafe {

u32 hash_of(Name name) { return static_cast<u32>(XXH3_64bits(name.data(), name.size())); }

u32 member_key(Name name, Name descriptor) { return hash_of(name) * 31 + hash_of(descriptor); }

std::string replace_all(Name text, char from, char to) {
  std::string result(text);
  std::replace(result.begin(), result.end(), from, to);
  return result;
}

std::optional<std::vector<std::string>> split_words(Name text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (char c : text) {
    if (quote == 0 && std::isspace(static_cast<u8>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return std::nullopt;
  return words;
}

std::u16string decode_modified_utf8(Name text) {
  std::u16string result;
  result.reserve(text.size());
  auto continues = [&](size_t at) { return at < text.size() && (text[at] & 0xC0) == 0x80; };
  for (size_t at = 0; at < text.size();) {
    u32 unit = static_cast<u8>(text[at++]);
    if ((unit & 0xE0) == 0xC0 && continues(at)) {
      unit = (unit & 0x1F) << 6 | (text[at] & 0x3F);
      at += 1;
    } else if ((unit & 0xF0) == 0xE0 && continues(at) && continues(at + 1)) {
      unit = (unit & 0x0F) << 12 | (text[at] & 0x3F) << 6 | (text[at + 1] & 0x3F);
      at += 2;
    }
    result += static_cast<char16_t>(unit);
  }
  return result;
}

std::string encode_modified_utf8(std::u16string_view text) {
  std::string result;
  result.reserve(text.size());
  for (char16_t unit : text) {
    if (unit != 0 && unit < 0x80) {
      result += static_cast<char>(unit);
      continue;
    }
    if (unit < 0x800) {
      result += static_cast<char>(0xC0 | unit >> 6);
    } else {
      result += static_cast<char>(0xE0 | unit >> 12);
      result += static_cast<char>(0x80 | (unit >> 6 & 0x3F));
    }
    result += static_cast<char>(0x80 | (unit & 0x3F));
  }
  return result;
}

}  // namespace carafe
