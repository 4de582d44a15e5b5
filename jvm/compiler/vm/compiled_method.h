// Installed code, and its frames.
#pragma once

#include <atomic>
#include <memory>

#include "compiler/backend/stubs.h"
#include "runtime/frames.h"

namespace carafe::compiler {

class CompiledMethod;
class VmOracle;

inline StubAddresses stub_addresses;
const Resumption* run_slow_path(Thread* thread, SavedRegisters* registers);
Address address_of_leaf(Leaf leaf);
/// The code has used up its method's budget in a loop, which is its own if there is an `entry`. Refills the budget, and
/// says whether there is better code to go on in. A safepoint.
bool has_outgrown(Thread& thread, CompiledMethod& code, std::optional<LoopEntry> entry);

class CompiledMethod final : public Code {
 public:
  /// Copies the code into the code space, and keeps the objects that it refers to. Null if there is no room.
  static CompiledMethod* install(Method& method, const Request& request, MachineCode code, VmOracle& oracle);
  ~CompiledMethod() override;

  void visit_references(Frame frame, RootVisitor& visitor) const override;
  size_t activations(Frame frame, Activation* out) const override;
  Address landing(Frame frame) const override;
  void keep_running(Frame frame, RootVisitor& visitor) override;
  Result<Root> anchor(Thread& thread, Frame frame) override;

  /// These two hold just after the heap has been marked. Code that has lost a class or an object has no frames.
  bool has_lost_referent() const;
  bool has_frames() const { return is_running || (anchor_ != nullptr && *anchor_ != nullptr); }

  const Site& site_at(Address pc) const;
  Activation activation_at(const Site& site) const { return {method_of(site.scope), site.bci}; }
  /// Its own and those inlined in it.
  std::span<const Low<Method>> methods() const { return methods_; }
  SiteDetails details_of(const Site& site) const;
  /// For the site of a poll: how to enter the loop there, unless it is an inlined one.
  std::optional<LoopEntry> loop_entry_at(const Site& site) const;
  /// The site that a patch is for, and whether it is at the site's landing.
  std::pair<const Site*, bool> patched_site(Address patch) const;
  /// With the world stopped: makes each activation deoptimize when it is next returned or thrown to.
  void patch() const;

  /// The interpreted frames that stand for this one. They throw the exception, if there is one. The result is good
  /// until the thread deoptimizes again, and there must be no safepoint before it is used. Null, with an exception
  /// pending that is to leave the frame, if there is no memory for its virtual objects.
  const Resumption* deoptimize(Thread& thread, Frame frame, const Site& site, Object* exception) const;

  Method& method;
  const std::optional<LoopEntry> loop;
  const Level level;
  const bool is_revocable;
  bool is_valid = true;     // changes under the hierarchy lock
  bool is_running = false;  // set while the heap is marked
  bool awaits_patch = false;
  std::atomic<u32> mistakes = 0;
  std::atomic<u32> lingerings = 0;  // how often its loops have used up the budget while new calls went elsewhere

 private:
  friend class Deoptimization;

  CompiledMethod(Method& compiled, const Request& request, MachineCode& code)
      : method(compiled),
        loop(request.loop),
        level(request.level),
        is_revocable(code.is_revocable),
        sites_(std::move(code.sites)) {
    is_compiled = true;
  }

  Method* method_of(u16 scope) const { return methods_[scope]; }

  SiteTable sites_;
  std::vector<Low<Class>> classes_;      // as SiteTable::classes
  std::vector<Low<Method>> methods_;     // by scope
  std::vector<Low<Object*>> roots_;      // as SiteTable::objects
  std::vector<Low<Object*>> referents_;  // its own `code_roots`: constants, and the keepers of classes
  Low<Object*> anchor_;                  // another: an array of those, for frozen frames to refer to
};

}  // namespace carafe::compiler
