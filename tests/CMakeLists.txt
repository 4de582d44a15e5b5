find_package(GTest REQUIRED)

# Each folder of unit/ is one executable, FOLDER_test, which sees the folder of that name and those that it may include.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/unit" unit/*.cpp)
list(TRANSFORM all_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
add_custom_target(unit_tests)
foreach(folder IN LISTS folders)
  string(MAKE_C_IDENTIFIER "${folder}" name)
  file(GLOB_RECURSE sources "unit/${folder}/*.cpp")
  add_executable(${name}_test EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name}_test PRIVATE carafe_${name}_archive GTest::gtest_main)
  target_include_directories(${name}_test PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${name}_test PRIVATE CARAFE_JDK="${CARAFE_JDK}")
  target_compile_options(${name}_test PRIVATE -O0) # Optimizing GoogleTest's macros takes longer than running them.
  add_dependencies(unit_tests ${name}_test)
  add_test(NAME unit/${folder} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()

# Each folder cases/GROUP/NAME is the tests GROUP/NAME:MODE. See run_case.py.
find_program(PYTHON python3 REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/cases" cases/*/*/run.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script PARENT_PATH case)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cases/${script})
  file(STRINGS cases/${script} modes REGEX "^# Modes:")
  string(REGEX MATCHALL " [a-z-]+" modes "${modes}")
  list(TRANSFORM modes STRIP)
  if(NOT modes)
    set(modes default interpreted compiled)
  endif()
  if(CARAFE_SANITIZE) # A sanitized half cannot be joined to a plain one.
    list(REMOVE_ITEM modes hotspot-vm openjdk-launcher)
  endif()
  foreach(mode IN LISTS modes)
    add_test(NAME ${case}:${mode} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
             COMMAND "${PYTHON}" run_case.py --jdk "${CARAFE_JDK}" --dist "${CARAFE_DIST}" --mode ${mode} cases/${case})
    # A VM frees little at exit, and handles its own faults.
    set_tests_properties(${case}:${mode} PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0:handle_segv=0:handle_sigfpe=0)
  endforeach()
endforeach()
