# Puts the class library of JDK into DIST, unmodified, without HotSpot and without OpenJDK's launchers.
# DIST holds no symbolic link, so it runs after JDK is gone.
cmake_minimum_required(VERSION 3.22)

file(GLOB stale "${DIST}/conf" "${DIST}/include" "${DIST}/legal" "${DIST}/lib/*" "${DIST}/bin/*.dll")
list(REMOVE_ITEM stale "${DIST}/lib/server" "${DIST}/lib/jvm.lib")
file(REMOVE_RECURSE ${stale} "${DIST}/release")

set(patterns bin/*.dll conf/* include/* legal/* lib/* NOTICE)
list(TRANSFORM patterns PREPEND "${JDK}/")
file(GLOB_RECURSE files FOLLOW_SYMLINKS RELATIVE "${JDK}" ${patterns})
list(FILTER files EXCLUDE REGEX "^(bin|lib)/(server|client|minimal|zero)/")
list(FILTER files EXCLUDE REGEX "^(bin|lib)/(classlist|jexec|libjsig.so|libsaproc.so|saproc.dll|jvm.lib)$")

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

# Tools tell one JDK from another by these lines. What describes the class library stays as it is.
file(STRINGS "${JDK}/release" release REGEX "^(JAVA_[A-Z_]*|LIBC|MODULES)=")
list(APPEND release "IMPLEMENTOR=\"Carafe\"" "IMPLEMENTOR_VERSION=\"Carafe-${VERSION}\"" "CARAFE_VERSION=\"${VERSION}\""
     "JVM_VARIANT=\"Carafe\"" "OS_ARCH=\"x86_64\"" "OS_NAME=\"${SYSTEM}\"")
list(SORT release)
list(JOIN release "\n" release)
file(WRITE "${DIST}/release" "${release}\n")
