// jvm.dll's entry point. When a process exits, Windows ends its other threads wherever they are, and only then tells
// its libraries. The C++ runtime's clean-up would wait for ever for a lock that one of them held, so it is left out.
#include "os/windows/support.h"

// NOLINTNEXTLINE(readability-identifier-naming): the C runtime's own entry point
extern "C" BOOL WINAPI DllMainCRTStartup(HANDLE library, DWORD reason, void* reserved);

extern "C" BOOL WINAPI carafe_dll_entry(HANDLE library, DWORD reason, void* reserved) {
  bool is_exiting = reason == DLL_PROCESS_DETACH && reserved != nullptr;
  return is_exiting ? TRUE : DllMainCRTStartup(library, reason, reserved);
}
