#include "runtime/arrays.h"

#include "heap/barrier.h"
#include "model/class.h"
#include "runtime/exceptions.h"

namespace carafe {
namespace {

bool is_within(Object* array, i32 at, i32 length) {
  return (at | length) >= 0 && length <= static_cast<Array*>(array)->length() - at;
}

/// A racing reader must never see half an element. `memmove` keeps to that, since it splits a range only at multiples
/// of the alignment that its ends share.
void move_elements(Object* source, i32 source_at, Object* target, i32 target_at, i32 length, Type type) {
  int shift = size_shift_of(type);
  u8* to = static_cast<Array*>(target)->data(type) + (static_cast<size_t>(target_at) << shift);
  size_t bytes = static_cast<size_t>(length) << shift;
  std::memmove(to, static_cast<Array*>(source)->data(type) + (static_cast<size_t>(source_at) << shift), bytes);
  if (type == Type::Reference) heap::dirty_cards(to, bytes);
}

std::string element_word(Class* array_class) {
  return array_class->layout == Layout::ObjectArray ? "object array" : std::string(array_class->component->name);
}

Result<void> check_range(Thread& thread, Name role, Object* array, i32 at, i32 length, bool at_end) {
  i32 size = static_cast<Array*>(array)->length();
  if (at_end ? length <= size - at : at >= 0) return {};
  return raise(thread, errors::kArrayIndexOutOfBoundsException,
               concat("arraycopy: ", at_end ? "last " : "", role, " index ", at_end ? i64{at} + length : at,
                      " out of bounds for ", element_word(array->klass()), '[', size, ']'));
}

Result<void> copy_checking_elements(Thread& thread, ObjectArray* source, i32 source_at, ObjectArray* target,
                                    i32 target_at, i32 length) {
  Class* from = source->klass()->component;
  Class* to = target->klass()->component;
  for (i32 i = 0; i < length; i++) {
    Object* element = source->get(source_at + i);
    if (element == nullptr || element->klass()->is_subtype_of(to)) {
      heap::store(target, target_at + i, element);
      continue;
    }
    return raise(thread, errors::kArrayStoreException,
                 to->is_subtype_of(from)
                     ? concat("arraycopy: element type mismatch: can not cast one of the elements of ",
                              from->external_name(), "[] to the type of the destination array, ", to->external_name())
                     : concat("arraycopy: type mismatch: can not copy ", from->external_name(), "[] into ",
                              to->external_name(), "[]"));
  }
  return {};
}

/// False, with nothing done, if it would have to check each element or to raise.
bool try_copy_array(Object* source, i32 source_at, Object* target, i32 target_at, i32 length) {
  if (source == nullptr || target == nullptr) return false;
  Class* from = source->klass();
  Class* to = target->klass();
  if (!to->is_array() || (from != to && !from->is_subtype_of(to))) return false;
  if (!is_within(source, source_at, length) || !is_within(target, target_at, length)) return false;
  move_elements(source, source_at, target, target_at, length, to->type);
  return true;
}

}  // namespace

Result<void> copy_array(Thread& thread, Object* source, i32 source_at, Object* target, i32 target_at, i32 length) {
  if (try_copy_array(source, source_at, target, target_at, length)) return {};
  if (source == nullptr || target == nullptr) return raise(thread, errors::kNullPointerException);
  Class* from = source->klass();
  Class* to = target->klass();
  if (!from->is_array() || !to->is_array()) {
    return raise(thread, errors::kArrayStoreException,
                 concat("arraycopy: ", from->is_array() ? "destination" : "source", " type ",
                        (from->is_array() ? to : from)->external_name(), " is not an array"));
  }
  if (from->type != to->type) {
    return raise(
        thread, errors::kArrayStoreException,
        concat("arraycopy: type mismatch: can not copy ", element_word(from), "[] into ", element_word(to), "[]"));
  }
  for (bool at_end : {false, true}) {
    TRY(check_range(thread, "source", source, source_at, length, at_end));
    TRY(check_range(thread, "destination", target, target_at, length, at_end));
    if (length < 0)
      return raise(thread, errors::kArrayIndexOutOfBoundsException,
                   concat("arraycopy: length ", length, " is negative"));
  }
  return copy_checking_elements(thread, static_cast<ObjectArray*>(source), source_at, static_cast<ObjectArray*>(target),
                                target_at, length);
}

}  // namespace carafe
