// AES's modes (SP 800-38A) and GHASH (SP 800-38D) on whole blocks, kBlocks to a vector. See ciphers.cpp.

/// As many vectors as keep the processor busy while each waits for its round before.
inline constexpr size_t kGroup = 8, kVectorSize = 16 * kBlocks;

/// Passes the cipher over `input(at, size)` for each vector's worth of bytes, and gives `output(at, size, result)`
/// that.
template <bool kEncrypts, class Input, class Output>
[[gnu::always_inline]] inline void for_each_ciphered(const RoundKeys& keys, size_t size, Input input, Output output) {
  size_t rounds = keys.rounds;
  Blocks first_key = repeat(keys.keys[0]), last_key = repeat(keys.keys[rounds]);
  auto cipher = [&]<size_t kCount>(Blocks(&blocks)[kCount], size_t at, size_t each) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kCount; i++) blocks[i] = input(at + i * each, each) ^ first_key;
    for (size_t number = 1; number < rounds; number++) {
      Blocks key = repeat(keys.keys[number]);
#pragma GCC unroll 8
      for (Blocks& some : blocks) some = round<kEncrypts>(some, key);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kCount; i++) output(at + i * each, each, last_round<kEncrypts>(blocks[i], last_key));
  };
  size_t at = 0;
  for (Blocks group[kGroup]; at + sizeof group <= size; at += sizeof group) cipher(group, at, kVectorSize);
  for (Blocks pair[2]; at + sizeof pair <= size; at += sizeof pair) cipher(pair, at, kVectorSize);
  for (Blocks one[1]; at < size; at += kVectorSize) cipher(one, at, std::min(kVectorSize, size - at));
}

template <bool kEncrypts>
void cipher_blocks(const RoundKeys& keys, const u8* in, u8* out, size_t size) {
  for_each_ciphered<kEncrypts>(
      keys, size, [&](size_t at, size_t part) { return load_blocks(in + at, part); },
      [&](size_t at, size_t part, Blocks result) { store_blocks(out + at, result, part); });
}

/// The block before `in` is the one before it in the chain.
inline void unchain_blocks(const RoundKeys& keys, const u8* in, u8* out, size_t size) {
  for_each_ciphered<false>(
      keys, size, [&](size_t at, size_t part) { return load_blocks(in + at, part); },
      [&](size_t at, size_t part, Blocks result) {
        store_blocks(out + at, result ^ load_blocks(in + at - 16, part), part);
      });
}

/// The lower half of the counter does not overflow.
inline void count_blocks(const RoundKeys& keys, u128 counter, const u8* in, u8* out, size_t size) {
  constexpr u64 kOffsets[] = {0, 0, 1, 0, 2, 0, 3, 0};
  using Halves = VectorOf<u64, kVectorSize>::Type;
  auto next = reinterpret_cast<Halves>(repeat(std::bit_cast<__m128i>(counter))) +
              reinterpret_cast<Halves>(load_blocks(kOffsets, kVectorSize));
  auto step = reinterpret_cast<Halves>(repeat(_mm_cvtsi32_si128(kBlocks)));
  for_each_ciphered<true>(
      keys, size,
      [&](size_t, size_t) {
        Halves these = next;
        next += step;
        return reverse_blocks(reinterpret_cast<Blocks>(these));
      },
      [&](size_t at, size_t part, Blocks result) {
        store_blocks(out + at, result ^ load_blocks(in + at, part), part);
      });
}

/// A sum of products in POLYVAL's field, which is GHASH's with the bytes reversed (RFC 8452, appendix A).
struct Products {
  Blocks low, middle, high;

  void add(Blocks a, Blocks b) {
    low ^= carryless<0x00>(a, b);
    middle ^= carryless<0x01>(a, b) ^ carryless<0x10>(a, b);
    high ^= carryless<0x11>(a, b);
  }

  /// Divided by x^128.
  Blocks reduced() const {
    Blocks modulus = repeat(std::bit_cast<__m128i>(kPolyvalModulus));
    Blocks folded = middle ^ swap_halves(low) ^ carryless<0x10>(low, modulus);
    return high ^ swap_halves(folded) ^ carryless<0x10>(folded, modulus);
  }
};

inline Blocks times(Blocks a, Blocks b) {
  Products product{};
  product.add(a, b);
  return product.reduced();
}

/// Takes as many groups of four vectors as there are, each with one reduction. Gives how many bytes that was.
inline size_t hash_groups(__m128i& state, const __m128i (&falling_powers)[kBlocks], const u8* in, size_t size) {
  Blocks powers[4], step = repeat(falling_powers[0]);
  powers[3] = load_blocks(falling_powers, kVectorSize);
  powers[2] = times(powers[3], step);
  step = times(step, step);
  powers[1] = times(powers[3], step);
  powers[0] = times(powers[2], step);
  // Each block of the vector is a sum of its own, which is multiplied by the same power until the last group.
  Blocks sums = first_block(state);
  size_t last = align_down(size, sizeof powers) - sizeof powers;
  Blocks common[4];
  for (size_t i = 0; i < 4; i++) common[i] = repeat(load_block(&powers[i]));
  for (size_t at = 0; at <= last; at += sizeof powers) {
    const Blocks* factors = at == last ? powers : common;
    Products products{};
#pragma GCC unroll 4
    for (size_t i = 4; i-- > 0;) {
      Blocks data = reverse_blocks(load_blocks(in + at + i * kVectorSize, kVectorSize));
      products.add(i == 0 ? data ^ sums : data, factors[i]);
    }
    sums = products.reduced();
  }
  state = __m128i{};
  for (size_t i = 0; i < kBlocks; i++) state ^= load_block(reinterpret_cast<u8*>(&sums) + 16 * i);
  return last + sizeof powers;
}
