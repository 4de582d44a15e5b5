// C++ that compiled code calls directly. Nothing here throws or reaches a safepoint.
#include <algorithm>

#include "compiler/stand_ins.h"
#include "compiler/vm/compiled_method.h"
#include "runtime/arrays.h"
#include "runtime/slow_paths.h"

namespace carafe::compiler {
namespace {

/// Null unless the array has `count` elements from `start` on. A byte array may be read as one of chars.
template <class T>
T* range_of(Array* array, i32 start, i32 count, int length_shift = 0) {
  if (array == nullptr || (start | count) < 0 || start > (array->length() >> length_shift) - count) return nullptr;
  return reinterpret_cast<T*>(array->data(Type::Byte)) + start;
}

void clone_elements(Array* from, Array* to) { try_copy_array(from, 0, to, 0, from->length()); }

i64 array_copy(Object* from, i32 start, Object* to, i32 to_start, i32 count) {
  return try_copy_array(from, start, to, to_start, count) ? 0 : kDeclined;
}

i64 count_positives(Array* array, i32 start, i32 count) {
  const i8* bytes = range_of<i8>(array, start, count);
  if (bytes == nullptr) return kDeclined;
  i32 done = 0;
  for (u64 word; done + 8 <= count; done += 8) {
    std::memcpy(&word, bytes + done, sizeof word);
    if ((word & 0x8080'8080'8080'8080) != 0) break;
  }
  while (done < count && bytes[done] >= 0) done++;
  return done;
}

i64 index_of_latin1(Array* array, i32 wanted, i32 start, i32 end) {
  const u8* bytes = start >= 0 && end >= start ? range_of<u8>(array, start, end - start) : nullptr;
  if (bytes == nullptr || wanted != static_cast<u8>(wanted)) return kDeclined;
  const auto* found = static_cast<const u8*>(std::memchr(bytes, wanted, end - start));
  return found != nullptr ? found - bytes + start : -1;
}

i64 index_of_text(Array* array, i32 length, Array* wanted, i32 wanted_length, i32 start) {
  const char* text = range_of<char>(array, 0, length);
  const char* pattern = range_of<char>(wanted, 0, wanted_length);
  if (text == nullptr || pattern == nullptr || wanted_length == 0 || start < 0) return kDeclined;
  return static_cast<i64>(std::string_view(text, length).find(pattern, start, wanted_length));
}

template <class T>
i64 hash_of_range(const T* elements, i32 count, u32 hash) {
  if (elements == nullptr) return kDeclined;
  const T* end = elements + count;
  // Four at a time, so that only one multiplication waits for the one before.
  for (; end - elements >= 4; elements += 4) {
    hash = hash * (31 * 31 * 31 * 31) + elements[0] * (31U * 31 * 31) + elements[1] * (31U * 31) + elements[2] * 31U +
           elements[3];
  }
  for (; elements != end; elements++) hash = hash * 31 + *elements;
  return hash;
}

/// `type` says how to read the elements. Boolean stands for bytes without a sign, and Char may be two bytes.
i64 hash_code(Array* array, i32 start, i32 count, u32 hash, i32 type) {
  if (array == nullptr) return kDeclined;
  switch (static_cast<Type>(type)) {
    case Type::Boolean: return hash_of_range(range_of<u8>(array, start, count), count, hash);
    case Type::Byte: return hash_of_range(range_of<i8>(array, start, count), count, hash);
    case Type::Char:
      return hash_of_range(range_of<u16>(array, start, count, array->klass()->type == Type::Byte ? 1 : 0), count, hash);
    case Type::Short: return hash_of_range(range_of<i16>(array, start, count), count, hash);
    case Type::Int: return hash_of_range(range_of<i32>(array, start, count), count, hash);
    default: return kDeclined;
  }
}

constexpr i32 kBlock = 16;  // loops of a fixed length become vector instructions

template <int kLengthShift>
i64 inflate(Array* from, i32 start, Array* to, i32 to_start, i32 count) {
  const u8* __restrict bytes = range_of<u8>(from, start, count);
  u16* __restrict chars = range_of<u16>(to, to_start, count, kLengthShift);
  if (bytes == nullptr || chars == nullptr || from == to) return kDeclined;
  for (; count >= kBlock; count -= kBlock, bytes += kBlock, chars += kBlock) {
    u8 block[kBlock];
    std::memcpy(block, bytes, kBlock);
    for (i32 i = 0; i < kBlock; i++) chars[i] = block[i];
  }
  for (i32 i = 0; i < count; i++) chars[i] = bytes[i];
  return 0;
}

i64 compress(Array* from, i32 start, Array* to, i32 to_start, i32 count) {
  const u16* chars = range_of<u16>(from, start, count);
  u8* bytes = range_of<u8>(to, to_start, count);
  if (bytes == nullptr || chars == nullptr) return kDeclined;
  i32 done = 0;
  for (; done + kBlock <= count; done += kBlock) {
    u16 all = 0;
    u8 block[kBlock];
    for (i32 i = 0; i < kBlock; i++) all |= chars[done + i];
    if (all > UINT8_MAX) break;
    for (i32 i = 0; i < kBlock; i++) block[i] = static_cast<u8>(chars[done + i]);
    std::memcpy(bytes + done, block, kBlock);
  }
  for (; done < count && chars[done] <= UINT8_MAX; done++) bytes[done] = static_cast<u8>(chars[done]);
  return done;
}

}  // namespace

Address address_of_leaf(Leaf leaf) {
  if (static_cast<u8>(leaf) >= kFirstStandIn) return address_of_stand_in(static_cast<u8>(leaf) - kFirstStandIn);
  auto address = [](auto* function) { return reinterpret_cast<Address>(function); };
  switch (leaf) {
    case Leaf::FloatRemainder: return address(slow_path::float_remainder);
    case Leaf::DoubleRemainder: return address(slow_path::double_remainder);
    case Leaf::IdentityHash: return address(slow_path::identity_hash);
    case Leaf::CloneElements: return address(clone_elements);

    case Leaf::ArrayCopy: return address(array_copy);
    case Leaf::CountPositives: return address(count_positives);
    case Leaf::IndexOfLatin1: return address(index_of_latin1);
    case Leaf::IndexOfText: return address(index_of_text);
    case Leaf::HashCode: return address(hash_code);
    case Leaf::InflateToChars: return address(inflate<0>);
    case Leaf::InflateToBytes: return address(inflate<1>);
    case Leaf::CompressChars: return address(compress);
  }
  UNREACHABLE();
}

}  // namespace carafe::compiler
