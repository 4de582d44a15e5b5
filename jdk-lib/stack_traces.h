// Threads and frames, as the library shows them.
#pragma once

#include <string>
#include <vector>

#include "runtime/frames.h"
#include "runtime/thread.h"

namespace carafe::jdk {

/// Whether stack traces leave it out.
bool is_left_out(const Activation& frame);
/// The visible frames of a thread, which is the caller or is stopped.
std::vector<Activation> visible_frames(const Thread& thread, size_t most = SIZE_MAX);
/// `a.B.c(B.java:4)`
std::string describe_frame(const Activation& frame);

Result<void> fill_trace_element(Thread& thread, Handle<> element, const Activation& frame);
/// A StackTraceElement[].
Result<Object*> make_trace(Thread& thread, const std::vector<Activation>& frames);

/// `Class.getName`.
Result<Object*> binary_name(Thread& thread, Class* klass);

}  // namespace carafe::jdk
