// Methods of the class library that become nodes instead of calls.
#pragma once

#include "compiler/builder/parser.h"
#include "compiler/stand_ins.h"

namespace carafe::compiler {

/// Each expansion gives its result to `give`, on as many paths as it has, or declines before it has added anything.
class Intrinsics {
 public:
  Intrinsics(Parser& parser, Callee callee, const MethodBody& body, Arguments arguments, Join& results)
      : parser_(parser),
        editor_(parser.editor_),
        facts_(parser.facts_),
        callee_(callee),
        body_(body),
        arguments_(arguments),
        results_(results) {}

  bool expand();

 private:
  struct Row {
    Name name;
    Name descriptor;  // its start; empty for every overload
    bool (Intrinsics::*expand)(int);
    int detail = 0;
  };
  struct Group {
    Name holder;
    std::span<const Row> rows;
  };
  template <class T>
  static constexpr int as_detail(T value) {
    return static_cast<int>(value);
  }

  bool give(Node* value) {
    results_.add(value);
    return true;
  }
  /// Goes on where the condition holds, and calls the method where it does not. False if it never holds.
  bool unless_called(Condition condition, Node* a, Node* b);
  Node* zero() { return editor_.int_constant(0); }
  Node* mirrored(Node* mirror);
  /// Never shared: after any safepoint a virtual thread may be on another carrier.
  Node* current_thread() { return editor_.append(Opcode::CurrentThread, Type::Long); }

  bool construct_object(int /*unused*/);
  bool get_class(int /*unused*/) { return give(parser_.mirror_of(editor_.class_of(arguments_[0]))); }
  bool identity_hash(int /*unused*/);
  bool clone(int /*unused*/);
  bool clone_instance();
  bool divide_unsigned(int number);
  bool is_instance(int /*unused*/) { return give(editor_.instance_of(arguments_[1], mirrored(arguments_[0]))); }
  bool is_assignable_from(int /*unused*/);
  bool cast(int /*unused*/);
  bool new_array(int /*unused*/);
  bool allocate_instance(int /*unused*/);
  bool thread_field(int offset) {
    return give(editor_.load({current_thread(), offset, Type::Reference, kRaw | kOpaque}));
  }
  Node* referent() {
    return editor_.load({arguments_[0], facts_.known(KnownOffset::Referent), Type::Reference, kOpaque});
  }
  bool get_referent(int /*unused*/) { return give(referent()); }
  bool refers_to(int /*unused*/) { return give(editor_.test(Condition::Equal, referent(), arguments_[1])); }
  bool keep_alive(int /*unused*/);
  bool check_index(int /*unused*/);
  bool is_constant(int /*unused*/) { return give(editor_.int_constant(arguments_[0]->has(kFloats) ? 1 : 0)); }
  bool first_argument(int /*unused*/) { return give(arguments_[0]); }
  bool utf16_char(int /*unused*/);
  bool equal_bytes(int /*unused*/);
  bool compare_bytes(int /*unused*/);
  bool to_bytes(int /*unused*/);
  bool copy_array(int /*unused*/);
  bool copy_few(Type element, i32 count);
  bool array_length(int /*unused*/);
  bool power(int /*unused*/);
  bool multiply_exactly(int /*unused*/);
  Type element_of(Node* array);
  u32 location_written_by(const StandIn& row, Arguments arguments);
  bool can_use(const StandIn& row);
  Node* call_stand_in(const StandIn& row, Arguments arguments);
  bool stand_in(const StandIn* row);
  bool own_stand_in() { return stand_in(find_stand_in(body_.file.name(), body_.name(), body_.descriptor())); }
  bool reinterpret(int /*unused*/) { return give(editor_.reinterpret(arguments_[0], body_.info->result)); }
  bool operation(int number);
  bool round(int rounding);
  bool extreme(int condition);
  bool absolute(int /*unused*/);
  bool multiply_high(int flags);
  bool rotate(int direction);
  bool fence(int is_full);
  bool access_memory();

  Parser& parser_;
  Editor& editor_;
  Facts& facts_;
  Callee callee_;
  const MethodBody& body_;
  Arguments arguments_;
  Join& results_;
};

/// False, with nothing done, if the method is not one of them. A receiver has been checked for null.
bool expand_intrinsic(Parser& parser, Callee callee, const MethodBody& body, Arguments arguments, Join& results);

}  // namespace carafe::compiler
