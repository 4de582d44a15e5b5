find_package(Poco REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp ${CARAFE_OS}/*.cpp)
add_executable(carafe ${sources})
set_target_properties(carafe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CARAFE_DIST}/bin")
target_include_directories(carafe PRIVATE "${PROJECT_SOURCE_DIR}/jvm")
target_compile_definitions(carafe PRIVATE CARAFE_VERSION="${PROJECT_VERSION}")
# The linker takes from the archive only the cache's files and what they reach. As a target it would bring the VM's
# compiler options, which forbid exceptions.
add_dependencies(carafe carafe_cache_archive)
target_link_libraries(carafe PRIVATE launcher $<TARGET_FILE:carafe_cache_archive> xxHash::xxHash)
if(WIN32)
  target_sources(carafe PRIVATE "${PROJECT_BINARY_DIR}/launcher/launcher.rc")
endif()
