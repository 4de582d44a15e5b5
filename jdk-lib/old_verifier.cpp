// libverify, and the questions that it asks about the class under verification.
#include "jdk-lib/old_verifier.h"

#include <algorithm>

#include "jdk-lib/reflection.h"
#include "jdk-lib/support.h"
#include "os/libraries.h"
#include "runtime/initialization.h"

namespace carafe::jdk {
namespace {

/// The library names it by its mirror, which an edition shares with its class.
thread_local Class* being_verified = nullptr;

/// Metadata does not move, so it can be read while Safe.
Class& class_at(JNIEnv* env, jclass mirror) {
  RunningScope running(thread_of(env));
  return being_verified != nullptr && being_verified->original == class_of(mirror) ? *being_verified
                                                                                   : *class_of(mirror);
}

/// For JVM_ReleaseUTF.
const char* copy_of(Name text) {
  auto* copy = new char[text.size() + 1]();
  text.copy(copy, text.size());
  return copy;
}

const char* member_class_name(const ClassFile& file, jint index) {
  return copy_of(file.class_name(file.member_class(index)));
}

}  // namespace

Result<void> verify_old_class(Thread& thread, Class* klass) {
  using Verifier = jboolean (*)(JNIEnv*, jclass, char* message, jint size, jint major_version);
  constexpr jboolean kUnsound = 0, kSound = 1, kOutOfMemory = 2;
  HandleMark mark(thread);
  jclass mirror = Local(thread, klass->mirror());
  char message[1024] = "";
  std::optional<jboolean> verdict;
  {
    SafeScope safe(thread);
    static void* library = os::load_library(os::library_file(settings().home, "verify")).value_or(nullptr);
    if (library != nullptr) {
      auto verify = reinterpret_cast<Verifier>(os::find_symbol(library, "VerifyClassForMajorVersion"));
      Class* outer = std::exchange(being_verified, klass);
      verdict = verify(env_of(thread), mirror, message, sizeof message, klass->file.index().major_version);
      being_verified = outer;
    }
  }
  if (thread.has_exception()) return Thrown();
  if (!verdict) return raise(thread, errors::kVerifyError, "Could not link verifier");
  if (verdict == kSound) return {};
  if (verdict == kOutOfMemory) return raise(thread, errors::kOutOfMemoryError, message);
  return raise(thread, verdict == kUnsound ? errors::kVerifyError : errors::kClassFormatError, message);
}

JVM_EXPORT jclass JVM_FindClassFromClass(JNIEnv* env, const char* name, jboolean initialize, jclass from) {
  return in_vm(env, [&](Thread& thread) -> Result<Class*> {
    Class* asker = class_of(from);
    Class* klass = asker->file.name() == name ? asker : TRY(load_class(thread, *asker->loader, name));
    if (initialize != 0 && klass->has_file()) TRY(initialize_class(thread, klass));
    return klass;
  });
}

JVM_EXPORT void JVM_ReleaseUTF(const char* text) { delete[] text; }

JVM_EXPORT jboolean JVM_IsSameClassPackage(JNIEnv* env, jclass first, jclass second) {
  return class_at(env, first).package == class_at(env, second).package;
}

JVM_EXPORT const char* JVM_GetClassNameUTF(JNIEnv* env, jclass mirror) {
  const Class& klass = class_at(env, mirror);
  return copy_of(klass.has_file() ? klass.file.name() : klass.name);
}

JVM_EXPORT jint JVM_GetClassCPEntriesCount(JNIEnv* env, jclass mirror) {
  return class_at(env, mirror).file.index().constant_count;
}
JVM_EXPORT jint JVM_GetClassFieldsCount(JNIEnv* env, jclass mirror) {
  return class_at(env, mirror).file.index().field_count;
}
JVM_EXPORT jint JVM_GetClassMethodsCount(JNIEnv* env, jclass mirror) {
  return class_at(env, mirror).file.index().method_count;
}

JVM_EXPORT void JVM_GetClassCPTypes(JNIEnv* env, jclass mirror, u8* tags) {
  const ClassFile& file = class_at(env, mirror).file;
  for (u32 i = 0; i < file.index().constant_count; i++) tags[i] = static_cast<u8>(file.tag(i));
}

JVM_EXPORT jint JVM_GetCPFieldModifiers(JNIEnv* env, jclass mirror, jint index, jclass holder) {
  auto [name, descriptor] = class_at(env, mirror).file.member(index);
  const Field* field = class_at(env, holder).find_field(name, descriptor);
  return field != nullptr ? modifiers_of(*field) : -1;
}

JVM_EXPORT jint JVM_GetCPMethodModifiers(JNIEnv* env, jclass mirror, jint index, jclass holder) {
  auto [name, descriptor] = class_at(env, mirror).file.member(index);
  const Method* method = class_at(env, holder).find_method(name, descriptor);
  return method != nullptr ? modifiers_of(*method) : -1;
}

JVM_EXPORT jint JVM_GetFieldIxModifiers(JNIEnv* env, jclass mirror, jint index) {
  return modifiers_of(class_at(env, mirror).fields[index]);
}

#define ABOUT_CONSTANT(name, answer)                                                    \
  JVM_EXPORT const char* JVM_GetCP##name##UTF(JNIEnv* env, jclass mirror, jint index) { \
    const ClassFile& file = class_at(env, mirror).file;                                 \
    return answer;                                                                      \
  }

ABOUT_CONSTANT(ClassName, copy_of(file.class_name(index)))
ABOUT_CONSTANT(FieldClassName, member_class_name(file, index))
ABOUT_CONSTANT(MethodClassName, member_class_name(file, index))
ABOUT_CONSTANT(MethodName, copy_of(file.member(index).name))
ABOUT_CONSTANT(FieldSignature, copy_of(file.member(index).descriptor))
ABOUT_CONSTANT(MethodSignature, copy_of(file.member(index).descriptor))

#define ABOUT_METHOD(type, name, answer)                               \
  JVM_EXPORT type JVM_##name(JNIEnv* env, jclass mirror, jint index) { \
    const Method& method = class_at(env, mirror).methods[index];       \
    return answer;                                                     \
  }

ABOUT_METHOD(const char*, GetMethodIxNameUTF, copy_of(method.name()))
ABOUT_METHOD(const char*, GetMethodIxSignatureUTF, copy_of(method.descriptor()))
ABOUT_METHOD(jint, GetMethodIxModifiers, modifiers_of(method))
ABOUT_METHOD(jint, GetMethodIxArgsSize, method.argument_slots)
ABOUT_METHOD(jint, GetMethodIxLocalsCount, method.info->max_locals)
ABOUT_METHOD(jint, GetMethodIxMaxStack, method.info->max_stack)
ABOUT_METHOD(jint, GetMethodIxByteCodeLength, method.info->code_length)
ABOUT_METHOD(jint, GetMethodIxExceptionTableLength,
             method.info->code != 0 ? method.holder->file.handler_count(*method.info) : 0)
ABOUT_METHOD(jint, GetMethodIxExceptionsCount,
             static_cast<jint>(Attributes(&method).constants("Exceptions", kAlways).size()))
ABOUT_METHOD(jboolean, IsConstructorIx, method.is_constructor())

JVM_EXPORT jboolean JVM_IsVMGeneratedMethodIx(JNIEnv* /*env*/, jclass /*mirror*/, jint /*index*/) { return JNI_FALSE; }

JVM_EXPORT void JVM_GetMethodIxByteCode(JNIEnv* env, jclass mirror, jint index, u8* code) {
  const Class& klass = class_at(env, mirror);
  std::ranges::copy(klass.file.code(*klass.methods[index].info), code);
}

JVM_EXPORT void JVM_GetMethodIxExceptionIndexes(JNIEnv* env, jclass mirror, jint index, u16* constants) {
  std::ranges::copy(Attributes(&class_at(env, mirror).methods[index]).constants("Exceptions", kAlways), constants);
}

JVM_EXPORT void JVM_GetMethodIxExceptionTableEntry(JNIEnv* env, jclass mirror, jint index, jint entry, jint* parts) {
  const Class& klass = class_at(env, mirror);
  ExceptionHandler handler = klass.file.handler(*klass.methods[index].info, entry);
  std::ranges::copy(std::initializer_list<jint>{handler.start, handler.end, handler.target, handler.catch_type}, parts);
}

}  // namespace carafe::jdk
