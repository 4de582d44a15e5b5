#!/usr/bin/env bash
# Builds the libraries that Debian and Ubuntu ship only as shared objects, as static ones, from the system's own source
# packages. Each is built once per PREFIX, which all checkouts share. Needs no root rights.
#
#   build-libraries.sh [--windows] PREFIX [LIBRARY...]
set -euo pipefail

libraries=(mimalloc asmjit libzip poco)
host=
target_options=(-DPOCO_UNBUNDLED=ON)
if [[ $1 == --windows ]]; then
  shift
  libraries=(libffi xxhash "${libraries[@]}")
  host=x86_64-w64-mingw32
  target_options=(--toolchain "$(dirname "$(realpath "$0")")/mingw.cmake")
fi
prefix=$1
shift
(($#)) || set -- "${libraries[@]}"
work=$prefix/work
apt_options=(-o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$work/lists"
  -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)" -qq)

# The source index of each archive that the machine takes its system's packages from.
fetch_index() {
  [[ -d $work/lists ]] && return
  mkdir -p "$work/lists/partial" "$work/cache"
  # shellcheck disable=SC2016 # apt expands these fields
  local format='deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)'
  for origin in Debian Ubuntu; do
    apt-get indextargets --format "$format" "Created-By: Packages" "Origin: $origin"
  done | sort -u >"$work/sources.list"
  apt-get "${apt_options[@]}" update
}

options_of() {
  case $1 in
    mimalloc) echo -DMI_OVERRIDE=OFF -DMI_BUILD_{SHARED,OBJECT,TESTS}=OFF ;;
    asmjit) echo -DASMJIT_STATIC=ON -DASMJIT_NO_{COMPILER,BUILDER}=ON ;;
    xxhash) echo -DXXHASH_BUILD_XXHSUM=OFF ;;
    libzip) echo -DENABLE_{BZIP2,LZMA,ZSTD,GNUTLS,MBEDTLS,OPENSSL,WINDOWS_CRYPTO}=OFF -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF ;;
    poco)
      echo -DENABLE_{ENCODINGS,XML,JSON,UTIL,NET,NETSSL,CRYPTO,JWT,ZIP,MONGODB,REDIS,PROMETHEUS}=OFF \
        -DENABLE_{DATA,DATA_SQLITE,DATA_MYSQL,DATA_POSTGRESQL,DATA_ODBC,APACHECONNECTOR}=OFF \
        -DENABLE_{PAGECOMPILER,PAGECOMPILER_FILE2PAGE,ACTIVERECORD,ACTIVERECORD_COMPILER}=OFF
      ;;
  esac
}

# Empties the parts that we have no use for, which are most of its build time: logging, threads, digests and so on.
trim_poco() {
  local unused='Channel|Log|Message|Pattern|Strategy|Var|Notification|Task|Timer|Thread|Active|Engine|Digest|coder|URI'
  unused+='|UUID|Regular|pcre|flat|Binary|Shared|Random|Watcher|Sorted|Observer|Pool|FIFO|Tee|JSON'
  for file in "$1"/src/*.c{,pp}; do
    [[ -f $file && $(basename "${file%.*}") =~ $unused ]] && : >"$file"
  done
  # MinGW has these headers in lower case.
  sed -i -E 's/<(Winsock2|Iphlpapi)\.h>/<\L\1.h>/' "$1/include/Poco/UnWindows.h"
}

build() {
  local folder=$work/$1 source=$work/$1/source flags="-fPIC -ffunction-sections -fdata-sections" options
  read -ra options <<<"$(options_of "$1")"
  fetch_index
  mkdir -p "$folder/build" "$prefix/licenses"
  (cd "$folder" && apt-get "${apt_options[@]}" source --download-only "$1" && dpkg-source -x ./*.dsc source)
  cp "$source"/LICENSE "$prefix/licenses/$1.txt" || cp "$source"/LICENSE.md "$prefix/licenses/$1.txt"
  case $1 in
    libffi)
      (cd "$folder/build" && ../source/configure --host="$host" --prefix="$prefix" --disable-{shared,docs} &&
        make -j "$(nproc)" install)
      return
      ;;
    xxhash) source+=/cmake_unofficial ;;
    poco) trim_poco "$source/Foundation" ;;
  esac
  cmake -S "$source" -B "$folder/build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_{C,CXX}_FLAGS="$flags" \
    -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O2 -DNDEBUG" "${target_options[@]}" "${options[@]}"
  cmake --build "$folder/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target install
}

for library in "$@"; do
  [[ -e $prefix/$library.built ]] && continue
  mkdir -p "$prefix"
  exec 9>"$prefix/lock"
  flock 9
  locked=1
  [[ -e $prefix/$library.built ]] && continue
  echo "Building $library into $prefix" >&2
  rm -rf "${work:?}/$library"
  trap 'tail -n 30 "$prefix/log" >&3; echo "Cannot build $library; see $prefix/log" >&3; rm -rf "$work"' EXIT
  exec 3>&2
  build "$library" >"$prefix/log" 2>&1
  trap - EXIT
  touch "$prefix/$library.built"
done
if [[ -v locked ]]; then rm -rf "$work"; fi
