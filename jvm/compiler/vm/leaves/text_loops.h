// Comparing, searching and converting the bytes of strings, whose chars are u8 or u16. See vector_loops.cpp.

/// A bit for the first byte of each char that is equal.
template <class Char>
u64 equal_chars(Vector a, Vector b) {
  u64 bytes = equal_bytes(a, b);
  return sizeof(Char) == 1 ? bytes : bytes & bytes >> 1 & 0x5555'5555'5555'5555;
}

template <class A, class B>
i32 compare(Array* first, Array* second) {
  const A* a = elements_of<A>(first);
  const B* b = elements_of<B>(second);
  i32 a_count = first->length() / sizeof(A), b_count = second->length() / sizeof(B);
  size_t count = std::min(a_count, b_count), same = 0;
  if constexpr (sizeof(A) == sizeof(B)) {
    same = first_difference(elements_of<u8>(first), elements_of<u8>(second), count * sizeof(A)) / sizeof(A);
  } else {
    constexpr size_t kChars = kWidth / 2;
    while (same + kChars <= count && unequal_bytes(bytes_to_chars(load<kChars>(a + same)), load(b + same)) == 0)
      same += kChars;
    while (same < count && a[same] == b[same]) same++;
  }
  return same < count ? a[same] - b[same] : a_count - b_count;
}

template <class Char>
i64 index_of_char(Array* array, i32 wanted, i32 start, i32 end) {
  if (start >= end || (sizeof(Char) == 2 && wanted != static_cast<Char>(wanted))) return -1;
  if (!has_range<Char, u8>(array, start, i64{end} - start)) return kDeclined;
  const u8* text = elements_of<u8>(array) + start * sizeof(Char);
  size_t size = (end - start) * sizeof(Char);
  Vector pattern = splat(static_cast<Char>(wanted));
  size_t found = find_first(size, [&](size_t at, auto get) { return equal_chars<Char>(get(text + at), pattern); });
  return found == size ? -1 : start + static_cast<i64>(found / sizeof(Char));
}

/// Looks closer only where both ends of the pattern match.
template <class Char, class PatternChar>
i64 index_of_text(Array* array, i32 length, Array* wanted, i32 wanted_length, i32 start) {
  const Char* text = range_of<Char, u8>(array, 0, length);
  const PatternChar* pattern = range_of<PatternChar, u8>(wanted, 0, wanted_length);
  if (text == nullptr || pattern == nullptr || wanted_length == 0 || start < 0) return kDeclined;
  Vector first = splat<Char>(pattern[0]), last = splat<Char>(pattern[wanted_length - 1]);
  size_t span = (wanted_length - 1) * sizeof(Char);
  for (i64 next = start; next + wanted_length <= length; next++) {
    const auto* rest = reinterpret_cast<const u8*>(text + next);
    size_t size = (length - wanted_length + 1 - next) * sizeof(Char);
    size_t found = find_first(size, [&](size_t at, auto get) {
      return equal_chars<Char>(get(rest + at), first) & equal_chars<Char>(get(rest + at + span), last);
    });
    if (found == size) break;
    next += found / sizeof(Char);
    i32 same = 1;
    while (same < wanted_length - 1 && text[next + same] == pattern[same]) same++;
    if (same >= wanted_length - 1) return next;
  }
  return -1;
}

inline i64 count_positives(Array* array, i32 start, i32 count) {
  if (count <= 0) return static_cast<u32>(count);
  if (!has_range<u8>(array, start, count)) return kDeclined;
  const u8* bytes = elements_of<u8>(array) + start;
  return find_first(count, [&](size_t at, auto get) { return signs(get(bytes + at)); });
}

/// Stored is the type of the elements of the array that has the wide chars.
template <class Stored>
i64 inflate(Array* from, i32 start, Array* to, i32 to_start, i32 count) {
  if (!has_range<u8>(from, start, count) || !has_range<u16, Stored>(to, to_start, count)) return kDeclined;
  const u8* bytes = elements_of<u8>(from) + start;
  u16* chars = elements_of<u16>(to) + to_start;
  constexpr size_t kChars = kWidth / 2;
  size_t left = count;
  for (; left > kChars; left -= kChars, bytes += kChars, chars += kChars)
    store(chars, bytes_to_chars(load<kChars>(bytes)));
  if (left != 0) store_part(chars, bytes_to_chars(load_part(bytes, left)), 2 * left);
  return 0;
}

/// Stops at the first char above kHighest, and gives how many came before it.
template <class Stored, u16 kHighest>
i64 compress(Array* from, i32 start, Array* to, i32 to_start, i32 count) {
  if (!has_range<u16, Stored>(from, start, count) || !has_range<u8>(to, to_start, count)) return kDeclined;
  const u16* chars = elements_of<u16>(from) + start;
  u8* bytes = elements_of<u8>(to) + to_start;
  auto too_high = [&](Vector some) { return unequal_bytes(some & splat<u16>(static_cast<u16>(~kHighest)), Vector{}); };
  constexpr size_t kChars = kWidth / 2;
  size_t done = 0, size = count;
  for (; done + kChars < size; done += kChars) {
    Vector some = load(chars + done);
    if (too_high(some) != 0) break;
    store_half(bytes + done, chars_to_bytes(some));
  }
  size_t left = std::min(size - done, kChars);
  if (left == 0) return 0;
  Vector last = load_part(chars + done, 2 * left);
  left = std::min<size_t>(left, _tzcnt_u64(too_high(last)) / 2);
  store_part(bytes + done, chars_to_bytes(last), left);
  return static_cast<i64>(done + left);
}

inline i64 get_chars(Array* from, i32 start, i32 end, Array* to, i32 to_start) {
  i64 count = i64{end} - start;
  if (count <= 0) return 0;
  if (!has_range<u16, u8>(from, start, count) || !has_range<u16>(to, to_start, count)) return kDeclined;
  move_bytes(elements_of<u16>(to) + to_start, elements_of<u16>(from) + start, 2 * count);
  return 0;
}

/// Fills a new string's bytes.
inline i64 put_chars(Array* from, i32 start, Array* to) {
  if (!has_range<u16>(from, start, to->length() / 2)) return kDeclined;
  move_bytes(elements_of<u8>(to), elements_of<u16>(from) + start, to->length());
  return 0;
}
