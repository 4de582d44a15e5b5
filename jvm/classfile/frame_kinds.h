// What each local variable and operand stack slot holds before each instruction of a verified method.
// The collector's map of an interpreted frame, and the compiler's view of which locals are live.
#pragma once

#include <memory>
#include <vector>

#include "classfile/class_file.h"

namespace carafe {

/// A long or double takes two slots: first its kind, then Dead. A local that no path reads again is Dead.
enum class SlotKind : u8 { Dead, Int, Float, Long, Double, Reference, ReturnAddress };

/// What `jsr` pushes in an interpreted frame; `bci` is that of the instruction after it.
constexpr u64 return_address_slot(u32 bci) { return 0x7ff5'4a53'0000'0000 | bci; }

/// For a debugger: a local counts as live while it has one kind on all paths, unless the method has subroutines.
inline bool keeps_dead_locals = false;

class FrameKinds {
 public:
  FrameKinds(const ClassFile& file, const MethodInfo& method);
  ~FrameKinds();

  /// max_locals kinds, then one for each slot of the operand stack, bottom first. A local counts as live if this
  /// instruction, a successor or a handler that covers it may read it.
  ///
  /// Inside a subroutine the kinds depend on the `jsr` that was taken, so a method with one needs the frame's
  /// contents: local i is `first_local[-i]`, and stack slot j is `first_operand[-j]`.
  std::vector<SlotKind> at(u32 bci, const u64* first_local = nullptr, const u64* first_operand = nullptr) const;

  bool has_subroutines() const;

 private:
  struct Analysis;
  std::unique_ptr<Analysis> analysis_;
};

}  // namespace carafe
