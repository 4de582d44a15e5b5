# This folder's sources are part of libjvm (see jvm/layout.txt). Here the class library's files are staged.
add_custom_command(
  OUTPUT "${CARAFE_DIST}/release"
  COMMAND "${CMAKE_COMMAND}" "-DJDK=${CARAFE_JDK}" "-DDIST=${CARAFE_DIST}" "-DVERSION=${PROJECT_VERSION}"
          "-DSYSTEM=${CMAKE_SYSTEM_NAME}" -P "${CMAKE_CURRENT_SOURCE_DIR}/stage.cmake"
  DEPENDS stage.cmake "${CARAFE_JDK}/release" "${CARAFE_JDK}/lib/modules"
  COMMENT "Staging the class library of ${CARAFE_JDK}"
  VERBATIM)
add_custom_target(stage ALL DEPENDS "${CARAFE_DIST}/release")
