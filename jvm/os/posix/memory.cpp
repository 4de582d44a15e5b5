#include "os/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "os/posix/cgroups.h"

namespace carafe::os {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct Resident {
  size_t all = 0, of_files = 0;
};

Resident read_resident() {
  Resident pages;
  if (FILE* file = std::fopen("/proc/self/statm", "re")) {
    (void)!std::fscanf(file, "%*u %zu %zu", &pages.all, &pages.of_files);
    std::fclose(file);
  }
  return {pages.all * kPageSize, pages.of_files * kPageSize};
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
  return std::min(physical, own_group_limits().memory);
}

size_t private_memory() {
  Resident resident = read_resident();
  return resident.all - resident.of_files;
}

size_t resident_memory() { return read_resident().all; }

size_t peak_resident_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * KB;
}

size_t resident_within(Address start, size_t bytes) {
  std::vector<u8> pages(align_up(bytes, kPageSize) / kPageSize);
  if (mincore(pointer_at<void>(start), bytes, pages.data()) != 0) return 0;
  return std::ranges::count_if(pages, [](u8 state) { return (state & 1) != 0; }) * kPageSize;
}

}  // namespace carafe::os
