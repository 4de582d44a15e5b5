#include "os/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace carafe::os {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

u64 limit_in(const char* path) {
  u64 limit = UINT64_MAX;
  if (FILE* file = std::fopen(path, "re")) {
    // cgroup v2 writes "max" for no limit, which leaves the value as it is.
    (void)!std::fscanf(file, "%" SCNu64, &limit);
    std::fclose(file);
  }
  return limit;
}

}  // namespace

Address reserve(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_NONE, kAnonymous, -1, 0);
  return start == MAP_FAILED ? 0 : address_of(start);
}

bool reserve_at(Address start, size_t bytes) {
  void* got = mmap(pointer_at<void>(start), bytes, PROT_NONE, kAnonymous | MAP_FIXED_NOREPLACE, -1, 0);
  // Kernels before 4.17 take the address as a hint.
  if (got != MAP_FAILED && address_of(got) != start) munmap(got, bytes);
  return address_of(got) == start;
}

Address reserve_for_code(size_t bytes) { return reserve_low(bytes); }

void release(Address start, size_t bytes) { munmap(pointer_at<void>(start), bytes); }

bool commit(Address start, size_t bytes, Access access) {
  int protection = PROT_READ | PROT_WRITE | (access == Access::Code ? PROT_EXEC : 0);
  return mprotect(pointer_at<void>(start), bytes, protection) == 0;
}

bool commit_sparse(Address start, size_t bytes) { return commit(start, bytes); }

void discard(Address start, size_t bytes) { madvise(pointer_at<void>(start), bytes, MADV_DONTNEED); }

u64 available_memory() {
  u64 physical = static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE));
  return std::min(
      {physical, limit_in("/sys/fs/cgroup/memory.max"), limit_in("/sys/fs/cgroup/memory/memory.limit_in_bytes")});
}

}  // namespace carafe::os
