# Defines FFI::FFI.
find_path(FFI_INCLUDE_DIR ffi.h)
find_library(FFI_LIBRARY NAMES ffi_pic ffi)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(FFI REQUIRED_VARS FFI_LIBRARY FFI_INCLUDE_DIR)
add_library(FFI::FFI STATIC IMPORTED)
set_target_properties(FFI::FFI PROPERTIES IMPORTED_LOCATION "${FFI_LIBRARY}"
                      INTERFACE_INCLUDE_DIRECTORIES "${FFI_INCLUDE_DIR}")
