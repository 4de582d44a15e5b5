# jlink copies from a run-time image the files that its resources list, and checks them against the JDK's hashes. This
# makes a patch for its module, with lists of what DIST has. The launcher gives that to jlink and jpackage.
cmake_minimum_required(VERSION 3.22)

set(package jdk/tools/jlink/internal/runtimelink)
set(folder "${DIST}/lib/jlink/${package}")
file(REMOVE_RECURSE "${DIST}/lib/jlink" "${SCRATCH}")
execute_process(COMMAND "${HOST_JDK}/bin/javac" -Xlint:all -Werror --patch-module "jdk.jlink=${CMAKE_CURRENT_LIST_DIR}"
                        -d "${DIST}/lib/jlink" "${CMAKE_CURRENT_LIST_DIR}/PatchedTool.java" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${HOST_JDK}/bin/jimage" extract --dir "${SCRATCH}" --include "regex:/jdk.jlink/${package}/fs_.*"
                        "${DIST}/lib/modules" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB lists "${SCRATCH}/jdk.jlink/${package}/fs_*_files")
foreach(list IN LISTS lists)
  string(REGEX REPLACE ".*/fs_(.*)_files" "\\1" module "${list}")
  file(STRINGS "${list}" entries)
  set(kept "")
  set(unchecked "")
  foreach(entry IN LISTS entries)
    string(REGEX REPLACE ".*\\|" "" path "${entry}")
    if(EXISTS "${DIST}/${path}")
      string(APPEND kept "${entry}\n")
      string(APPEND unchecked "${path}\n")
    endif()
  endforeach()
  file(WRITE "${folder}/fs_${module}_files" "${kept}")
  file(WRITE "${folder}/upgrade_files_${module}.conf" "${unchecked}")
endforeach()
file(TOUCH "${SCRATCH}.done")
