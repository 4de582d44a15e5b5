# libjvm.so or jvm.dll, from one object library per folder of layout.txt. A new source file needs no entry here.
add_library(carafe_vm_settings INTERFACE)
target_include_directories(carafe_vm_settings INTERFACE . "${PROJECT_SOURCE_DIR}")
target_compile_options(carafe_vm_settings INTERFACE -fno-exceptions -fno-rtti -fno-strict-aliasing
                       -ftls-model=initial-exec)
target_compile_definitions(carafe_vm_settings INTERFACE CARAFE_VERSION="${PROJECT_VERSION}")
target_link_libraries(carafe_vm_settings INTERFACE jdk_headers asmjit::asmjit mimalloc-static libzip::zip FFI::FFI
                      xxHash::xxHash Threads::Threads ${CMAKE_DL_LIBS})

add_library(jvm SHARED allocator.cpp)
if(WIN32)
  set_target_properties(jvm PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY "${CARAFE_DIST}/bin/server"
                        IMPORT_PREFIX "" IMPORT_SUFFIX .lib ARCHIVE_OUTPUT_DIRECTORY "${CARAFE_DIST}/lib")
  target_compile_definitions(carafe_vm_settings INTERFACE _JNI_IMPLEMENTATION_)
  target_link_libraries(carafe_vm_settings INTERFACE synchronization)
  target_link_options(jvm PRIVATE LINKER:--build-id LINKER:--entry=carafe_dll_entry)
else()
  set_target_properties(jvm PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CARAFE_DIST}/lib/server" SKIP_BUILD_RPATH ON
                        LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_link_options(jvm PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                      LINKER:--no-undefined)
endif()
target_link_libraries(jvm PRIVATE carafe_vm_settings)
if(CARAFE_SANITIZE)
  set_source_files_properties(allocator.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS layout.txt)
file(STRINGS layout.txt folders REGEX "^[^#]")
set(objects)
set(other_systems posix windows)
list(REMOVE_ITEM other_systems ${CARAFE_OS})
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  string(MAKE_C_IDENTIFIER "carafe_${name}" target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/(${other_systems})/[^/]*$")
  if(sources)
    add_library(${target} OBJECT ${sources})
    target_link_libraries(${target} PRIVATE carafe_vm_settings)
    target_link_libraries(jvm PRIVATE ${target})
    list(APPEND objects $<TARGET_OBJECTS:${target}>)
  endif()
  # What a folder's unit tests link: they take from it only the files that they reach.
  add_library(${target}_archive STATIC EXCLUDE_FROM_ALL ${objects})
  target_link_libraries(${target}_archive PUBLIC carafe_vm_settings)
endforeach()
