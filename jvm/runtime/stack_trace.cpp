// A throwable's `backtrace` is an int[]: whether the top frame was hidden, then a Method and a bci for each frame.
// Names and line numbers are looked up only if the trace is read. If any of the classes can be unloaded, it is an
// Object[] of that array and their keepers.
#include <algorithm>

#include "base/flags.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

namespace carafe {
namespace {

IntArray* words_of(Object* backtrace) {
  bool has_keepers = backtrace->klass()->layout == Layout::ObjectArray;
  return static_cast<IntArray*>(has_keepers ? static_cast<ObjectArray*>(backtrace)->get(0) : backtrace);
}

/// Null if there is no room.
Array* with_keepers(Thread& thread, Array* words, std::span<const Root> keepers) {
  HandleMark mark(thread);
  Handle<Array> kept = thread.handle(words);
  auto* all = static_cast<ObjectArray*>(
      try_allocate_array(thread, known::object_class->array_class, static_cast<i32>(keepers.size() + 1)));
  if (all == nullptr) return nullptr;
  heap::store(all, 0, kept.get());
  for (size_t i = 0; i < keepers.size(); i++) heap::store(all, i + 1, *keepers[i]);
  return all;
}

}  // namespace

void capture_stack_trace(Thread& thread, Handle<> throwable) {
  Class* klass = throwable->klass();
  ActivationWalker walker(thread);
  const Activation* frame = walker.next();
  for (Name own : {"fillInStackTrace", "<init>"}) {
    while (frame != nullptr && klass->is_subtype_of(frame->method->holder->identity()) && frame->method->name() == own)
      frame = walker.next();
  }
  auto is_left_out = [](const Activation* activation) {
    return activation->method->is_hidden() && !flags.show_hidden_frames;
  };

  constexpr size_t kUsualWords = 255;
  i32 usual[kUsualWords];
  std::vector<i32> unusual;
  std::vector<Root> keepers;
  std::span<i32> words = usual;
  size_t count = 0, most = flags.max_trace_depth != 0 ? 1 + 2 * flags.max_trace_depth : SIZE_MAX;
  words[count++] = frame != nullptr && is_left_out(frame) ? 1 : 0;
  for (; frame != nullptr && count < most; frame = walker.next()) {
    if (is_left_out(frame)) continue;
    if (count == words.size()) [[unlikely]] {
      if (unusual.empty()) unusual.assign(words.begin(), words.end());
      unusual.resize(2 * count + 1);
      words = unusual;
    }
    words[count++] = static_cast<i32>(address_of(frame->method));
    words[count++] = frame->bci;
    Root keeper = frame->method->holder->keeper;
    if (keeper != nullptr && std::ranges::find(keepers, keeper) == keepers.end()) keepers.push_back(keeper);
  }

  static Class* const int_array = known::primitive_array_class(Type::Int);
  Array* trace = try_allocate_array(thread, int_array, static_cast<i32>(count));
  if (trace != nullptr) std::memcpy(trace->data(Type::Int), words.data(), count * sizeof(i32));
  if (trace != nullptr && !keepers.empty()) trace = with_keepers(thread, trace, keepers);
  known::throwable_backtrace.set(throwable.get(), trace);
  known::throwable_depth.set(throwable.get(), trace != nullptr ? static_cast<i32>(count / 2) : 0);
}

std::vector<Activation> decode_stack_trace(Object* backtrace) {
  std::vector<Activation> frames;
  if (backtrace == nullptr) return frames;
  std::span<i32> words = words_of(backtrace)->elements();
  frames.reserve(words.size() / 2);
  for (size_t at = 1; at < words.size(); at += 2) frames.push_back({pointer_at<Method>(words[at]), words[at + 1]});
  return frames;
}

bool top_frame_was_hidden(Object* backtrace) { return words_of(backtrace)->elements()[0] != 0; }

}  // namespace carafe
