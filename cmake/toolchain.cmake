# Compiler and linker settings that all of our code shares.
option(CARAFE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-O1 -g -D_GLIBCXX_ASSERTIONS")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# GCC 12 sees overlapping copies in correct uses of std::string (its bug 105329), hence -Wno-restrict.
add_compile_options(-Wall -Wextra -Werror -Wno-invalid-offsetof $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    -fno-omit-frame-pointer -ffunction-sections -fdata-sections)
# Loading libstdc++.so would cost each start 0.5 ms.
add_link_options(-static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)

if(WIN32)
  set(CARAFE_OS windows)
  add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
  # Here a section for each datum would put zeroed data into the file.
  add_compile_options(-fno-data-sections)
  # GCC checks formats against Microsoft's printf, though C++ gets MinGW's standard one. The Linux build checks them.
  add_compile_options(-Wno-format)
  # GCC aligns the stack to only 16 bytes here, yet spills longer vectors with aligned moves.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
  add_link_options(-static)
else()
  set(CARAFE_OS posix)
endif()

if(CARAFE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=undefined)
  add_link_options(-fsanitize=address,undefined)
endif()

# With paths made relative, all checkouts share their compiled objects.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${CCACHE}")
  add_compile_options("-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.")
endif()
