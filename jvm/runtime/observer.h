// What the runtime tells agents and monitors. Until an agent is loaded there is no observer, and an event costs a test.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "classfile/class_file.h"
#include "runtime/handles.h"

namespace carafe {

class Class;
class Loader;
class Thread;

/// A class file on its way to being defined.
struct Transformation {
  Bytes bytes;
  /// What a retransformation starts from, if that is not `bytes`.
  Bytes before_retransformation;
  std::vector<std::vector<u8>> buffers;  // empty if no agent has changed anything
};

/// The thread is Running, and may run Java code, but not under JavaAvoided. A pending exception stays as it is.
class Observer {
 public:
  /// Whether defining a class takes an agent's code.
  virtual bool watches_classes() const = 0;
  virtual Transformation transform(Thread& thread, Loader& loader, Name name, Handle<> domain, Bytes bytes) = 0;
  virtual void class_loaded(Thread& thread, Class& klass, bool is_transformed) = 0;
  virtual void class_linked(Thread& thread, Class& klass) = 0;
  virtual void thread_started(Thread& thread) = 0;
  virtual void thread_ending(Thread& thread) = 0;
  /// For a platform thread and a monitor: before it blocks or waits, with the time limit, and afterwards, with whether
  /// that ran out.
  enum class Wait : u8 { Blocks, Entered, Waits, Waited };
  virtual void monitor_used(Thread& thread, Wait stage, Handle<> object, i64 detail) = 0;
  /// It is about to go on after sleeping, waiting or parking.
  virtual void thread_woke(Thread& thread) = 0;
  /// With the world stopped, so it runs no Java code.
  virtual void collecting(bool has_ended) = 0;
  virtual void vm_ending(Thread& thread) = 0;
  /// What agents have put before the names of native methods that they wrapped, outermost first.
  virtual std::vector<std::string> native_prefixes() const = 0;

 protected:
  ~Observer() = default;
};

inline std::atomic<Observer*> observer;

/// Called with the world stopped, before each collection and after it.
inline std::atomic<void (*)(bool has_ended, bool is_full)> on_collection;

/// For the management beans.
inline std::atomic<i64> compilation_nanos;

/// The options name the debugger's agent. See interpreter/tracing.h.
inline bool is_debugged;

/// Set once an agent is loaded, or from the start if the options announce one. From then on the program's classes are
/// loaded only by their loaders and when it asks for them, and its code is compiled so that it can be taken back.
inline std::atomic<bool> expects_agents;

}  // namespace carafe
