#include "runtime/verification.h"

#include "base/flags.h"
#include "classfile/verifier.h"
#include "runtime/class_creation.h"
#include "runtime/hooks.h"
#include "runtime/members.h"

namespace carafe {
namespace {

class LoadingOracle final : public TypeOracle {
 public:
  LoadingOracle(Thread& thread, Class* klass) : thread_(thread), class_(klass) {}

  Result<bool> is_assignable(Name from, Name to) override {
    Class* target = TRY(load(to));
    return target->is_interface() || TRY(load(from))->is_subtype_of(target);
  }

  Result<bool> is_interface(Name name) override { return TRY(load(name))->is_interface(); }

  bool is_protected_elsewhere(Name holder, Name name, Name descriptor) override {
    Class* named = class_->super;
    while (named != nullptr && named->name != holder) named = named->super;
    if (named == nullptr) return false;
    auto check = [&](auto* member) {
      return member != nullptr && member->is(kProtected) && member->holder->package != class_->package;
    };
    return descriptor[0] == '(' ? check(lookup_method(named, name, descriptor))
                                : check(lookup_field(named, name, descriptor));
  }

 private:
  Result<Class*> load(Name name) {
    return name == class_->file.name() ? class_ : load_class(thread_, *class_->loader, name);
  }

  Thread& thread_;
  Class* class_;
};

}  // namespace

Result<void> verify(Thread& thread, Class* klass) {
  constexpr u16 kFirstWithStackMaps = 50;
  if (!(klass->loader->is_boot() ? flags.verify_local : flags.verify_remote) || klass->is_trusted) return {};
  u16 version = klass->file.index().major_version;
  if (version < kFirstWithStackMaps) return hooks.verify_old_class(thread, klass);
  LoadingOracle oracle(thread, klass);
  Result<void, ClassError> result = verify_class(klass->file, oracle);
  if (result.ok()) return {};
  // JVMS 4.10 lets version 50 alone fall back on type inference.
  if (version == kFirstWithStackMaps && result.error().kind != ClassError::Kind::Pending)
    return hooks.verify_old_class(thread, klass);
  return raise(thread, result.error());
}

}  // namespace carafe
