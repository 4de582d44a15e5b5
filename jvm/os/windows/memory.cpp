#include "os/memory.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/check.h"
#include "os/windows/support.h"

// It needs windows.h first.
#include <psapi.h>

namespace carafe::os {
namespace {

/// Of reservations.
constexpr size_t kGranule = 64 * KB;

struct SparseRange {
  Address start = 0;
  std::atomic<size_t> bytes = 0;
};
SparseRange sparse_ranges[32];
std::atomic<size_t> sparse_count;

LONG WINAPI commit_touched_part(EXCEPTION_POINTERS* exception) {
  if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_ACCESS_VIOLATION) return EXCEPTION_CONTINUE_SEARCH;
  Address touched = exception->ExceptionRecord->ExceptionInformation[1];
  for (const SparseRange& range : sparse_ranges) {
    size_t bytes = range.bytes;
    if (touched - range.start >= bytes) continue;
    size_t offset = align_down(touched - range.start, kGranule);
    if (!commit(range.start + offset, std::min(kGranule, bytes - offset))) fatal("out of memory for the VM's tables");
    return EXCEPTION_CONTINUE_EXECUTION;
  }
  return EXCEPTION_CONTINUE_SEARCH;
}

/// Tells the system's unwinder that all generated code keeps a frame pointer. The format is in Microsoft's "x64
/// exception handling".
struct UnwindData {
  static constexpr u8 kRbp = 5, kPushRegister = 0, kSetFrameRegister = 3;

  RUNTIME_FUNCTION function;
  u8 version = 1, prologue_bytes = 4, code_count = 2, frame_register = kRbp;
  u8 codes[2][2] = {{4, kSetFrameRegister}, {1, kPushRegister | kRbp << 4}};
};

PROCESS_MEMORY_COUNTERS memory_counters() {
  PROCESS_MEMORY_COUNTERS counters = {};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return counters;
}

}  // namespace

Address reserve(size_t bytes) { return address_of(VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS)); }

bool reserve_at(Address start, size_t bytes) {
  DCHECK(start % kGranule == 0);
  return VirtualAlloc(pointer_at<void>(start), bytes, MEM_RESERVE, PAGE_NOACCESS) != nullptr;
}

Address reserve_for_code(size_t bytes) {
  Address start = reserve_low(bytes + kPageSize);
  if (start == 0 || !commit(start + bytes, kPageSize)) return 0;
  auto size = static_cast<DWORD>(bytes);
  auto* data = new (pointer_at<void>(start + bytes)) UnwindData{{0, size, size + DWORD{sizeof(RUNTIME_FUNCTION)}}};
  return RtlAddFunctionTable(&data->function, 1, start) != 0 ? start : 0;
}

void release(Address start, size_t /*bytes*/) { VirtualFree(pointer_at<void>(start), 0, MEM_RELEASE); }

bool commit(Address start, size_t bytes, Access access) {
  DWORD protection = access == Access::Code ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE;
  return VirtualAlloc(pointer_at<void>(start), bytes, MEM_COMMIT, protection) != nullptr;
}

bool commit_sparse(Address start, size_t bytes) {
  size_t index = sparse_count++;
  if (index >= std::size(sparse_ranges)) return commit(start, bytes);
  sparse_ranges[index].start = start;
  sparse_ranges[index].bytes = bytes;
  static void* const handler = AddVectoredExceptionHandler(1, commit_touched_part);
  return handler != nullptr;
}

void discard(Address start, size_t bytes) {
  VirtualFree(pointer_at<void>(start), bytes, MEM_DECOMMIT);
  if (!commit(start, bytes)) fatal("out of memory: the system took back %zu KB of the heap", bytes / KB);
}

u64 available_memory() {
  MEMORYSTATUSEX status = {};
  status.dwLength = sizeof status;
  CHECK(GlobalMemoryStatusEx(&status) != 0);
  u64 bytes = status.ullTotalPhys;

  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  DWORD limits = job.BasicLimitInformation.LimitFlags;
  if ((limits & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0) bytes = std::min<u64>(bytes, job.JobMemoryLimit);
  if ((limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0) bytes = std::min<u64>(bytes, job.ProcessMemoryLimit);
  return bytes;
}

// A job's limit is on committed memory, which this field counts.
size_t private_memory() { return memory_counters().PagefileUsage; }
size_t resident_memory() { return memory_counters().WorkingSetSize; }
size_t peak_resident_memory() { return memory_counters().PeakWorkingSetSize; }

size_t resident_within(Address start, size_t bytes) {
  std::vector<PSAPI_WORKING_SET_EX_INFORMATION> pages(align_up(bytes, kPageSize) / kPageSize);
  for (size_t i = 0; i < pages.size(); i++) pages[i].VirtualAddress = pointer_at<void>(start + i * kPageSize);
  if (K32QueryWorkingSetEx(GetCurrentProcess(), pages.data(), pages.size() * sizeof pages[0]) == 0) return 0;
  return std::ranges::count_if(pages, [](const auto& page) { return (page.VirtualAttributes.Flags & 1) != 0; }) *
         kPageSize;
}

}  // namespace carafe::os
