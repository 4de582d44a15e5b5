// The methods of java.lang.Math that the C library computes. Every tier calls these, so that all give the same bits.
#pragma once

#include <cmath>

#include "base/text.h"
#include "os/platform.h"

namespace carafe {

/// Java differs from C where the base is 1 or -1 and the exponent is not finite.
inline double java_pow(double base, double exponent) {
  if (exponent == 2) return base * base;
  return std::abs(base) == 1 && !std::isfinite(exponent) ? NAN : std::pow(base, exponent);
}

/// It takes kJavaConvention. 0 if the method runs as Java, as all do on Windows, whose C library is not within the
/// error that Java allows.
inline Address math_function(Name method) {
  using Unary = double (*)(double);
  constexpr std::pair<Name, Unary> kUnary[] = {{"sin", ::sin}, {"cos", ::cos}, {"tan", ::tan},
                                               {"exp", ::exp}, {"log", ::log}, {"log10", ::log10}};
  if (os::kIsWindows) return 0;
  for (auto [name, function] : kUnary) {
    if (name == method) return reinterpret_cast<Address>(function);
  }
  return method == "pow" ? reinterpret_cast<Address>(java_pow) : 0;
}

}  // namespace carafe
