// jdk.internal.reflect.ConstantPool, through which annotations are read. Its `constantPoolOop` is the class's mirror.
#include <algorithm>

#include "jdk-lib/reflection.h"
#include "jdk-lib/support.h"
#include "runtime/members.h"
#include "runtime/resolution.h"

namespace carafe::jdk {
namespace {

LibraryClass pool_class("jdk/internal/reflect/ConstantPool");
LibraryField<> pool_owner("constantPoolOop");

using Tags = std::initializer_list<Tag>;
constexpr Tags kMethods = {Tag::Methodref, Tag::InterfaceMethodref};
constexpr Tags kMembers = {Tag::Fieldref, Tag::Methodref, Tag::InterfaceMethodref};

/// Runs `read(thread, owner)`, which gives a Result, if the constant has one of the tags. No tags allow any.
template <class Read>
auto with_constant(JNIEnv* env, jobject pool, jint index, Tags tags, Read read) {
  return in_vm(env, [&](Thread& thread) -> decltype(read(thread, nullptr)) {
    Class* owner = class_of(pool)->current_edition();
    if (index <= 0 || index >= owner->file.index().constant_count) {
      return raise(thread, errors::kIllegalArgumentException, "Constant pool index out of bounds");
    }
    if (tags.size() != 0 && std::ranges::find(tags, owner->file.tag(index)) == tags.end()) {
      return raise(thread, errors::kIllegalArgumentException, "Wrong type at constant pool index");
    }
    return read(thread, owner);
  });
}

template <class T>
T number_at(JNIEnv* env, jobject pool, jint index, Tag tag) {
  return with_constant(env, pool, index, {tag}, [&](Thread&, Class* owner) -> Result<T> {
    if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(owner->file.bits64(index));
    } else {
      return std::bit_cast<T>(owner->file.bits32(index));
    }
  });
}

Result<Class*> class_at(Thread& thread, Class* owner, u32 index, bool load) {
  if (load) return resolve_class(thread, owner, index);
  return find_loaded_class(*owner->loader, owner->file.class_name(index));
}

jobject member_at(JNIEnv* env, jobject pool, jint index, Tags tags, bool load) {
  return with_constant(env, pool, index, tags, [&](Thread& thread, Class* owner) -> Result<Object*> {
    Class* named = TRY(class_at(thread, owner, owner->file.member_class(index), load));
    if (named == nullptr) return nullptr;
    auto [name, descriptor] = owner->file.member(index);
    if (Field* field = lookup_field(named, name, descriptor)) return reflect_field(thread, field);
    if (Method* method = lookup_method(named, name, descriptor)) return reflect_method(thread, method);
    return raise(thread, "java/lang/RuntimeException", concat("Unable to look up ", name, " in target class"));
  });
}

}  // namespace

JVM_EXPORT jobject JVM_GetClassConstantPool(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Thread& thread) -> Result<Handle<>> {
    if (!class_of(mirror)->has_file()) return Handle<>();
    Handle<> pool = TRY(pool_class.allocate(thread));
    pool_owner.set(pool, object_of(mirror));
    return pool;
  });
}

JVM_EXPORT jint JVM_ConstantPoolGetSize(JNIEnv* env, jobject /*self*/, jobject pool) {
  return in_vm(env, [&](Thread&) { return class_of(pool)->current_edition()->file.index().constant_count; });
}

#define POOL_FUNCTION(type, name) \
  JVM_EXPORT type JVM_ConstantPoolGet##name(JNIEnv* env, jobject /*self*/, jobject pool, jint index)

POOL_FUNCTION(jint, IntAt) { return number_at<jint>(env, pool, index, Tag::Integer); }
POOL_FUNCTION(jlong, LongAt) { return number_at<jlong>(env, pool, index, Tag::Long); }
POOL_FUNCTION(jfloat, FloatAt) { return number_at<jfloat>(env, pool, index, Tag::Float); }
POOL_FUNCTION(jdouble, DoubleAt) { return number_at<jdouble>(env, pool, index, Tag::Double); }
POOL_FUNCTION(jobject, MethodAt) { return member_at(env, pool, index, kMethods, true); }
POOL_FUNCTION(jobject, MethodAtIfLoaded) { return member_at(env, pool, index, kMethods, false); }
POOL_FUNCTION(jobject, FieldAt) { return member_at(env, pool, index, {Tag::Fieldref}, true); }
POOL_FUNCTION(jobject, FieldAtIfLoaded) { return member_at(env, pool, index, {Tag::Fieldref}, false); }

POOL_FUNCTION(jbyte, TagAt) {
  return with_constant(env, pool, index, {}, [&](Thread&, Class* owner) {
    return Result<jbyte>(static_cast<jbyte>(owner->file.tag(index)));
  });
}

POOL_FUNCTION(jstring, UTF8At) {
  return with_constant(env, pool, index, {Tag::Utf8},
                       [&](Thread& thread, Class* owner) { return make_string(thread, owner->file.utf8(index)); });
}

POOL_FUNCTION(jstring, StringAt) {
  return with_constant(env, pool, index, {Tag::String},
                       [&](Thread& thread, Class* owner) { return intern(thread, owner->file.text(index)); });
}

POOL_FUNCTION(jclass, ClassAt) {
  return with_constant(env, pool, index, {Tag::Class},
                       [&](Thread& thread, Class* owner) { return class_at(thread, owner, index, true); });
}

POOL_FUNCTION(jclass, ClassAtIfLoaded) {
  return with_constant(env, pool, index, {Tag::Class},
                       [&](Thread& thread, Class* owner) { return class_at(thread, owner, index, false); });
}

POOL_FUNCTION(jint, ClassRefIndexAt) {
  return with_constant(env, pool, index, kMembers,
                       [&](Thread&, Class* owner) { return Result<jint>(owner->file.member_class(index)); });
}

POOL_FUNCTION(jint, NameAndTypeRefIndexAt) {
  return with_constant(env, pool, index, {Tag::Fieldref, Tag::Methodref, Tag::InterfaceMethodref, Tag::InvokeDynamic},
                       [&](Thread&, Class* owner) { return Result<jint>(owner->file.member_name_and_type(index)); });
}

POOL_FUNCTION(jobjectArray, MemberRefInfoAt) {
  return with_constant(env, pool, index, kMembers, [&](Thread& thread, Class* owner) {
    auto [name, descriptor] = owner->file.member(index);
    Name parts[] = {owner->file.class_name(owner->file.member_class(index)), name, descriptor};
    return make_string_array(thread, parts);
  });
}

POOL_FUNCTION(jobjectArray, NameAndTypeRefInfoAt) {
  return with_constant(env, pool, index, {Tag::NameAndType}, [&](Thread& thread, Class* owner) {
    auto [name, descriptor] = owner->file.name_and_type(index);
    Name parts[] = {name, descriptor};
    return make_string_array(thread, parts);
  });
}

}  // namespace carafe::jdk
