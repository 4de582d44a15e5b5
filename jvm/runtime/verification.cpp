#include "runtime/verification.h"

#include <array>

#include "base/flags.h"
#include "base/records.h"
#include "classfile/verifier.h"
#include "runtime/class_creation.h"
#include "runtime/exceptions.h"
#include "runtime/hooks.h"
#include "runtime/members.h"

namespace carafe {
namespace {

class LoadingOracle final : public TypeOracle {
 public:
  LoadingOracle(Thread& thread, Class* klass) : thread_(thread), class_(klass) {}

  Result<bool> is_assignable(Name from, Name to) override {
    Class* target = TRY(load(to));
    return note(Asked::Assignable, {from, to, {}}, target->is_interface() || TRY(load(from))->is_subtype_of(target));
  }

  Result<bool> is_interface(Name name) override {
    return note(Asked::Interface, {name, {}, {}}, TRY(load(name))->is_interface());
  }

  bool is_protected_elsewhere(Name holder, Name name, Name descriptor) override {
    return note(Asked::Protected, {holder, name, descriptor}, finds_protected(holder, name, descriptor));
  }

  /// Puts the same questions in the same order, and so loads the same classes, as verifying would.
  Result<bool> agrees_with(Bytes stored) {
    is_noting_ = false;
    bool agrees = true;
    for (RecordReader record(stored); agrees && !record.at_end();) {
      auto asked = record.get<Asked>();
      Name names[] = {record.get_text(), record.get_text(), record.get_text()};
      bool answer = asked == Asked::Assignable  ? TRY(is_assignable(names[0], names[1]))
                    : asked == Asked::Interface ? TRY(is_interface(names[0]))
                                                : is_protected_elsewhere(names[0], names[1], names[2]);
      agrees = answer == record.get<bool>();
    }
    is_noting_ = true;
    return agrees;
  }

  Bytes questions() const { return questions_.bytes(); }

 private:
  enum class Asked : u8 { Assignable, Interface, Protected };

  bool note(Asked asked, std::array<Name, 3> names, bool answer) {
    if (!is_noting_) return answer;
    questions_.put(asked);
    for (Name name : names) questions_.put_all(name);
    questions_.put(answer);
    return answer;
  }

  bool finds_protected(Name holder, Name name, Name descriptor) {
    Class* named = class_->super;
    while (named != nullptr && named->name != holder) named = named->super;
    if (named == nullptr) return false;
    auto check = [&](auto* member) {
      return member != nullptr && member->is(kProtected) && member->holder->package != class_->package;
    };
    return descriptor[0] == '(' ? check(lookup_method(named, name, descriptor))
                                : check(lookup_field(named, name, descriptor));
  }

  Result<Class*> load(Name name) {
    return name == class_->file.name() ? class_->identity() : load_class(thread_, *class_->loader, name);
  }

  Thread& thread_;
  Class* class_;
  RecordWriter questions_;
  bool is_noting_ = true;
};

Result<void> infer_types(Thread& thread, Class* klass) {
  if (thread.avoids_java) return raise_stand_in(thread);
  return hooks.verify_old_class(thread, klass);
}

}  // namespace

Result<void> verify(Thread& thread, Class* klass) {
  constexpr u16 kFirstWithStackMaps = 50;
  if (!(klass->loader->is_boot() && klass->original == nullptr ? flags.verify_local : flags.verify_remote) ||
      klass->is_trusted)
    return {};
  u16 version = klass->file.index().major_version;
  if (version < kFirstWithStackMaps) return infer_types(thread, klass);
  LoadingOracle oracle(thread, klass);
  std::optional<Bytes> stored = hooks.find_verification(klass);
  if (stored && TRY(oracle.agrees_with(*stored))) return {};
  Result<void, ClassError> result = verify_class(klass->file, oracle);
  if (result.ok()) {
    hooks.store_verification(klass, oracle.questions());
    return {};
  }
  // JVMS 4.10 lets version 50 alone fall back on type inference.
  if (version == kFirstWithStackMaps && result.error().kind != ClassError::Kind::Pending)
    return infer_types(thread, klass);
  return raise(thread, result.error());
}

}  // namespace carafe
