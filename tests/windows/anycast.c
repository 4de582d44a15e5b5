// See wine.sh.
#include <windows.h>

__declspec(dllexport) DWORD WINAPI GetAnycastIpAddressTable(USHORT family, void **table) {
    *table = HeapAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, 256);
    return *table ? NO_ERROR : ERROR_NOT_ENOUGH_MEMORY;
}
