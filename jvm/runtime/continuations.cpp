#include "runtime/continuations.h"

#include <algorithm>

#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/known.h"

namespace carafe {
namespace {

/// The library's StackChunk, of which a continuation has one. The VM adds the two arrays to it.
///
/// In `words`, each saved frame pointer is an offset from the start. Each slot of a reference holds the position of the
/// next such slot, or 0 after the last; the first one's position follows the frames. In `references`, the
/// frames' anchors follow the objects of those slots.
struct Chunks {
  static const Chunks& get() {
    static const Chunks chunks;
    return chunks;
  }

  Class* klass = Loader::boot().find_class("jdk/internal/vm/StackChunk");
  KnownField<Object*> of_continuation{
      offset_of_field(Loader::boot().find_class("jdk/internal/vm/Continuation"), "tail")};
  KnownField<LongArray*> words{klass->injected_offset};
  KnownField<ObjectArray*> references{static_cast<u32>(klass->injected_offset + sizeof(HeapRef))};
  KnownField<i32> word_count{offset_of_field(klass, "bottom")};  // 0 while it runs, which the library takes for empty
  KnownField<u32> thin_lock{offset_of_field(klass, "size")};
};

class SlotCollector final : public RootVisitor {
 public:
  bool visit(Object** slot) override {
    slots.push_back(slot);
    return true;
  }

  std::vector<Object**> slots;
  std::vector<Root> anchors;
};

void leave(Thread& thread) {
  thread.thin_lock = thread.continuation->outer_lock;
  thread.continuation = thread.continuation->outer;
}

/// Copies the frames to `link`, and chains their frame pointers up to that of the entry which follows them.
void restore_frames(Object* chunk, Address* link) {
  const Chunks& chunks = Chunks::get();
  size_t count = chunks.word_count.get(chunk);
  std::memcpy(link, chunks.words.get(chunk)->elements().data(), count * sizeof(Address));
  for (Address* at = link; at < link + count; at = pointer_at<Address>(*at)) *at += address_of(link);
}

/// A chunk with arrays of at least these lengths, which are kept from one yield to the next.
Result<void> make_room(Thread& thread, size_t words, size_t references) {
  const Chunks& chunks = Chunks::get();
  auto chunk = [&] { return chunks.of_continuation.get(thread.continuation->continuation); };
  auto is_short = [](Array* array, size_t length) {
    return array == nullptr || static_cast<size_t>(array->length()) < length;
  };
  if (chunk() == nullptr) {
    Object* fresh = TRY(allocate_instance(thread, chunks.klass));
    chunks.of_continuation.set(thread.continuation->continuation, fresh);
  }
  if (is_short(chunks.words.get(chunk()), words)) {
    Array* array = TRY(allocate_primitive_array(thread, Type::Long, static_cast<i32>(words)));
    chunks.words.set(chunk(), static_cast<LongArray*>(array));
  }
  if (is_short(chunks.references.get(chunk()), references)) {
    ObjectArray* array = TRY(allocate_object_array(thread, known::object_class, static_cast<i32>(references)));
    chunks.references.set(chunk(), array);
  }
  return {};
}

}  // namespace

i64 enter_continuation(Thread* thread, ContinuationEntry* entry) {
  const Chunks& chunks = Chunks::get();
  Object* chunk = entry->resumes != 0 ? chunks.of_continuation.get(entry->continuation) : nullptr;
  size_t bytes = chunk != nullptr ? chunks.word_count.get(chunk) * sizeof(Address) : 0;
  if (address_of(entry) - bytes < thread->stack_limit) return -1;
  u32 lock = entry->is_virtual == 0 ? thread->thin_lock
             : chunk != nullptr     ? chunks.thin_lock.get(chunk)
                                    : take_thin_lock();
  if (lock == 0) return -1;
  entry->pins = 0;
  entry->outer_lock = std::exchange(thread->thin_lock, lock);
  entry->outer = std::exchange(thread->continuation, entry);
  return static_cast<i64>(bytes);
}

void thaw(Thread* thread, Address* link) {
  const Chunks& chunks = Chunks::get();
  Object* chunk = chunks.of_continuation.get(thread->continuation->continuation);
  restore_frames(chunk, link);
  std::span<HeapRef> references = chunks.references.get(chunk)->elements();
  auto reference = references.begin();
  for (Address position = chunks.words.get(chunk)->elements()[chunks.word_count.get(chunk)]; position != 0;) {
    position = std::exchange(link[position], address_of(std::exchange(*reference++, {}).get()));
  }
  while (reference != references.end() && reference->bits != 0) *reference++ = {};
  chunks.word_count.set(chunk, 0);
}

void finish_continuation(Thread* thread) {
  if (thread->continuation->is_virtual != 0) give_back_thin_lock(thread->thin_lock);
  leave(*thread);
}

Yielding pinning_of(const Thread& thread) {
  if (thread.continuation->pins != 0) return Yielding::PinnedBySection;
  for (Frame frame(thread.last_frame); frame.fp() != thread.continuation->fp(); frame = frame.caller()) {
    if (frame.code()->is_entry) return Yielding::PinnedByNativeFrame;
  }
  return Yielding::Resumed;
}

Yielding freeze(Thread* thread) {
  if (Yielding pinning = pinning_of(*thread); pinning != Yielding::Resumed) return pinning;
  static thread_local SlotCollector collector;
  collector.slots.clear();
  collector.anchors.clear();
  Address* link = thread->last_frame;
  Address entry_fp = thread->continuation->fp();
  for (Frame frame(link); frame.fp() != entry_fp; frame = Frame(pointer_at<Address>(frame.fp()))) {
    frame.code()->visit_references(frame, collector);
    if (thread->has_exception()) break;
    Root anchor = frame.code()->anchor(*thread, frame).value_or(nullptr);
    if (anchor != nullptr) collector.anchors.push_back(anchor);
  }
  size_t count = reinterpret_cast<Address*>(thread->continuation) - link;
  size_t reference_count = collector.slots.size() + collector.anchors.size();
  if (thread->has_exception() || !make_room(*thread, count + 1, reference_count).ok()) {
    thread->take_exception();
    return Yielding::PinnedByException;
  }

  const Chunks& chunks = Chunks::get();
  Object* chunk = chunks.of_continuation.get(thread->continuation->continuation);
  auto* words = reinterpret_cast<Address*>(chunks.words.get(chunk)->elements().data());
  std::memcpy(words, link, count * sizeof(Address));
  for (Address* at = link; address_of(at) != entry_fp; at = pointer_at<Address>(*at))
    words[at - link] -= address_of(link);
  HeapRef* references = chunks.references.get(chunk)->elements().data();
  Address* previous = &words[count];
  for (size_t i = 0; i < collector.slots.size(); i++) {
    references[i] = HeapRef::to(*collector.slots[i]);
    *previous = reinterpret_cast<Address*>(collector.slots[i]) - link;
    previous = &words[*previous];
  }
  *previous = 0;
  std::ranges::transform(collector.anchors, references + collector.slots.size(),
                         [](Root root) { return HeapRef::to(*root); });
  heap::dirty_cards(references, reference_count * sizeof(HeapRef));
  chunks.word_count.set(chunk, static_cast<i32>(count));
  chunks.thin_lock.set(chunk, thread->thin_lock);
  leave(*thread);
  return Yielding::Frozen;
}

std::vector<Activation> frozen_activations(Object* continuation) {
  Object* chunk = Chunks::get().of_continuation.get(continuation);
  std::vector<Address> words(chunk != nullptr ? Chunks::get().word_count.get(chunk) : 0);
  std::vector<Activation> activations;
  if (words.empty()) return activations;
  restore_frames(chunk, words.data());
  ActivationWalker walker(Frame(words.data()), address_of(words.data() + words.size()) + sizeof(ContinuationEntry));
  while (const Activation* activation = walker.next()) activations.push_back(*activation);
  return activations;
}

}  // namespace carafe
