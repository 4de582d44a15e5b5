// asmjit's encoder, and the instruction sequences that know the VM's data, shared by all generated code.
// Registers are passed at 64 bits. A sequence changes only the flags and what it names as a result or temporary.
#pragma once

#include <asmjit/x86.h>

#include "cpu/x86_64/conventions.h"
#include "runtime/frames.h"
#include "runtime/thread.h"

namespace carafe {

namespace x86 = asmjit::x86;
using asmjit::Label;
using Gp = asmjit::x86::Gp;

inline Gp gp(u32 number) { return x86::gpq(number); }

/// A member of the current Thread.
#define THREAD_FIELD(member) \
  ::asmjit::x86::ptr(::asmjit::x86::r15, offsetof(Thread, member), sizeof(std::declval<Thread>().member))
/// A member of the structure that a register points to.
#define FIELD(base, type, member) ::asmjit::x86::ptr(base, offsetof(type, member), sizeof(std::declval<type>().member))

namespace detail {
struct OwnCodeHolder {
  asmjit::CodeHolder holder;
};
}  // namespace detail

class MacroAssembler : private detail::OwnCodeHolder, public x86::Assembler {
 public:
  MacroAssembler();
  ~MacroAssembler() override;

  /// Copies the code into the code space, as `code`'s. False if the space is full.
  bool try_install(Code& code);
  /// For stubs, which the VM cannot do without. Returns the start.
  Address install(Code& code);
  Address install_stub() { return install(*new Code()); }
  /// After installing.
  Address address_at(const Label& label) const;

  void enter_frame();
  /// Calls C or C++ at any address. Changes rax.
  void call_address(const void* function);

  /// Calls a C++ function that reaches no safepoint, with arguments from these registers, from any stack pointer.
  /// Keeps every general register but rax, which gets the result, and all xmm registers.
  void call_keeping_registers(const void* function, std::initializer_list<Gp> arguments);

  void load_reference(Gp result, x86::Mem slot);
  void decode_reference(Gp reference);
  void encode_reference(Gp result, Gp reference);
  /// With the write barrier. `value` is kept unless it is the temporary, which must not be part of `slot`.
  void store_reference(x86::Mem slot, Gp value, Gp temporary);
  /// Ends with the card table's address, as a 32-bit field, and one more byte.
  void dirty_card(x86::Mem slot, Gp temporary);
  void load_class(Gp result, Gp object);

  /// Finds an interface in a class's table. Falls through with `entry` pointing to its InterfaceEntry.
  void find_interface(Gp entry, Gp klass, Gp interface, Gp temporary, const Label& missing);
  /// Falls through if `klass` is a subtype of `wanted`, of whatever kind that is. Keeps every register but the two
  /// temporaries.
  void check_subtype(Gp klass, Gp wanted, Gp temporary, Gp temporary2, const Label& failed);

  /// Leaves in the method register what a CallTarget, other than an Appendix one, runs on a receiver that is not null.
  /// Jumps if it is an interface call that has not been selected yet, with the receiver's class in `temporary`.
  void select_method(Gp target, Gp receiver, Gp temporary, Gp temporary2, Gp temporary3, const Label& unselected);

  /// Takes `size` bytes, a register or an immediate, from the thread's buffer. They are zeroed, and have no header yet.
  void allocate(Gp result, const asmjit::Operand& size, Gp temporary, const Label& slow);
  /// The size of an array whose length, 0 to 2^32-1, is in `size` itself.
  void array_size(Gp size, Type element);

  /// The thin-lock fast paths, recursion included. Both change rax, which the other registers must not be.
  void lock_object(Gp object, Gp temporary, const Label& slow);
  void unlock_object(Gp object, Gp temporary, const Label& slow);

  /// Jumps if the stack has overflowed or a safepoint is wanted.
  void check_stack(const Label& slow);

  /// Java's division and remainder of rax by a divisor that is not 0, rax or rdx: the quotient in rax, the remainder
  /// in rdx. MIN_VALUE over -1 does not trap.
  void divide(Gp divisor, bool is_long);
  /// f2i, f2l, d2i and d2l, with their saturation. Changes no xmm register.
  void truncate(Gp result, x86::Xmm value, Type from, Type to);
  /// fcmpl and its three siblings: -1, 0 or 1, and `if_unordered` for a NaN.
  void compare_floating(Gp result, x86::Xmm left, x86::Xmm right, Type type, int if_unordered);
  /// Sign- or zero-extends from the type's width; a boolean keeps its low bit.
  void narrow(Gp value, Type type);
  /// For frames that call native code. The first may change rax, and the second does: it fills two words of the frame
  /// with a link to the frame itself, as of the label, and stores that in Thread::last_frame.
  void save_argument(x86::Mem slot, ArgumentLocation from);
  void publish_link(x86::Mem link, const Label& returned);
  /// Makes Java's value of a native result in rax, whose upper bits C leaves undefined.
  void normalize_native_result(Type type);
  /// A store-load fence.
  void fence();
};

}  // namespace carafe
