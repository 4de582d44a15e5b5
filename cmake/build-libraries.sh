#!/usr/bin/env bash
# Builds the libraries that Debian and Ubuntu ship only as shared objects, as static ones, from the system's own source
# packages. Each is built once per PREFIX, which all checkouts share. Needs no root rights.
#
#   build-libraries.sh PREFIX [LIBRARY...]
set -euo pipefail

prefix=$1
shift
(($#)) || set -- mimalloc asmjit libzip poco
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
    libzip) echo -DENABLE_{BZIP2,LZMA,ZSTD,GNUTLS,MBEDTLS,OPENSSL}=OFF -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF ;;
    poco)
      echo -DPOCO_UNBUNDLED=ON -DENABLE_{ENCODINGS,XML,JSON,UTIL,NET,NETSSL,CRYPTO,JWT,ZIP,MONGODB,REDIS,PROMETHEUS}=OFF \
        -DENABLE_{DATA,DATA_SQLITE,DATA_MYSQL,DATA_POSTGRESQL,DATA_ODBC,APACHECONNECTOR}=OFF \
        -DENABLE_{PAGECOMPILER,PAGECOMPILER_FILE2PAGE,ACTIVERECORD,ACTIVERECORD_COMPILER}=OFF
      ;;
  esac
}

build() {
  local folder=$work/$1 flags="-fPIC -ffunction-sections -fdata-sections" options
  read -ra options <<<"$(options_of "$1")"
  fetch_index
  mkdir -p "$folder"
  (cd "$folder" && apt-get "${apt_options[@]}" source --download-only "$1" && dpkg-source -x ./*.dsc source)
  cmake -S "$folder/source" -B "$folder/build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_{C,CXX}_FLAGS="$flags" \
    -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O2 -DNDEBUG" "${options[@]}"
  cmake --build "$folder/build" --target install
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
