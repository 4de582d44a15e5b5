#include "runtime/continuations.h"

#include <algorithm>
#include <array>
#include <memory>

#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/hooks.h"
#include "runtime/known.h"

namespace carafe {
namespace {

/// The library's StackChunk, of which a continuation has one. The VM adds the two arrays to it, which are stacks.
///
/// `words` holds segments, the oldest first: each is a few frames, starting with a link, and then a Trailer. A saved
/// frame pointer is an offset from the entry. Each slot of a reference holds the position in the segment of the next
/// such slot, or 0 after the last. In `references`, a segment has the objects of those slots, and then its frames'
/// anchors.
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
  KnownField<i32> word_count{offset_of_field(klass, "bottom")};
  KnownField<i32> reference_count{offset_of_field(klass, "sp")};
  KnownField<u32> thin_lock{offset_of_field(klass, "size")};
};

struct Trailer {
  static constexpr size_t kWords = 2;
  u32 words, references, first_slot;
  u32 depth;  // in words, from the segment's link to the entry
};

/// The part of a chunk that is in use.
struct Contents {
  explicit Contents(Object* chunk)
      : words(reinterpret_cast<Address*>(Chunks::get().words.get(chunk)->elements().data())),
        count(Chunks::get().word_count.get(chunk)) {}
  const Trailer& top() const { return *reinterpret_cast<Trailer*>(words + count - Trailer::kWords); }

  /// Copies the top segment to its place under the entry, without its references. Returns its link.
  Address* pop_to(Address entry) {
    const Trailer& segment = top();
    Address* link = pointer_at<Address>(entry) - segment.depth;
    count -= segment.words + Trailer::kWords;
    std::memcpy(link, words + count, segment.words * sizeof(Address));
    for (Address* at = link; at < link + segment.words; at = pointer_at<Address>(*at)) *at += entry;
    return link;
  }

  Address* words;
  size_t count;
};

Object* chunk_of(const ContinuationEntry& entry) { return Chunks::get().of_continuation.get(entry.continuation); }

void leave(Thread& thread) {
  thread.thin_lock = thread.continuation->outer_lock;
  thread.continuation = thread.continuation->outer;
}

void thaw_segment(ContinuationEntry& entry) {
  const Chunks& chunks = Chunks::get();
  Object* chunk = chunk_of(entry);
  Contents contents(chunk);
  const Trailer segment = contents.top();
  Address* link = contents.pop_to(address_of(&entry));
  i32 left = chunks.reference_count.get(chunk) - static_cast<i32>(segment.references);
  HeapRef* reference = chunks.references.get(chunk)->elements().data() + left;
  HeapRef* end = reference + segment.references;
  for (Address position = segment.first_slot; position != 0;)
    position = std::exchange(link[position], address_of(std::exchange(*reference++, {}).get()));
  while (reference != end) *reference++ = {};
  chunks.word_count.set(chunk, static_cast<i32>(contents.count));
  chunks.reference_count.set(chunk, left);
  entry.barrier = contents.count != 0 ? link + segment.words : nullptr;
  if (entry.barrier == nullptr) return;
  entry.barrier[0] = entry.fp();
  entry.barrier[1] = return_barrier;
}

/// Finds the segments of the running continuation's frames, and their references. Each carrier has one.
class Freezer final : RootVisitor {
 public:
  struct Segment {
    Segment(Address* start, size_t slot, size_t anchor) : link(start), first_slot(slot), first_anchor(anchor) {}

    Address* link;
    size_t first_slot, first_anchor;
  };

  /// False if one of them pins it. May reach a safepoint, and leave an exception pending.
  bool scan(Thread& thread) {
    constexpr int kFramesPerSegment = 4;
    if (u32 now = code_space::generation; std::exchange(generation_, now) != now) known_ = {};
    segments.clear();
    segments.emplace_back(thread.last_frame, 0, 0);
    slots.clear();
    anchors.clear();
    int frames = 0;
    Kind callee = Kind::Stub;
    for (Frame frame(thread.last_frame); frame.fp() != thread.continuation->fp(); frames++) {
      Known& known = known_[(frame.pc() ^ frame.pc() >> 7) % known_.size()];
      bool is_known = known.pc == frame.pc() && *known.anchor != nullptr;
      Code* code = is_known ? nullptr : frame.code();
      if (code != nullptr && code->is_entry) return false;
      Kind kind = is_known ? known.kind : kind_of(frame);
      // Compiled code that a stub calls may have taken over a loop, and then uses the interpreted frame above it.
      bool is_apart = callee == Kind::Interpreted || (callee == Kind::Compiled && kind >= Kind::Compiled);
      if (is_apart && frames >= kFramesPerSegment) {
        segments.emplace_back(frame.link(), slots.size(), anchors.size());
        frames = 0;
      }

      Root anchor = known.anchor;
      if (is_known) {
        for (size_t i = 0; i < known.count; i++) slots.push_back(&frame.at<Object*>(known.offsets[i]));
      } else {
        anchor = code->anchor(thread, frame).value_or(nullptr);
        if (thread.has_exception()) return true;
        if (code->is_compiled) learn(frame, kind, anchor, known);
        code->visit_references(frame, *this);
      }
      bool is_new = anchors.size() == segments.back().first_anchor || anchors.back() != anchor;
      if (anchor != nullptr && is_new) anchors.push_back(anchor);
      callee = kind;
      frame = Frame(pointer_at<Address>(frame.fp()));
    }
    Address* barrier = thread.continuation->barrier;
    segments.emplace_back(barrier != nullptr ? barrier : reinterpret_cast<Address*>(thread.continuation), slots.size(),
                          anchors.size());
    return true;
  }

  size_t words() const { return segments.back().link - segments[0].link + (segments.size() - 1) * Trailer::kWords; }
  size_t references() const { return slots.size() + anchors.size(); }

  /// The youngest first, and then one that marks the end.
  std::vector<Segment> segments;
  std::vector<Object**> slots;
  std::vector<Root> anchors;

 private:
  /// The last may use arguments in its caller's frame.
  enum class Kind : u8 { Stub, Interpreted, Compiled, CompiledWithManyArguments };

  /// What a compiled frame holds at a return address.
  struct Known {
    u32 pc;
    Low<Object*> anchor;
    Kind kind;
    u8 count;
    i16 offsets[27];
  };

  static Kind kind_of(Frame frame) {
    constexpr int kAlwaysInRegisters = 6;
    if (frame.code() == code_space::at_return_address(hooks.entries.interpreted + 1)) return Kind::Interpreted;
    if (!frame.code()->is_compiled) return Kind::Stub;
    Activation activations[Activation::kMostPerFrame];
    const Method& outermost = *activations[frame.code()->activations(frame, activations) - 1].method;
    return outermost.argument_slots <= kAlwaysInRegisters ? Kind::Compiled : Kind::CompiledWithManyArguments;
  }

  /// Code leaves out the slots that hold null, so it is shown a copy of the frame's outline in which none does.
  void learn(Frame frame, Kind kind, Root anchor, Known& known) {
    constexpr size_t kMargin = 300;  // for saved registers below it, and arguments above
    size_t size = pointer_at<Address>(frame.fp()) - frame.link(), before = slots.size();
    std::vector<Address> outline(size + 2 * kMargin, 1);
    outline[kMargin] = address_of(&outline[kMargin + size]);
    outline[kMargin + 1] = frame.pc();
    frame.code()->visit_references(Frame(&outline[kMargin]), *this);
    if (slots.size() - before <= std::size(known.offsets) && anchor != nullptr) {
      known = {static_cast<u32>(frame.pc()), anchor, kind, 0, {}};
      for (Object** slot : std::span(slots).subspan(before))
        known.offsets[known.count++] = static_cast<i16>(address_of(slot) - outline[kMargin]);
    }
    slots.resize(before);
  }

  bool visit(Object** slot) override {
    slots.push_back(slot);
    return true;
  }

  std::array<Known, 256> known_{};
  u32 generation_ = 0;
};

template <class ArrayType>
bool is_short(ArrayType* array, size_t length) {
  return array == nullptr || static_cast<size_t>(array->length()) < length;
}

/// A chunk with arrays of at least these lengths, which are kept from one yield to the next.
Result<void> make_room(Thread& thread, size_t words, size_t references) {
  const Chunks& chunks = Chunks::get();
  auto chunk = [&] { return chunk_of(*thread.continuation); };
  // Most threads never need more than at first.
  auto length = [](Array* old, size_t needed) {
    return static_cast<i32>(old != nullptr ? needed + needed / 4 : needed);
  };
  if (chunk() == nullptr) {
    Object* fresh = TRY(allocate_instance(thread, chunks.klass));
    chunks.of_continuation.set(thread.continuation->continuation, fresh);
  }
  if (is_short(chunks.words.get(chunk()), words)) {
    auto* array = static_cast<LongArray*>(
        TRY(allocate_primitive_array(thread, Type::Long, length(chunks.words.get(chunk()), words))));
    if (LongArray* old = chunks.words.get(chunk())) std::ranges::copy(old->elements(), array->elements().begin());
    chunks.words.set(chunk(), array);
  }
  if (is_short(chunks.references.get(chunk()), references)) {
    ObjectArray* array =
        TRY(allocate_object_array(thread, known::object_class, length(chunks.references.get(chunk()), references)));
    for (i32 i = 0; i < chunks.reference_count.get(chunk()); i++)
      heap::store(array, i, chunks.references.get(chunk())->get(i));
    chunks.references.set(chunk(), array);
  }
  return {};
}

void push_segments(const Freezer& freezer, Address entry, Object* chunk) {
  const Chunks& chunks = Chunks::get();
  Contents contents(chunk);
  HeapRef* const all = chunks.references.get(chunk)->elements().data();
  HeapRef* const start = all + chunks.reference_count.get(chunk);
  HeapRef* reference = start;
  for (size_t i = freezer.segments.size() - 1; i-- > 0;) {
    const Freezer::Segment &segment = freezer.segments[i], &older = freezer.segments[i + 1];
    size_t count = older.link - segment.link;
    Address* words = contents.words + contents.count;
    std::memcpy(words, segment.link, count * sizeof(Address));
    for (Address* at = segment.link; at < older.link; at = pointer_at<Address>(*at))
      words[at - segment.link] = *at - entry;
    Address first_slot = 0;
    Address* previous = &first_slot;
    HeapRef* first_reference = reference;
    for (size_t slot = segment.first_slot; slot < older.first_slot; slot++) {
      *reference++ = HeapRef::to(*freezer.slots[slot]);
      previous = &words[*previous = reinterpret_cast<Address*>(freezer.slots[slot]) - segment.link];
    }
    *previous = 0;
    for (size_t anchor = segment.first_anchor; anchor < older.first_anchor; anchor++)
      *reference++ = HeapRef::to(*freezer.anchors[anchor]);
    *reinterpret_cast<Trailer*>(words + count) = {
        static_cast<u32>(count), static_cast<u32>(reference - first_reference), static_cast<u32>(first_slot),
        static_cast<u32>(pointer_at<Address>(entry) - segment.link)};
    contents.count += count + Trailer::kWords;
  }
  heap::dirty_cards(start, (reference - start) * sizeof(HeapRef));
  chunks.word_count.set(chunk, static_cast<i32>(contents.count));
  chunks.reference_count.set(chunk, static_cast<i32>(reference - all));
}

}  // namespace

i64 enter_continuation(Thread* thread, ContinuationEntry* entry) {
  Object* chunk = entry->resumes != 0 ? chunk_of(*entry) : nullptr;
  size_t bytes = chunk != nullptr ? Contents(chunk).top().depth * sizeof(Address) : 0;
  if (address_of(entry) - bytes < thread->stack_limit) return -1;
  u32 lock = entry->is_virtual == 0 ? thread->thin_lock
             : chunk != nullptr     ? Chunks::get().thin_lock.get(chunk)
                                    : take_thin_lock();
  if (lock == 0) return -1;
  entry->pins = 0;
  entry->barrier = nullptr;
  entry->outer_lock = std::exchange(thread->thin_lock, lock);
  entry->outer = std::exchange(thread->continuation, entry);
  return static_cast<i64>(bytes);
}

void thaw(Thread* thread) { thaw_segment(*thread->continuation); }

void thaw_all(ContinuationEntry& entry) {
  while (entry.barrier != nullptr) thaw_segment(entry);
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
  if (thread->continuation->pins != 0) return Yielding::PinnedBySection;
  static thread_local const std::unique_ptr<Freezer> freezer = std::make_unique<Freezer>();
  const Chunks& chunks = Chunks::get();
  // At a safepoint another thread may look at this stack, which thaws all of it. Then the scan is repeated.
  while (!thread->has_exception()) {
    Address* barrier = thread->continuation->barrier;
    if (!freezer->scan(*thread)) return Yielding::PinnedByNativeFrame;
    if (thread->has_exception() || barrier != thread->continuation->barrier) continue;
    Object* chunk = chunk_of(*thread->continuation);
    size_t words = freezer->words() + (chunk != nullptr ? chunks.word_count.get(chunk) : 0);
    size_t references = freezer->references() + (chunk != nullptr ? chunks.reference_count.get(chunk) : 0);
    if (chunk == nullptr || is_short(chunks.words.get(chunk), words) ||
        is_short(chunks.references.get(chunk), references)) {
      if (!make_room(*thread, words, references).ok() || barrier != thread->continuation->barrier) continue;
      chunk = chunk_of(*thread->continuation);
    }
    push_segments(*freezer, address_of(thread->continuation), chunk);
    chunks.thin_lock.set(chunk, thread->thin_lock);
    leave(*thread);
    return Yielding::Frozen;
  }
  thread->take_exception();
  return Yielding::PinnedByException;
}

std::vector<Activation> frozen_activations(Object* continuation) {
  Object* chunk = Chunks::get().of_continuation.get(continuation);
  if (chunk == nullptr || Chunks::get().word_count.get(chunk) == 0) return {};
  Contents contents(chunk);
  std::vector<Address> words(contents.top().depth);
  Address entry = address_of(words.data() + words.size());
  while (contents.count != 0) contents.pop_to(entry);
  std::vector<Activation> activations;
  ActivationWalker walker(Frame(words.data()), entry + sizeof(ContinuationEntry));
  while (const Activation* activation = walker.next()) activations.push_back(*activation);
  return activations;
}

}  // namespace carafe
