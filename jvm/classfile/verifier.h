// Verification by type checking (JVMS 4.10.1), with the static constraints of JVMS 4.9.1.
#pragma once

#include "classfile/parser.h"

namespace carafe {

/// Answers the questions that need other classes. Every name is that of a class or interface, never an array. The
/// name in the file under verification means that very class, even if it is hidden; others are loaded by its loader.
/// A failure leaves a Java exception pending. One verification asks is_assignable once for each pair.
class TypeOracle {
 public:
  /// Loads `to`. If that is an interface the answer is yes, and `from` is not loaded. Otherwise loads `from`, and says
  /// whether it is `to` or a subclass. The names differ, and `to` is not java/lang/Object.
  virtual Result<bool> is_assignable(Name from, Name to) = 0;

  /// Loads the class. Asked only before an array is refused as an instance of it.
  virtual Result<bool> is_interface(Name name) = 0;

  /// Whether `holder` names a superclass of the class under verification, and the member that is found from there
  /// (by field or method lookup, as the descriptor says) is protected and declared in another run-time package.
  /// Loads nothing.
  virtual bool is_protected_elsewhere(Name holder, Name name, Name descriptor) = 0;

 protected:
  ~TypeOracle() = default;
};

/// For files of version 50 and later. A failure is Verify, ClassFormat (a malformed StackMapTable) or Pending.
/// Whether a final class or method is overridden is not checked here.
Result<void, ClassError> verify_class(const ClassFile& file, TypeOracle& oracle);

}  // namespace carafe
