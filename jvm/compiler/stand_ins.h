// Methods of the class library for which compiled code calls a C++ function of vm/leaves, with the method's arguments.
//
// One that may decline gives a long: kDeclined if the method must run after all, and otherwise the method's int result.
// One that stands in for a method that returns an array gives nothing, and the result is the last array passed.
#pragma once

#include "base/text.h"

// X(class, method, the start of its descriptor, Declines, Writes, function)
// clang-format off
#define CARAFE_FILL_STAND_INS(X, element, type) \
  X("java/util/Arrays", "fill", "([" element "II", ToThrow, LikeFirst, fill_range<type>) \
  X("java/util/Arrays", "fill", "([" element element ")", ToThrow, LikeFirst, fill_all<type>)

/// These need vectors of 32 bytes at least.
#define CARAFE_VECTOR_STAND_INS(X) \
  X("java/lang/System", "arraycopy", "", ToThrow, LikeFirst, copy_any) \
  X("", "arraycopy", "B", ToThrow, LikeFirst, copy_primitives<u8>) \
  X("", "arraycopy", "S", ToThrow, LikeFirst, copy_primitives<u16>) \
  X("", "arraycopy", "I", ToThrow, LikeFirst, copy_primitives<u32>) \
  X("", "arraycopy", "J", ToThrow, LikeFirst, copy_primitives<u64>) \
  X("", "equals", "", Never, Nothing, equal_contents) \
  X("jdk/internal/misc/Unsafe", "copyMemory0", "", Never, Anything, copy_memory) \
  X("jdk/internal/misc/Unsafe", "setMemory0", "", Never, Anything, set_memory) \
  CARAFE_FILL_STAND_INS(X, "Z", u8) \
  CARAFE_FILL_STAND_INS(X, "B", u8) \
  CARAFE_FILL_STAND_INS(X, "C", u16) \
  CARAFE_FILL_STAND_INS(X, "S", u16) \
  CARAFE_FILL_STAND_INS(X, "I", u32) \
  CARAFE_FILL_STAND_INS(X, "J", u64) \
  CARAFE_FILL_STAND_INS(X, "F", float) \
  CARAFE_FILL_STAND_INS(X, "D", double) \
  X("java/util/Arrays", "fill", "([Ljava/lang/Object;II", ToThrow, LikeFirst, fill_range<Object*>) \
  X("java/util/Arrays", "fill", "([Ljava/lang/Object;L", ToThrow, LikeFirst, fill_all<Object*>) \
  X("jdk/internal/util/ArraysSupport", "vectorizedMismatch", "", Never, Nothing, mismatch_in_memory) \
  X("jdk/internal/util/ArraysSupport", "vectorizedHashCode", "", ToThrow, Nothing, hash_code) \
  X("java/lang/StringLatin1", "compareTo", "([B[B)", Never, Nothing, (compare<u8, u8>)) \
  X("java/lang/StringLatin1", "compareToUTF16", "([B[B)", Never, Nothing, (compare<u8, u16>)) \
  X("java/lang/StringUTF16", "compareTo", "([B[B)", Never, Nothing, (compare<u16, u16>)) \
  X("java/lang/StringLatin1", "indexOfChar", "", ToThrow, Nothing, index_of_char<u8>) \
  X("java/lang/StringUTF16", "indexOfChar", "", ToThrow, Nothing, index_of_char<u16>) \
  X("java/lang/StringLatin1", "indexOf", "([BI[BII", ToThrow, Nothing, (index_of_text<u8, u8>)) \
  X("java/lang/StringUTF16", "indexOfUnsafe", "", ToThrow, Nothing, (index_of_text<u16, u16>)) \
  X("java/lang/StringUTF16", "indexOfLatin1Unsafe", "", ToThrow, Nothing, (index_of_text<u16, u8>)) \
  X("java/lang/StringLatin1", "inflate", "([BI[C", ToThrow, Chars, inflate<u16>) \
  X("java/lang/StringLatin1", "inflate", "([BI[B", ToThrow, Bytes, inflate<u8>) \
  X("java/lang/StringUTF16", "compress", "([CI[B", ToThrow, Bytes, (compress<u16, 0xFF>)) \
  X("java/lang/StringUTF16", "compress", "([BI[B", ToThrow, Bytes, (compress<u8, 0xFF>)) \
  X("java/lang/StringUTF16", "getChars", "([BII[C", ToThrow, Chars, get_chars) \
  X("", "toBytes", "", ToThrow, Bytes, put_chars) \
  X("java/lang/StringCoding", "countPositives", "", ToThrow, Nothing, count_positives) \
  X("java/lang/StringCoding", "implEncodeISOArray", "", ToThrow, Bytes, (compress<u8, 0xFF>)) \
  X("java/lang/StringCoding", "implEncodeAsciiArray", "", ToThrow, Bytes, (compress<u16, 0x7F>)) \
  X("sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "", ToThrow, Bytes, (compress<u16, 0xFF>)) \
  X("java/util/Base64$Encoder", "encodeBlock", "", Freely, Bytes, encode_base64) \
  X("java/util/Base64$Decoder", "decodeBlock", "", Freely, Bytes, decode_base64) \
  X("java/util/zip/Adler32", "updateBytes", "", ToThrow, Nothing, adler32_of_array) \
  X("java/util/zip/Adler32", "updateByteBuffer", "", Never, Nothing, adler32_of_memory) \
  X("com/sun/crypto/provider/ChaCha20Cipher", "implChaCha20Block", "", ToThrow, Bytes, chacha20_blocks) \
  X("java/math/BigInteger", "shiftLeftImplWorker", "", Freely, Ints, shift_digits_left) \
  X("java/math/BigInteger", "shiftRightImplWorker", "", Freely, Ints, shift_digits_right) \
  X("java/lang/Integer", "compress", "", Never, Nothing, gather_bits<u32>) \
  X("java/lang/Long", "compress", "", Never, Nothing, gather_bits<u64>) \
  X("java/lang/Integer", "expand", "", Never, Nothing, scatter_bits<u32>) \
  X("java/lang/Long", "expand", "", Never, Nothing, scatter_bits<u64>)

/// These need vectors of 64 bytes.
#define CARAFE_SORT_STAND_INS(X) \
  X("java/util/DualPivotQuicksort", "sort", "(Ljava/util/DualPivotQuicksort$Sorter;[I", Freely, Anything, sort<i32>) \
  X("java/util/DualPivotQuicksort", "sort", "(Ljava/util/DualPivotQuicksort$Sorter;[J", Freely, Anything, sort<i64>) \
  X("java/util/DualPivotQuicksort", "sort", "(Ljava/util/DualPivotQuicksort$Sorter;[F", Freely, Anything, sort<float>) \
  X("java/util/DualPivotQuicksort", "sort", "(Ljava/util/DualPivotQuicksort$Sorter;[D", Freely, Anything, sort<double>)

#define CARAFE_DIGEST_STAND_INS(X) \
  X("sun/security/provider/DigestBase", "implCompressMultiBlock0", "", Freely, Anything, digest_blocks) \
  X("sun/security/provider/MD5", "implCompress0", "", Freely, Anything, digest_block<Md5>) \
  X("sun/security/provider/SHA", "implCompress0", "", Freely, Anything, digest_block<Sha1>) \
  X("sun/security/provider/SHA2", "implCompress0", "", Freely, Anything, digest_block<Sha256>) \
  X("sun/security/provider/SHA5", "implCompress0", "", Freely, Anything, digest_block<Sha512>) \
  X("java/util/zip/CRC32", "updateBytes0", "", Freely, Nothing, crc32_of_array) \
  X("java/util/zip/CRC32", "updateByteBuffer0", "", Freely, Nothing, crc32_of_memory) \
  X("java/util/zip/CRC32C", "updateBytes", "", Freely, Nothing, crc32c_of_array) \
  X("java/util/zip/CRC32C", "updateDirectByteBuffer", "", Freely, Nothing, crc32c_of_memory)

#define CARAFE_CIPHER_STAND_INS(X) \
  X("com/sun/crypto/provider/AESCrypt", "implEncryptBlock", "", Freely, Bytes, cipher_block<true>) \
  X("com/sun/crypto/provider/AESCrypt", "implDecryptBlock", "", Freely, Bytes, cipher_block<false>) \
  X("com/sun/crypto/provider/ElectronicCodeBook", "implECBEncrypt", "", Freely, Bytes, code_book<true>) \
  X("com/sun/crypto/provider/ElectronicCodeBook", "implECBDecrypt", "", Freely, Bytes, code_book<false>) \
  X("com/sun/crypto/provider/CipherBlockChaining", "implEncrypt", "", Freely, Bytes, block_chain<true>) \
  X("com/sun/crypto/provider/CipherBlockChaining", "implDecrypt", "", Freely, Bytes, block_chain<false>) \
  X("com/sun/crypto/provider/CounterMode", "implCrypt", "", Freely, Anything, counter_mode) \
  X("com/sun/crypto/provider/GHASH", "processBlocks", "", Freely, Anything, ghash) \
  X("com/sun/crypto/provider/Poly1305", "processMultipleBlocks", "([B", Freely, Anything, poly1305)

#define CARAFE_NUMBER_STAND_INS(X) \
  X("java/math/BigInteger", "implMultiplyToLen", "", Freely, Ints, multiply) \
  X("java/math/BigInteger", "implSquareToLen", "", Freely, Ints, square) \
  X("java/math/BigInteger", "implMulAdd", "", Freely, Ints, add_multiple) \
  X("java/math/BigInteger", "implMontgomeryMultiply", "", Freely, Ints, montgomery_multiply) \
  X("java/math/BigInteger", "implMontgomerySquare", "", Freely, Ints, montgomery_square)

/// See cpu/x86_64/math_functions.h.
#define CARAFE_MATH_STAND_INS(X) \
  X("java/lang/Math", "sin", "", Never, Nothing, ) \
  X("java/lang/Math", "cos", "", Never, Nothing, ) \
  X("java/lang/Math", "tan", "", Never, Nothing, ) \
  X("java/lang/Math", "exp", "", Never, Nothing, ) \
  X("java/lang/Math", "log", "", Never, Nothing, ) \
  X("java/lang/Math", "log10", "", Never, Nothing, ) \
  X("java/lang/Math", "pow", "", Never, Nothing, )
// clang-format on

namespace carafe::compiler {

constexpr i64 kDeclined = -2;

/// One with no class is a part of an intrinsic.
struct StandIn {
  enum class Family : u8 { Vector, Sort, Digest, Cipher, Number, Math };
  enum class Declines : u8 {
    Never,
    ToThrow,  // only where the method would throw, so the interpreter takes over
    Freely,   // and then the method is called
  };
  /// The elements of arrays of which type. LikeFirst is that of its first argument.
  enum class Writes : u8 { Nothing, Bytes, Chars, Ints, LikeFirst, Anything };

  Name holder, name, descriptor;
  Family family;
  Declines declines;
  Writes writes;
};

// clang-format off
inline constexpr StandIn kStandIns[] = {
#define ROW(family, holder, name, descriptor, declines, writes, function) \
  {holder, name, descriptor, StandIn::Family::family, StandIn::Declines::declines, StandIn::Writes::writes},
#define VECTOR_ROW(...) ROW(Vector, __VA_ARGS__)
#define SORT_ROW(...) ROW(Sort, __VA_ARGS__)
#define DIGEST_ROW(...) ROW(Digest, __VA_ARGS__)
#define CIPHER_ROW(...) ROW(Cipher, __VA_ARGS__)
#define NUMBER_ROW(...) ROW(Number, __VA_ARGS__)
#define MATH_ROW(...) ROW(Math, __VA_ARGS__)
    CARAFE_VECTOR_STAND_INS(VECTOR_ROW)
    CARAFE_SORT_STAND_INS(SORT_ROW)
    CARAFE_DIGEST_STAND_INS(DIGEST_ROW)
    CARAFE_CIPHER_STAND_INS(CIPHER_ROW)
    CARAFE_NUMBER_STAND_INS(NUMBER_ROW)
    CARAFE_MATH_STAND_INS(MATH_ROW)
#undef ROW
};
// clang-format on

/// Their Leaf numbers start here, after those that have names.
constexpr u8 kFirstStandIn = 64;
static_assert(kFirstStandIn + std::size(kStandIns) <= UINT8_MAX);

/// Null if the method has none.
constexpr const StandIn* find_stand_in(Name holder, Name name, Name descriptor) {
  for (const StandIn& row : kStandIns) {
    if (row.name == name && row.holder == holder && descriptor.starts_with(row.descriptor)) return &row;
  }
  return nullptr;
}

}  // namespace carafe::compiler
