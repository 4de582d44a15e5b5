// A throwable's `backtrace` is an int[]: whether the top frame was hidden, then a Method and a bci for each frame.
// Names and line numbers are looked up only if the trace is read.
#include "base/flags.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

namespace carafe {

void capture_stack_trace(Thread& thread, Handle<> throwable) {
  Class* klass = throwable->klass();
  ActivationWalker walker(thread);
  const Activation* frame = walker.next();
  for (Name own : {"fillInStackTrace", "<init>"}) {
    while (frame != nullptr && klass->is_subtype_of(frame->method->holder) && frame->method->name() == own)
      frame = walker.next();
  }
  auto is_left_out = [](const Activation* activation) {
    return activation->method->is_hidden() && !flags.show_hidden_frames;
  };

  constexpr size_t kUsualWords = 255;
  i32 usual[kUsualWords];
  std::vector<i32> unusual;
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
  }

  static Class* const int_array = known::primitive_array_class(Type::Int);
  Array* trace = try_allocate_array(thread, int_array, static_cast<i32>(count));
  if (trace != nullptr) std::memcpy(trace->data(Type::Int), words.data(), count * sizeof(i32));
  known::throwable_backtrace.set(throwable.get(), trace);
  known::throwable_depth.set(throwable.get(), trace != nullptr ? static_cast<i32>(count / 2) : 0);
}

std::vector<Activation> decode_stack_trace(Object* backtrace) {
  std::vector<Activation> frames;
  if (backtrace == nullptr) return frames;
  std::span<i32> words = static_cast<IntArray*>(backtrace)->elements();
  frames.reserve(words.size() / 2);
  for (size_t at = 1; at < words.size(); at += 2) frames.push_back({pointer_at<Method>(words[at]), words[at + 1]});
  return frames;
}

bool top_frame_was_hidden(Object* backtrace) { return static_cast<IntArray*>(backtrace)->elements()[0] != 0; }

}  // namespace carafe
