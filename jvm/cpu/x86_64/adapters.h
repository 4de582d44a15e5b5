// Between the two ways of passing arguments. Thread-safe; nothing here reaches a safepoint.
//
// Compiled code uses kJavaConvention. The interpreter pushes arguments, first one first, with a long or double in the
// later of its two slots, and calls. Its callee may leave any stack pointer, and returns the result in rax (a float or
// double in xmm0 as well) with `unused_result_bytes` in rdx.
#pragma once

#include <atomic>
#include <span>

#include "base/text.h"
#include "cpu/x86_64/conventions.h"

namespace carafe {

class Method;

/// Of the two slots that the interpreter pushes a result into.
constexpr int unused_result_bytes(Type result) { return 8 * (2 - slots_of(result)); }

/// A signature as calls see it: one for all the methods that have it.
struct CallShape {
  Name name;  // a letter for each argument, receiver included, then the result's. Narrow arguments count as `I`.
  std::span<const Type> arguments;
  Type result;
  std::atomic<Address> to_compiled;
  std::atomic<Address> to_interpreter;
};

CallShape& shape_of(Method& method);

/// Makes both of the method's entries lead to this code, which takes kJavaConvention.
void enter_through(Method& method, Address compiled_entry);
/// Makes both lead to the interpreter again.
void enter_interpreter(Method& method);

/// Makes both lead to those of another method of the same signature.
void forward(Method& method, Method& replacement);

/// Generates InitialEntries' two linking stubs. They leave a native method to `link_native`, which must reach no
/// safepoint and returns code that takes kJavaConvention.
void generate_linking_stubs(Address (*link_native)(Method& method));

}  // namespace carafe
