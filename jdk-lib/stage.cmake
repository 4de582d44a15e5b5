# Puts the class library of JDK into DIST, unmodified, without HotSpot and without OpenJDK's launchers.
# DIST holds no symbolic link, so it runs after JDK is gone.
cmake_minimum_required(VERSION 3.22)

set(parts conf include legal lib)
file(GLOB stale "${DIST}/conf" "${DIST}/include" "${DIST}/legal" "${DIST}/lib/*")
list(REMOVE_ITEM stale "${DIST}/lib/server")
file(REMOVE_RECURSE ${stale} "${DIST}/release")

list(TRANSFORM parts REPLACE ".+" "${JDK}/\\0/*" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE files FOLLOW_SYMLINKS RELATIVE "${JDK}" ${patterns})
list(FILTER files EXCLUDE REGEX "^lib/((server|client|minimal|zero)/|(classlist|jexec|libjsig.so|libsaproc.so)$)")

foreach(file IN LISTS files)
  file(REAL_PATH "${JDK}/${file}" source)
  if(NOT EXISTS "${source}") # Debian links to files of optional packages.
    continue()
  endif()
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY "${DIST}/${folder}")
  # Only large files, which nobody edits, are shared with the JDK through a hard link.
  file(SIZE "${source}" size)
  set(link_failed TRUE)
  if(size GREATER 1000000)
    file(CREATE_LINK "${source}" "${DIST}/${file}" RESULT link_failed)
  endif()
  if(link_failed)
    file(COPY_FILE "${source}" "${DIST}/${file}")
  endif()
endforeach()

# conda-forge's JDK takes zlib, FreeType and others from the prefix around it.
file(REAL_PATH "${JDK}/../.." prefix)
if(EXISTS "${prefix}/conda-meta")
  file(GLOB libraries "${JDK}/lib/*.so")
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${libraries} RESOLVED_DEPENDENCIES_VAR needed
       UNRESOLVED_DEPENDENCIES_VAR from_system CONFLICTING_DEPENDENCIES_PREFIX twice PRE_EXCLUDE_REGEXES "^libjvm")
  foreach(name IN LISTS needed twice_FILENAMES)
    cmake_path(GET name FILENAME name)
    if(EXISTS "${prefix}/lib/${name}" AND NOT EXISTS "${DIST}/lib/${name}")
      file(COPY_FILE "${prefix}/lib/${name}" "${DIST}/lib/${name}")
    endif()
  endforeach()
endif()

file(READ "${JDK}/release" release)
file(WRITE "${DIST}/release" "${release}CARAFE_VERSION=\"${VERSION}\"\n")
