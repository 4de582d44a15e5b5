// Registers with fixed roles, and calling conventions as data.
#pragma once

#include <span>
#include <vector>

#include "base/types.h"

namespace carafe {

/// The hardware's numbering.
enum Register : u8 { kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15 };

constexpr Register kThreadRegister = kR15;
/// Holds the callee at every Java call.
constexpr Register kMethodRegister = kRbx;

/// Where one argument is passed.
struct ArgumentLocation {
  enum Kind : u8 { General, Floating, Stack } kind;
  u32 index;  // a Register, the number of an xmm register, or a byte offset from the stack pointer at the call
};

struct CallingConvention {
  std::span<const Register> general;
  u8 floating_count;
  bool shares_positions;  // the nth argument takes the nth register of its class, as on Win64
  u8 shadow_bytes;        // that the caller leaves below the stack arguments
  u16 preserved_general;  // bit sets of the registers that a callee keeps
  u16 preserved_floating;

  struct Assignment {
    std::vector<ArgumentLocation> locations;
    u32 stack_bytes;  // a multiple of 16, with the shadow space
  };
  Assignment assign(std::span<const Type> arguments) const;

  /// Assigns one argument after another.
  class Cursor {
   public:
    explicit Cursor(const CallingConvention& convention) : convention_(convention), offset_(convention.shadow_bytes) {}
    ArgumentLocation next(Type type);
    u32 stack_bytes() const { return align_up(offset_, 16); }

   private:
    const CallingConvention& convention_;
    u32 generals_ = 0, floatings_ = 0, offset_;
  };
};

/// Between compiled Java methods, on every OS. A callee keeps only the thread register and the frame pointer.
extern const CallingConvention kJavaConvention;
extern const CallingConvention kSystemVConvention;
extern const CallingConvention kWin64Convention;
/// Of C and C++ on this OS.
const CallingConvention& native_convention();

}  // namespace carafe
