find_package(Poco REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS common/*.cpp posix/*.cpp)
add_executable(java ${sources})
target_include_directories(java PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(java PRIVATE jdk_headers Poco::Foundation libzip::zip Threads::Threads ${CMAKE_DL_LIBS})

file(STRINGS "${CARAFE_JDK}/release" version REGEX "^JAVA_(RUNTIME_)?VERSION=")
list(SORT version)
string(REGEX MATCH "\"[^\"]*\"" version "${version}")
target_compile_definitions(java PRIVATE JAVA_RUNTIME_VERSION=${version})

# Applications' native libraries find libjawt.so and its kin through this path, which they inherit only as a DT_RPATH.
set_target_properties(java PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CARAFE_DIST}/bin" BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN/../lib")
target_link_options(java PRIVATE LINKER:--disable-new-dtags)

# A tool is the same executable under another name.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS common/tools.cpp)
file(STRINGS common/tools.cpp tools REGEX "^ *{\"")
list(TRANSFORM tools REPLACE "^ *{\"([a-z]+)\".*" "\\1")
add_custom_command(TARGET java POST_BUILD WORKING_DIRECTORY "${CARAFE_DIST}/bin" VERBATIM
                   COMMAND sh -c [[for tool; do ln -f java "$tool" || exit; done]] sh ${tools})
