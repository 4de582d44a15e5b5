// Windows has console events where others have signals. Programs know them by the C runtime's signal numbers.
#include "os/signals.h"

#include <atomic>
#include <csignal>
#include <cstdio>

#include "os/windows/support.h"

namespace carafe::os {
namespace {

constexpr std::pair<std::string_view, int> kSignals[] = {{"INT", SIGINT},   {"ILL", SIGILL},   {"FPE", SIGFPE},
                                                         {"SEGV", SIGSEGV}, {"TERM", SIGTERM}, {"BREAK", SIGBREAK},
                                                         {"ABRT", SIGABRT}};

std::atomic<Disposition> dispositions[NSIG];
std::atomic<u32> queued[NSIG];
HANDLE arrivals;
bool is_reduced;
void (*report_fault)(const Fault& fault);
LPTOP_LEVEL_EXCEPTION_FILTER earlier_filter;

/// False where the default applies.
bool deliver(int signal) {
  Disposition disposition = dispositions[signal];
  if (disposition == kQueuedSignal) {
    queued[signal]++;
    ReleaseSemaphore(arrivals, 1, nullptr);
  } else if (disposition > kQueuedSignal) {
    pointer_at<void(int)>(disposition)(signal);
  }
  return disposition != kDefaultSignal;
}

/// Runs on a thread of its own.
BOOL WINAPI on_console_event(DWORD event) {
  if (event == CTRL_C_EVENT) return deliver(SIGINT);
  if (event == CTRL_BREAK_EVENT) return deliver(SIGBREAK);
  // Only services hear of a logoff, and it is another user's.
  if (event == CTRL_LOGOFF_EVENT || !deliver(SIGTERM)) return FALSE;
  // The process ends when this returns, or after some seconds. Those belong to the shutdown hooks.
  Sleep(INFINITE);
  return TRUE;
}

LONG WINAPI on_fault(EXCEPTION_POINTERS* exception) {
  const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
  bool is_access = record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION;
  char name[64];
  std::snprintf(name, sizeof name, "%s (exception %#lx)", is_access ? "SEGV" : "ABRT", record.ExceptionCode);
  report_fault({name, is_access ? record.ExceptionInformation[1] : 0, exception->ContextRecord->Rip,
                exception->ContextRecord->Rbp});
  std::fflush(stderr);
  return earlier_filter != nullptr && earlier_filter(exception) == EXCEPTION_CONTINUE_EXECUTION
             ? EXCEPTION_CONTINUE_EXECUTION
             : EXCEPTION_EXECUTE_HANDLER;
}

bool is_ours(int signal) { return signal == SIGINT || signal == SIGTERM || signal == SIGBREAK; }

}  // namespace

int signal_number(const char* name) {
  for (auto [known, signal] : kSignals) {
    if (known == name) return signal;
  }
  return -1;
}

int dump_signal() { return SIGBREAK; }

void take_over_signals(bool reduced, void (*report)(const Fault& fault), bool (* /*forgive*/)()) {
  is_reduced = reduced;
  report_fault = report;
  arrivals = CreateSemaphoreW(nullptr, 0, MAXLONG, nullptr);
  earlier_filter = SetUnhandledExceptionFilter(on_fault);
  if (reduced) return;
  dispositions[SIGBREAK] = kQueuedSignal;
  SetConsoleCtrlHandler(on_console_event, TRUE);
}

std::optional<Disposition> set_disposition(int signal, Disposition disposition) {
  if (signal <= 0 || signal >= NSIG || signal == SIGBREAK || (is_reduced && is_ours(signal))) return std::nullopt;
  return dispositions[signal].exchange(disposition);
}

bool raise_signal(int signal) {
  if (signal <= 0 || signal >= NSIG || (is_reduced && is_ours(signal))) return false;
  return deliver(signal) || std::raise(signal) == 0;
}

int wait_for_signal() {
  while (true) {
    WaitForSingleObject(arrivals, INFINITE);
    for (int signal = 1; signal < NSIG; signal++) {
      if (queued[signal] == 0) continue;
      queued[signal]--;
      return signal;
    }
  }
}

}  // namespace carafe::os
