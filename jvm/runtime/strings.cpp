#include "runtime/strings.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/mutex.h"
#include "runtime/allocation.h"
#include "runtime/known.h"

namespace carafe {
namespace {

constexpr i8 kLatin1 = 0, kUtf16 = 1;

Name bytes_of(Object* string) {
  std::span<i8> bytes = known::string_value.get(string)->elements();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// And without a zero, so that it is its own modified UTF-8.
bool is_ascii(Name text) {
  constexpr u64 kOnes = 0x0101'0101'0101'0101;
  if (text.size() < sizeof(u64)) return std::ranges::all_of(text, [](char c) { return static_cast<i8>(c) > 0; });
  u64 signs = 0;
  auto look_at = [&](size_t at) {
    u64 word;
    std::memcpy(&word, &text[at], sizeof word);
    signs |= word | (word - kOnes);
  };
  for (size_t at = 0; at + sizeof(u64) < text.size(); at += sizeof(u64)) look_at(at);
  look_at(text.size() - sizeof(u64));
  return (signs & kOnes << 7) == 0;
}

Result<Object*> make_from_bytes(Thread& thread, Name bytes, i8 coder) {
  HandleMark mark(thread);
  auto value =
      thread.handle(TRY(allocate_primitive_array(thread, Type::Byte, static_cast<i32>(bytes.size())))).as<ByteArray>();
  std::ranges::copy(bytes, reinterpret_cast<char*>(value->elements().data()));
  Object* string = TRY(allocate_instance(thread, known::string_class));
  known::string_value.set(string, value.get());
  known::string_coder.set(string, coder);
  return string;
}

/// Open-addressed, over weak roots. A string is compact whenever it can be, so equal strings have equal bytes.
class InternTable {
 public:
  Object* find_or_add(Name bytes, i8 coder, Object* candidate) {
    u32 hash = hash_of(bytes);
    std::lock_guard lock(mutex_);
    if (2 * count_ >= entries_.size()) rebuild();
    size_t mask = entries_.size() - 1;
    size_t at = hash & mask;
    for (; entries_[at].root != nullptr; at = (at + 1) & mask) {
      Object* string = entries_[at].hash == hash ? *entries_[at].root : nullptr;
      if (string != nullptr && known::string_coder.get(string) == coder && bytes_of(string) == bytes) return string;
    }
    if (candidate == nullptr) return nullptr;
    entries_[at] = {weak_roots().add(candidate), hash};
    count_++;
    return candidate;
  }

 private:
  struct Entry {
    Low<Object*> root;
    u32 hash = 0;
  };

  void rebuild() {
    std::vector<Entry> live;
    for (Entry entry : entries_) {
      if (entry.root == nullptr) continue;
      if (*entry.root != nullptr) {
        live.push_back(entry);
      } else {
        weak_roots().remove(entry.root);
      }
    }
    count_ = live.size();
    entries_.assign(std::bit_ceil(std::max<size_t>(4 * count_, 4096)), {});
    size_t mask = entries_.size() - 1;
    for (Entry entry : live) {
      size_t at = entry.hash & mask;
      while (entries_[at].root != nullptr) at = (at + 1) & mask;
      entries_[at] = entry;
    }
  }

  Mutex mutex_;
  std::vector<Entry> entries_;
  size_t count_ = 0;
};

InternTable& interned = *new InternTable;

}  // namespace

Result<Object*> make_string(Thread& thread, Name text) {
  return is_ascii(text) ? make_from_bytes(thread, text, kLatin1) : make_string(thread, decode_modified_utf8(text));
}

Result<Object*> make_string(Thread& thread, std::u16string_view text) {
  if (std::ranges::all_of(text, [](char16_t unit) { return unit <= 0xFF; })) {
    return make_from_bytes(thread, std::string(text.begin(), text.end()), kLatin1);
  }
  return make_from_bytes(thread, {reinterpret_cast<const char*>(text.data()), text.size() * sizeof(char16_t)}, kUtf16);
}

i32 string_length(Object* string) {
  return known::string_value.get(string)->length() >> known::string_coder.get(string);
}

std::u16string string_to_utf16(Object* string, i32 start, i32 count) {
  if (count < 0) count = string_length(string) - start;
  const char* bytes = bytes_of(string).data();
  if (known::string_coder.get(string) == kUtf16)
    return {reinterpret_cast<const char16_t*>(bytes) + start, static_cast<size_t>(count)};
  const u8* first = reinterpret_cast<const u8*>(bytes) + start;
  return {first, first + count};
}

Name string_as_utf8(Object* string, std::string& room) {
  if (known::string_coder.get(string) == kLatin1 && is_ascii(bytes_of(string))) return bytes_of(string);
  return room = encode_modified_utf8(string_to_utf16(string));
}

std::string string_to_utf8(Object* string) {
  std::string room;
  Name text = string_as_utf8(string, room);
  return room.empty() ? std::string(text) : room;
}

Object* intern(Object* string) {
  return interned.find_or_add(bytes_of(string), known::string_coder.get(string), string);
}

bool is_interned(Object* string) {
  return interned.find_or_add(bytes_of(string), known::string_coder.get(string), nullptr) == string;
}

Result<Object*> intern(Thread& thread, Name text) {
  if (Object* known = is_ascii(text) ? interned.find_or_add(text, kLatin1, nullptr) : nullptr) return known;
  return intern(TRY(make_string(thread, text)));
}

}  // namespace carafe
