// Classes that are unloaded together, and the memory of their metadata: all the classes of a loader, or a hidden class
// that is not tied to its loader. Nothing here reaches a safepoint.
//
// A group stays while its *keeper* is reachable: the java.lang.ClassLoader, or the hidden class's mirror. Each instance
// and each frame of its classes reaches the keeper, and the keeper reaches the group's roots.
#pragma once

#include <functional>
#include <vector>

#include "base/arena.h"
#include "base/mutex.h"
#include "base/text.h"
#include "model/roots.h"

namespace carafe {

class Class;

class ClassGroup : Pinned {
 public:
  /// For a hidden class. Until that has a mirror, only a ClassHold keeps it.
  static ClassGroup& create();
  /// The action must not make a group.
  static void for_each(const std::function<void(ClassGroup&)>& action);
  /// With the world stopped.
  static void delete_dying();
  virtual ~ClassGroup() = default;

  /// Zeroed low memory that lives as long as the group.
  void* allocate(size_t bytes);
  template <class T>
  T* make() {
    return new (allocate(sizeof(T))) T();
  }
  template <class T>
  std::span<T> array(size_t count) {
    return {static_cast<T*>(allocate(count * sizeof(T))), count};
  }
  Name copy(Name text);

  /// Keeps the class loaded for as long as this group, whose metadata may then point to it. The caller is Running.
  void depend_on(const Class* klass);

  /// What the group's classes refer to.
  RootList roots;
  Root keeper = nullptr;  // one of those; null in a permanent group
  const bool is_permanent;
  std::atomic<u32> holds = 0;
  bool is_reached = false;  // the collector's
  bool is_dying = false;    // only while the world is stopped

 protected:
  ClassGroup(bool permanent, size_t first_chunk);
  void enlist();

  Mutex mutex_;

 private:
  Arena arena_;
  size_t allocated_ = 0;
  std::vector<const ClassGroup*> needed_;
};

/// Keeps classes loaded while C++ uses them across a safepoint. Make it while Running; copy or drop it in any state.
class ClassHold {
 public:
  ClassHold() = default;
  explicit ClassHold(ClassGroup& group) : group_(group.is_permanent ? nullptr : &group) {
    if (group_ != nullptr) group_->holds++;
  }
  ClassHold(const ClassHold& other) : group_(other.group_) {
    if (group_ != nullptr) group_->holds++;
  }
  ClassHold& operator=(ClassHold other) {
    std::swap(group_, other.group_);
    return *this;
  }
  ~ClassHold() {
    if (group_ != nullptr) group_->holds--;
  }

 private:
  ClassGroup* group_ = nullptr;
};

/// For its scope no class is unloaded. For work on the frames of other threads, or on all classes.
class AllClassesHeld : Pinned {
 public:
  AllClassesHeld() { count_++; }
  ~AllClassesHeld() { count_--; }
  static bool is_so() { return count_ != 0; }

 private:
  static inline std::atomic<u32> count_ = 0;
};

}  // namespace carafe
