// Making objects, and collecting when there is no room. All of it may collect.
#pragma once

#include <span>

#include "model/class.h"
#include "runtime/thread.h"

namespace carafe {

/// A zeroed instance of a concrete class, which is not initialized here.
Result<Object*> allocate_instance(Thread& thread, Class* klass);
/// The mirror of a class, with room for its statics.
Result<Object*> allocate_mirror(Thread& thread, Class* klass);
/// Raises NegativeArraySizeException for a negative length.
Result<Array*> allocate_array(Thread& thread, Class* array_class, i32 length);
Result<Array*> allocate_primitive_array(Thread& thread, Type element, i32 length);
Result<ObjectArray*> allocate_object_array(Thread& thread, Class* component, i32 length);
Result<Array*> allocate_multi_array(Thread& thread, Class* array_class, std::span<const i32> lengths);
/// Null, with nothing raised, if there is no room.
Array* try_allocate_array(Thread& thread, Class* array_class, i32 length);

/// Zeroed memory for an object, which the caller must make whole before the next safepoint; null if the heap is full.
Object* allocate_without_collecting(Thread& thread, size_t bytes);

/// `Object.clone`, with its check and the registering of a finalizer.
Result<Object*> clone_object(Thread& thread, Handle<> original);

/// Zeroed memory, after as many collections as that takes; 0 if they do not help.
Address allocate_by_collecting(Thread& thread, size_t bytes);
void collect_garbage(Thread& thread, heap::Collection kind);
/// What `System.gc` does.
void collect_on_request(Thread& thread);
/// Has the whole heap marked soon, in the background. No safepoint.
void request_marking();

/// Blocks until `heap::pending_references` has some.
void wait_for_pending_references(Thread& thread);

}  // namespace carafe
