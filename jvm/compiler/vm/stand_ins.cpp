// Nothing here throws or reaches a safepoint. Whatever would throw in Java is declined.
#include "compiler/stand_ins.h"

#include <algorithm>

#include "compiler/opcodes.h"
#include "cpu/x86_64/cryptography.h"
#include "runtime/known.h"

namespace carafe::compiler {
namespace {

using cryptography::Extension;
using u128 = unsigned __int128;

/// With no data unless the array has that range.
template <class T>
std::span<T> part_of(Object* array, i32 start, i64 count) {
  if (array == nullptr || start < 0 || count < 0 || start + count > static_cast<Array*>(array)->length()) return {};
  return static_cast<ArrayOf<T>*>(array)->elements().subspan(start, count);
}

/// The offset of the field that the object's class, or else its superclass, declares.
u32 own_offset(Object* object, Name name) {
  Class* klass = object->klass();
  bool declares = std::ranges::count(klass->fields, name, &Field::name) != 0;
  return offset_of_field(declares ? klass : klass->super, name);
}

template <size_t kWords, void kCompress(u32*, const u8*)>
i64 compress(Object* digest, Object* bytes, i32 start) {
  static const KnownField<Object*> state_of{own_offset(digest, "state")};
  std::span<u32> state = part_of<u32>(state_of.get(digest), 0, kWords);
  std::span<u8> block = part_of<u8>(bytes, start, 64);
  if (!has(Extension::Sha) || state.empty() || block.empty()) return kDeclined;
  kCompress(state.data(), block.data());
  return 0;
}
constexpr auto compress_sha1 = compress<5, cryptography::compress_sha1>;
constexpr auto compress_sha256 = compress<8, cryptography::compress_sha256>;

template <void kCipher(std::span<const u32>, const u8*, u8*)>
i64 cipher_block(Object* cipher, Object* from, i32 from_start, Object* to, i32 to_start) {
  static const KnownField<IntArray*> keys_of{own_offset(cipher, "K")};
  IntArray* keys = keys_of.get(cipher);
  std::span<u8> in = part_of<u8>(from, from_start, 16), out = part_of<u8>(to, to_start, 16);
  if (!has(Extension::Aes) || keys == nullptr || in.empty() || out.empty()) return kDeclined;
  kCipher(part_of<u32>(keys, 0, keys->length()), in.data(), out.data());
  return 0;
}
constexpr auto encrypt_block = cipher_block<cryptography::encrypt_aes>;
constexpr auto decrypt_block = cipher_block<cryptography::decrypt_aes>;

i64 hash_blocks(Object* data, i32 start, i32 count, Object* state_array, Object* key_array) {
  std::span<u8> blocks = part_of<u8>(data, start, i64{16} * count);
  std::span<u64> state = part_of<u64>(state_array, 0, 2), key = part_of<u64>(key_array, 0, 2);
  if (!has(Extension::CarrylessMultiply) || blocks.empty() || state.empty() || key.empty()) return kDeclined;
  cryptography::update_ghash(state.data(), key.data(), blocks);
  return 0;
}

i64 checksum(u32 (*update)(u32, std::span<const u8>), u32 crc, std::span<const u8> bytes, u32 inversion) {
  if (!has(Extension::CarrylessMultiply) || bytes.empty()) return kDeclined;
  return update(crc ^ inversion, bytes) ^ inversion;
}
i64 crc32_of_array(u32 crc, Object* bytes, i32 start, i32 count) {
  return checksum(cryptography::update_crc32, crc, part_of<u8>(bytes, start, count), ~0U);
}
i64 crc32_of_memory(u32 crc, Address memory, i32 start, i32 count) {
  return checksum(cryptography::update_crc32, crc,
                  {pointer_at<u8>(memory + start), static_cast<size_t>(std::max(count, 0))}, ~0U);
}
i64 crc32c_of_array(u32 crc, Object* bytes, i32 start, i32 end) {
  return checksum(cryptography::update_crc32c, crc, part_of<u8>(bytes, start, i64{end} - start), 0);
}

/// A BigInteger's magnitude has 32-bit digits, the highest first. This has 64-bit ones, the lowest first.
class Limbs {
 public:
  static constexpr i32 kMostDigits = 512;

  explicit Limbs(size_t count) : size_(count) { std::fill_n(limbs_, count, 0); }
  explicit Limbs(std::span<const u32> digits) : size_((digits.size() + 1) / 2) {
    for (size_t i = 0, left = digits.size(); i < size_; i++, left -= 2) {
      limbs_[i] = digits[left - 1] | (left > 1 ? u64{digits[left - 2]} << 32 : 0);
    }
  }

  size_t size() const { return size_; }
  u64& operator[](size_t i) { return limbs_[i]; }

  /// Adds `factor` times the other, from this limb on. Returns what is carried out.
  u64 add_multiple(size_t first, const Limbs& other, u64 factor) {
    u64 carry = 0;
    for (size_t i = 0; i < other.size_; i++) {
      u128 sum = u128{other.limbs_[i]} * factor + limbs_[first + i] + carry;
      limbs_[first + i] = static_cast<u64>(sum);
      carry = static_cast<u64>(sum >> 64);
    }
    return carry;
  }

  void set_to_product(const Limbs& a, const Limbs& b) {
    for (size_t i = 0; i < a.size_; i++) limbs_[i + b.size_] = add_multiple(i, b, a.limbs_[i]);
  }

  void write(size_t first, std::span<u32> digits) const {
    for (size_t i = 0; i < digits.size(); i++)
      digits[digits.size() - 1 - i] = static_cast<u32>(limbs_[first + i / 2] >> (i % 2 * 32));
  }

 private:
  u64 limbs_[kMostDigits + 2];
  size_t size_;
};

i64 multiply(Object* x, i32 x_count, Object* y, i32 y_count, Object* z) {
  std::span<u32> left = part_of<u32>(x, 0, x_count), right = part_of<u32>(y, 0, y_count);
  std::span<u32> result = part_of<u32>(z, 0, i64{x_count} + y_count);
  if (left.empty() || right.empty() || result.empty() || std::max(x_count, y_count) > Limbs::kMostDigits)
    return kDeclined;
  Limbs a(x_count < y_count ? left : right), b(x_count < y_count ? right : left), product(a.size() + b.size());
  product.set_to_product(a, b);
  product.write(0, result);
  return 0;
}

/// x * y / 2^(32 * count) modulo n, where `inverse` is -1 / n modulo 2^64.
i64 montgomery_multiply(Object* x, Object* y, Object* n, i32 count, u64 inverse, Object* z) {
  std::span<u32> arrays[] = {part_of<u32>(x, 0, count), part_of<u32>(y, 0, count), part_of<u32>(n, 0, count),
                             part_of<u32>(z, 0, count)};
  if (std::ranges::any_of(arrays, &std::span<u32>::empty) || count % 2 != 0 || count > Limbs::kMostDigits)
    return kDeclined;
  Limbs modulus(arrays[2]);
  size_t size = modulus.size();
  Limbs sum(2 * size);
  sum.set_to_product(Limbs(arrays[0]), Limbs(arrays[1]));
  u64 overflow = 0;
  for (size_t i = 0; i < size; i++) {
    u128 top = u128{sum.add_multiple(i, modulus, sum[i] * inverse)} + sum[i + size] + overflow;
    sum[i + size] = static_cast<u64>(top);
    overflow = static_cast<u64>(top >> 64);
  }
  // The lower half is all zeros now, and takes the upper less the modulus for as long as that is not negative.
  while (true) {
    u64 borrow = 0;
    for (size_t i = 0; i < size; i++) {
      u128 difference = u128{sum[size + i]} - modulus[i] - borrow;
      sum[i] = static_cast<u64>(difference);
      borrow = static_cast<u64>(difference >> 64) & 1;
    }
    if (borrow > overflow) break;
    overflow -= borrow;
    std::copy_n(&sum[0], size, &sum[size]);
  }
  sum.write(size, arrays[3]);
  return 0;
}

i64 montgomery_square(Object* x, Object* n, i32 count, u64 inverse, Object* z) {
  return montgomery_multiply(x, x, n, count, inverse, z);
}

}  // namespace

Address address_of_stand_in(size_t position) {
#define X(holder, name, function) reinterpret_cast<Address>(function),
  const Address addresses[] = {CARAFE_STAND_INS(X)};
#undef X
  return addresses[position];
}

}  // namespace carafe::compiler
