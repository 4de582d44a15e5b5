// What a debugger needs from the interpreter. The tests for it are generated only where `is_debugged`.
#pragma once

#include <atomic>

#include "base/types.h"

namespace carafe {
class Object;
class Thread;
}  // namespace carafe

namespace carafe::interpreter {

/// Each is called from the frame of Thread::last_frame, and may run Java code, but leaves no exception pending.
class Tracer {
 public:
  /// Bits of `wanted`: `before_instruction` is called for all, for returns, or for accesses to fields. It is also
  /// called throughout a method whose `compiler_state`, which no compiler then uses, is not 0.
  static constexpr u32 kSteps = 1, kCalls = 2, kFields = 4;
  static inline std::atomic<u32> wanted;
  static inline Tracer* instance;

  virtual void before_instruction(Thread& thread) = 0;
  /// Only for kCalls.
  virtual void entered(Thread& thread) = 0;
  /// An exception has reached the frame; and then the frame's instruction is its handler, or the frame is popped.
  virtual void thrown(Thread& thread, Object* exception) = 0;
  virtual void caught(Thread& thread, Object* exception) = 0;
  virtual void unwinding(Thread& thread) = 0;

 protected:
  ~Tracer() = default;
};

}  // namespace carafe::interpreter
