// Generated code and its frames. All frames, of whatever kind, are on one chain of frame pointers, and the code that
// a frame is executing says what the frame holds.
#pragma once

#include <atomic>

#include "base/result.h"
#include "base/types.h"
#include "model/roots.h"

namespace carafe {

class Code;
class Method;
class Thread;

/// A frame, known by its *link*: the two words, saved frame pointer and return address, that its callee pushed.
/// Code that calls out of Java stores such a link in Thread::last_frame.
class Frame {
 public:
  explicit Frame(Address* link) : link_(link) {}

  bool is_end() const { return link_ == nullptr; }
  Address* link() const { return link_; }
  Address fp() const { return link_[0]; }
  Address& pc() const { return link_[1]; }
  /// The stack pointer at the call.
  Address sp() const { return address_of(link_ + 2); }
  template <class T>
  T& at(ptrdiff_t offset_from_fp) const {
    return *pointer_at<T>(fp() + offset_from_fp);
  }
  Code* code() const;
  /// Steps over any C++ frames between two stretches of Java.
  Frame caller() const;

 private:
  Address* link_;
};

/// A Java method's presence in a frame. Inlining puts several in one.
struct Activation {
  static constexpr i32 kNative = -1;
  static constexpr size_t kMostPerFrame = 32;

  Method* method;
  i32 bci;
};

/// A stretch of the code space. As it is, it describes stubs: frames with no references, methods or handlers.
/// None of these functions may reach a safepoint, unless it says so.
class Code : Pinned {
 public:
  /// Where an entry frame, made when C++ calls Java, saves the earlier Thread::last_frame.
  static constexpr int kSavedLastFrame = -8;

  virtual ~Code() = default;

  virtual void visit_references(Frame /*frame*/, RootVisitor& /*visitor*/) const {}
  /// Innermost first, at most Activation::kMostPerFrame. Returns how many.
  virtual size_t activations(Frame /*frame*/, Activation* /*out*/) const { return 0; }
  /// Where to go on with an exception that reaches this frame, or 0 to pop it. The code there gets the frame
  /// pointer, the exception in the result register, and a stack pointer that it must set anew.
  virtual Address landing(Frame /*frame*/) const { return 0; }
  /// The heap is being marked, and the frame is on a thread's stack: visits what must stay for it to go on.
  virtual void keep_running(Frame frame, RootVisitor& visitor);
  /// The frame is about to be frozen: gives a root whose object keeps the same, or null. This one may collect.
  virtual Result<Root> anchor(Thread& /*thread*/, Frame /*frame*/) { return nullptr; }

  Address start = 0;
  u32 size = 0;
  bool is_entry = false;
  bool is_compiled = false;
};

/// Executable memory below 2 GB. Thread-safe; nothing here reaches a safepoint.
namespace code_space {

constexpr int kGranuleShift = 6;

bool initialize();
/// Sets the code's `start` and `size`. False if the space is full; for compiled methods it is so earlier.
bool allocate(Code& code, size_t bytes);
/// No frame may be executing it, nor any thread about to.
void free(Code& code);
size_t used();
/// The bytes from `base` on that have ever been used.
size_t extent();

/// How often code has been freed. Until that changes, a compiled frame's activations and landing follow from its pc.
inline std::atomic<u32> generation;

inline Address base;
inline Code** owners;
/// A return address may be the code's very end.
inline Code* at_return_address(Address pc) { return owners[(pc - 1 - base) >> kGranuleShift]; }

}  // namespace code_space

inline Code* Frame::code() const { return code_space::at_return_address(pc()); }

inline Frame Frame::caller() const {
  return Frame(code()->is_entry ? at<Address*>(Code::kSavedLastFrame) : pointer_at<Address>(fp()));
}

/// The Java methods on a stack, innermost first. The thread is the caller, or the world is stopped. It stays good
/// across the caller's own safepoints.
class ActivationWalker {
 public:
  /// A virtual thread's end where its carrier's begin.
  explicit ActivationWalker(const Thread& thread);
  /// Up to the frame with that frame pointer.
  ActivationWalker(Frame first, Address end_fp) : frame_(first), end_fp_(end_fp) {}

  /// Null after the last.
  const Activation* next();

 private:
  Frame frame_;
  Address end_fp_ = 0;
  size_t position_ = 0;
  size_t count_ = 0;
  Activation activations_[Activation::kMostPerFrame];
};

/// The frame pointer at which the frames of the thread's virtual thread end, or 0.
Address end_of_own_frames(const Thread& thread);

/// Finds the first frame, from that of this link outward, that wants to see an exception: an entry frame always does.
/// Returns its landing, and leaves its frame pointer in the link.
Address find_landing(Address* link);

}  // namespace carafe
