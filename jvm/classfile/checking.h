// What the parser and the verifier share for reading untrusted bytes and reporting faults. Private to this folder.
#pragma once

#include <initializer_list>
#include <string>

#include "base/result.h"
#include "classfile/class_file.h"

/// Unless the condition holds, returns `fail(pattern, parts...)`. The failure's details stay with the checker.
#define REQUIRE(condition, pattern, ...)   \
  do {                                     \
    if (!(condition)) [[unlikely]]         \
      return fail(pattern, {__VA_ARGS__}); \
  } while (false)

namespace carafe {

/// Major versions of class files.
enum Version : u16 {
  kJava1 = 45,
  kJava4 = 48,
  kJava5,
  kJava6,
  kJava7,
  kJava8,
  kJava9,
  kJava11 = 55,
  kJava12,
  kJava16 = 60,
  kJava17,
  kJava25 = 69,
};

/// A text or number for a message.
struct MessagePart {
  MessagePart(Name value) : text(value) {}
  MessagePart(const char* value) : text(value) {}
  MessagePart(const std::string& value) : text(value) {}
  template <class T>
  requires std::is_integral_v<T> MessagePart(T value) : number(value) {}

  Name text;
  std::optional<i64> number;
};
using MessageParts = std::initializer_list<MessagePart>;

/// Puts the next part in place of each `%`, and the class name in place of `@`.
inline std::string fill_in(Name pattern, MessageParts parts, Name class_name) {
  std::string text;
  const MessagePart* part = parts.begin();
  for (char c : pattern) {
    if (c == '%') {
      text += part->number ? std::to_string(*part->number) : std::string(part->text);
      part++;
    } else {
      text += c == '@' ? class_name : Name(&c, 1);
    }
  }
  return text;
}

/// Reads big-endian numbers. Past the end it gives zeros and remembers that it ran out.
class Reader {
 public:
  explicit Reader(Bytes bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  const u8* position() const { return at_; }
  size_t left() const { return end_ - at_; }
  bool ran_out() const { return ran_out_; }

  u8 u1() { return skip(1) ? at_[-1] : 0; }
  u16 u2() { return skip(2) ? read_u16(at_ - 2) : 0; }
  u32 u4() { return skip(4) ? read_u32(at_ - 4) : 0; }
  bool skip(size_t count) {
    if (count > left()) [[unlikely]] {
      at_ = end_;
      ran_out_ = true;
      return false;
    }
    at_ += count;
    return true;
  }

 private:
  const u8* at_;
  const u8* end_;
  bool ran_out_ = false;
};

}  // namespace carafe
