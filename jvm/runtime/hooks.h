// What the runtime needs from the folders that depend on it. jvm/boot fills these in before any class is loaded.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "classfile/class_file.h"

namespace carafe {

class Class;
class Loader;
class Method;
class Thread;
struct LinkedCall;

/// The entry points that a Method starts with.
struct InitialEntries {
  Address interpreted;         // interpreter_entry of a method with bytecode
  Address object_constructor;  // interpreter_entry of Object.<init>, which registers finalizers
  Address throw_abstract;      // both entries of an abstract method
  /// These find or make the method's real entry, store it, and jump there.
  Address link_interpreter_entry;
  Address link_compiled_entry;
};

class Compiler {
 public:
  /// The interpreter charges a method's budget this much for a call, and 1 for a backward branch.
  static constexpr i32 kCallCost = 8;

  /// The budget ran out on entry. Must refill it. May reach a safepoint, but not throw.
  virtual void method_is_hot(Thread& thread, Method& method) = 0;
  /// The budget ran out on a branch back to `bci`. Must refill it. Returns code to enter there, or 0; no safepoint may
  /// come between finding that code valid and returning.
  virtual Address loop_is_hot(Thread& thread, Method& method, u32 bci) = 0;
  /// Installs the method's stored code, if it has some that holds and none yet. Returns a class whose initialization
  /// that is waiting for, if any. May reach a safepoint.
  virtual Class* offer_stored_code(Thread& thread, Method& method) = 0;
  /// Compiles all that is waiting, before it returns. A safepoint.
  virtual void finish(Thread& thread) = 0;
  /// A class has joined the hierarchy and is about to become usable. The hierarchy lock is held. May stop the world.
  virtual void class_added(Thread& thread, Class& klass) = 0;
  /// A java.lang.invoke.CallSite has been given a new target. The hierarchy lock is held. May stop the world.
  virtual void call_site_changed(Thread& thread) = 0;
  /// Methods have been replaced, or `expects_agents` has been set. The hierarchy lock is held. May stop the world.
  virtual void agent_acted(Thread& thread) = 0;

 protected:
  ~Compiler() = default;
};

/// Guards the loaded hierarchy, and so the facts that compiled code rests on. Take it with a VmLock.
std::mutex& hierarchy_mutex();

/// A class file that the VM has found by itself.
struct FoundClass {
  Bytes bytes;  // mapped for good, unless `owned` holds them
  std::vector<u8> owned;
  const ClassIndex* index = nullptr;  // if it has been parsed before; mapped for good
  u64 content_hash = 0;               // if known
  bool from_image = false;            // so it is trusted
  std::string source;                 // for messages
};

struct Hooks {
  InitialEntries entries;
  /// Runs a method on argument slots, first slot first. An exception is left pending.
  u64 (*call_java)(Thread* thread, Method* method, const u64* slots);
  /// What Method::budget starts as.
  i32 first_budget = INT32_MAX;
  /// Null when the VM only interprets.
  Compiler* compiler;
  /// The boot loader's class path. Reaches no safepoint.
  std::optional<FoundClass> (*find_boot_class)(Name name);
  /// What a Java class loader would give, where that is known without asking it; otherwise null.
  Result<Class*> (*load_directly)(Thread& thread, Loader& loader, Name name);
  /// Links an InvokeDynamic constant without its bootstrap method, or else gives a null adapter. Raises nothing.
  LinkedCall (*link_known_call_site)(Thread& thread, Class* from, u32 index);
  /// What verifying a class file of these contents asked about other classes, as runtime/verification.cpp writes it.
  std::optional<Bytes> (*find_verification)(Class* klass);
  void (*store_verification)(Class* klass, Bytes questions);
  /// The VM has defined a class that it can find by itself, now or in later runs. Reaches no safepoint.
  void (*class_found)(Class& klass, const FoundClass& found);
  /// The process is about to end. The world is stopped.
  void (*before_exit)();
  /// The heap is full, and the error is about to be raised. May stop the world.
  void (*on_out_of_memory)(Thread& thread);
  /// Verifies by type inference, for class files without stack maps.
  Result<void> (*verify_old_class)(Thread& thread, Class* klass);
};

inline Hooks hooks;

}  // namespace carafe
