// A method's first frame, and the frames of its StackMapTable (JVMS 4.7.4).
#include <algorithm>

#include "classfile/type_checker.h"

namespace carafe {
namespace {

/// The first frame_type of each form.
enum FrameForm : u8 {
  kSame = 0,
  kOneItem = 64,
  kReserved = 128,
  kOneItemExtended = 247,
  kChop,
  kSameExtended = 251,
  kAppend,
  kFull = 255
};

}  // namespace

/// Leaves the arguments at the start of map_types_, for the first MapFrame to build on.
void TypeChecker::start_frame() {
  map_types_.clear();
  this_uninitialized_ = is_constructor() && this_class_ != types_.object();
  if ((method_->flags & kStatic) == 0) map_types_.push_back(this_uninitialized_ ? V::UninitializedThis : this_class_);
  const VerificationTypes::Signature& signature = types_.signature(method_->descriptor);
  for (V parameter : std::span(signature.parameters, signature.count)) {
    map_types_.push_back(parameter);
    if (parameter.is_wide()) map_types_.emplace_back(V::SecondHalf);
  }
  locals_.resize(method_->max_locals);
  stack_.resize(method_->max_stack);
  adopt({0, 0, method_->argument_slots, 0, 0, this_uninitialized_});
}

Result<> TypeChecker::read_stack_maps() {
  frames_.clear();
  std::optional<Bytes> table = file_.attribute(file_.code_attributes(*method_), "StackMapTable");
  if (!table || table->empty()) return {};
  Reader in(*table);
  MapFrame frame{~0U, 0, method_->argument_slots, 0, 0, this_uninitialized_};  // so that the first delta is a bci
  for (u32 left = in.u2(); left > 0; left--) {
    if (in.left() == 0) return fail_map(in, "wrong attribute size");
    TRY(read_map_frame(in, frame));
    REQUIRE(is_instruction(frame.bci), "StackMapTable error: bad offset");
    marks_[frame.bci] = kFirstFrame + static_cast<u32>(frames_.size());
    frames_.push_back(frame);
  }
  return in.left() == 0 && !in.ran_out() ? Result<>() : fail_map(in, "wrong attribute size");
}

/// Turns the previous frame into the next.
Result<> TypeChecker::read_map_frame(Reader& in, MapFrame& frame) {
  auto end = [&] { return static_cast<u32>(map_types_.size()); };
  u32 form = in.u1();
  if (form >= kReserved && form < kOneItemExtended) return fail_map(in, "reserved frame type");
  frame.bci += 1 + (form < kReserved ? form % kOneItem : in.u2());
  u32 stack_items = form >= kOneItem && form <= kOneItemExtended ? 1 : 0;

  if (form == kFull) {
    frame.locals = end();
    frame.local_count = 0;
    TRY(read_map_types(in, in.u2(), frame.local_count, method_->max_locals));
    stack_items = in.u2();
  } else if (form >= kAppend) {
    if (u32 copy = end(); frame.locals + frame.local_count != copy) {
      map_types_.resize(copy + frame.local_count);
      std::copy_n(map_types_.begin() + std::exchange(frame.locals, copy), frame.local_count, map_types_.begin() + copy);
    }
    TRY(read_map_types(in, form - kSameExtended, frame.local_count, method_->max_locals));
  } else if (form >= kChop) {
    for (u32 left = kSameExtended - form; left > 0; left--) {
      if (frame.local_count == 0) return fail_map(in, "bad chop");
      frame.local_count -= map_types_[frame.locals + frame.local_count - 1] == V::SecondHalf ? 2 : 1;
    }
  }
  if (form >= kChop && form != kSameExtended) {
    std::span<const V> locals(map_types_.data() + frame.locals, frame.local_count);
    frame.this_uninitialized = std::ranges::find(locals, V::UninitializedThis) != locals.end();
  }
  frame.stack = end();
  frame.stack_size = 0;
  return read_map_types(in, stack_items, frame.stack_size, method_->max_stack);
}

/// Appends to map_types_, and counts the slots.
Result<> TypeChecker::read_map_types(Reader& in, u32 count, u32& slots, u32 limit) {
  for (; count > 0 && !in.ran_out(); count--) {
    u8 tag = in.u1();
    if (tag > V::Uninitialized) return fail_map(in, "bad verification type");
    V type(static_cast<V::Kind>(tag));
    if (tag == V::Object) {
      u16 constant = in.u2();
      if (file_.tag(constant) != Tag::Class) return fail_map(in, "bad class index");
      type = types_.of_class(constant);
    } else if (tag == V::Uninitialized) {
      u16 bci = in.u2();
      if (!is_instruction(bci) || static_cast<Op>(code_[bci]) != Op::new_) {
        return fail_format("StackMapTable format error: bad offset for Uninitialized", {});
      }
      type = {V::Uninitialized, bci};
    }
    map_types_.push_back(type);
    if (type.is_wide()) map_types_.emplace_back(V::SecondHalf);
    slots += type.is_wide() ? 2 : 1;
  }
  return slots <= limit && !in.ran_out() ? Result<>() : fail_map(in, "bad type array size");
}

Thrown TypeChecker::fail_map(const Reader& in, const char* problem) {
  error_ = {ClassError::Kind::ClassFormat,
            concat("StackMapTable format error: ", in.ran_out() ? "access beyond the end of attribute" : problem)};
  return {};
}

}  // namespace carafe
