// Copying, filling, comparing and hashing arrays. See vector_loops.cpp.

template <class T>
using Lanes = typename VectorOf<T, kWidth>::Type;
using Ints = Lanes<u32>;
constexpr size_t kInts = kWidth / sizeof(u32);

template <class T>
Vector splat(T value) {
  return reinterpret_cast<Vector>(Lanes<T>{} + value);
}

/// Where in `size` bytes the first bit is that `test(at, load)` gives, or `size`. It is to load by `load(address)`.
template <class Test>
[[gnu::always_inline]] inline size_t find_first(size_t size, Test test) {
  auto whole = [&](const u8* from) { return load(from); };
  size_t at = 0;
  if (size > kWidth) {
    if (u64 found = test(0, whole)) return _tzcnt_u64(found);
    at = kWidth;
    for (; at + 2 * kWidth <= size && (test(at, whole) | test(at + kWidth, whole)) == 0;) at += 2 * kWidth;
    for (; at + kWidth <= size; at += kWidth) {
      if (u64 found = test(at, whole)) return at + _tzcnt_u64(found);
    }
  }
  if (at == size) return size;
  return std::min<size_t>(size, at + _tzcnt_u64(test(at, [&](const u8* from) { return load_part(from, size - at); })));
}

/// A racing reader never sees half an element: each access covers whole ones.
[[gnu::always_inline]] inline void move_bytes(void* target, const void* source, size_t size) {
  auto* to = static_cast<u8*>(target);
  const auto* from = static_cast<const u8*>(source);
  // A masked store would have no branches, but a load that soon follows it has to wait.
  if (size <= 32) [[likely]]
    return move_few(to, from, size);
  if (size <= kWidth) return move_part(to, from, size);
  if (size > 2 * kWidth) return void(std::memmove(to, from, size));
  Vector first = load(from), last = load(from + size - kWidth);
  store(to, first);
  store(to + size - kWidth, last);
}

/// Both are arrays of this type, or null.
template <class T>
i64 copy_primitives(Array* from, i32 start, Array* to, i32 to_start, i32 count) {
  if (!has_range<T>(from, start, count) || !has_range<T>(to, to_start, count)) return kDeclined;
  move_bytes(elements_of<T>(to) + to_start, elements_of<T>(from) + start, count * sizeof(T));
  return 0;
}

/// Running it again, as the interpreter does after a refusal, copies the same elements.
[[gnu::noinline]] inline i64 copy_checking_each(Array* from, i32 start, Array* to, i32 to_start, i32 count) {
  HeapRef* source = range_of<HeapRef>(from, start, count);
  HeapRef* target = range_of<HeapRef>(to, to_start, count);
  if (source == nullptr || target == nullptr) return kDeclined;
  Class* component = to->klass()->component;
  for (i32 i = 0; i < count; i++) {
    Object* element = HeapRef{__atomic_load_n(&source[i].bits, __ATOMIC_RELAXED)}.get();
    if (element != nullptr && !element->klass()->is_subtype_of(component)) return kDeclined;
    heap::store(target[i], element);
  }
  return 0;
}

inline i64 copy_any(Array* from, i32 start, Array* to, i32 to_start, i32 count) {
  if (from == nullptr || to == nullptr) return kDeclined;
  Class* source = from->klass();
  Class* target = to->klass();
  if (target->layout == Layout::ObjectArray) {
    if (source != target && source->layout != Layout::ObjectArray) return kDeclined;
    if (source != target && target != known::object_array_class && !source->is_subtype_of(target))
      return copy_checking_each(from, start, to, to_start, count);
    if (copy_primitives<HeapRef>(from, start, to, to_start, count) != 0) return kDeclined;
    heap::dirty_cards(elements_of<HeapRef>(to) + to_start, count * sizeof(HeapRef));
    return 0;
  }
  if (source != target || !target->is_array()) return kDeclined;
  if (!has_range<u8>(from, start, count) || !has_range<u8>(to, to_start, count)) return kDeclined;
  Type type = target->type;
  int shift = size_shift_of(type);
  move_bytes(to->data(type) + (i64{to_start} << shift), from->data(type) + (i64{start} << shift), i64{count} << shift);
  return 0;
}

inline void copy_memory(Object* /*unsafe*/, Address from, i64 start, Address to, i64 to_start, i64 size) {
  move_bytes(pointer_at<u8>(to + to_start), pointer_at<u8>(from + start), size);
}

/// The pattern repeats with each element, and the elements are aligned.
inline void fill_bytes(u8* to, size_t size, Vector pattern) {
  if (size <= kWidth) return store_part(to, pattern, size);
  u8* last = to + size - kWidth;
  store(to, pattern);
#pragma GCC unroll 4
  for (u8* at = pointer_at<u8>(align_up(address_of(to), kWidth)); at < last; at += kWidth) store(at, pattern);
  store(last, pattern);
}

inline void set_memory(Object* /*unsafe*/, Address to, i64 start, i64 size, u8 value) {
  fill_bytes(pointer_at<u8>(to + start), size, splat(value));
}

template <class T>
i64 fill_range(Array* array, i32 start, i32 end, T value) {
  if constexpr (std::is_pointer_v<T>) {
    if (array == nullptr) return kDeclined;
    if (start != end && value != nullptr && !value->klass()->is_subtype_of(array->klass()->component)) return kDeclined;
    if (fill_range(array, start, end, HeapRef::to(value).bits) != 0) return kDeclined;
    heap::dirty_cards(elements_of<HeapRef>(array) + start, (end - start) * sizeof(HeapRef));
    return 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    return fill_range(array, start, end, std::bit_cast<std::conditional_t<sizeof(T) == 8, u64, u32>>(value));
  } else {
    if (!has_range<T>(array, start, i64{end} - start)) return kDeclined;
    fill_bytes(reinterpret_cast<u8*>(elements_of<T>(array) + start), (end - start) * sizeof(T), splat(value));
    return 0;
  }
}

template <class T>
i64 fill_all(Array* array, T value) {
  return array != nullptr ? fill_range(array, 0, array->length(), value) : kDeclined;
}

[[gnu::always_inline]] inline size_t first_difference(const u8* a, const u8* b, size_t size) {
  return find_first(size, [&](size_t at, auto get) { return unequal_bytes(get(a + at), get(b + at)); });
}

inline i32 mismatch_in_memory(Address a, i64 a_start, Address b, i64 b_start, i32 count, i32 shift) {
  size_t size = static_cast<size_t>(count) << shift;
  size_t found = first_difference(pointer_at<u8>(a + a_start), pointer_at<u8>(b + b_start), size);
  return found == size ? -1 : static_cast<i32>(found >> shift);
}

inline i32 equal_contents(Array* a, Array* b) {
  size_t size = a->length();
  return b->length() == a->length() && first_difference(elements_of<u8>(a), elements_of<u8>(b), size) == size ? 1 : 0;
}

/// Falling powers of 31, down to 1 at kHighestPower, and then zeros.
constexpr size_t kHighestPower = 4 * kInts;
constexpr auto kPowers = [] {
  std::array<u32, kHighestPower + 1 + kInts> powers{};
  for (u32 i = 0, power = 1; i <= kHighestPower; i++, power *= 31) powers[kHighestPower - i] = power;
  return powers;
}();

template <class T>
i64 hash_of_range(const T* elements, size_t count, u32 hash) {
  if (elements == nullptr) return kDeclined;
  // A vector would have to wait for the stores that have just made a short string.
  if (count < 24) {
    for (; count >= 4; count -= 4, elements += 4)
      hash = hash * (31 * 31 * 31 * 31) +
             (elements[0] * (31U * 31 * 31) + elements[1] * (31U * 31) + elements[2] * 31U + elements[3]);
    for (size_t i = 0; i < count; i++) hash = hash * 31 + elements[i];
    return hash;
  }
  auto ints_at = [&](size_t i) { return reinterpret_cast<Ints>(to_ints<T>(load<kInts * sizeof(T)>(elements + i))); };
  auto power = [](size_t exponent) { return kPowers[kHighestPower - exponent]; };
  // The weights of the first elements of so many.
  auto weights = [&](size_t left) { return reinterpret_cast<Ints>(load(&kPowers[kHighestPower + 1 - left])); };
  Ints sum{};
  if (count >= kHighestPower) {
    // Four sums, so that a multiplication does not wait for the one before.
    Ints sums[4] = {}, factor = Ints{} + power(kHighestPower);
    asm("" : "+v"(factor));  // a known one would be turned into many shifts and additions
    for (; count >= kHighestPower; count -= kHighestPower, elements += kHighestPower) {
      hash *= power(kHighestPower);
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; i++) sums[i] = sums[i] * factor + ints_at(i * kInts);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) sum += sums[i] * weights((4 - i) * kInts);
    sum *= power(count);
  }
  hash *= power(count);
  for (; count > kInts; count -= kInts, elements += kInts) sum += ints_at(0) * weights(count);
  if (count != 0) sum += reinterpret_cast<Ints>(to_ints<T>(load_part(elements, count * sizeof(T)))) * weights(count);
  return hash + sum_of_ints(reinterpret_cast<Vector>(sum));
}

/// `type` says how to read the elements. Boolean stands for bytes without a sign, and Char may be two bytes.
inline i64 hash_code(Array* array, i32 start, i32 count, u32 hash, i32 type) {
  switch (static_cast<Type>(type)) {
    case Type::Boolean: return hash_of_range(range_of<u8>(array, start, count), count, hash);
    case Type::Byte: return hash_of_range(range_of<i8>(array, start, count), count, hash);
    case Type::Char: {
      bool is_text = array != nullptr && array->klass()->type == Type::Byte;
      return hash_of_range(is_text ? range_of<u16, u8>(array, start, count) : range_of<u16>(array, start, count), count,
                           hash);
    }
    case Type::Short: return hash_of_range(range_of<i16>(array, start, count), count, hash);
    case Type::Int: return hash_of_range(range_of<i32>(array, start, count), count, hash);
    default: return kDeclined;
  }
}

/// Each of `count` digits is made of two neighbours. The target may be the source, or follow it by one if it goes down.
inline i64 shift_digits(u32* to, const u32* from, i32 count, u32 left, bool goes_down) {
  if (to == nullptr || from == nullptr || left - 1 >= 31) return kDeclined;
  auto shift_vector = [&](size_t i) {
    Ints high = reinterpret_cast<Ints>(load(from + i)), low = reinterpret_cast<Ints>(load(from + i + 1));
    store(to + i, reinterpret_cast<Vector>(high << left | low >> (32 - left)));
  };
  size_t size = count, done = 0;
  for (; done + kInts <= size; done += kInts) shift_vector(goes_down ? size - done - kInts : done);
  for (; done < size; done++) {
    size_t i = goes_down ? size - done - 1 : done;
    to[i] = from[i] << left | from[i + 1] >> (32 - left);
  }
  return 0;
}

inline i64 shift_digits_left(Array* to, Array* from, i32 to_start, i32 distance, i32 count) {
  if (to == from && to_start != 0) return kDeclined;
  return shift_digits(range_of<u32>(to, to_start, count), range_of<u32>(from, 0, i64{count} + 1), count, distance,
                      false);
}

inline i64 shift_digits_right(Array* to, Array* from, i32 to_start, i32 distance, i32 count) {
  if (to_start > 1 || (to == from && to_start == 0)) return kDeclined;
  return shift_digits(range_of<u32>(to, to_start, count), range_of<u32>(from, 0, i64{count} + 1), count, 32 - distance,
                      true);
}

template <class T>
T gather_bits(T value, T mask) {
  return static_cast<T>(_pext_u64(value, mask));
}

template <class T>
T scatter_bits(T value, T mask) {
  return static_cast<T>(_pdep_u64(value, mask));
}
