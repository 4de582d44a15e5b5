// A value or a failure. With the default failure, `Thrown`, a Java exception is pending on the thread.
#pragma once

#include <type_traits>
#include <utility>

#include "base/check.h"

namespace carafe {

struct Thrown {};

/// Wraps a failure that is not `Thrown`, so that it cannot be taken for a value.
template <class E>
struct Failure {
  E error;
};
template <class E>
Failure(E) -> Failure<E>;

template <class T = void, class E = Thrown>
class [[nodiscard]] Result {
  struct Nothing {};
  using Stored = std::conditional_t<std::is_void_v<T>, Nothing, T>;

 public:
  Result() requires std::is_void_v<T>
  = default;
  template <class U = Stored>
  requires std::is_convertible_v<U, Stored> Result(U&& value) : value_(std::forward<U>(value)) {}
  Result(Thrown) : ok_(false) {}
  Result(Failure<E> failure) : error_(std::move(failure.error)), ok_(false) {}

  bool ok() const { return ok_; }
  const E& error() const { return error_; }
  Failure<E> failure() && { return {std::move(error_)}; }
  T value() && {
    DCHECK(ok_);
    if constexpr (!std::is_void_v<T>) return std::move(value_);
  }
  /// For a boundary such as JNI, where the exception stays pending and the caller gets a default.
  Stored value_or(Stored otherwise) && { return ok_ ? std::move(value_) : std::move(otherwise); }
  /// For a boundary where the exception stays pending and there is no value to give.
  void leave_pending() && {}

 private:
  [[no_unique_address]] Stored value_{};
  [[no_unique_address]] E error_{};
  bool ok_ = true;
};

}  // namespace carafe

/// The value of a `Result`; on failure, returns that failure from the enclosing function.
#define TRY(...)                          \
  ({                                      \
    auto tried_ = (__VA_ARGS__);          \
    if (!tried_.ok()) [[unlikely]]        \
      return std::move(tried_).failure(); \
    std::move(tried_).value();            \
  })
