// What the compiler needs from the warm cache, which comes after it in the layout.
#pragma once

#include "compiler/machine_code.h"
#include "compiler/vm/oracle.h"

namespace carafe::compiler {

class Profile;

class CodeStore {
 public:
  enum class Outcome : u8 {
    Installed,
    Absent,
    Early,  // it rests on something that has not happened in this run, and still may
    Stale,
  };

  struct Attempt {
    Outcome outcome;
    Class* awaited = nullptr;  // if it is early for want of this class's initialization
  };

  /// The thread is Running.
  virtual Attempt install(Thread& thread, Method& method, const Request& request) = 0;

  /// Whether `keep` is of any use.
  virtual bool wants_code() const = 0;
  /// Code that has been compiled with `VmOracle::answer_for_later_runs`.
  virtual void keep(Method& method, const Request& request, const MachineCode& code, const FactLog& log,
                    const VmOracle& oracle) = 0;
  /// Later runs are not to have this code.
  virtual void discard(Method& method, const Request& request) = 0;

  virtual bool has_profile(Method& method) = 0;
  /// Fills in a new profile from what earlier runs have counted, if anything.
  virtual void load_profile(Method& method, Profile& profile) = 0;

 protected:
  ~CodeStore() = default;
};

/// Null without a cache.
inline CodeStore* code_store;

}  // namespace carafe::compiler
