// Format checking (JVMS 4.8) and indexing of a class file.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "classfile/class_file.h"

namespace carafe {

/// A LinkageError to raise.
struct ClassError {
  enum class Kind : u8 { ClassFormat, UnsupportedClassVersion, NoClassDefFound, Verify, Pending } kind;
  std::string message;  // empty for Pending: asking for a type left a Java exception on the thread
};

struct ParseOptions {
  Name expected_name;       // for messages; empty if unknown. The caller compares it with the real name.
  bool trusted = false;     // from the runtime image: names, descriptors and flags need no checking
  bool privileged = false;  // its VmAnnotations count
  bool preview_enabled = false;
};

/// The words of a ClassIndex and what follows it, to be copied to wherever the class will live.
Result<std::vector<u32>, ClassError> parse_class(Bytes bytes, const ParseOptions& options);

}  // namespace carafe
