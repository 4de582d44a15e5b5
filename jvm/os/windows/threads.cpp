#include "os/threads.h"

#include <process.h>

#include <algorithm>
#include <bit>
#include <climits>

#include "os/memory.h"
#include "os/windows/support.h"

namespace carafe::os {
namespace {

constexpr i64 kNanosPerSecond = 1'000'000'000, kNanosPerMilli = 1'000'000;

/// The end of a stack, which Windows needs for reporting an overflow.
constexpr size_t kSystemReserve = 8 * kPageSize;

/// Wine 8's FlushProcessWriteBuffers does nothing.
const bool is_wine = system_function<void()>(L"ntdll", "wine_get_version") != nullptr;

/// The system's timer ticks every 16 ms, unless asked for better.
auto* const begin_period = system_function<UINT WINAPI(UINT)>(L"kernel32", "timeBeginPeriod");
auto* const end_period = system_function<UINT WINAPI(UINT)>(L"kernel32", "timeEndPeriod");
constexpr i64 kShortWaitMillis = 50;

}  // namespace

bool start_thread(void (*run)(void*), void* argument, size_t stack_bytes) {
  struct Start {
    void (*run)(void*);
    void* argument;
  };
  auto begin = [](void* data) -> unsigned {
    Start start = *static_cast<Start*>(data);
    delete static_cast<Start*>(data);
    start.run(start.argument);
    return 0;
  };
  if (stack_bytes > INT_MAX) return false;
  auto* start = new Start{run, argument};
  Address thread = _beginthreadex(nullptr, stack_bytes, begin, start, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (thread == 0) {
    delete start;
    return false;
  }
  CloseHandle(pointer_at<void>(thread));
  return true;
}

// Windows grows a stack when its guard page is touched, and a Java frame can reach past that page. So the stack is
// grown here, at once. That uses up commit charge, but no memory.
StackBounds current_stack() {
  ULONG_PTR reserved = 0, high = 0;
  GetCurrentThreadStackLimits(&reserved, &high);
  NT_TIB* block = nullptr;
  asm("movq %%gs:0x30, %0" : "=r"(block));  // GCC 12 takes NtCurrentTeb() for an access through null.
  Address low = reserved + kSystemReserve, guard = low - kPageSize, grown = address_of(block->StackLimit);
  if (grown <= low) return {low, high};

  DWORD earlier = 0;
  if (!commit(guard, grown - guard)) return {grown, high};
  VirtualProtect(pointer_at<void>(low), grown - low, PAGE_READWRITE, &earlier);
  VirtualProtect(pointer_at<void>(guard), kPageSize, PAGE_READWRITE | PAGE_GUARD, &earlier);
  block->StackLimit = pointer_at<void>(low);
  return {low, high};
}

void set_thread_name(const char* name) {
  static auto* const describe = system_function<HRESULT WINAPI(HANDLE, PCWSTR)>(L"kernel32", "SetThreadDescription");
  if (describe != nullptr) describe(GetCurrentThread(), widen(name).c_str());
}

void yield() { SwitchToThread(); }

u32 processor_count() {
  DWORD_PTR allowed = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  // Both masks are zero for a process that spans processor groups.
  u32 machine = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  u32 count = allowed != 0 ? std::popcount(allowed) : machine;

  // JOBOBJECT_CPU_RATE_CONTROL_INFORMATION, whose rates are in 10,000ths of the whole machine.
  struct {
    DWORD flags, rate;
  } job = {};
  constexpr DWORD kEnabled = 0x1, kHardCap = 0x4, kMinAndMax = 0x10, kWhole = 10'000;
  constexpr auto kRateControl = static_cast<JOBOBJECTINFOCLASS>(15);
  QueryInformationJobObject(nullptr, kRateControl, &job, sizeof job, nullptr);
  DWORD rate = (job.flags & kMinAndMax) != 0 ? HIWORD(job.rate) : (job.flags & kHardCap) != 0 ? job.rate : 0;
  if ((job.flags & kEnabled) == 0 || rate == 0) return count;
  return std::min<u32>(count, (rate * machine + kWhole - 1) / kWhole);
}

CpuClock current_cpu_clock() { return CpuClock{GetCurrentThreadId()}; }

i64 cpu_time(CpuClock clock, bool with_kernel) {
  HANDLE thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(clock));
  if (thread == nullptr) return -1;
  FILETIME start = {}, end = {}, kernel = {}, user = {};
  GetThreadTimes(thread, &start, &end, &kernel, &user);
  CloseHandle(thread);
  return (std::bit_cast<i64>(user) + (with_kernel ? std::bit_cast<i64>(kernel) : 0)) * 100;
}

i64 monotonic_time() {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * kNanosPerSecond +
         ticks.QuadPart % rate.QuadPart * kNanosPerSecond / rate.QuadPart;
}

void wait_on(std::atomic<u32>& word, u32 expected, i64 deadline) {
  i64 millis = INFINITE;
  if (deadline != kForever) {
    i64 now = monotonic_time();
    if (deadline <= now) return;
    millis = std::min<i64>((deadline - now - 1) / kNanosPerMilli + 1, INFINITE - 1);
  }
  bool is_precise = millis < kShortWaitMillis && begin_period != nullptr;
  if (is_precise) begin_period(1);
  WaitOnAddress(&word, &expected, sizeof expected, millis);
  if (is_precise) end_period(1);
}

void wake_one(std::atomic<u32>& word) { WakeByAddressSingle(&word); }
void wake_all(std::atomic<u32>& word) { WakeByAddressAll(&word); }

bool has_process_barrier() { return !is_wine; }
void process_barrier() { FlushProcessWriteBuffers(); }

InterruptEvent::InterruptEvent() : handle_(CreateEventW(nullptr, TRUE, FALSE, nullptr)) {}
InterruptEvent::~InterruptEvent() { CloseHandle(handle_); }
void InterruptEvent::set(bool interrupted) const { interrupted ? SetEvent(handle_) : ResetEvent(handle_); }

}  // namespace carafe::os
