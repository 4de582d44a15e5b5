// Broken invariants. CHECK always tests; DCHECK tests in debug builds and costs nothing otherwise.
#pragma once

namespace carafe {

#ifdef NDEBUG
constexpr bool kDebug = false;
#else
constexpr bool kDebug = true;
#endif

/// Reports a fault of the VM itself and aborts.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fatal(const char* pattern, ...);

}  // namespace carafe

#define CHECK(condition) \
  (__builtin_expect(!!(condition), 1) ? void() : ::carafe::fatal("%s:%d: %s", __FILE_NAME__, __LINE__, #condition))
#define DCHECK(condition) (::carafe::kDebug ? CHECK(condition) : void())
#define UNREACHABLE() ::carafe::fatal("%s:%d: unreachable", __FILE_NAME__, __LINE__)
