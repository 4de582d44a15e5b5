// The VM's side of java.lang.management: a table of functions that libmanagement calls by position.
#pragma once

#include "jdk-lib/support.h"

namespace carafe::jdk {

/// X(name), in the order of version 4 of the table.
#define CARAFE_MANAGEMENT_FUNCTIONS(X) \
  X(Reserved1)                         \
  X(Reserved2)                         \
  X(GetVersion)                        \
  X(GetOptionalSupport)                \
  X(GetThreadInfo)                     \
  X(GetMemoryPools)                    \
  X(GetMemoryManagers)                 \
  X(GetMemoryPoolUsage)                \
  X(GetPeakMemoryPoolUsage)            \
  X(GetTotalThreadAllocatedMemory)     \
  X(GetOneThreadAllocatedMemory)       \
  X(GetThreadAllocatedMemory)          \
  X(GetMemoryUsage)                    \
  X(GetLongAttribute)                  \
  X(GetBoolAttribute)                  \
  X(SetBoolAttribute)                  \
  X(GetLongAttributes)                 \
  X(FindCircularBlockedThreads)        \
  X(GetThreadCpuTime)                  \
  X(GetVMGlobalNames)                  \
  X(GetVMGlobals)                      \
  X(GetInternalThreadTimes)            \
  X(ResetStatistic)                    \
  X(SetPoolSensor)                     \
  X(SetPoolThreshold)                  \
  X(GetPoolCollectionUsage)            \
  X(GetGCExtAttributeInfo)             \
  X(GetLastGCStat)                     \
  X(GetThreadCpuTimeWithKind)          \
  X(GetThreadCpuTimesWithKind)         \
  X(DumpHeap)                          \
  X(FindDeadlocks)                     \
  X(SetVMGlobal)                       \
  X(Reserved3)                         \
  X(DumpThreads)                       \
  X(SetGCNotificationEnabled)          \
  X(GetDiagnosticCommands)             \
  X(GetDiagnosticCommandInfo)          \
  X(GetDiagnosticCommandArgumentsInfo) \
  X(ExecuteDiagnosticCommand)          \
  X(SetDiagnosticFrameworkNotificationEnabled)

struct ManagementTable {
  /// One that nobody sets throws.
  struct Entry {
    template <class Function>
    void set(Function* given) {
      function = reinterpret_cast<void*>(given);
    }
    void* function;
  };

#define X(name) Entry name;
  CARAFE_MANAGEMENT_FUNCTIONS(X)
#undef X
};

void add_memory_functions(ManagementTable& table);
void add_thread_functions(ManagementTable& table);
void add_command_functions(ManagementTable& table);

i64 uptime_millis();
/// As -XX:+PrintFlagsFinal prints it.
std::string table_of_flags();
/// The flag of that name, or for an empty one those that differ from their defaults.
std::string flags_as_options(Name name);
Result<void> change_flag(Thread& thread, Name name, const std::string& value);

/// Needs the thread to be Running.
void reset_peak_usage(Object* pool);

}  // namespace carafe::jdk
