// Faults in a native method, after checking that the system can unwind the generated code that called it.
#include <stdio.h>
#include <windows.h>

__declspec(dllexport) void Java_Platform_fault(void *env, void *holder) {
    void *frames[64];
    int count = RtlCaptureStackBackTrace(0, 64, frames, NULL);
    HMODULE launcher = GetModuleHandleW(NULL), owner;
    for (int index = 0; index < count; index++) {
        if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, frames[index], &owner) && owner == launcher) {
            puts("unwound to the launcher");
            break;
        }
    }
    fflush(stdout);
    *(volatile int *)16 = 0;
}
