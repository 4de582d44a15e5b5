#include "classfile/annotations.h"

#include "classfile/checking.h"

namespace carafe {
namespace {

constexpr std::pair<Name, VmAnnotation> kKnown[] = {
    {"Ljdk/internal/vm/annotation/ForceInline;", kForceInline},
    {"Ljdk/internal/vm/annotation/IntrinsicCandidate;", kIntrinsicCandidate},
    {"Ljdk/internal/vm/annotation/Hidden;", kHidden},
    {"Ljdk/internal/vm/annotation/Stable;", kStable},
    {"Ljdk/internal/vm/annotation/DontInline;", kDontInline},
    {"Ljdk/internal/vm/annotation/Contended;", kContended},
    {"Ljdk/internal/vm/annotation/ChangesCurrentThread;", kChangesCurrentThread},
    {"Ljdk/internal/vm/annotation/ReservedStackAccess;", kReservedStackAccess},
    {"Ljdk/internal/reflect/CallerSensitive;", kCallerSensitive},
    {"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", kScoped},
    {"Ljava/lang/invoke/LambdaForm$Compiled;", kCompiledLambdaForm},
};
constexpr int kMaxNesting = 64;

/// Skips a counted list of element values (JVMS 4.7.16.1), each of which may have a name before it.
bool skip_values(Reader& in, bool named, int depth) {
  for (u32 left = in.u2(); left > 0 && !in.ran_out(); left--) {
    if (named) in.skip(2);
    u8 tag = in.u1();
    if (tag != '[') in.skip(tag == 'e' ? 4 : 2);
    if ((tag == '[' || tag == '@') && (depth == kMaxNesting || !skip_values(in, tag == '@', depth + 1))) return false;
  }
  return !in.ran_out();
}

}  // namespace

u16 vm_annotations(const ClassFile& file, Bytes attribute) {
  Reader in(attribute);
  u16 found = 0;
  for (u32 left = in.u2(); left > 0; left--) {
    u16 type = in.u2();
    if (file.tag(type) != Tag::Utf8 || !skip_values(in, true, 0)) break;
    for (auto [descriptor, annotation] : kKnown) {
      if (file.utf8(type) == descriptor) found |= annotation;
    }
  }
  return found;
}

}  // namespace carafe
