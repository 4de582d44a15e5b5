cmake_minimum_required(VERSION 3.22)
project(Carafe VERSION 0.1.0 LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
set(CARAFE_DIST "${PROJECT_BINARY_DIR}/dist")

include(toolchain)
include(libraries)
include(CTest)

add_subdirectory(jvm)
add_subdirectory(jdk-lib)
add_subdirectory(launcher)
add_subdirectory(tools)
add_subdirectory(installer)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
