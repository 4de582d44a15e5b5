#include "serviceability/redefinition.h"

#include <algorithm>

#include "base/flags.h"
#include "classfile/parser.h"
#include "cpu/x86_64/adapters.h"
#include "model/class_builder.h"
#include "model/loader.h"
#include "runtime/class_creation.h"
#include "runtime/exceptions.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"
#include "runtime/known.h"
#include "runtime/safepoint.h"
#include "runtime/verification.h"

namespace carafe::tools {
namespace {

using Outcome = Result<void, jvmtiError>;

Outcome require(bool condition, jvmtiError otherwise) { return condition ? Outcome() : Failure{otherwise}; }

std::vector<Name> supertypes_of(const ClassFile& file) {
  std::vector<Name> names = {file.index().super_class != 0 ? file.class_name(file.index().super_class) : ""};
  for (size_t i = 0; i < file.index().interface_count; i++) names.push_back(file.class_name(file.interface(i)));
  return names;
}

/// What the attributes say that must not change, free of the constants' numbers.
std::vector<std::string> fixed_attributes_of(const ClassFile& file) {
  std::vector<std::string> facts;
  for (Name name : {"NestHost", "NestMembers", "PermittedSubclasses"}) {
    Bytes list = file.attribute(name).value_or(Bytes());
    for (size_t at = name == "NestHost" ? 0 : 2; at + 2 <= list.size(); at += 2) {
      if (u16 index = read_u16(&list[at]); file.tag(index) == Tag::Class)
        facts.push_back(concat(name, file.class_name(index)));
    }
  }
  if (file.attribute("Record")) facts.emplace_back("Record");
  std::ranges::sort(facts);
  return facts;
}

template <class Info>
bool is_same_member(const ClassFile& first, const Info& one, const ClassFile& second, const Info& other) {
  return first.utf8(one.name) == second.utf8(other.name) && first.utf8(one.descriptor) == second.utf8(other.descriptor);
}

/// What the JVMTI specification lets a redefinition change. Puts the new file's methods into the class's order.
Outcome match(const Class& klass, const ClassFile& file) {
  const ClassFile& old = klass.file;
  TRY(require(file.name() == old.name(), JVMTI_ERROR_NAMES_DONT_MATCH));
  TRY(require(supertypes_of(file) == supertypes_of(old), JVMTI_ERROR_UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED));
  TRY(require(file.index().flags == old.index().flags, JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED));
  TRY(require(fixed_attributes_of(file) == fixed_attributes_of(old),
              JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED));
  auto is_same_field = [&](const FieldInfo& one, const FieldInfo& other) {
    return one.flags == other.flags && is_same_member(file, one, old, other);
  };
  TRY(require(std::ranges::equal(file.fields(), old.fields(), is_same_field),
              JVMTI_ERROR_UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED));

  std::vector<MethodInfo> ordered(klass.methods.size());
  for (const MethodInfo& info : file.methods()) {
    Method* method = klass.find_method(file.utf8(info.name), file.utf8(info.descriptor), info.key);
    TRY(require(method != nullptr, JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_ADDED));
    TRY(require(method->info->flags == info.flags, JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED));
    ordered[method->slot()] = info;
  }
  TRY(require(file.methods().size() == ordered.size(), JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_DELETED));
  std::ranges::copy(ordered, const_cast<MethodInfo*>(file.methods().data()));
  return {};
}

template <class T>
const T* keep(Class& klass, std::span<const T> values) {
  return static_cast<const T*>(
      std::memcpy(klass.loader->allocate(values.size_bytes()), values.data(), values.size_bytes()));
}

jvmtiError failure_of_linking(const Thread& thread) {
  if (pending_is(thread, errors::kOutOfMemoryError)) return JVMTI_ERROR_OUT_OF_MEMORY;
  return JVMTI_ERROR_FAILS_VERIFICATION;
}

/// A verified edition, which nothing uses yet.
Result<Class*, jvmtiError> prepare(Thread& thread, Occasion occasion, Class& klass, Bytes given) {
  HandleMark mark(thread);
  const Class& current = *klass.current_edition();
  if (occasion == Occasion::Retransformation)
    given = current.before_retransformation != nullptr ? *current.before_retransformation : current.file.bytes();
  Transformation changed = transform(thread, occasion, &klass, *klass.loader, klass.name,
                                     thread.handle(known::mirror_protection_domain.get(klass.mirror())), given);
  auto parsed = parse_class(changed.bytes, {.expected_name = klass.name,
                                            .privileged = klass.loader->is_privileged(),
                                            .preview_enabled = flags.enable_preview});
  if (!parsed.ok()) {
    bool is_of_version = parsed.error().kind == ClassError::Kind::UnsupportedClassVersion;
    return Failure{is_of_version ? JVMTI_ERROR_UNSUPPORTED_VERSION : JVMTI_ERROR_INVALID_CLASS_FORMAT};
  }
  std::vector<u32> index = std::move(parsed).value();
  TRY(match(klass, ClassFile(changed.bytes.data(), reinterpret_cast<const ClassIndex*>(index.data()))));
  if (!link_class(thread, &klass).ok()) return Failure{failure_of_linking(thread)};
  Class* edition = build_edition(
      klass, ClassFile(keep(klass, changed.bytes), reinterpret_cast<const ClassIndex*>(keep<u32>(klass, index))));
  edition->is_trusted = klass.is_trusted && std::ranges::equal(changed.bytes, klass.file.bytes());
  keep_for_retransformation(*edition, changed);
  if (!verify(thread, edition).ok()) return Failure{failure_of_linking(thread)};
  if (!edition->is_trusted) let_read_agents(thread, klass);
  return edition;
}

/// Whether each constant of the first file has the same number in the second. Bytecode libraries see to that.
bool keeps_constants(const ClassFile& old, const ClassFile& file) {
  auto starts = [](Bytes whole, Bytes start) {
    return whole.size() >= start.size() && std::ranges::equal(whole.first(start.size()), start);
  };
  constexpr size_t kBeforeConstants = 10, kAfterConstants = 8;
  auto constants = [](const ClassFile& of) {
    return of.bytes().first(of.index().interfaces - kAfterConstants).subspan(kBeforeConstants);
  };
  auto bootstraps = [](const ClassFile& of) {
    std::optional<Bytes> table = of.attribute("BootstrapMethods");
    return table ? table->subspan(2) : Bytes();
  };
  return starts(constants(file), constants(old)) && starts(bootstraps(file), bootstraps(old));
}

bool has_same_code(const Method& old, const Method& method) {
  auto code = [](const Method& of) { return of.holder->file.attribute(of.info->attributes, "Code").value_or(Bytes()); };
  return std::ranges::equal(code(old), code(method));
}

/// Reflection drops what it has cached of a class when this count changes.
void count_redefinition(Class& klass) {
  static const KnownField<i32> count{offset_of_field(known::mirror_class, "classRedefinedCount")};
  count.set(klass.mirror(), count.get(klass.mirror()) + 1);
  for (Class* subclass = klass.first_subclass; subclass != nullptr; subclass = subclass->next_sibling)
    count_redefinition(*subclass);
}

void install(Thread& thread, std::span<Class* const> editions) {
  VmLock hierarchy(thread, hierarchy_mutex());
  for (Class* edition : editions) {
    Class& klass = *edition->original;
    // A method that has not changed keeps its code, and can still be inlined.
    bool is_comparable = keeps_constants(klass.file, edition->file);
    for (Method& method : edition->methods) {
      const Method& old = klass.methods[method.slot()];
      if (method.info->code != 0 && (old.is_replaced() || !is_comparable || !has_same_code(old, method)))
        give_entries(method);
    }
    klass.newest.release(edition);
  }
  if (hooks.compiler != nullptr) hooks.compiler->agent_acted(thread);
  StopTheWorld world(thread);
  for (Class* edition : editions) {
    for (Method& method : edition->methods) {
      if (method.interpreter_entry != 0) forward(edition->original->methods[method.slot()], method);
    }
    count_redefinition(*edition->original);
  }
}

}  // namespace

bool is_modifiable(const Class* klass) {
  // The VM calls into the frames of that class by their addresses.
  return klass->has_file() && !klass->is_hidden &&
         !(klass->loader->is_boot() && klass->name == "jdk/internal/vm/Continuation");
}

jvmtiError redefine(Thread& thread, Occasion occasion, std::span<const Redefinition> wanted) {
  if (!std::ranges::all_of(wanted, is_modifiable, &Redefinition::klass)) return JVMTI_ERROR_UNMODIFIABLE_CLASS;
  std::vector<Class*> editions;
  auto prepare_all = [&]() -> Outcome {
    for (auto [klass, bytes] : wanted) editions.push_back(TRY(prepare(thread, occasion, *klass, bytes)));
    return {};
  };
  if (Outcome outcome = prepare_all(); !outcome.ok()) return outcome.error();
  install(thread, editions);
  return JVMTI_ERROR_NONE;
}

}  // namespace carafe::tools
