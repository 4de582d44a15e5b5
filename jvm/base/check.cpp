#include "base/check.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace carafe {

void fatal(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  std::fputs("Carafe: internal error: ", stderr);
  std::vfprintf(stderr, pattern, arguments);
  std::fputc('\n', stderr);
  va_end(arguments);
  std::abort();
}

}  // namespace carafe
