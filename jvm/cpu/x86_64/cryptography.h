// Hashes, ciphers and checksums on the processor's own instructions. Ask `has` before calling one.
#pragma once

#include <span>

#include "base/types.h"

namespace carafe::cryptography {

enum class Extension : u8 { Sha, Aes, CarrylessMultiply, WideCarrylessMultiply };

/// Whether the processor has it, and no flag has turned it off.
bool has(Extension extension);

/// Sha: one block of 64 bytes (FIPS 180-4).
void compress_sha1(u32 state[5], const u8* block);
void compress_sha256(u32 state[8], const u8* block);

/// Aes: one block of 16 bytes (FIPS 197). Round keys are words, the first byte highest. Decryption takes those of the
/// equivalent inverse cipher, with the last one moved to the front.
void encrypt_aes(std::span<const u32> round_keys, const u8* in, u8* out);
void decrypt_aes(std::span<const u32> round_keys, const u8* in, u8* out);

/// CarrylessMultiply: GHASH (SP 800-38D) over whole blocks. The state and key are two words, the first byte highest.
void update_ghash(u64 state[2], const u64 key[2], std::span<const u8> blocks);
/// CarrylessMultiply: the register, without the inversions before and after.
u32 update_crc32(u32 crc, std::span<const u8> bytes);
u32 update_crc32c(u32 crc, std::span<const u8> bytes);

}  // namespace carafe::cryptography
