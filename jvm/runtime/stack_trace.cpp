// The two walks of the stack that an exception takes: for its trace, and for its handler.
//
// A throwable's `backtrace` is an int[]: whether the top frame was hidden, then a Method and a bci for each frame.
// Names and line numbers are looked up only if the trace is read. If any of the classes can be unloaded, it is an
// Object[] of that array and their keepers.
#include <algorithm>
#include <memory>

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

/// An activation, as a backtrace has it.
struct Line {
  /// Until it is there, the spare bits of the Method's address say what is special about it.
  static constexpr u32 kHidden = 1, kHasKeeper = 2, kFills = 4, kConstructs = 1U << 31, kMarks = 7 | kConstructs;
  static_assert(alignof(Method) > kFills);

  Line() = default;
  Line(const Activation& activation, bool may_be_first) : marked(address_of(activation.method)), bci(activation.bci) {
    const Method& method = *activation.method;
    if (method.is_hidden() && !flags.show_hidden_frames) marked |= kHidden;
    if (method.holder->keeper != nullptr) marked |= kHasKeeper;
    if (!may_be_first) return;
    Name name = method.name();
    marked |= name == "<init>" ? kConstructs : name == "fillInStackTrace" ? kFills : 0;
  }
  Method* method() const { return pointer_at<Method>(marked & ~kMarks); }

  u32 marked;
  i32 bci;
};

/// What a thread has found out about the return addresses in compiled code that its exceptions have passed.
class KnownSites {
 public:
  struct Site {
    u32 pc, landing;
    u32 count, marks;  // of the lines
    Line lines[6];     // all of them, unless they are more
  };

  static KnownSites& of_this_thread() {
    static thread_local KnownSites* sites;
    if (sites == nullptr) [[unlikely]] {
      static thread_local std::unique_ptr<KnownSites, void (*)(KnownSites*)> owner(
          nullptr, [](KnownSites*) { delete std::exchange(sites, nullptr); });
      owner.reset(sites = new KnownSites());
    }
    if (sites->generation_ != code_space::generation) [[unlikely]] {
      sites->generation_ = code_space::generation;
      for (Site& site : sites->sites_) site.pc = 0;
    }
    return *sites;
  }

  /// Null unless the frame is compiled.
  const Site* find(Frame frame) {
    auto pc = static_cast<u32>(frame.pc());
    Site& site = sites_[pc * 0x9E37'79B9 >> (32 - kIndexBits)];
    return site.pc == pc ? &site : frame.code()->is_compiled ? learn(site, frame) : nullptr;
  }

 private:
  static constexpr int kIndexBits = 8;

  [[gnu::noinline]] static const Site* learn(Site& site, Frame frame) {
    Activation activations[Activation::kMostPerFrame];
    site.pc = frame.pc();
    site.landing = frame.code()->landing(frame);
    site.count = frame.code()->activations(frame, activations);
    site.marks = 0;
    for (size_t i = 0; i < std::min<size_t>(site.count, std::size(site.lines)); i++)
      site.marks |= (site.lines[i] = Line(activations[i], true)).marked & Line::kMarks;
    return &site;
  }

  Site sites_[1 << kIndexBits];
  u32 generation_;
};

class TraceBuilder : Pinned {
 public:
  explicit TraceBuilder(Class* throwable) : throwable_(throwable) {}

  void walk(const Thread& thread) {
    KnownSites& known = KnownSites::of_this_thread();
    Address end_fp = end_of_own_frames(thread);
    for (Frame frame(thread.last_frame); !frame.is_end() && frame.fp() != end_fp;) {
      if (end_ >= limit_ && !make_room()) break;
      const KnownSites::Site* site = known.find(frame);
      if (site == nullptr || site->count > std::size(site->lines)) {
        Activation activations[Activation::kMostPerFrame];
        for (const Activation& each : std::span(activations, frame.code()->activations(frame, activations)))
          add(Line(each, stage_ != Stage::Rest));
        frame = frame.caller();
        continue;
      }
      if (site->marks == 0 && stage_ == Stage::Rest) {
        std::memcpy(end_, site->lines, sizeof site->lines);
        end_ += site->count;
      } else {
        for (Line line : std::span(site->lines, site->count)) add(line);
      }
      frame = Frame(pointer_at<Address>(frame.fp()));
    }
  }

  std::span<const Line> lines() const { return {first_, std::min<size_t>(end_ - first_, most_)}; }

  bool top_was_hidden = false;
  std::vector<Root> keepers;

 private:
  /// A trace leaves out the throwable's own `fillInStackTrace` and then its constructors.
  enum class Stage : u8 { Filling, Constructing, Rest };

  [[gnu::always_inline]] void add(Line line) {
    if (stage_ != Stage::Rest) {
      u32 own = line.marked & (stage_ == Stage::Filling ? Line::kFills | Line::kConstructs : Line::kConstructs);
      if (own != 0 && throwable_->is_subtype_of(line.method()->holder->identity())) {
        if (own == Line::kConstructs) stage_ = Stage::Constructing;
        return;
      }
      stage_ = Stage::Rest;
      top_was_hidden = (line.marked & Line::kHidden) != 0;
    }
    if ((line.marked & Line::kHidden) != 0) return;
    if ((line.marked & Line::kHasKeeper) != 0) {
      Root keeper = line.method()->holder->keeper;
      if (std::ranges::find(keepers, keeper) == keepers.end()) keepers.push_back(keeper);
    }
    line.marked &= ~Line::kMarks;
    *end_++ = line;
  }

  /// False if the trace is long enough.
  bool make_room() {
    size_t count = end_ - first_;
    if (count >= most_) return false;
    if (unusual_.empty()) unusual_.assign(first_, end_);
    unusual_.resize(2 * count + Activation::kMostPerFrame);
    first_ = unusual_.data();
    end_ = first_ + count;
    limit_ = end_ + count;
    return true;
  }

  static constexpr size_t kUsualLines = 200;
  Class* throwable_;
  size_t most_ = flags.max_trace_depth != 0 ? flags.max_trace_depth : SIZE_MAX;
  Stage stage_ = Stage::Filling;
  /// There is room for one frame's lines after the limit.
  Line usual_[kUsualLines + Activation::kMostPerFrame];
  Line *first_ = usual_, *end_ = usual_, *limit_ = usual_ + kUsualLines;
  std::vector<Line> unusual_;
};

}  // namespace

void capture_stack_trace(Thread& thread, Handle<> throwable) {
  TraceBuilder builder(throwable->klass());
  builder.walk(thread);
  std::span<const Line> lines = builder.lines();
  static Class* const int_array = known::primitive_array_class(Type::Int);
  Array* trace = try_allocate_array(thread, int_array, static_cast<i32>(1 + 2 * lines.size()));
  if (trace != nullptr) {
    std::span<i32> words = static_cast<IntArray*>(trace)->elements();
    words[0] = builder.top_was_hidden ? 1 : 0;
    std::memcpy(words.data() + 1, lines.data(), lines.size_bytes());
    if (!builder.keepers.empty()) trace = with_keepers(thread, trace, builder.keepers);
  }
  known::throwable_backtrace.set(throwable.get(), trace);
  known::throwable_depth.set(throwable.get(), trace != nullptr ? static_cast<i32>(lines.size()) : 0);
}

Address find_landing(Address* link) {
  KnownSites& known = KnownSites::of_this_thread();
  for (Frame frame(link);; frame = Frame(pointer_at<Address>(frame.fp()))) {
    const KnownSites::Site* site = known.find(frame);
    if (Address landing = site != nullptr ? site->landing : frame.code()->landing(frame)) {
      link[0] = frame.fp();
      return landing;
    }
  }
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
