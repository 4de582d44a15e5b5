# This folder's sources are part of libjvm (see jvm/layout.txt). Here the class library's files are staged.
add_custom_command(
  OUTPUT "${CARAFE_DIST}/release"
  COMMAND "${CMAKE_COMMAND}" "-DJDK=${CARAFE_JDK}" "-DDIST=${CARAFE_DIST}" "-DVERSION=${PROJECT_VERSION}"
          "-DSYSTEM=${CMAKE_SYSTEM_NAME}" -P "${CMAKE_CURRENT_SOURCE_DIR}/stage.cmake"
  DEPENDS stage.cmake "${CARAFE_JDK}/release" "${CARAFE_JDK}/lib/modules"
  COMMENT "Staging the class library of ${CARAFE_JDK}"
  VERBATIM)
add_custom_target(stage ALL DEPENDS "${CARAFE_DIST}/release")

if(NOT CMAKE_CROSSCOMPILING)
  set(CARAFE_HOST_JDK "${CARAFE_JDK}")
endif()
add_custom_command(
  OUTPUT link_lists.done
  COMMAND "${CMAKE_COMMAND}" "-DDIST=${CARAFE_DIST}" "-DHOST_JDK=${CARAFE_HOST_JDK}"
          "-DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/link_lists" -P "${CMAKE_CURRENT_SOURCE_DIR}/link_lists.cmake"
  DEPENDS "${CARAFE_DIST}/release" link_lists.cmake PatchedTool.java
  COMMENT "Listing the files that jlink copies"
  VERBATIM)
if(EXISTS "${CARAFE_HOST_JDK}/bin/javac")
  add_custom_target(link_lists ALL DEPENDS link_lists.done)
  add_dependencies(link_lists stage jvm java)
endif()

# A build for another system cannot run what it makes, so there only the per-user part of the cache serves.
if(CMAKE_BUILD_TYPE MATCHES "^Rel" AND NOT CMAKE_CROSSCOMPILING AND EXISTS "${CARAFE_JDK}/bin/javac")
  add_custom_command(
    OUTPUT "${CARAFE_DIST}/lib/server/shipped.pack"
    COMMAND "${CMAKE_COMMAND}" "-DDIST=${CARAFE_DIST}" "-DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/exercise"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/shipped_cache/fill.cmake"
    DEPENDS jvm java "${CARAFE_DIST}/release" shipped_cache/fill.cmake shipped_cache/Exercise.java
    COMMENT "Filling the shipped cache"
    VERBATIM)
  add_custom_target(shipped_cache ALL DEPENDS "${CARAFE_DIST}/lib/server/shipped.pack")
  add_dependencies(shipped_cache stage)
endif()
