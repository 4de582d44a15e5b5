// String concatenation, as a static method on java.lang.StringConcatHelper: add up the length, then fill one array
// from its end. Sites with the same recipe and erased type share the method.
#include <algorithm>
#include <mutex>

#include "classfile/class_writer.h"
#include "classfile/descriptor.h"
#include "jdk-lib/call_sites/call_sites.h"
#include "runtime/access.h"
#include "runtime/class_loading.h"
#include "runtime/initialization.h"

namespace carafe::jdk {
namespace {

constexpr Name kHelper = "java/lang/StringConcatHelper", kString = "Ljava/lang/String;";
constexpr char kArgumentTag = '\1', kConstantTag = '\2';
constexpr int kMostSlots = 200;

struct Operand {
  Name prefix;
  Name descriptor;  // as the helper takes it
  int local;
};

/// The length in the low half, and in the high half whether any character needs UTF-16.
u64 length_and_coder(Name recipe) {
  std::u16string text = decode_modified_utf8(recipe);
  bool is_wide = std::ranges::any_of(text, [](char16_t unit) { return unit > 0xFF; });
  return (text.size() - std::ranges::count(text, kArgumentTag)) | (is_wide ? u64{1} << 32 : 0);
}

std::vector<u8> write_class(Name descriptor, Name recipe) {
  ClassWriter writer(kFinal | kSuper | kSynthetic, "java/lang/String$$StringConcat");
  auto call = [&](Name name, const std::string& type) { writer.with_member(Op::invokestatic, kHelper, name, type); };
  auto load = [&](const Operand& operand) { writer.load(type_of(operand.descriptor[0]), operand.local); };
  auto prepend = [&](Name value, Name prefix) {
    writer.load_string(prefix);
    call("prepend", concat("(J[B", value, kString, ")J"));
  };
  writer.begin_method(kStatic, kAdapterName, descriptor);

  std::vector<Operand> operands;
  Name suffix = recipe;
  int local = 0;
  for (Name parameter : Parameters(descriptor)) {
    Type type = type_of(parameter[0]);
    operands.push_back({suffix.substr(0, suffix.find(kArgumentTag)), parameter, local});
    suffix.remove_prefix(operands.back().prefix.size() + 1);
    if (type == Type::Reference || is_floating(type)) {
      writer.load(type, local);
      call("stringOf", concat('(', parameter, ')', kString));
      writer.store(Type::Reference, local);
      operands.back().descriptor = kString;
    }
    local += slots_of(type);
  }

  int array = local, index = local + 1;
  writer.load_long(length_and_coder(recipe));
  for (const Operand& operand : operands) {
    load(operand);
    call("mix", concat("(J", operand.descriptor, ")J"));
  }
  writer.emit(Op::dup2);
  call("newArray", "(J)[B");
  writer.store(Type::Reference, array);
  if (!suffix.empty()) {
    writer.load(Type::Reference, array);
    writer.load_string(suffix);
    prepend(kString, "");
  }
  for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
    writer.load(Type::Reference, array);
    load(*operand);
    prepend(operand->descriptor, operand->prefix);
  }
  writer.store(Type::Long, index);
  writer.load(Type::Reference, array);
  writer.load(Type::Long, index);
  call("newString", concat("([BJ)", kString));
  writer.return_value(Type::Reference);
  writer.end_method(6, index + 2);
  return writer.finish();
}

}  // namespace

Result<LinkedCall> link_concatenation(Thread& thread, const CallSiteConstant& site) {
  const ClassFile& file = site.from->file;
  if (site.bootstrap.argument_count != 1 || file.tag(site.bootstrap.argument(0)) != Tag::String) return LinkedCall();
  Name recipe = file.text(site.bootstrap.argument(0));
  if (recipe.find(kConstantTag) != Name::npos ||
      std::ranges::count(recipe, kArgumentTag) != parameter_count(site.descriptor) ||
      parameter_slots(site.descriptor) > kMostSlots || result_descriptor(site.descriptor) != kString) {
    return LinkedCall();
  }
  std::string erased = "(";
  for (Name parameter : Parameters(site.descriptor)) {
    Type type = type_of(parameter[0]);
    // A class that fails to load, or is out of the caller's reach, is the library's to report.
    if (type == Type::Reference && !can_access_class(site.from, TRY(load_type(thread, *site.from->loader, parameter))))
      return LinkedCall();
    erased += type == Type::Reference                     ? "Ljava/lang/Object;"
              : type == Type::Byte || type == Type::Short ? "I"
                                                          : parameter;
  }
  erased += concat(')', kString);

  struct Known {
    std::string name;
    Method* adapter;
  };
  static std::mutex mutex;
  static auto& known = *new NameTable<Known>;
  std::string key = concat(erased, recipe);
  {
    std::lock_guard lock(mutex);
    if (Known* found = known.find(key)) return LinkedCall{found->adapter, {}};
  }
  Definition definition;
  definition.is_hidden = definition.is_trusted = true;
  definition.source = "string concatenation";
  Class* klass = TRY(define_class(thread, Loader::boot(), write_class(erased, recipe), definition));
  TRY(initialize_class(thread, klass));
  std::lock_guard lock(mutex);
  return LinkedCall{known.insert(new Known{key, klass->methods.data()})->adapter, {}};
}

}  // namespace carafe::jdk
