#include "os/signals.h"

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace carafe::os {
namespace {

constexpr int kFaults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};

std::atomic<u32> queued[NSIG];
sem_t arrivals;
bool is_reduced;
void (*report_fault)(const Fault& fault);

void enqueue(int signal) {
  int saved = errno;
  queued[signal]++;
  sem_post(&arrivals);
  errno = saved;
}

/// Unlike SIG_IGN, child processes do not inherit it.
void do_nothing(int /*signal*/) {}

void on_fault(int signal, siginfo_t* info, void* context) {
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  report_fault({sigabbrev_np(signal), address_of(info->si_addr), static_cast<Address>(registers[REG_RIP]),
                static_cast<Address>(registers[REG_RBP])});
  std::abort();
}

struct sigaction action_of(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action;
}

bool install(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  return sigaction(signal, &action, nullptr) == 0;
}

/// A shutdown signal that was ignored from the start, as under nohup, stays ignored.
bool is_shutdown(int signal) { return signal == SIGHUP || signal == SIGINT || signal == SIGTERM; }
bool is_ignored(int signal) { return action_of(signal).sa_handler == SIG_IGN; }

}  // namespace

int signal_number(const char* name) {
  for (int signal = 1; signal < NSIG; signal++) {
    const char* known = sigabbrev_np(signal);
    if (known != nullptr && std::strcmp(known, name) == 0) return signal;
  }
  return std::strcmp(name, "IO") == 0 ? SIGIO : -1;
}

int dump_signal() { return SIGQUIT; }

void take_over_signals(bool reduced, void (*report)(const Fault& fault)) {
  is_reduced = reduced;
  report_fault = report;
  sem_init(&arrivals, 0, 0);
  for (int signal : {SIGPIPE, SIGXFSZ}) {
    if (action_of(signal).sa_handler == SIG_DFL) install(signal, do_nothing);
  }
  // A host's own handlers, or a sanitizer's, stay.
  for (int signal : kFaults) {
    struct sigaction action = action_of(signal);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = on_fault;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
  if (!reduced) install(SIGQUIT, enqueue);
}

std::optional<Disposition> set_disposition(int signal, Disposition disposition) {
  if (signal == SIGSEGV || signal == SIGILL || signal == SIGFPE || signal == SIGQUIT) return std::nullopt;
  if (is_shutdown(signal) && is_reduced) return std::nullopt;
  if (is_shutdown(signal) && is_ignored(signal)) return kIgnoredSignal;
  void (*earlier)(int) = action_of(signal).sa_handler;
  if (!install(signal, disposition == kQueuedSignal ? enqueue : pointer_at<void(int)>(disposition)))
    return std::nullopt;
  return earlier == enqueue ? kQueuedSignal : reinterpret_cast<Disposition>(earlier);
}

bool raise_signal(int signal) {
  if (is_reduced ? is_shutdown(signal) || signal == SIGQUIT : is_shutdown(signal) && is_ignored(signal)) return false;
  return std::raise(signal) == 0;
}

int wait_for_signal() {
  while (true) {
    if (sem_wait(&arrivals) != 0) continue;
    for (int signal = 1; signal < NSIG; signal++) {
      if (queued[signal] == 0) continue;
      queued[signal]--;
      return signal;
    }
  }
}

}  // namespace carafe::os
