// Methods of the class library for which compiled code first tries a C++ function, in vm/stand_ins.cpp.
//
// Each takes the method's arguments, and gives kDeclined if the method must be called after all. Otherwise it has done
// the method's work, and gives its int result; a method that returns an array returns the last one that it was passed.
#pragma once

#include "base/text.h"

/// X(class, method, function)
#define CARAFE_STAND_INS(X)                                                \
  X("sun/security/provider/SHA", "implCompress0", compress_sha1)           \
  X("sun/security/provider/SHA2", "implCompress0", compress_sha256)        \
  X("com/sun/crypto/provider/AESCrypt", "implEncryptBlock", encrypt_block) \
  X("com/sun/crypto/provider/AESCrypt", "implDecryptBlock", decrypt_block) \
  X("com/sun/crypto/provider/GHASH", "processBlocks", hash_blocks)         \
  X("java/util/zip/CRC32", "updateBytes0", crc32_of_array)                 \
  X("java/util/zip/CRC32", "updateByteBuffer0", crc32_of_memory)           \
  X("java/util/zip/CRC32C", "updateBytes", crc32c_of_array)                \
  X("java/math/BigInteger", "implMultiplyToLen", multiply)                 \
  X("java/math/BigInteger", "implMontgomeryMultiply", montgomery_multiply) \
  X("java/math/BigInteger", "implMontgomerySquare", montgomery_square)

namespace carafe::compiler {

struct StandIn {
  Name holder, name;
};

inline constexpr StandIn kStandIns[] = {
#define X(holder, name, function) {holder, name},
    CARAFE_STAND_INS(X)
#undef X
};

/// Their Leaf numbers start here, after those that have names.
constexpr u8 kFirstStandIn = 128;

Address address_of_stand_in(size_t position);

}  // namespace carafe::compiler
