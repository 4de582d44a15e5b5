// Signals. One that is *queued* interrupts nothing: a thread takes it with `wait_for_signal`.
#pragma once

#include <optional>

#include "base/types.h"

namespace carafe::os {

/// What happens on a signal: one of these, or the address of a native handler.
using Disposition = Address;
constexpr Disposition kDefaultSignal = 0, kIgnoredSignal = 1, kQueuedSignal = 2;

/// From a name such as `TERM`; -1 if there is none.
int signal_number(const char* name);
/// The signal that asks for the stacks of all threads.
int dump_signal();

struct Fault {
  const char* name;  // such as `SEGV`
  Address address, pc, frame_pointer;
};

/// Keeps broken pipes and oversized files from ending the process, and has `report` called before a fault does.
/// But if a file that is mapped has been cut short, `forgive` is asked first, and on true the instruction is skipped.
/// Unless `reduced`, queues the dump signal; if so, also leaves the shutdown signals to the host.
void take_over_signals(bool reduced, void (*report)(const Fault& fault), bool (*forgive)());

/// Returns the earlier one, or nothing for a signal that is not the program's to change.
std::optional<Disposition> set_disposition(int signal, Disposition disposition);
/// False for a signal that is not the program's to raise.
bool raise_signal(int signal);
int wait_for_signal();

}  // namespace carafe::os
