// What java.lang.Class says about a class itself, its nest and its nesting.
#include <algorithm>

#include "jdk-lib/reflection.h"
#include "jdk-lib/stack_traces.h"
#include "jdk-lib/support.h"
#include "runtime/access.h"
#include "runtime/resolution.h"

namespace carafe::jdk {
namespace {

/// An entry of InnerClasses (JVMS 4.7.6). The last two may be 0.
struct Nesting {
  u16 inner, outer, simple_name;
};

std::vector<Nesting> nestings_of(Class* klass) {
  std::vector<Nesting> all;
  Bytes table = Attributes(klass).find("InnerClasses", kAlways).value_or(Bytes());
  for (size_t at = 2; at + 8 <= table.size(); at += 8) {
    all.push_back({read_u16(&table[at]), read_u16(&table[at + 2]), read_u16(&table[at + 4])});
  }
  return all;
}

bool names(Class* owner, u16 index, Class* klass) {
  return index != 0 && owner->file.class_name(index) == klass->file.name();
}

std::optional<Nesting> own_nesting(Class* klass) {
  for (Nesting nesting : nestings_of(klass)) {
    if (names(klass, nesting.inner, klass)) return nesting;
  }
  return std::nullopt;
}

/// The inner class's word is not enough: the outer one must list the nesting too.
Result<void> check_agreement(Thread& thread, Class* outer, Class* inner) {
  auto agrees = [&](Nesting each) { return names(outer, each.inner, inner) && names(outer, each.outer, outer); };
  if (outer->has_file() && inner->has_file() && std::ranges::any_of(nestings_of(outer), agrees)) return {};
  return raise(thread, errors::kIncompatibleClassChangeError,
               concat(outer->external_name(), " and ", inner->external_name(), " disagree on InnerClasses attribute"));
}

/// The listed classes that can be loaded.
Result<std::vector<Class*>> loadable(Thread& thread, Class* owner, Name attribute, u16 since) {
  std::vector<Class*> classes;
  for (u16 index : Attributes(owner).constants(attribute, since)) {
    Class* klass = resolve_class(thread, owner, index).value_or(nullptr);
    if (pending_is(thread, "java/lang/VirtualMachineError")) return Thrown();
    thread.take_exception();
    if (klass != nullptr && klass->has_file()) classes.push_back(klass);
  }
  return classes;
}

/// Runs `ask(thread, class)` in the VM.
template <class Ask>
auto about(JNIEnv* env, jclass mirror, Ask ask) {
  return in_vm(env, [&](Thread& thread) { return ask(thread, class_of(mirror)); });
}

}  // namespace

JVM_EXPORT jstring JVM_InitClassName(JNIEnv* env, jclass mirror) { return about(env, mirror, binary_name); }

JVM_EXPORT jobjectArray JVM_GetClassInterfaces(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread& thread, Class* klass) {
    Class* of_arrays[] = {known::cloneable_class, known::serializable_class};
    return make_class_array(thread, klass->is_array() ? of_arrays : klass->direct_interfaces);
  });
}

JVM_EXPORT jboolean JVM_IsInterface(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread&, Class* klass) { return klass->is_interface(); });
}

JVM_EXPORT jboolean JVM_IsHiddenClass(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread&, Class* klass) { return klass->has_file() && klass->is_hidden; });
}

JVM_EXPORT jboolean JVM_IsRecord(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread&, Class* klass) { return klass->is_record; });
}

JVM_EXPORT jint JVM_GetClassAccessFlags(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread&, Class* klass) -> jint {
    if (klass->is_primitive()) return kPublic | kAbstract | kFinal;
    return klass->is_array() ? 0 : klass->flags;
  });
}

JVM_EXPORT jint JVM_GetClassFileVersion(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread&, Class* klass) -> jint {
    const ClassIndex& index = (klass->has_file() ? klass : known::object_class)->file.index();
    return static_cast<jint>(u32{index.minor_version} << 16 | index.major_version);
  });
}

JVM_EXPORT jstring JVM_GetClassSignature(JNIEnv* env, jclass mirror) {
  return about(env, mirror,
               [](Thread& thread, Class* klass) { return Attributes(klass->current_edition()).signature(thread); });
}

JVM_EXPORT jbyteArray JVM_GetClassAnnotations(JNIEnv* env, jclass mirror) {
  return about(env, mirror,
               [](Thread& thread, Class* klass) { return Attributes(klass->current_edition()).annotations(thread); });
}

JVM_EXPORT jbyteArray JVM_GetClassTypeAnnotations(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread& thread, Class* klass) {
    return Attributes(klass->current_edition()).type_annotations(thread);
  });
}

JVM_EXPORT jobjectArray JVM_GetDeclaredClasses(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread& thread, Class* klass) -> Result<Object*> {
    std::vector<Class*> members;
    for (Nesting nesting : nestings_of(klass)) {
      if (klass->is_hidden || !names(klass, nesting.outer, klass)) continue;
      members.push_back(TRY(resolve_class(thread, klass, nesting.inner)));
    }
    return make_class_array(thread, members);
  });
}

JVM_EXPORT jclass JVM_GetDeclaringClass(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread& thread, Class* klass) -> Result<Class*> {
    std::optional<Nesting> nesting = own_nesting(klass);
    if (!nesting || nesting->outer == 0) return nullptr;
    Class* outer = TRY(resolve_class(thread, klass, nesting->outer));
    TRY(check_agreement(thread, outer, klass));
    return outer;
  });
}

JVM_EXPORT jstring JVM_GetSimpleBinaryName(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread& thread, Class* klass) -> Result<Object*> {
    std::optional<Nesting> nesting = own_nesting(klass);
    if (!nesting || nesting->simple_name == 0) return nullptr;
    return intern(thread, klass->file.utf8(nesting->simple_name));
  });
}

/// The enclosing class, and the name and descriptor of the method or two nulls.
JVM_EXPORT jobjectArray JVM_GetEnclosingMethodInfo(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread& thread, Class* klass) -> Result<Object*> {
    std::optional<Bytes> enclosing = Attributes(klass).find("EnclosingMethod");
    if (!enclosing) return nullptr;
    Class* outer = TRY(resolve_class(thread, klass, read_u16(enclosing->data())));
    Handle<> name, descriptor;
    if (u16 method = read_u16(enclosing->data() + 2); method != 0) {
      name = thread.handle(TRY(intern(thread, klass->file.name_and_type(method).name)));
      descriptor = thread.handle(TRY(make_string(thread, klass->file.name_and_type(method).descriptor)));
    }
    return make_object_array(thread, {thread.handle(outer->mirror()), name, descriptor});
  });
}

JVM_EXPORT jclass JVM_GetNestHost(JNIEnv* env, jclass mirror) { return about(env, mirror, nest_host_of); }

JVM_EXPORT jboolean JVM_AreNestMates(JNIEnv* env, jclass mirror, jclass other) {
  return about(env, mirror, [&](Thread& thread, Class* klass) -> Result<bool> {
    Class* host = TRY(nest_host_of(thread, klass));
    return host == TRY(nest_host_of(thread, class_of(other)));
  });
}

JVM_EXPORT jobjectArray JVM_GetNestMembers(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread& thread, Class* klass) -> Result<Object*> {
    Class* host = TRY(nest_host_of(thread, klass));
    std::vector<Class*> members = {host}, claimed = TRY(loadable(thread, host, "NestMembers", kJava11));
    for (Class* member : claimed) {
      if (TRY(nest_host_of(thread, member)) == host) members.push_back(member);
    }
    return make_class_array(thread, members);
  });
}

JVM_EXPORT jobjectArray JVM_GetPermittedSubclasses(JNIEnv* env, jclass mirror) {
  return about(env, mirror, [](Thread& thread, Class* klass) -> Result<Object*> {
    if (!Attributes(klass).find("PermittedSubclasses", kJava17)) return nullptr;
    return make_class_array(thread, TRY(loadable(thread, klass, "PermittedSubclasses", kJava17)));
  });
}

}  // namespace carafe::jdk
