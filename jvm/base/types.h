// Integer names, Java's value kinds, and small arithmetic that every folder uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace carafe {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using Address = std::uintptr_t;

constexpr size_t KB = 1024;
constexpr size_t MB = KB * KB;
constexpr size_t GB = MB * KB;

/// The type of a field, array element, parameter or result. The primitives have `newarray`'s codes (JVMS 6.5).
enum class Type : u8 { Boolean = 4, Char, Float, Double, Byte, Short, Int, Long, Reference, Void };

/// X(Type's enumerator, the C++ type of a stored value, descriptor character, Java keyword)
#define CARAFE_PRIMITIVES(X)     \
  X(Boolean, u8, 'Z', boolean)   \
  X(Char, u16, 'C', char)        \
  X(Float, float, 'F', float)    \
  X(Double, double, 'D', double) \
  X(Byte, i8, 'B', byte)         \
  X(Short, i16, 'S', short)      \
  X(Int, i32, 'I', int)          \
  X(Long, i64, 'J', long)

/// The type whose descriptor starts with this character.
constexpr Type type_of(char descriptor) {
  switch (descriptor) {
#define X(name, stored, letter, keyword) \
  case letter: return Type::name;
    CARAFE_PRIMITIVES(X)
#undef X
    case 'V': return Type::Void;
    default: return Type::Reference;
  }
}

constexpr char letter_of(Type type) { return "ZCFDBSIJLV"[static_cast<int>(type) - static_cast<int>(Type::Boolean)]; }
constexpr bool is_floating(Type type) { return type == Type::Float || type == Type::Double; }

/// Local variable or operand stack slots that a value takes.
constexpr int slots_of(Type type) {
  if (type == Type::Void) return 0;
  return type == Type::Long || type == Type::Double ? 2 : 1;
}

/// Log2 of the bytes that a value takes in an object.
constexpr int size_shift_of(Type type) { return type == Type::Reference ? 2 : static_cast<int>(type) & 3; }
constexpr int size_of(Type type) { return 1 << size_shift_of(type); }

template <class T>
constexpr T align_up(T value, size_t alignment) {
  return static_cast<T>((value + alignment - 1) & ~(alignment - 1));
}

template <class T>
constexpr T align_down(T value, size_t alignment) {
  return static_cast<T>(value & ~(alignment - 1));
}

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

template <class T>
T* pointer_at(Address address) {
  return reinterpret_cast<T*>(address);
}

/// Class files are big-endian and unaligned.
inline u16 read_u16(const u8* at) { return static_cast<u16>(at[0] << 8 | at[1]); }
inline u32 read_u32(const u8* at) { return u32{read_u16(at)} << 16 | read_u16(at + 2); }
inline u64 read_u64(const u8* at) { return u64{read_u32(at)} << 32 | read_u32(at + 4); }

/// A base for types whose address matters.
class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

}  // namespace carafe
