# Defines Poco::Foundation. Poco's own package file asks for find modules that it does not install.
find_path(Poco_INCLUDE_DIR Poco/Foundation.h)
find_library(Poco_LIBRARY NAMES PocoFoundation)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Poco REQUIRED_VARS Poco_LIBRARY Poco_INCLUDE_DIR)
add_library(Poco::Foundation STATIC IMPORTED)
set_target_properties(Poco::Foundation PROPERTIES IMPORTED_LOCATION "${Poco_LIBRARY}"
                      INTERFACE_INCLUDE_DIRECTORIES "${Poco_INCLUDE_DIR}" INTERFACE_COMPILE_DEFINITIONS POCO_STATIC
                      INTERFACE_LINK_LIBRARIES "$<$<PLATFORM_ID:Windows>:iphlpapi;ws2_32>")
