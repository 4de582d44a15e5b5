#include "os/signals.h"

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace carafe::os {
namespace {

constexpr int kFaults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};

std::atomic<u32> queued[NSIG];
sem_t arrivals;
bool is_reduced;
void (*report_fault)(const Fault& fault);
bool (*forgive_fault)();

void enqueue(int signal) {
  int saved = errno;
  queued[signal]++;
  sem_post(&arrivals);
  errno = saved;
}

/// Unlike SIG_IGN, child processes do not inherit it.
void do_nothing(int /*signal*/) {}

/// The length of an x86-64 instruction that has a memory operand (Intel's manual, volume 2, chapter 2 and appendix A).
size_t length_of_access(const u8* start) {
  auto is_among = [](u8 byte, std::string_view bytes) {
    return bytes.find(static_cast<char>(byte)) != std::string_view::npos;
  };
  const u8* at = start;
  bool is_narrow = false;
  while (is_among(*at, "\x66\x67\xF0\xF2\xF3\x2E\x3E\x26\x36\x64\x65") || (*at & 0xF0) == 0x40)
    is_narrow |= *at++ == 0x66;
  int map = 0;
  switch (*at) {
    case 0x0F: map = at[1] == 0x38 ? 2 : at[1] == 0x3A ? 3 : 1, at += map == 1 ? 1 : 2; break;
    case 0xC5: map = 1, at += 2; break;
    case 0xC4: map = at[1] & 0x1F, at += 3; break;
    case 0x62: map = at[1] & 7, at += 4; break;
    default: break;
  }
  u8 opcode = *at++;
  if (map == 0 && opcode >= 0xA4 && opcode <= 0xAF) return at - start;  // the string instructions
  int mode = *at >> 6, extension = *at >> 3 & 7, base = *at++ & 7;
  if (base == 4) base = *at++ & 7;
  at += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
  bool is_test = extension == 0;
  if (map == 0 && (is_among(opcode, "\x69\x81\xC7") || (opcode == 0xF7 && is_test)))
    return at - start + (is_narrow ? 2 : 4);
  bool has_byte = map == 0 ? is_among(opcode, "\x6B\x80\x83\xC0\xC1\xC6") || (opcode == 0xF6 && is_test)
                           : map == 3 || (map == 1 && is_among(opcode, "\x70\x71\x72\x73\xA4\xAC\xBA\xC2\xC4\xC6"));
  return at - start + (has_byte ? 1 : 0);
}

void on_fault(int signal, siginfo_t* info, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (signal == SIGBUS && info->si_code == BUS_ADRERR && forgive_fault()) {
    registers[REG_RIP] += static_cast<greg_t>(length_of_access(pointer_at<u8>(registers[REG_RIP])));
    return;
  }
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

void take_over_signals(bool reduced, void (*report)(const Fault& fault), bool (*forgive)()) {
  forgive_fault = forgive;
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
    action.sa_flags = static_cast<int>(signal == SIGBUS ? SA_SIGINFO : SA_SIGINFO | SA_RESETHAND);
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
