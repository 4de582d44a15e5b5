// Method, Constructor, Field, Parameter and RecordComponent.
#include "jdk-lib/reflection.h"

#include "classfile/descriptor.h"
#include "jdk-lib/support.h"
#include "runtime/initialization.h"
#include "runtime/resolution.h"

namespace carafe::jdk {
namespace {

/// The three classes declare these alike, but each for itself.
struct Reflected {
  explicit constexpr Reflected(Name class_name) : klass(class_name) {}

  LibraryClass klass;
  LibraryField<> holder{"clazz"}, name{"name"}, signature{"signature"}, annotations{"annotations"};
  LibraryField<i32> slot{"slot"}, modifiers{"modifiers"};
  LibraryField<> parameters{"parameterTypes"}, exceptions{"exceptionTypes"},
      parameter_annotations{"parameterAnnotations"};
};

constinit Reflected methods("java/lang/reflect/Method"), constructors("java/lang/reflect/Constructor"),
    fields("java/lang/reflect/Field"), components("java/lang/reflect/RecordComponent");
LibraryField<> method_result("returnType"), method_default("annotationDefault"), field_type("type"),
    component_type("type"), component_accessor("accessor"), component_type_annotations("typeAnnotations");
LibraryField<bool> field_is_trusted("trustedFinal");
LibraryClass parameter_class("java/lang/reflect/Parameter");

Result<Handle<>> make_reflected(Thread& thread, Reflected& kind, Class* holder, const Attributes& attributes) {
  Handle<> object = TRY(kind.klass.allocate(thread));
  kind.holder.set(object, holder->mirror());
  kind.signature.set(object, TRY(attributes.signature(thread)));
  kind.annotations.set(object, TRY(attributes.annotations(thread)));
  return object;
}

template <class Member>
Result<Handle<>> make_member(Thread& thread, Reflected& kind, const Member* member) {
  Handle<> object = TRY(make_reflected(thread, kind, member->holder, Attributes(current_edition(member))));
  kind.slot.set(object, static_cast<i32>(member->slot()));
  kind.modifiers.set(object, modifiers_of(*member));
  return object;
}

Result<Object*> type_mirror(Thread& thread, Class* from, Name descriptor) {
  return TRY(load_type(thread, *from->loader, descriptor))->mirror();
}

template <class Member, class Predicate>
Result<Object*> declared(Thread& thread, jclass mirror, std::span<Member> Class::*members, Reflected& kind,
                         Result<Object*> (*reflect)(Thread&, Member*), bool public_only, Predicate is_wanted) {
  Class* klass = class_of(mirror);
  if (klass->has_file()) TRY(link_class(thread, klass));
  std::vector<Member*> chosen;
  for (Member& member : klass->*members) {
    if ((!public_only || member.is(kPublic)) && is_wanted(member)) chosen.push_back(&member);
  }
  return make_array(thread, TRY(kind.klass.get(thread)), chosen,
                    [&](Member* member) { return reflect(thread, member); });
}

/// `entry` is a record_component_info (JVMS 4.7.30).
Result<Handle<>> reflect_component(Thread& thread, Class* record, const u8* entry) {
  Name name = record->file.utf8(read_u16(entry)), descriptor = record->file.utf8(read_u16(entry + 2));
  Attributes attributes(record, entry + 4 - record->file.bytes().data());
  Handle<> object = TRY(make_reflected(thread, components, record, attributes));
  components.name.set(object, TRY(intern(thread, name)));
  component_type.set(object, TRY(type_mirror(thread, record, descriptor)));
  component_type_annotations.set(object, TRY(attributes.type_annotations(thread)));
  if (Method* accessor = record->find_method(name, concat("()", descriptor))) {
    component_accessor.set(object, TRY(reflect_method(thread, accessor)));
  }
  return object;
}

/// `entry` is a name and flags (JVMS 4.7.24).
Result<Handle<>> reflect_parameter(Thread& thread, Handle<> executable, const u8* entry, i32 position) {
  const ClassFile& file = reflected_method(executable.get())->holder->current_edition()->file;
  u16 index = read_u16(entry);
  if (index >= file.index().constant_count) {
    return raise(thread, errors::kIllegalArgumentException, "Constant pool index out of bounds");
  }
  if (index != 0 && file.tag(index) != Tag::Utf8) {
    return raise(thread, errors::kIllegalArgumentException, "Wrong type at constant pool index");
  }
  Handle<> name = thread.handle(index != 0 ? TRY(intern(thread, file.utf8(index))) : nullptr);
  return construct(thread, TRY(parameter_class.get(thread)), "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V",
                   {name, i32{read_u16(entry + 2)}, executable, position});
}

}  // namespace

std::optional<Bytes> Attributes::find(Name name, u16 since) const {
  if (!class_->has_file() || class_->file.index().major_version < since) return std::nullopt;
  return class_->file.attribute(table_, name);
}

std::vector<u16> Attributes::constants(Name name, u16 since) const {
  std::vector<u16> indexes;
  Bytes list = find(name, since).value_or(Bytes());
  for (size_t at = 2; at + 2 <= list.size(); at += 2) indexes.push_back(read_u16(&list[at]));
  return indexes;
}

Result<Object*> Attributes::byte_array(Thread& thread, Name name) const { return make_byte_array(thread, find(name)); }

Result<Object*> Attributes::signature(Thread& thread) const {
  std::optional<Bytes> index = find("Signature");
  if (!index) return nullptr;
  return make_string(thread, class_->file.utf8(read_u16(index->data())));
}

Result<Object*> reflect_method(Thread& thread, Method* method) {
  HandleMark mark(thread);
  method = current_edition(method);
  Class* holder = method->holder;
  Attributes attributes(method);
  Reflected& kind = method->is_constructor() ? constructors : methods;
  Handle<> object = TRY(make_member(thread, kind, method));
  std::vector<Class*> parameters, exceptions;
  for (Name parameter : Parameters(method->descriptor())) {
    parameters.push_back(TRY(load_type(thread, *holder->loader, parameter)));
  }
  for (u16 index : attributes.constants("Exceptions", kAlways)) {
    exceptions.push_back(TRY(load_class(thread, *holder->loader, holder->file.class_name(index))));
  }
  kind.parameters.set(object, TRY(make_class_array(thread, parameters)));
  kind.exceptions.set(object, TRY(make_class_array(thread, exceptions)));
  kind.parameter_annotations.set(object, TRY(attributes.byte_array(thread, "RuntimeVisibleParameterAnnotations")));
  if (method->is_constructor()) return object.get();
  kind.name.set(object, TRY(intern(thread, method->name())));
  method_result.set(object, TRY(type_mirror(thread, holder, result_descriptor(method->descriptor()))));
  method_default.set(object, TRY(attributes.byte_array(thread, "AnnotationDefault")));
  return object.get();
}

Result<Object*> reflect_field(Thread& thread, Field* field) {
  HandleMark mark(thread);
  Handle<> object = TRY(make_member(thread, fields, field));
  fields.name.set(object, TRY(intern(thread, field->name())));
  field_type.set(object, TRY(type_mirror(thread, field->holder, field->descriptor())));
  field_is_trusted.set(object, field->is_trusted_final());
  return object.get();
}

Method* reflected_method(Object* executable) {
  Reflected& kind = executable->klass()->name == "java/lang/reflect/Method" ? methods : constructors;
  return &class_of_mirror(kind.holder.get(executable))->methods[kind.slot.get(executable)];
}

Field* reflected_field(Object* field) {
  return &class_of_mirror(fields.holder.get(field))->fields[fields.slot.get(field)];
}

JVM_EXPORT jobjectArray JVM_GetClassDeclaredMethods(JNIEnv* env, jclass mirror, jboolean public_only) {
  return in_vm(env, [&](Thread& thread) {
    return declared(thread, mirror, &Class::methods, methods, reflect_method, public_only != 0,
                    [](const Method& method) { return !method.name().starts_with('<'); });
  });
}

JVM_EXPORT jobjectArray JVM_GetClassDeclaredConstructors(JNIEnv* env, jclass mirror, jboolean public_only) {
  return in_vm(env, [&](Thread& thread) {
    return declared(thread, mirror, &Class::methods, constructors, reflect_method, public_only != 0,
                    [](const Method& method) { return method.is_constructor(); });
  });
}

JVM_EXPORT jobjectArray JVM_GetClassDeclaredFields(JNIEnv* env, jclass mirror, jboolean public_only) {
  return in_vm(env, [&](Thread& thread) {
    return declared(thread, mirror, &Class::fields, fields, reflect_field, public_only != 0,
                    [](const Field&) { return true; });
  });
}

JVM_EXPORT jbyteArray JVM_GetFieldTypeAnnotations(JNIEnv* env, jobject field) {
  return in_vm(env, [&](Thread& thread) {
    return Attributes(current_edition(reflected_field(object_of(field)))).type_annotations(thread);
  });
}

JVM_EXPORT jbyteArray JVM_GetMethodTypeAnnotations(JNIEnv* env, jobject method) {
  return in_vm(env, [&](Thread& thread) {
    return Attributes(current_edition(reflected_method(object_of(method)))).type_annotations(thread);
  });
}

JVM_EXPORT jobjectArray JVM_GetMethodParameters(JNIEnv* env, jobject executable) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    std::optional<Bytes> table =
        Attributes(current_edition(reflected_method(object_of(executable)))).find("MethodParameters", kAlways);
    if (!table) return nullptr;
    std::vector<const u8*> entries;
    for (size_t at = 1; at + 4 <= table->size(); at += 4) entries.push_back(&(*table)[at]);
    i32 position = 0;
    return make_array(thread, TRY(parameter_class.get(thread)), entries, [&](const u8* entry) {
      return reflect_parameter(thread, handle_of(executable), entry, position++);
    });
  });
}

JVM_EXPORT jobjectArray JVM_GetRecordComponents(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    Class* record = class_of(mirror)->current_edition();
    std::optional<Bytes> table = Attributes(record).find("Record");
    if (!record->is_record || !table) return nullptr;
    std::vector<const u8*> entries(read_u16(table->data()));
    const u8* at = table->data() + 2;
    for (const u8*& entry : entries) {
      entry = at;
      at += 6;
      for (u16 left = read_u16(entry + 4); left > 0; left--) at += 6 + read_u32(at + 2);
    }
    return make_array(thread, TRY(components.klass.get(thread)), entries,
                      [&](const u8* entry) { return reflect_component(thread, record, entry); });
  });
}

}  // namespace carafe::jdk
