#include "os/call_state.h"

#include <windows.h>

namespace carafe::os {

void capture_call_state(i32* state, u32 mask) {
  // Winsock keeps its code in the same place.
  auto last_error = static_cast<i32>(GetLastError());
  if ((mask & 1) != 0) state[0] = last_error;
  if ((mask & 2) != 0) state[1] = last_error;
  // That of the C library which the class library and most others use, which is not this build's.
  static const auto errno_of =
      reinterpret_cast<int* (*)()>(reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ucrtbase"), "_errno")));
  if ((mask & 4) != 0 && errno_of != nullptr) state[2] = *errno_of();
}

}  // namespace carafe::os
