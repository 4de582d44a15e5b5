// The running VM's answers to the compiler's questions.
#pragma once

#include <vector>

#include "compiler/facts.h"
#include "compiler/request.h"
#include "model/class.h"
#include "model/class_group.h"
#include "model/resolved.h"
#include "runtime/thread.h"

namespace carafe::compiler {

/// For one compilation. The thread is Safe, and runs only while it asks. The classes in its answers stay
/// loaded.
class VmOracle final : public Oracle, Pinned {
 public:
  VmOracle(Thread& thread, Method& subject) : thread_(thread), subject_(subject), slots_(1) {}
  ~VmOracle();

  Answer answer(Query query) override;
  ClassFile file_of(ClassSlot klass) override { return edition_of(class_at(klass))->file; }
  /// Where the constants of a class are. A slot never holds an edition.
  Class* edition_of(Class* klass) const { return klass == subject_.holder->original ? subject_.holder.get() : klass; }

  /// Of a class, a method, or the root that holds an object.
  Address address_at(u16 slot) const { return slots_[slot].address; }
  size_t slot_count() const { return slots_.size(); }
  /// The slot's root must outlive this oracle.
  void keep(u16 slot) { slots_[slot].is_kept = true; }
  /// New `code_roots`, for all that code must not outlive. The caller owns them.
  std::vector<Low<Object*>> take_roots();
  /// Keeps back what must not reach the disk, and for quick code what a later run will not know yet when the subject is
  /// first called.
  void answer_for_later_runs(Level level) {
    is_for_later_runs_ = true;
    is_for_first_call_ = level != Level::Full;
  }
  /// What Question::NamedClass refers to, from 1. A replay is given those of the compilation.
  std::vector<std::string> class_names;
  void forget_slots_from(size_t first);
  /// With this set, call sites are taken to keep changing.
  void distrust_call_sites() { trusts_call_sites_ = false; }

 private:
  struct Entry {
    Address address = 0;
    bool is_object = false;
    bool is_kept = false;
    Root strong_twin = nullptr;  // if the address is one of `code_roots`, made here
  };

  Class* class_at(ClassSlot slot) const { return pointer_at<Class>(address_at(static_cast<u16>(slot))); }
  u16 slot_of(Address metadata, const Class* owner);
  ClassSlot slot_of(const Class* klass) { return ClassSlot{slot_of(address_of(klass), klass)}; }
  MethodSlot slot_of(const Method* method) {
    return MethodSlot{slot_of(address_of(method), method != nullptr ? method->holder.get() : nullptr)};
  }
  /// `root` already holds the object for good, or is null.
  ObjectSlot slot_of(Object* object, Root root = nullptr);
  ObjectSlot slot_of_root(Root root);

  Answer about_class(Class* klass, Query query);
  Answer about_method(Method* method, Query query);
  u32 name_of(Class* klass);
  Answer about_object(Object* object, Query query);
  Callee describe(const CallTarget& target);
  CallFacts describe(const ResolvedCall& call, Class* named);
  CallFacts call_at(Class* from, u32 index, Op op);
  FieldFacts field_at(Method* user, u32 index, Op op);
  bool counts_as_initialized(const Class* klass) const;
  ValueFacts value_at(Object* object, size_t offset, Type type);

  Thread& thread_;
  Method& subject_;
  std::vector<Entry> slots_;
  std::vector<std::pair<Root, ClassHold>> held_;  // by keeper
  bool trusts_call_sites_ = true;
  bool is_for_later_runs_ = false;
  bool is_for_first_call_ = false;
  std::vector<std::pair<Class*, ClassHold>> named_;  // as `class_names`, while compiling
};

bool is_compilable(const Method& method);

/// `initialization_clock` as the program's own code starts.
inline u32 start_up_ended = 0;

}  // namespace carafe::compiler
