// Which system this build is for.
#pragma once

namespace carafe::os {

#ifdef _WIN32
constexpr bool kIsWindows = true;
#else
constexpr bool kIsWindows = false;
#endif

}  // namespace carafe::os
