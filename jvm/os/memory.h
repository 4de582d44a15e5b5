// Address space. Reserved memory cannot be touched until it is committed; committed memory starts as zeros.
#pragma once

#include "base/types.h"

namespace carafe::os {

constexpr size_t kPageSize = 4 * KB;
constexpr size_t kHugePageSize = 2 * MB;

/// Anywhere; 0 on failure.
Address reserve(size_t bytes);
/// False if any of the range is taken.
bool reserve_at(Address start, size_t bytes);
/// Below 2 GB, where an address fits an instruction's 32-bit field; 0 on failure.
Address reserve_low(size_t bytes);
/// Low, and known to the system as code whose functions keep a frame pointer.
Address reserve_for_code(size_t bytes);
/// A whole reservation.
void release(Address start, size_t bytes);

enum class Access : u8 { Data, Code };
bool commit(Address start, size_t bytes, Access access = Access::Data);
/// For a large table that lives for ever and is mostly untouched. Windows counts all committed memory against a limit,
/// so there each part is committed when first touched, which must not be by a system call.
bool commit_sparse(Address start, size_t bytes);
/// Gives the pages back. The range stays committed, and reads as zeros.
void discard(Address start, size_t bytes);

/// The machine's memory, or the container's limit if that is lower.
u64 available_memory();
/// What the process has that counts against that, and that the system cannot take back.
size_t private_memory();
/// What it has in memory now, with the pages of files, and the most that it has had.
size_t resident_memory();
size_t peak_resident_memory();
/// The part of a committed range that is in memory.
size_t resident_within(Address start, size_t bytes);

}  // namespace carafe::os
