#include "runtime/allocation.h"

#include "base/flags.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"

namespace carafe {
namespace {

Object* try_allocate(Thread& thread, Class* klass, size_t bytes) {
  DCHECK(thread.safepoints_forbidden == 0);
  Address memory = thread.buffer.top;
  if (bytes <= thread.buffer.end - memory && !flags.stress_gc) [[likely]] {
    thread.buffer.top += bytes;
  } else {
    size_t left = thread.buffer.end - memory;
    memory = heap::allocate(thread.buffer, bytes);
    if (memory != 0) thread.allocated_bytes -= left;
    if (memory == 0) memory = allocate_by_collecting(thread, bytes);
    if (memory == 0) return nullptr;
    thread.allocated_bytes += bytes + (thread.buffer.end - thread.buffer.top);
  }
  auto* object = pointer_at<Object>(memory);
  object->set_class(klass);
  return object;
}

Result<Object*> allocate(Thread& thread, Class* klass, size_t bytes) {
  if (Object* object = try_allocate(thread, klass, bytes)) return object;
  return raise_out_of_memory(thread);
}

}  // namespace

Result<Object*> allocate_instance(Thread& thread, Class* klass) {
  return allocate(thread, klass, klass->instance_size);
}

Result<Object*> allocate_mirror(Thread& thread, Class* klass) {
  Object* mirror = TRY(allocate(thread, known::mirror_class, klass->mirror_size));
  mirror->at<Low<Class>>(special_offsets.mirror_class) = klass;
  return mirror;
}

Array* try_allocate_array(Thread& thread, Class* array_class, i32 length) {
  auto* array = static_cast<Array*>(try_allocate(thread, array_class, Array::size_for(array_class->type, length)));
  if (array != nullptr) array->set_length(length);
  return array;
}

Result<Array*> allocate_array(Thread& thread, Class* array_class, i32 length) {
  if (length < 0) return raise(thread, errors::kNegativeArraySizeException, concat(length));
  if (length > Array::kMaxLength) return raise_out_of_memory(thread, "Requested array size exceeds VM limit");
  if (Array* array = try_allocate_array(thread, array_class, length)) return array;
  return raise_out_of_memory(thread);
}

Result<Array*> allocate_primitive_array(Thread& thread, Type element, i32 length) {
  return allocate_array(thread, known::primitive_array_class(element), length);
}

Result<ObjectArray*> allocate_object_array(Thread& thread, Class* component, i32 length) {
  Class* array_class = TRY(array_class_of(thread, component));
  return static_cast<ObjectArray*>(TRY(allocate_array(thread, array_class, length)));
}

Result<Array*> allocate_multi_array(Thread& thread, Class* array_class, std::span<const i32> lengths) {
  for (i32 length : lengths) {
    if (length < 0) return allocate_array(thread, array_class, length);
  }
  HandleMark mark(thread);
  Handle<Array> array = thread.handle(TRY(allocate_array(thread, array_class, lengths[0])));
  for (i32 i = 0; lengths.size() > 1 && i < lengths[0]; i++) {
    Array* inner = TRY(allocate_multi_array(thread, array_class->component, lengths.subspan(1)));
    heap::store(array.as<ObjectArray>().get(), i, inner);
  }
  return array.get();
}

Object* allocate_without_collecting(Thread& thread, size_t bytes) {
  heap::AllocationBuffer& buffer = thread.buffer;
  bool fits = bytes <= buffer.end - buffer.top;
  if (fits) return pointer_at<Object>(std::exchange(buffer.top, buffer.top + bytes));
  size_t left = buffer.end - buffer.top;
  Address memory = heap::allocate(buffer, bytes, true);
  thread.allocated_bytes += bytes + (buffer.end - buffer.top) - left;
  return pointer_at<Object>(memory);
}

Result<Object*> clone_object(Thread& thread, Handle<> original) {
  Class* klass = original->klass();
  if (!klass->is_cloneable || klass->layout == Layout::Reference) {
    return raise(thread, errors::kCloneNotSupportedException, klass->external_name());
  }
  size_t bytes = size_of(original.get(), klass);
  // A new object is young, so its cards do not matter.
  Object* copy = TRY(allocate(thread, klass, bytes));
  std::memcpy(&copy->at<u8>(Object::kHeaderSize), &original->at<u8>(Object::kHeaderSize), bytes - Object::kHeaderSize);
  if (!klass->has_finalizer) return copy;
  HandleMark mark(thread);
  Handle<> finalizable = thread.handle(copy);
  TRY(call_method(thread, known::register_finalizer, {finalizable}));
  return finalizable.get();
}

}  // namespace carafe
