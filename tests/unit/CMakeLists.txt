find_package(GTest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

# Each folder here is one executable, FOLDER_test, which sees the folder of that name and those that it may include.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(TRANSFORM all_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
add_custom_target(unit_tests)
foreach(folder IN LISTS folders)
  string(MAKE_C_IDENTIFIER "${folder}" name)
  file(GLOB_RECURSE sources "${folder}/*.cpp")
  add_executable(${name}_test EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name}_test PRIVATE carafe_${name}_archive GTest::gtest_main)
  target_include_directories(${name}_test PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${name}_test PRIVATE CARAFE_JDK="${CARAFE_JDK}")
  target_compile_options(${name}_test PRIVATE -O0) # Optimizing GoogleTest's macros takes longer than running them.
  add_dependencies(unit_tests ${name}_test)
  add_test(NAME unit/${folder} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()
