// Waits for Carafe's message box. `dialog read` prints its text, and `dialog close` closes it.
#include <stdio.h>
#include <windows.h>

static BOOL CALLBACK print(HWND control, LPARAM unused) {
    static wchar_t text[16384];
    static char bytes[3 * 16384];
    SendMessageW(control, WM_GETTEXT, ARRAYSIZE(text), (LPARAM)text);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL);
    return puts(bytes) >= 0;
}

int wmain(int count, wchar_t **words) {
    HWND box;
    while (!IsWindowVisible(box = FindWindowW(L"#32770", L"Carafe"))) Sleep(50);
    if (!wcscmp(words[1], L"close")) {
        PostMessageW(box, WM_COMMAND, IDOK, 0);
        while (IsWindow(box)) Sleep(20);
    } else {
        EnumChildWindows(box, print, 0);
        Sleep(300); // For it to be painted.
    }
    return 0;
}
