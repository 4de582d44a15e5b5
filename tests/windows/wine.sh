#!/usr/bin/env bash
# Runs a command with a new Wine prefix and an X server of its own, and ends both afterwards.
#
#   wine.sh COMMAND...
set -euo pipefail

if [[ ${1-} != --on-display ]]; then exec xvfb-run -a -s "-screen 0 1024x768x24" "$0" --on-display "$@"; fi
shift

WINEPREFIX=$(mktemp -d)
export WINEPREFIX WINEDEBUG=${WINEDEBUG--all} WINEDLLOVERRIDES="mscoree,mshtml=;winemenubuilder.exe=d" LC_ALL=C.UTF-8
trap 'wineserver -k || true; wineserver -w; rm -rf "$WINEPREFIX"' EXIT

# Wine 8 lacks GetAnycastIpAddressTable, without which SecureRandom crashes any JVM. The prefix gets an iphlpapi.dll
# that has it, and that forwards the rest to a renamed copy of Wine's.
mend_iphlpapi() (
  cd "$WINEPREFIX/drive_c/windows/system32"
  exports=$(x86_64-w64-mingw32-objdump -p iphlpapi.dll | sed -nE '/Name Pointer\] Table/,/^$/s/^\s+\[ *[0-9]+\] //p')
  LC_ALL=C sed 's/Wine builtin DLL/Wine renamed DLL/' iphlpapi.dll >iphlpapi_wine.dll
  { echo EXPORTS && grep -vx GetAnycastIpAddressTable <<<"$exports" | sed 's/.*/& = iphlpapi_wine.&/'; } >forwards.def
  x86_64-w64-mingw32-gcc-posix -shared -o iphlpapi.dll "$1/anycast.c" forwards.def
)

# With the server kept running, a process starts ten times as fast. Its services must not hold our output open.
wineserver -p
{ wine wineboot -i && wine winecfg -v win10; } &>"$WINEPREFIX/log" || { cat "$WINEPREFIX/log" && exit 1; }
mend_iphlpapi "$(dirname "$(realpath "$0")")"
WINEDLLOVERRIDES+=";iphlpapi=n"
"$@"
