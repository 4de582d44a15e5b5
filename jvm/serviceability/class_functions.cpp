// JVMTI's functions on classes, their members, modules and objects.
#include <algorithm>

#include "model/loader.h"
#include "runtime/class_creation.h"
#include "runtime/class_loading.h"
#include "runtime/known.h"
#include "runtime/monitors.h"
#include "serviceability/redefinition.h"

namespace carafe::tools {
namespace {

Class* class_or_null(jclass mirror) {
  return is_instance(object_of(mirror), known::mirror_class) ? class_of(mirror) : nullptr;
}

/// Runs `ask(thread, class)`.
template <class Ask>
jvmtiError about(jclass mirror, Ask ask) {
  return served([&](Thread& thread) {
    Class* klass = class_or_null(mirror);
    return klass != nullptr ? ask(thread, *klass) : JVMTI_ERROR_INVALID_CLASS;
  });
}

/// Runs `ask(method)` on its current edition.
template <class Ask>
jvmtiError about(jmethodID id, Ask ask) {
  auto* method = reinterpret_cast<Method*>(id);
  if (method == nullptr) return JVMTI_ERROR_INVALID_METHODID;
  return ask(method->polymorphic != Polymorphic::No ? *method
                                                    : method->holder->current_edition()->methods[method->slot()]);
}

template <class Ask>
jvmtiError about_code(jmethodID id, Ask ask) {
  return about(id, [&](Method& method) {
    return method.is(kNative) ? JVMTI_ERROR_NATIVE_METHOD : ask(method, method.holder->file);
  });
}

void give_signature(const ClassFile& file, u32 attributes, char** out) {
  if (out != nullptr) *out = nullptr;
  if (std::optional<Bytes> index = file.attribute(attributes, "Signature"))
    give_text(file.utf8(read_u16(index->data())), out);
}

template <class Member>
jvmtiError give_names(const Member& member, char** name, char** descriptor, char** signature) {
  give_text(member.name(), name);
  give_text(member.descriptor(), descriptor);
  give_signature(member.holder->file, member.info->attributes, signature);
  return JVMTI_ERROR_NONE;
}

/// With their array classes.
jvmtiError give_classes(Thread& thread, std::vector<Class*> classes, jint* count, jclass** out) {
  for (size_t i = 0; i < classes.size(); i++) {
    if (Class* array = classes[i]->array_class.acquire()) classes.push_back(array);
  }
  std::erase_if(classes, [](const Class* klass) { return klass->is_primitive(); });
  return give_all(classes, count, out, [&](Class* klass) -> jclass { return Local(thread, klass->mirror()); });
}

std::vector<Class*> primitive_classes() {
#define X(name, ...) known::primitive_class(Type::name),
  return {CARAFE_PRIMITIVES(X)};
#undef X
}

jvmtiError change_classes(jvmtiEnv* env, Occasion occasion, jint count,
                          const std::function<jvmtiClassDefinition(jint)>& at) {
  const jvmtiCapabilities& can = Environment::of(env).capabilities;
  if ((occasion == Occasion::Redefinition ? can.can_redefine_classes : can.can_retransform_classes) == 0)
    return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  return served([&](Thread& thread) {
    std::vector<Redefinition> wanted;
    for (jint i = 0; i < count; i++) {
      auto [mirror, size, bytes] = at(i);
      if (class_or_null(mirror) == nullptr) return JVMTI_ERROR_INVALID_CLASS;
      if (size < 0) return JVMTI_ERROR_INVALID_CLASS_FORMAT;
      wanted.push_back({class_of(mirror), {bytes, static_cast<size_t>(size)}});
    }
    return redefine(thread, occasion, wanted);
  });
}

jint status_of(const Class& klass) {
  if (!klass.has_file()) return klass.is_array() ? JVMTI_CLASS_STATUS_ARRAY : JVMTI_CLASS_STATUS_PRIMITIVE;
  return (klass.is_linked() ? JVMTI_CLASS_STATUS_VERIFIED | JVMTI_CLASS_STATUS_PREPARED : 0) |
         (klass.is_initialized() ? JVMTI_CLASS_STATUS_INITIALIZED : 0) |
         (klass.state == ClassState::Failed ? JVMTI_CLASS_STATUS_ERROR : 0);
}

jvmtiError give_variables(const Method& method, const ClassFile& file, jint* count, jvmtiLocalVariableEntry** out) {
  constexpr size_t kEntrySize = 10;  // JVMS 4.7.13 and 4.7.14
  if (method.is(kAbstract) || !file.attribute(file.code_attributes(*method.info), "LocalVariableTable"))
    return JVMTI_ERROR_ABSENT_INFORMATION;
  auto entries_of = [&](Name attribute) {
    std::vector<const u8*> entries;
    file.for_each_attribute(file.code_attributes(*method.info), attribute, [&](Bytes table) {
      for (size_t at = 2; at + kEntrySize <= table.size(); at += kEntrySize) entries.push_back(&table[at]);
    });
    return entries;
  };
  std::vector<const u8*> generic = entries_of("LocalVariableTypeTable");
  return give_all(entries_of("LocalVariableTable"), count, out, [&](const u8* entry) {
    jvmtiLocalVariableEntry variable = {read_u16(entry), read_u16(entry + 2), nullptr, nullptr,
                                        nullptr,         read_u16(entry + 8)};
    give_text(file.utf8(read_u16(entry + 4)), &variable.name);
    give_text(file.utf8(read_u16(entry + 6)), &variable.signature);
    auto same = std::ranges::find_if(generic, [&](const u8* each) {
      return read_u32(each) == read_u32(entry) && read_u16(each + 8) == variable.slot;
    });
    if (same != generic.end()) give_text(file.utf8(read_u16(*same + 6)), &variable.generic_signature);
    return variable;
  });
}

void add_member_functions(jvmtiInterface_1_& table) {
  table.GetMethodName = [](jvmtiEnv*, jmethodID id, char** name, char** descriptor, char** signature) {
    return about(id, [&](Method& method) { return give_names(method, name, descriptor, signature); });
  };
  table.GetMethodDeclaringClass = [](jvmtiEnv*, jmethodID id, jclass* out) {
    return about(id, [&](Method& method) {
      return served([&](Thread& thread) { return give(Local(thread, method.holder->mirror()), out); });
    });
  };
  table.GetMethodModifiers = [](jvmtiEnv*, jmethodID id, jint* out) {
    return about(id, [&](Method& method) { return give(method.flags, out); });
  };
  table.IsMethodNative = [](jvmtiEnv*, jmethodID id, jboolean* out) {
    return about(id, [&](Method& method) { return give(method.is(kNative), out); });
  };
  table.IsMethodSynthetic = [](jvmtiEnv*, jmethodID id, jboolean* out) {
    return about(id, [&](Method& method) { return give(method.is(kSynthetic), out); });
  };
  table.GetMaxLocals = [](jvmtiEnv*, jmethodID id, jint* out) {
    return about_code(id, [&](Method& method, auto&) { return give(method.max_locals, out); });
  };
  table.GetArgumentsSize = [](jvmtiEnv*, jmethodID id, jint* out) {
    return about_code(id, [&](Method& method, auto&) { return give(method.argument_slots, out); });
  };
  table.GetBytecodes = [](jvmtiEnv*, jmethodID id, jint* count, unsigned char** out) {
    return about_code(id, [&](Method& method, const ClassFile& file) {
      return give_all(file.code(*method.info), count, out, std::identity());
    });
  };
  table.GetLineNumberTable = [](jvmtiEnv*, jmethodID id, jint* count, jvmtiLineNumberEntry** out) {
    return about_code(id, [&](Method& method, const ClassFile& file) {
      if (method.is(kAbstract)) return JVMTI_ERROR_ABSENT_INFORMATION;
      std::vector<jvmtiLineNumberEntry> lines;
      file.for_each_attribute(file.code_attributes(*method.info), "LineNumberTable", [&](Bytes entries) {
        for (size_t at = 2; at < entries.size(); at += 4)
          lines.push_back({read_u16(&entries[at]), read_u16(&entries[at + 2])});
      });
      return lines.empty() ? JVMTI_ERROR_ABSENT_INFORMATION : give_all(lines, count, out, std::identity());
    });
  };
  table.GetMethodLocation = [](jvmtiEnv*, jmethodID id, jlocation* start, jlocation* end) {
    return about_code(id, [&](Method& method, auto&) {
      return std::max(give(method.is(kAbstract) ? -1 : 0, start), give(method.info->code_length - 1, end));
    });
  };
  table.IsMethodObsolete = [](jvmtiEnv*, jmethodID id, jboolean* out) {
    return about(id, [&](Method&) { return give(JNI_FALSE, out); });
  };
  table.GetLocalVariableTable = [](jvmtiEnv*, jmethodID id, jint* count, jvmtiLocalVariableEntry** out) {
    return about_code(id,
                      [&](Method& method, const ClassFile& file) { return give_variables(method, file, count, out); });
  };
  table.GetFieldDeclaringClass = [](jvmtiEnv*, jclass, jfieldID id, jclass* out) {
    return served(
        [&](Thread& thread) { return give(Local(thread, reinterpret_cast<Field*>(id)->holder->mirror()), out); });
  };
  table.GetFieldName = [](jvmtiEnv*, jclass, jfieldID id, char** name, char** descriptor, char** signature) {
    return id != nullptr ? give_names(*reinterpret_cast<Field*>(id), name, descriptor, signature)
                         : JVMTI_ERROR_INVALID_FIELDID;
  };
  table.GetFieldModifiers = [](jvmtiEnv*, jclass, jfieldID id, jint* out) {
    return id != nullptr ? give(reinterpret_cast<Field*>(id)->info->flags, out) : JVMTI_ERROR_INVALID_FIELDID;
  };
  table.IsFieldSynthetic = [](jvmtiEnv*, jclass, jfieldID id, jboolean* out) {
    return id != nullptr ? give(reinterpret_cast<Field*>(id)->is(kSynthetic), out) : JVMTI_ERROR_INVALID_FIELDID;
  };
}

void add_questions(jvmtiInterface_1_& table) {
  table.GetClassSignature = [](jvmtiEnv*, jclass mirror, char** descriptor, char** signature) {
    return about(mirror, [&](Thread&, Class& klass) {
      std::string text = klass.descriptor();
      if (klass.element()->is_hidden) text[text.rfind('+')] = '.';
      give_text(text, descriptor);
      if (signature != nullptr) *signature = nullptr;
      if (klass.has_file()) give_signature(klass.file, klass.file.index().attributes, signature);
      return JVMTI_ERROR_NONE;
    });
  };
  table.GetSourceFileName = [](jvmtiEnv*, jclass mirror, char** out) {
    return about(mirror, [&](Thread&, Class& klass) {
      const ClassFile& file = klass.current_edition()->file;
      if (!klass.has_file() || file.index().source_file == 0) return JVMTI_ERROR_ABSENT_INFORMATION;
      give_text(file.utf8(file.index().source_file), out);
      return JVMTI_ERROR_NONE;
    });
  };
  table.GetSourceDebugExtension = [](jvmtiEnv*, jclass mirror, char** out) {
    return about(mirror, [&](Thread&, Class& klass) {
      std::optional<Bytes> text =
          klass.has_file() ? klass.current_edition()->file.attribute("SourceDebugExtension") : std::nullopt;
      if (text) give_text({reinterpret_cast<const char*>(text->data()), text->size()}, out);
      return text ? JVMTI_ERROR_NONE : JVMTI_ERROR_ABSENT_INFORMATION;
    });
  };
  table.GetClassVersionNumbers = [](jvmtiEnv*, jclass mirror, jint* minor, jint* major) {
    return about(mirror, [&](Thread&, Class& klass) {
      return klass.has_file() ? std::max(give(klass.file.index().minor_version, minor),
                                         give(klass.file.index().major_version, major))
                              : JVMTI_ERROR_ABSENT_INFORMATION;
    });
  };
  table.GetClassStatus = [](jvmtiEnv*, jclass mirror, jint* out) {
    return about(mirror, [&](Thread&, Class& klass) { return give(status_of(klass), out); });
  };
  table.GetClassModifiers = [](jvmtiEnv*, jclass mirror, jint* out) {
    return about(mirror,
                 [&](Thread&, Class& klass) { return give(modifiers_of(&klass) | (klass.flags & kSuper), out); });
  };
  table.IsInterface = [](jvmtiEnv*, jclass mirror, jboolean* out) {
    return about(mirror, [&](Thread&, Class& klass) { return give(klass.is_interface(), out); });
  };
  table.IsArrayClass = [](jvmtiEnv*, jclass mirror, jboolean* out) {
    return about(mirror, [&](Thread&, Class& klass) { return give(klass.is_array(), out); });
  };
  table.IsModifiableClass = [](jvmtiEnv*, jclass mirror, jboolean* out) {
    return about(mirror, [&](Thread&, Class& klass) { return give(is_modifiable(&klass), out); });
  };
  table.GetClassLoader = [](jvmtiEnv*, jclass mirror, jobject* out) {
    return about(mirror,
                 [&](Thread& thread, Class& klass) { return give(Local(thread, klass.loader->object()), out); });
  };
  table.GetClassMethods = [](jvmtiEnv*, jclass mirror, jint* count, jmethodID** out) {
    return about(mirror, [&](Thread&, Class& klass) {
      return klass.is_linked() ? give_all(klass.methods, count, out, [](Method& method) { return id_of(&method); })
                               : JVMTI_ERROR_CLASS_NOT_PREPARED;
    });
  };
  table.GetClassFields = [](jvmtiEnv*, jclass mirror, jint* count, jfieldID** out) {
    return about(mirror, [&](Thread&, Class& klass) {
      return klass.is_linked()
                 ? give_all(klass.fields, count, out, [](Field& field) { return reinterpret_cast<jfieldID>(&field); })
                 : JVMTI_ERROR_CLASS_NOT_PREPARED;
    });
  };
  table.GetImplementedInterfaces = [](jvmtiEnv*, jclass mirror, jint* count, jclass** out) {
    return about(mirror, [&](Thread& thread, Class& klass) {
      return give_all(klass.direct_interfaces.first(klass.has_file() ? klass.direct_interfaces.size() : 0), count, out,
                      [&](Class* each) -> jclass { return Local(thread, each->mirror()); });
    });
  };
}

}  // namespace

void add_class_functions(jvmtiInterface_1_& table) {
  add_member_functions(table);
  add_questions(table);
  table.RedefineClasses = [](jvmtiEnv* env, jint count, const jvmtiClassDefinition* definitions) {
    return change_classes(env, Occasion::Redefinition, count, [&](jint i) { return definitions[i]; });
  };
  table.RetransformClasses = [](jvmtiEnv* env, jint count, const jclass* classes) {
    return change_classes(env, Occasion::Retransformation, count, [&](jint i) {
      return jvmtiClassDefinition{classes[i], 0, nullptr};
    });
  };
  table.GetLoadedClasses = [](jvmtiEnv*, jint* count, jclass** out) {
    return served([&](Thread& thread) {
      std::vector<Class*> classes = primitive_classes();
      Loader::for_each(
          [&](Loader& loader) { std::ranges::copy(loader.defined_classes(), std::back_inserter(classes)); });
      return give_classes(thread, std::move(classes), count, out);
    });
  };
  table.GetClassLoaderClasses = [](jvmtiEnv*, jobject loader, jint* count, jclass** out) {
    return served([&](Thread& thread) {
      std::vector<Class*> classes = primitive_classes();
      std::ranges::copy(loader_of(object_of(loader)).recorded_classes(), std::back_inserter(classes));
      return give_classes(thread, std::move(classes), count, out);
    });
  };
  table.GetAllModules = [](jvmtiEnv*, jint* count, jobject** out) {
    return served([&](Thread& thread) {
      std::vector<Module*> modules;
      Loader::for_each([&](Loader& loader) {
        std::ranges::copy(loader.modules(), std::back_inserter(modules));
        modules.push_back(&loader.unnamed_module());
      });
      std::erase_if(modules, [](Module* each) { return each->object == nullptr; });
      return give_all(modules, count, out, [&](Module* each) -> jobject { return Local(thread, *each->object); });
    });
  };
  table.GetNamedModule = [](jvmtiEnv*, jobject loader, const char* name, jobject* out) {
    return served([&](Thread& thread) {
      Package* package = loader_of(object_of(loader)).find_package(name);
      return give(
          Local(thread, package != nullptr && package->module->is_named() ? Handle<>::at(package->module->object).get()
                                                                          : nullptr),
          out);
    });
  };
  table.GetObjectSize = [](jvmtiEnv*, jobject object, jlong* out) {
    return served([&](Thread&) {
      return object_of(object) != nullptr
                 ? give(static_cast<jlong>(size_of(object_of(object), object_of(object)->klass())), out)
                 : JVMTI_ERROR_INVALID_OBJECT;
    });
  };
  table.GetObjectHashCode = [](jvmtiEnv*, jobject object, jint* out) {
    return served([&](Thread& thread) {
      return object_of(object) != nullptr ? give(identity_hash(thread, object_of(object)), out)
                                          : JVMTI_ERROR_INVALID_OBJECT;
    });
  };
}

}  // namespace carafe::tools
