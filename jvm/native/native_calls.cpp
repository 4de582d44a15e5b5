#include "native/native_calls.h"

#include <ffi.h>

#include <cstdio>
#include <vector>

#include "cpu/x86_64/adapters.h"
#include "model/class.h"
#include "model/loader.h"
#include "native/native_methods.h"
#include "runtime/exceptions.h"
#include "runtime/observer.h"

namespace carafe {
namespace {

/// JNI specification, "Resolving Native Method Names".
std::string mangle(Name text) {
  std::string mangled;
  for (char16_t unit : decode_modified_utf8(text)) {
    bool is_plain = (unit >= '0' && unit <= '9') || ((unit | 0x20) >= 'a' && (unit | 0x20) <= 'z');
    size_t escape = unit < 0x80 ? Name("_;[").find(static_cast<char>(unit)) : Name::npos;
    if (is_plain || unit == '/') {
      mangled += is_plain ? static_cast<char>(unit) : '_';
    } else if (escape != Name::npos) {
      mangled += concat('_', escape + 1);
    } else {
      char code[8];
      std::snprintf(code, sizeof code, "_0%04x", unit);
      mangled += code;
    }
  }
  return mangled;
}

Result<void*> find_function(Thread& thread, Method* method) {
  if (void* builtin = method->holder->loader->is_boot() ? native_hooks.find_builtin(*method) : nullptr) return builtin;
  Name descriptor = method->descriptor();
  std::string short_name = concat("Java_", mangle(method->holder->name), '_', mangle(method->name()));
  for (const std::string& name :
       {short_name, concat(short_name, "__", mangle(descriptor.substr(1, descriptor.rfind(')') - 1)))}) {
    if (void* function = TRY(native_hooks.find_symbol(thread, method, name.c_str()))) return function;
  }
  return nullptr;
}

Result<void*> look_up(Thread& thread, Method* method) {
  if (void* function = TRY(find_function(thread, method))) return function;
  // An agent that wraps a native method gives it a prefix, and its old name to the wrapper.
  Name name = method->name();
  for (const std::string& prefix :
       observer != nullptr ? observer.load()->native_prefixes() : std::vector<std::string>()) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  Method* wrapper = method->holder->find_method(name, method->descriptor());
  if (void* function = wrapper != nullptr && !wrapper->is(kNative) ? TRY(find_function(thread, wrapper)) : nullptr)
    return function;
  return raise(thread, errors::kUnsatisfiedLinkError, concat('\'', method->external_name(), '\''));
}

ffi_type* ffi_type_of(Type type) {
  switch (type) {
    case Type::Float: return &ffi_type_float;
    case Type::Double: return &ffi_type_double;
    case Type::Long: return &ffi_type_sint64;
    case Type::Reference: return &ffi_type_pointer;
    case Type::Void: return &ffi_type_void;
    default: return &ffi_type_sint32;
  }
}

}  // namespace

void* look_up_native(Thread* thread, Method* method) {
  HandleMark mark(*thread);
  void* function = look_up(*thread, method).value_or(nullptr);
  if (function != nullptr) method->native_function = function;
  return function;
}

u64 call_through_libffi(Thread* thread, Method* method, void* function, u64* values) {
  std::vector<ffi_type*> types(method->is(kStatic) ? 2 : 1, &ffi_type_pointer);
  for (Type type : shape_of(*method).arguments) types.push_back(ffi_type_of(type));
  std::vector<void*> addresses = {static_cast<void*>(&thread)};
  while (addresses.size() < types.size()) addresses.push_back(values--);
  ffi_cif call;
  CHECK(ffi_prep_cif(&call, FFI_DEFAULT_ABI, types.size(), ffi_type_of(method->result), types.data()) == FFI_OK);
  u64 result = 0;
  ffi_call(&call, FFI_FN(function), &result, addresses.data());
  return result;
}

}  // namespace carafe
