// Base64, Adler-32 and ChaCha20. See vector_loops.cpp.

constexpr size_t kBlocks = kWidth / 16;

/// Ints whose values are given by a function of their positions.
template <u32 kOfPosition(u32)>
Vector ints_from() {
  static constexpr auto kValues = [] {
    std::array<u32, kInts> values{};
    for (u32 i = 0; i < kInts; i++) values[i] = kOfPosition(i);
    return values;
  }();
  return load(kValues.data());
}

/// RFC 4648, sections 4 and 5.
struct Alphabet {
  std::array<u8, 64> letters;
  std::array<u8, 128> values;  // with the sign set for what is not a letter
};
constexpr Alphabet alphabet_ending_in(Name last_two) {
  constexpr Name kCommon = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  Alphabet alphabet{};
  alphabet.values.fill(0x80);
  for (u8 i = 0; i < 64; i++) alphabet.values[alphabet.letters[i] = i < 62 ? kCommon[i] : last_two[i - 62]] = i;
  return alphabet;
}
constexpr Alphabet kAlphabets[] = {alphabet_ending_in("+/"), alphabet_ending_in("-_")};

/// Between three ints of each block, and ints that are packed.
constexpr u32 spread_position(u32 i) { return i / 4 * 3 + i % 4; }
constexpr u32 packed_position(u32 i) { return (i / 3 * 4 + i % 3) % kInts; }

inline i64 encode_base64(Object* /*encoder*/, Array* from, i32 start, i32 end, Array* to, i32 to_start,
                         i32 is_for_urls) {
  i64 count = i64{end} - start;
  const u8* bytes = range_of<u8>(from, start, count);
  u8* letters = range_of<u8>(to, to_start, count / 3 * 4);
  if (bytes == nullptr || letters == nullptr || count % 3 != 0 || from == to) return kDeclined;
  const u8* table = kAlphabets[is_for_urls & 1].letters.data();
  auto encode = [&](Vector some) {
    constexpr char kNone = -1;
    __m128i order = _mm_setr_epi8(2, 1, 0, kNone, 5, 4, 3, kNone, 8, 7, 6, kNone, 11, 10, 9, kNone);
    auto bits = reinterpret_cast<Ints>(shuffle_in_blocks(shuffle_ints(some, ints_from<spread_position>()), order));
    Ints digits = bits >> 18 | (bits >> 4 & 0x3F00) | (bits << 10 & 0x3F'0000) | (bits << 24 & 0x3F00'0000);
    return look_up<64>(table, reinterpret_cast<Vector>(digits));
  };
  constexpr size_t kStep = kWidth / 4 * 3;
  size_t left = count;
  for (; left >= kWidth; left -= kStep, bytes += kStep, letters += kWidth) store(letters, encode(load(bytes)));
  for (size_t step; left > 0; left -= step, bytes += step, letters += kWidth) {
    step = std::min(left, kStep);
    store_part(letters, encode(load_part(bytes, step)), step / 3 * 4);
  }
  return 0;
}

/// Stops at the first group of four that has anything but letters, and gives how many bytes it has written.
inline i64 decode_base64(Object* /*decoder*/, Array* from, i32 start, i32 end, Array* to, i32 to_start,
                         i32 is_for_urls) {
  i64 count = (i64{end} - start) & ~3;
  const u8* letters = range_of<u8>(from, start, count);
  u8* bytes = range_of<u8>(to, to_start, 0);
  if (letters == nullptr || bytes == nullptr || from == to) return kDeclined;
  const u8* table = kAlphabets[is_for_urls & 1].values.data();
  auto decode = [&](Vector digits) {
    Vector bits = weigh(digits, splat<u16>(1 << 8 | 64), splat<u32>(1 << 16 | 4096));
    __m128i order = _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, 0, 0, 0, 0);
    return shuffle_ints(shuffle_in_blocks(bits, order), ints_from<packed_position>());
  };
  size_t left = std::min<size_t>(count, size_t{4} * ((to->length() - to_start) / 3));
  u8* next = bytes;
  for (; left >= kWidth; left -= kWidth, letters += kWidth, next += kWidth / 4 * 3) {
    Vector some = load(letters), digits = look_up<128>(table, some);
    if (signs(digits | some) != 0) break;
    store_part(next, decode(digits), kWidth / 4 * 3);
  }
  if (left == 0) return next - bytes;
  left = std::min(left, kWidth);
  Vector some = load_part(letters, left), digits = look_up<128>(table, some);
  size_t size = std::min<size_t>(left, _tzcnt_u64(signs(digits | some))) / 4 * 3;
  store_part(next, decode(digits), size);
  return next + size - bytes;
}

constexpr u32 falling_weights(u32 i) { return static_cast<u32>(kWidth - 4 * i) * 0x0101'0101 - 0x0302'0100; }

/// RFC 1950, section 8.2.
inline u32 adler32_of_memory(u32 checksum, Address memory, i32 start, i32 count) {
  constexpr u32 kModulus = 65521;
  constexpr size_t kMostWithoutOverflow = 5552;
  const u8* bytes = pointer_at<u8>(memory + start);
  u64 low = checksum & 0xFFFF, high = checksum >> 16;
  size_t left = std::max(count, 0);
  while (left >= kWidth) {
    size_t size = align_down(std::min(left, kMostWithoutOverflow), kWidth);
    Ints sum{}, earlier_sums{}, weighted{};
    for (size_t at = 0; at < size; at += kWidth) {
      Vector some = load(bytes + at);
      earlier_sums += sum;
      sum += reinterpret_cast<Ints>(sums_of_eight_bytes(some));
      weighted += reinterpret_cast<Ints>(weigh(some, ints_from<falling_weights>(), splat<u16>(1)));
    }
    high =
        (high + low * size + sum_of_ints(reinterpret_cast<Vector>(earlier_sums * u32{kWidth} + weighted))) % kModulus;
    low = (low + sum_of_ints(reinterpret_cast<Vector>(sum))) % kModulus;
    bytes += size;
    left -= size;
  }
  for (size_t i = 0; i < left; i++) high += low += bytes[i];
  return static_cast<u32>(high % kModulus << 16 | low % kModulus);
}

inline i64 adler32_of_array(u32 checksum, Array* array, i32 start, i32 count) {
  if (!has_range<u8>(array, start, count)) return kDeclined;
  return adler32_of_memory(checksum, address_of(elements_of<u8>(array)), start, count);
}

constexpr u32 block_numbers(u32 i) { return i % 4 == 0 ? i / 4 : 0; }

/// RFC 8439, section 2.3. Each block of a vector is a row of another state. It gives how many bytes it has made.
inline i64 chacha20_blocks(Array* state_array, Array* result) {
  constexpr size_t kSets = 4, kSize = kSets * kBlocks * 64;
  const u32* state = range_of<u32>(state_array, 0, 16);
  u8* stream = range_of<u8>(result, 0, kSize);
  if (state == nullptr || stream == nullptr) return kDeclined;
  auto initial = [&](size_t set, size_t row) {
    auto words = reinterpret_cast<Ints>(
        in_each_block(load_block(row == 0 ? static_cast<const void*>("expand 32-byte k") : state + 4 * row)));
    if (row != 3) return words;
    auto first = reinterpret_cast<Ints>(in_each_block(_mm_cvtsi32_si128(static_cast<int>(set * kBlocks))));
    return words + first + reinterpret_cast<Ints>(ints_from<block_numbers>());
  };
  auto mix = [&](Ints& sum, Ints addend, Ints& rotated, int distance) {
    sum += addend;
    rotated ^= sum;
    rotated = rotated << distance | rotated >> (32 - distance);
  };
  auto turn = [&](Ints& row, int words) {
    constexpr u8 kOrder[] = {0,  1,  2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
                             14, 15, 0, 1, 2, 3, 4, 5, 6, 7, 8,  9,  10, 11};
    row = reinterpret_cast<Ints>(shuffle_in_blocks(reinterpret_cast<Vector>(row), load_block(kOrder + 4 * words)));
  };
  Ints rows[kSets][4];
#pragma GCC unroll 16
  for (size_t i = 0; i < 4 * kSets; i++) rows[i / 4][i % 4] = initial(i / 4, i % 4);
  for (int double_round = 0; double_round < 10; double_round++) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 2 * kSets; i++) {
      auto& [a, b, c, d] = rows[i % kSets];
      mix(a, b, d, 16);
      mix(c, d, b, 12);
      mix(a, b, d, 8);
      mix(c, d, b, 7);
      // Between columns and diagonals. The row that is ready last stays where it is.
      turn(a, i < kSets ? 3 : 1);
      turn(c, i < kSets ? 1 : 3);
      turn(d, 2);
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < 4 * kSets; i++) {
    Ints row = rows[i / 4][i % 4] + initial(i / 4, i % 4);
    for (size_t block = 0; block < kBlocks; block++)
      std::memcpy(stream + 64 * (i / 4 * kBlocks + block) + 16 * (i % 4), reinterpret_cast<u8*>(&row) + 16 * block, 16);
  }
  return kSize;
}
