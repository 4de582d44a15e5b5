// Unloading classes and freeing code, which follow each marking of the whole heap. See model/class_group.h.
#pragma once

#include "runtime/thread.h"

namespace carafe {

/// For a table that points to metadata and does not keep it: `forget` must drop all that is of a class that `is_dying`.
/// It runs with the world stopped, and must touch no object. Thread-safe.
void when_unloading(void (*forget)());

/// The compiler's. Runs like those, before them, and also when no class is dying.
inline void (*free_unused_code)() = nullptr;

/// With the world stopped, once the collector has decided which groups are dying.
void unload_classes();
u64 unloaded_class_count();

/// Before a class file of this size is defined. May collect, and raises OutOfMemoryError if that does not help.
Result<void> make_room_for_metadata(Thread& thread, size_t bytes);
/// Has the heap marked soon, if metadata and code have grown much since it last was. No safepoint.
void note_growth_of_metadata();

}  // namespace carafe
