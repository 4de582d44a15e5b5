// jdk.internal.foreign.abi's natives, which describe a call with the library's VMStorages.
#include "jdk-lib/support.h"
#include "native/foreign_calls.h"

namespace carafe::jdk {
namespace {

/// X86_64Architecture.StorageType.
constexpr i8 kInteger = 0, kVector = 1, kPlaceholder = 4;

LibraryField<i8> storage_type("type");
LibraryField<i32> storage_index("indexOrOffset");

ArgumentLocation location_of(Object* storage) {
  i8 type = storage_type.get(storage);
  return {type == kInteger  ? ArgumentLocation::General
          : type == kVector ? ArgumentLocation::Floating
                            : ArgumentLocation::Stack,
          static_cast<u32>(storage_index.get(storage))};
}

Type type_of_mirror(Object* mirror) {
  return class_of_mirror(mirror)->is_primitive() ? class_of_mirror(mirror)->type : Type::Reference;
}

ForeignSignature signature_of(Object* method_type, Object* argument_storages, Object* result_storages) {
  using Role = ForeignValue::Role;
  // In the order of StubLocations.
  constexpr Role kPlaceholders[] = {Role::Target, Role::ResultBuffer, Role::CapturedState};
  static LibraryField<ObjectArray*> parameters_of("ptypes");
  static LibraryField<> result_of("rtype");
  ForeignSignature signature = {{}, type_of_mirror(result_of.get(method_type)), {}};
  for (size_t i = 0; HeapRef parameter : parameters_of.get(method_type)->elements()) {
    Object* storage = static_cast<ObjectArray*>(argument_storages)->get(i++);
    ForeignValue value = {type_of_mirror(parameter.get()), storage != nullptr ? Role::Ordinary : Role::Offset, {}};
    if (storage != nullptr && storage_type.get(storage) == kPlaceholder) {
      value.role = kPlaceholders[storage_index.get(storage)];
    } else if (storage != nullptr) {
      value.location = location_of(storage);
    }
    signature.arguments.push_back(value);
  }
  for (HeapRef storage : static_cast<ObjectArray*>(result_storages)->elements())
    signature.result_registers.push_back(location_of(storage.get()));
  return signature;
}

jlong make_downcall(JNIEnv* env, jclass /*holder*/, jobject type, jobject /*abi*/, jobjectArray arguments,
                    jobjectArray results, jboolean /*has_result_buffer*/, jint captured, jboolean has_transition) {
  return in_vm(env, [&](Thread&) {
    return static_cast<jlong>(downcall_entry(signature_of(object_of(type), object_of(arguments), object_of(results)),
                                             captured, has_transition == 0));
  });
}

/// The code is shared, and kept for the next call of its shape.
jboolean release_downcall(JNIEnv* /*env*/, jclass /*holder*/, jlong /*entry*/) { return JNI_TRUE; }

jlong make_upcall_stub(JNIEnv* env, jclass /*holder*/, jobject handle, jobject /*abi*/, jobject registers,
                       jboolean /*has_result_buffer*/, jlong /*result_buffer_size*/) {
  static LibraryField<> type_of_handle("type"), arguments_of("argRegs"), results_of("retRegs");
  return in_vm(env, [&](Thread&) {
    ForeignSignature signature =
        signature_of(type_of_handle.get(object_of(handle)), arguments_of.get(object_of(registers)),
                     results_of.get(object_of(registers)));
    return static_cast<jlong>(make_upcall(std::move(signature), object_of(handle)));
  });
}

jboolean free_upcall_stub(JNIEnv* /*env*/, jclass /*holder*/, jlong function) {
  free_upcall(function);
  return JNI_TRUE;
}

}  // namespace

JVM_EXPORT jboolean JVM_IsForeignLinkerSupported() { return JNI_TRUE; }

Builtins foreign_builtins() {
  static const Builtin table[] = {{"makeDowncallStub", make_downcall},
                                  {"freeDowncallStub0", release_downcall},
                                  {"makeUpcallStub", make_upcall_stub},
                                  {"freeUpcallStub0", free_upcall_stub}};
  return table;
}

}  // namespace carafe::jdk
