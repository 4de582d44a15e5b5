// What the heap needs of the runtime: a stopped world, its roots, and a thread to work in the background.
#include "base/flags.h"
#include "runtime/allocation.h"
#include "runtime/frames.h"
#include "runtime/monitors.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

namespace carafe {
namespace {

/// Changes whenever a collection has left references pending.
std::atomic<u32> reference_signal;

/// Not before it is needed, since a short program never collects. False if there is no such thread.
bool start_background_thread();

class StoppedWorld final : public heap::World {
 public:
  explicit StoppedWorld(Thread& thread) : stop_(thread) {}

  void collect(heap::Collection kind) {
    for (Thread* thread : stop_.threads()) {
      thread->allocated_bytes -= thread->buffer.end - thread->buffer.top;
      thread->buffer = {};
    }
    deflate_monitors();
    auto* note = on_collection.load();
    if (note != nullptr) note(false, kind != heap::Collection::Young);
    Observer* agents = observer;
    if (agents != nullptr) agents->collecting(false);
    heap::collect(kind, *this);
    if (agents != nullptr) agents->collecting(true);
    if (note != nullptr) note(true, kind != heap::Collection::Young);
    if (heap::pending_references() != nullptr) {
      reference_signal++;
      os::wake_all(reference_signal);
    }
    start_background_thread();
  }

  void visit_roots(RootVisitor& visitor, bool young_only) override {
    for (Thread* thread : stop_.threads()) {
      for (Object** slot : {&thread->pending_exception, &thread->platform_thread, &thread->current_thread,
                            &thread->scoped_value_cache}) {
        visitor.visit_nullable(slot);
      }
      thread->handles.visit(visitor);
      for (Frame frame(thread->last_frame); !frame.is_end(); frame = frame.caller())
        frame.code()->visit_references(frame, visitor);
    }
    strong_roots().visit(visitor, young_only);
    visit_monitors(visitor);
  }

  void visit_weak_roots(RootVisitor& visitor, bool young_only) override { weak_roots().visit(visitor, young_only); }

  void keep_running(RootVisitor& visitor) override {
    for (Thread* thread : stop_.threads()) {
      for (Frame frame(thread->last_frame); !frame.is_end(); frame = frame.caller())
        frame.code()->keep_running(frame, visitor);
    }
  }

  void unload() override { unload_classes(); }

 private:
  StopTheWorld stop_;
};

[[noreturn]] void work_in_background(void* /*unused*/) {
  os::set_thread_name("Marker");
  Thread& thread = Thread::attach();
  thread.is_daemon = true;
  for (;;) {
    thread.become_safe();
    heap::work_in_background();
    u64 collections = heap::collection_count();
    thread.become_running();
    StoppedWorld world(thread);
    if (collections == heap::collection_count()) world.collect(heap::Collection::Young);
  }
}

bool start_background_thread() {
  static const bool has_started = os::start_thread(work_in_background, nullptr, 512 * KB);
  return has_started;
}

}  // namespace

Address allocate_by_collecting(Thread& thread, size_t bytes) {
  using enum heap::Collection;
  if (bytes > heap::max_bytes()) return 0;
  u64 collections = heap::collection_count();
  StoppedWorld world(thread);
  // Another thread may have collected while this one waited its turn.
  if (Address memory = collections != heap::collection_count() ? heap::allocate(thread.buffer, bytes) : 0)
    return memory;
  for (heap::Collection kind : {Young, Full, LastResort}) {
    world.collect(kind);
    if (Address memory = heap::allocate(thread.buffer, bytes, true)) return memory;
  }
  return 0;
}

void collect_garbage(Thread& thread, heap::Collection kind) { StoppedWorld(thread).collect(kind); }

void collect_on_request(Thread& thread) {
  if (!flags.concurrent_explicit_gc || !start_background_thread())
    return collect_garbage(thread, heap::Collection::Full);
  u32 awaited = heap::request_marking(true);
  SafeScope safe(thread);
  for (u32 ended; static_cast<i32>(awaited - (ended = heap::markings_ended())) > 0;)
    os::wait_on(heap::markings_ended(), ended);
}

void request_marking() {
  heap::request_marking(false);
  start_background_thread();
}

void wait_for_pending_references(Thread& thread) {
  while (heap::pending_references() == nullptr) {
    u32 seen = reference_signal;
    SafeScope safe(thread);
    os::wait_on(reference_signal, seen);
  }
}

}  // namespace carafe
