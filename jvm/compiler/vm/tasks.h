// One compilation, or the installing of its stored result, and the queue of those that wait.
#pragma once

#include <condition_variable>
#include <deque>

#include "compiler/vm/code_store.h"

namespace carafe::compiler {

/// It keeps no class loaded.
struct Task {
  Method* method;
  std::optional<LoopEntry> loop;
  Level level;
};

// For these three the thread is Running.

/// Whether the caller is now the one to give the task's method or loop its code. It must then `run` the task.
bool claim(const Task& task);
void run(Thread& thread, const Task& task);
/// Code that has been retired is not taken from the cache again.
CodeStore::Attempt take_stored(Thread& thread, const Task& task);

/// One thread compiles. It takes quick tasks before full ones, and of either the method that has run most while
/// waiting.
class Queue {
 public:
  /// The full level gets a thread of its own where there is a processor for it.
  static Queue& of(Level level);

  /// One that is not urgent has not been claimed. It is compiled when there is nothing else to do, for later runs.
  void add(const Task& task, bool is_urgent = true);
  size_t urgent_count();
  /// Shows its progress where someone is watching.
  void wait_until_empty();

 private:
  void forget_dying();
  void wait_for_tasks();
  std::optional<Task> take();
  [[noreturn]] void serve();

  std::mutex mutex_;
  std::condition_variable has_tasks_, is_idle_changed_;
  bool is_idle_ = true;
  std::vector<Task> tasks_;
  std::deque<Task> spare_tasks_;
  bool has_thread_ = false;
};

}  // namespace carafe::compiler
