#include "jdk-lib/support.h"

#include <algorithm>

#include "runtime/initialization.h"

namespace carafe::jdk {

u32 offset_of_inherited_field(const Class* klass, Name name) {
  const Class* highest = klass;
  for (const Class* holder = klass; holder != nullptr; holder = holder->super) {
    if (std::ranges::find(holder->fields, name, &Field::name) != holder->fields.end()) highest = holder;
  }
  return offset_of_field(highest, name);
}

Result<Class*> LibraryClass::get(Thread& thread) {
  if (class_ == nullptr) class_ = TRY(load_boot_class(thread, name_));
  TRY(initialize_class(thread, class_));
  return class_.load();
}

Result<Handle<>> LibraryClass::allocate(Thread& thread) {
  Class* klass = TRY(get(thread));
  return thread.handle(TRY(allocate_instance(thread, klass)));
}

Result<Object*> make_class_array(Thread& thread, std::span<Class* const> classes) {
  return make_array(thread, known::mirror_class, classes, [](Class* klass) { return Result<Class*>(klass); });
}

Result<Object*> make_object_array(Thread& thread, const std::vector<Handle<>>& elements, Class* component) {
  return make_array(thread, component, elements, [](Handle<> element) { return Result<Handle<>>(element); });
}

Result<Object*> make_string_array(Thread& thread, std::span<const Name> texts) {
  return make_array(thread, known::string_class, texts, [&](Name text) { return make_string(thread, text); });
}

Result<Object*> make_platform_string(Thread& thread, const std::string& text) {
  if (std::ranges::all_of(text, [](u8 byte) { return byte < 0x80; })) return make_string(thread, text);
  auto* decode = reinterpret_cast<jstring (*)(JNIEnv*, const char*)>(find_in_libjava("JNU_NewStringPlatform"));
  jstring string = nullptr;
  {
    SafeScope safe(thread);
    string = decode(env_of(thread), text.c_str());
  }
  if (thread.has_exception()) return Thrown();
  return object_of(string);
}

Result<Object*> make_byte_array(Thread& thread, std::optional<Bytes> bytes) {
  if (!bytes) return nullptr;
  Array* array = TRY(allocate_primitive_array(thread, Type::Byte, static_cast<i32>(bytes->size())));
  std::ranges::copy(*bytes, array->data(Type::Byte));
  return array;
}

Thrown raise_unwritten(Thread& thread, Name what) {
  return raise(thread, errors::kUnsupportedOperationException, concat("Carafe does not support ", what, " yet"));
}

void throw_unwritten(JNIEnv* env, Name what) {
  in_vm(env, [&](Thread& thread) { raise_unwritten(thread, what); });
}

}  // namespace carafe::jdk
