// Calling Java from C++.
#pragma once

#include <bit>
#include <span>

#include "model/class.h"
#include "runtime/thread.h"

namespace carafe {

/// A value as a frame's slot holds it. An int, or anything narrower, is in the low half.
struct Value {
  u64 bits = 0;

  Value() = default;
  explicit Value(Object* object) : bits(address_of(object)) {}
  explicit Value(i32 value) : bits(static_cast<u32>(value)) {}
  explicit Value(bool value) : bits(value ? 1 : 0) {}
  explicit Value(i64 value) : bits(value) {}
  explicit Value(float value) : bits(std::bit_cast<u32>(value)) {}
  explicit Value(double value) : bits(std::bit_cast<u64>(value)) {}

  Object* object() const { return pointer_at<Object>(bits); }
  i32 as_int() const { return static_cast<i32>(bits); }
  i64 as_long() const { return static_cast<i64>(bits); }
  float as_float() const { return std::bit_cast<float>(static_cast<u32>(bits)); }
  double as_double() const { return std::bit_cast<double>(bits); }
};

/// One argument. A reference is read from its handle only at the last moment.
class Argument {
 public:
  Argument() = default;
  template <class T>
  Argument(Handle<T> handle) : bits_(address_of(handle.slot())), type_(Type::Reference) {}
  /// The class's mirror.
  Argument(Class* klass) : Argument(Handle<>::at(klass->mirror_root)) {}
  Argument(i32 value) : Argument(Type::Int, Value(value)) {}
  Argument(bool value) : Argument(Type::Int, Value(value)) {}
  Argument(i64 value) : Argument(Type::Long, Value(value)) {}
  Argument(Type primitive, Value value) : bits_(value.bits), type_(primitive) {}
  Argument(Object* raw) = delete;

  Type type() const { return type_; }
  Value value() const {
    if (type_ == Type::Reference) return Value(Handle<>::at(pointer_at<Object*>(bits_)).get());
    return Value(static_cast<i64>(bits_));
  }

 private:
  u64 bits_ = 0;
  Type type_ = Type::Void;
};

using Arguments = std::initializer_list<Argument>;

/// Exactly this method, whose class must be linked. The receiver, if any, is the first argument.
Result<Value> call_method(Thread& thread, Method* method, std::span<const Argument> arguments);
inline Result<Value> call_method(Thread& thread, Method* method, Arguments arguments) {
  return call_method(thread, method, std::span(arguments.begin(), arguments.size()));
}

constexpr size_t kMostArgumentSlots = 256;
/// The same with the arguments as a frame has them: a long or double is in the later of its two slots.
Result<Value> call_with_slots(Thread& thread, Method* method, const u64* slots);

/// Loads and initializes the boot class first.
Result<Value> call_static(Thread& thread, Name class_name, Name name, Name descriptor, Arguments arguments = {});
/// Dispatches on the first argument, which is not null.
Result<Value> call_virtual(Thread& thread, Name name, Name descriptor, Arguments arguments);
/// Initializes the class, allocates, and runs the constructor. The arguments leave out the receiver.
Result<Handle<>> construct(Thread& thread, Class* klass, Name descriptor, Arguments arguments = {});

/// A new box, not from the library's caches. A reference is returned as it is.
Result<Object*> box(Thread& thread, Type type, Value value);
Name box_name(Type primitive);
/// The primitive type that an object is a box of, or Reference. These reach no safepoint.
Type boxed_type(const Class* klass);
Value unbox(Object* box);

/// A field or element of any type, widened as a slot holds it; and the reverse, with the write barrier.
Value load_value(Object* object, size_t offset, Type type);
void store_value(Object* object, size_t offset, Type type, Value value);

}  // namespace carafe
