// Names and messages. Inside the VM all text is modified UTF-8 (JVMS 4.4.7), as class files and JNI have it.
#pragma once

#include <string>
#include <string_view>

#include "base/types.h"

namespace carafe {

/// Text that lives elsewhere, usually in a class file. Names are not interned, so stored metadata needs no fix-up.
using Name = std::string_view;

u32 hash_of(Name name);

/// What members are looked up by. Equal keys still need their names compared.
u32 member_key(Name name, Name descriptor);

namespace detail {
inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, char part) { text += part; }
template <class T>
requires std::is_integral_v<T>
void append(std::string& text, T part) { text += std::to_string(part); }
}  // namespace detail

/// Joins texts, characters and integers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (detail::append(text, parts), ...);
  return text;
}

std::string replace_all(Name text, char from, char to);

/// `java/lang/Object` as `java.lang.Object`.
inline std::string dotted(Name name) { return replace_all(name, '/', '.'); }

std::u16string decode_modified_utf8(Name text);
std::string encode_modified_utf8(std::u16string_view text);

}  // namespace carafe
