// Object locks and identity hashes, which share the header's lock word; see model/object.h.
//
// A lock starts thin. It is inflated to a Monitor when it is contended, waited on, nested very deeply or on an object
// with a hash, and deflated again at a collection if it is idle.
#pragma once

#include "runtime/thread.h"

namespace carafe {

/// Blocks if need be, which is a safepoint.
void monitor_enter(Thread& thread, Object* object);
/// Never blocks; no safepoint.
bool monitor_try_enter(Thread& thread, Object* object);
/// False if the thread does not hold it. No safepoint.
[[nodiscard]] bool monitor_exit(Thread& thread, Object* object);
bool holds_monitor(const Thread& thread, Object* object);
Thrown raise_not_owner(Thread& thread);

/// `millis` 0 waits forever.
Result<void> monitor_wait(Thread& thread, Handle<> object, i64 millis);
Result<void> monitor_notify(Thread& thread, Object* object, bool all);

/// No safepoint.
i32 identity_hash(Thread& thread, Object* object);

/// With the world stopped: frees the idle monitors, and visits the objects of the rest.
void deflate_monitors();
void visit_monitors(RootVisitor& visitor);

/// Holds an object's lock for its scope. A null object is not locked.
class ObjectLock : Pinned {
 public:
  ObjectLock(Thread& thread, Handle<> object) : thread_(thread), object_(object) {
    if (!object.is_null()) monitor_enter(thread, object.get());
  }
  ~ObjectLock() {
    if (!object_.is_null()) (void)monitor_exit(thread_, object_.get());
  }

 private:
  Thread& thread_;
  Handle<> object_;
};

}  // namespace carafe
