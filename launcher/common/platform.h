// What the launcher needs from the operating system.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace carafe::launcher {

/// The running executable, with links resolved.
std::string executable_path();

/// Makes sure that the libraries of `home` are found before another JDK's. May start the process anew, with `argv`.
void prefer_own_libraries(const std::string& home, char** argv);

std::string vm_library_path(const std::string& home);
std::string jdk_library_path(const std::string& home, const std::string& name);

/// A shared library, which stays loaded. Throws Failure where it or a function is missing.
class Library {
 public:
  explicit Library(const std::string& path);

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(find(name));
  }

 private:
  void* find(const char* name) const;

  void* handle_;
};

/// Runs `task` on a new thread while the calling thread runs `meanwhile`, and waits for both.
/// A `stack_size` of 0 is the system's default.
void run_on_new_thread(size_t stack_size, std::function<void()> task, const std::function<void()>& meanwhile);

/// Whether a window could be shown.
bool has_display();

/// The content of a text file, in the encoding of the command line.
std::string from_file_encoding(const std::string& bytes);

/// Tells the user of an error or a warning.
void report(const std::string& message);

/// False if the process was started with nowhere to print. It then has to print in UTF-8, and if it ends before
/// `program_starts`, the user is shown what it printed.
bool has_audience();
void program_starts();
/// Tells a user who cannot see what is printed why the program failed, and waits until they have read it.
void show_failure(const std::string& cause);

}  // namespace carafe::launcher
