// Starts a command line exactly as it is given.
//
//   child line LINE                  with our output
//   child unheard LINE               with no standard handles, as a double-click does
//   child (ctrl-c | ctrl-break) LINE   in a console, where the key is pressed once it has printed something
#include <stdio.h>
#include <windows.h>

static PROCESS_INFORMATION start(wchar_t *line, HANDLE input, HANDLE output, DWORD flags) {
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = input, .hStdOutput = output, .hStdError = output};
    PROCESS_INFORMATION child;
    if (!CreateProcessW(NULL, line, NULL, NULL, output != NULL, flags, NULL, NULL, &startup, &child)) ExitProcess(99);
    return child;
}

static DWORD status_of(PROCESS_INFORMATION child) {
    DWORD status;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return status;
}

static BOOL relay(HANDLE from, HANDLE to) {
    char buffer[4096];
    DWORD count;
    return ReadFile(from, buffer, sizeof buffer, &count, NULL) && WriteFile(to, buffer, count, &count, NULL);
}

int wmain(int count, wchar_t **words) {
    HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
    if (!wcscmp(words[1], L"line")) return status_of(start(words[2], NULL, output, 0));
    if (!wcscmp(words[1], L"unheard")) return status_of(start(words[2], NULL, NULL, DETACHED_PROCESS));

    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE their_input, to_them, from_them, their_output;
    CreatePipe(&their_input, &to_them, &inherited, 0);
    CreatePipe(&from_them, &their_output, &inherited, 0);
    PROCESS_INFORMATION child = start(words[2], their_input, their_output, CREATE_NO_WINDOW);
    CloseHandle(their_output);
    relay(from_them, output);

    BOOL is_break = !wcscmp(words[1], L"ctrl-break");
    // As the console does it. Wine 8's GenerateConsoleCtrlEvent knows no Ctrl+Break.
    void *routine = GetProcAddress(GetModuleHandleW(L"kernelbase"), "CtrlRoutine");
    CreateRemoteThread(child.hProcess, NULL, 0, routine, (void *)(size_t)(is_break ? CTRL_BREAK_EVENT : CTRL_C_EVENT), 0, NULL);
    DWORD written;
    if (is_break && relay(from_them, output)) {
        Sleep(1000);
        WriteFile(to_them, "\n", 1, &written, NULL);
    }
    while (relay(from_them, output)) {}
    char text[32];
    WriteFile(output, text, sprintf(text, "status %lu\n", status_of(child)), &written, NULL);
    return 0;
}
