#include "runtime/java_calls.h"

#include <algorithm>

#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"
#include "runtime/known.h"
#include "runtime/members.h"

namespace carafe {
namespace {

/// In the order of Type.
constexpr Name kBoxes[] = {"java/lang/Boolean", "java/lang/Character", "java/lang/Float",   "java/lang/Double",
                           "java/lang/Byte",    "java/lang/Short",     "java/lang/Integer", "java/lang/Long"};

u32 value_offset(Type type) { return align_up(Object::kHeaderSize, size_of(type)); }

}  // namespace

Result<Value> call_method(Thread& thread, Method* method, std::span<const Argument> arguments) {
  u64 slots[kMostArgumentSlots];
  size_t count = 0;
  for (const Argument& argument : arguments) {
    if (slots_of(argument.type()) == 2) slots[count++] = 0;
    slots[count++] = argument.value().bits;
  }
  DCHECK(count == method->argument_slots);
  return call_with_slots(thread, method, slots);
}

Result<Value> call_with_slots(Thread& thread, Method* method, const u64* slots) {
  DCHECK(!thread.has_exception() && thread.safepoints_forbidden == 0);
  if (thread.avoids_java) return raise_stand_in(thread);
  if (address_of(__builtin_frame_address(0)) < thread.stack_limit) return raise_stack_overflow(thread);
  ResetNoHandleMark java_makes_its_own_marks(thread);
  Value result;
  Object** floor = thread.handles.floor;
  result.bits = hooks.call_java(&thread, method, slots);
  thread.handles.floor = floor;
  if (thread.has_exception()) return Thrown();
  return result;
}

Result<Value> call_static(Thread& thread, Name class_name, Name name, Name descriptor, Arguments arguments) {
  Class* klass = TRY(load_boot_class(thread, class_name));
  TRY(initialize_class(thread, klass));
  return call_method(thread, TRY(resolve_method(thread, nullptr, klass, name, descriptor, klass->is_interface())),
                     arguments);
}

Result<Value> call_virtual(Thread& thread, Name name, Name descriptor, Arguments arguments) {
  Class* receiver = arguments.begin()->value().object()->klass();
  return call_method(thread, TRY(resolve_method(thread, nullptr, receiver, name, descriptor, false)), arguments);
}

Result<Handle<>> construct(Thread& thread, Class* klass, Name descriptor, Arguments arguments) {
  TRY(initialize_class(thread, klass));
  Method* constructor = TRY(resolve_method(thread, nullptr, klass, "<init>", descriptor, false));
  Handle<> object = thread.handle(TRY(allocate_instance(thread, klass)));
  std::vector<Argument> all = {object};
  all.insert(all.end(), arguments);
  TRY(call_method(thread, constructor, all));
  return object;
}

Result<Object*> box(Thread& thread, Type type, Value value) {
  if (type == Type::Reference) return value.object();
  if (type == Type::Void) return nullptr;
  Class* klass = TRY(load_boot_class(thread, box_name(type)));
  TRY(initialize_class(thread, klass));
  Object* object = TRY(allocate_instance(thread, klass));
  store_value(object, value_offset(type), type, value);
  return object;
}

Name box_name(Type primitive) { return kBoxes[static_cast<size_t>(primitive) - static_cast<size_t>(Type::Boolean)]; }

Type boxed_type(const Class* klass) {
  static_assert(static_cast<size_t>(Type::Boolean) + std::size(kBoxes) == static_cast<size_t>(Type::Reference));
  return static_cast<Type>(static_cast<size_t>(Type::Boolean) + (std::ranges::find(kBoxes, klass->name) - kBoxes));
}

Value unbox(Object* box) {
  Type type = boxed_type(box->klass());
  return load_value(box, value_offset(type), type);
}

Value load_value(Object* object, size_t offset, Type type) {
  switch (type) {
#define X(name, stored, letter, keyword) \
  case Type::name: return Value(+object->at<volatile stored>(offset));
    CARAFE_PRIMITIVES(X)
#undef X
    default: return Value(object->at<HeapRef>(offset).get());
  }
}

void store_value(Object* object, size_t offset, Type type, Value value) {
  if (type == Type::Reference) return heap::store(object->at<HeapRef>(offset), value.object());
  switch (size_of(type)) {
    case 1: object->at<volatile u8>(offset) = type == Type::Boolean ? value.bits & 1 : value.bits; break;
    case 2: object->at<volatile u16>(offset) = value.bits; break;
    case 4: object->at<volatile u32>(offset) = value.bits; break;
    default: object->at<volatile u64>(offset) = value.bits;
  }
}

}  // namespace carafe
