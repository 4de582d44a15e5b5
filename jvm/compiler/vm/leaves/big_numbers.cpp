// BigInteger's products. Its magnitudes have 32-bit digits, the highest first.
#include <bit>

#include "compiler/vm/leaves/leaves.h"

namespace carafe::compiler {
namespace {

constexpr i32 kMostDigits = 512;

/// Two digits, of which `at` is the higher.
u64 read_pair(const u32* at) {
  u64 pair;
  std::memcpy(&pair, at, sizeof pair);
  return std::rotl(pair, 32);
}
void write_pair(u32* at, u64 value) {
  value = std::rotl(value, 32);
  std::memcpy(at, &value, sizeof value);
}

/// A number in digits of 64 bits, the lowest first.
class Limbs {
 public:
  Limbs() = default;
  Limbs(const u32* digits, size_t count) : size_((count + 1) / 2) {
    for (size_t i = 0; i < count / 2; i++) limbs_[i] = read_pair(digits + count - 2 - 2 * i);
    if (count % 2 != 0) limbs_[count / 2] = digits[0];
  }

  size_t size() const { return size_; }
  u64& operator[](size_t i) { return limbs_[i]; }
  const u64& operator[](size_t i) const { return limbs_[i]; }

  void write(u32* digits, size_t count) const {
    for (size_t i = 0; i < count / 2; i++) write_pair(digits + count - 2 - 2 * i, limbs_[i]);
    if (count % 2 != 0) digits[0] = static_cast<u32>(limbs_[count / 2]);
  }

 private:
  u64 limbs_[kMostDigits + 1];
  size_t size_ = 0;
};

/// The sum of the products that go to one limb, and of what was carried into it.
class Column {
 public:
  void add(u64 low, u64 high = 0, u64 top = 0) {
    // Compilers make poor code of a chain of carries.
    asm("add %3, %0; adc %4, %1; adc %5, %2"
        : "+&r"(low_), "+&r"(high_), "+r"(top_)
        : "r"(low), "re"(high), "re"(top)
        : "cc");
  }
  void add_product(u64 a, u64 b) {
    u128 product = u128{a} * b;
    add(static_cast<u64>(product), static_cast<u64>(product >> 64));
  }
  /// a[i] * b[column - i], for i from `first` to before `end`.
  void add_products(const Limbs& a, const Limbs& b, size_t column, size_t first, size_t end) {
    const u64* falling = &b[0] + (column - first);
#pragma GCC unroll 2
    for (const u64* rising = &a[first]; rising < &a[end]; rising++, falling--) add_product(*rising, *falling);
  }
  /// All of a product's that belong to the column. A square has most of them twice.
  void add_all(const Limbs& a, const Limbs& b, size_t column) {
    size_t first = column < b.size() ? 0 : column - b.size() + 1;
    if (&a != &b) return add_products(a, b, column, first, std::min(column + 1, a.size()));
    Column half;
    half.add_products(a, a, column, first, (column + 1) / 2);
    add(half.low_, half.high_, half.top_);
    add(half.low_, half.high_, half.top_);
    if (column % 2 == 0) add_product(a[column / 2], a[column / 2]);
  }

  u64 low() const { return low_; }
  /// Gives the limb, and goes on to the next.
  u64 take() { return std::exchange(low_, std::exchange(high_, std::exchange(top_, 0))); }

 private:
  u64 low_ = 0, high_ = 0, top_ = 0;
};

[[gnu::always_inline]] inline void write_product(const Limbs& a, const Limbs& b, u32* digits, size_t count) {
  Limbs product;
  Column column;
  for (size_t i = 0; i < a.size() + b.size(); i++) {
    column.add_all(a, b, i);
    product[i] = column.take();
  }
  product.write(digits, count);
}

i64 multiply(Array* x, i32 x_count, Array* y, i32 y_count, Array* z) {
  const u32 *left = range_of<u32>(x, 0, x_count), *right = range_of<u32>(y, 0, y_count);
  u32* result = range_of<u32>(z, 0, i64{x_count} + y_count);
  if (left == nullptr || right == nullptr || result == nullptr || std::min(x_count, y_count) == 0 ||
      std::max(x_count, y_count) > kMostDigits)
    return kDeclined;
  write_product(Limbs(left, x_count), Limbs(right, y_count), result, x_count + y_count);
  return 0;
}

i64 square(Array* x, i32 count, Array* z, i32 z_count) {
  const u32* digits = range_of<u32>(x, 0, count);
  u32* result = range_of<u32>(z, 0, z_count);
  if (digits == nullptr || result == nullptr || count == 0 || count > kMostDigits || z_count != 2 * count)
    return kDeclined;
  Limbs a(digits, count);
  write_product(a, a, result, z_count);
  return 0;
}

/// Adds `factor` times the first `count` digits of `in` to those of `out` that end `offset` before its end. Gives the
/// carry.
i64 add_multiple(Array* out, Array* in, i32 offset, i32 count, u32 factor) {
  const u32* from = range_of<u32>(in, 0, count);
  if (from == nullptr || !has_range<u32>(out, offset, count) || in == out) return kDeclined;
  u32* to = elements_of<u32>(out) + (out->length() - offset - count);
  u64 carry = 0;
  for (; count >= 2; count -= 2) {
    u128 sum = u128{read_pair(from + count - 2)} * factor + read_pair(to + count - 2) + carry;
    write_pair(to + count - 2, static_cast<u64>(sum));
    carry = static_cast<u64>(sum >> 64);
  }
  if (count == 0) return static_cast<i64>(carry);
  carry += u64{from[0]} * factor + to[0];
  to[0] = static_cast<u32>(carry);
  return static_cast<i64>(carry >> 32);
}

/// a * b / 2^(64 * size) modulo n, where `inverse` is -1 / n modulo 2^64.
[[gnu::always_inline]] inline void write_montgomery_product(const Limbs& a, const Limbs& b, const Limbs& n, u64 inverse,
                                                            u32* digits) {
  size_t size = n.size();
  Limbs factors, result;
  Column column;
  for (size_t i = 0; i < size; i++) {
    column.add_all(a, b, i);
    column.add_products(factors, n, i, 0, i);
    column.add_product(factors[i] = column.low() * inverse, n[0]);
    column.take();
  }
  for (size_t i = size; i < 2 * size; i++) {
    column.add_all(a, b, i);
    column.add_products(factors, n, i, i - size + 1, size);
    result[i - size] = column.take();
  }
  // The factors are done with, and take the result less the modulus for as long as that is not negative.
  for (u64 overflow = column.take();;) {
    u64 borrow = 0;
    for (size_t i = 0; i < size; i++) {
      u128 difference = u128{result[i]} - n[i] - borrow;
      factors[i] = static_cast<u64>(difference);
      borrow = static_cast<u64>(difference >> 64) & 1;
    }
    if (borrow > overflow) break;
    overflow -= borrow;
    std::copy_n(&factors[0], size, &result[0]);
  }
  result.write(digits, 2 * size);
}

i64 montgomery_multiply(Array* x, Array* y, Array* n, i32 count, u64 inverse, Array* z) {
  for (Array* array : {x, y, n, z}) {
    if (!has_range<u32>(array, 0, count) || count == 0 || count % 2 != 0 || count > kMostDigits) return kDeclined;
  }
  Limbs a(elements_of<u32>(x), count), modulus(elements_of<u32>(n), count);
  if (x == y) {
    write_montgomery_product(a, a, modulus, inverse, elements_of<u32>(z));
  } else {
    write_montgomery_product(a, Limbs(elements_of<u32>(y), count), modulus, inverse, elements_of<u32>(z));
  }
  return 0;
}

i64 montgomery_square(Array* x, Array* n, i32 count, u64 inverse, Array* z) {
  return montgomery_multiply(x, x, n, count, inverse, z);
}

}  // namespace

CARAFE_FIND_STAND_INS(number_stand_in, CARAFE_NUMBER_STAND_INS)

}  // namespace carafe::compiler
