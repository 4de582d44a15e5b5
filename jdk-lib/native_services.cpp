// What the library's native code asks of the VM that has nothing to do with objects: libraries, locks, printing and
// counters.
#include <cstdarg>
#include <cstdio>
#include <mutex>

#include "jdk-lib/attach.h"
#include "jdk-lib/support.h"
#include "os/libraries.h"

namespace carafe::jdk {

JVM_EXPORT void* JVM_LoadLibrary(const char* path, jboolean throws) {
  Result<void*, std::string> library = os::load_library(path);
  if (!library.ok() && throws != 0) {
    in_vm(current_env(),
          [&](Thread& thread) { raise(thread, errors::kUnsatisfiedLinkError, concat(path, ": ", library.error())); });
  }
  return std::move(library).value_or(nullptr);
}

JVM_EXPORT void* JVM_LoadZipLibrary() { return JVM_LoadLibrary(os::library_file(settings().home, "zip").c_str(), 0); }
JVM_EXPORT void JVM_UnloadLibrary(void* library) { os::unload_library(library); }
JVM_EXPORT void* JVM_FindLibraryEntry(void* library, const char* name) { return os::find_symbol(library, name); }
JVM_EXPORT jboolean JVM_IsStaticallyLinked() { return JNI_FALSE; }
JVM_EXPORT char* JVM_NativePath(char* path) { return path; }

JVM_EXPORT jboolean JVM_IsSupportedJNIVersion(jint version) { return is_supported_jni_version(version); }

JVM_EXPORT void* JVM_RawMonitorCreate() { return new std::recursive_mutex; }
JVM_EXPORT void JVM_RawMonitorDestroy(void* monitor) { delete static_cast<std::recursive_mutex*>(monitor); }
JVM_EXPORT void JVM_RawMonitorExit(void* monitor) { static_cast<std::recursive_mutex*>(monitor)->unlock(); }
JVM_EXPORT jint JVM_RawMonitorEnter(void* monitor) {
  static_cast<std::recursive_mutex*>(monitor)->lock();
  return 0;
}

/// -1 if the text did not fit.
JVM_EXPORT int jio_vsnprintf(char* buffer, size_t size, const char* pattern, va_list arguments) {
  int length = std::vsnprintf(buffer, size, pattern, arguments);
  return static_cast<size_t>(length) < size ? length : -1;
}

JVM_EXPORT int jio_snprintf(char* buffer, size_t size, const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  int length = jio_vsnprintf(buffer, size, pattern, arguments);
  va_end(arguments);
  return length;
}

JVM_EXPORT int jio_vfprintf(std::FILE* file, const char* pattern, va_list arguments) {
  return os::print_to_library_stream(file, pattern, arguments);
}

JVM_EXPORT int jio_fprintf(std::FILE* file, const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  int length = jio_vfprintf(file, pattern, arguments);
  va_end(arguments);
  return length;
}

namespace {

/// A counter lives as long as the process. No other process can read it.
jobject make_counter(JNIEnv* env, const void* initial, size_t used, size_t size) {
  auto* memory = new u8[size]();
  std::memcpy(memory, initial, used);
  return env->NewDirectByteBuffer(memory, static_cast<jlong>(size));
}

jobject create_long(JNIEnv* env, jobject /*perf*/, jstring /*name*/, jint /*variability*/, jint /*units*/,
                    jlong value) {
  return make_counter(env, &value, sizeof value, sizeof value);
}

jobject create_bytes(JNIEnv* env, jobject /*perf*/, jstring /*name*/, jint /*variability*/, jint /*units*/,
                     jbyteArray value, jint most) {
  std::vector<jbyte> bytes(std::min(env->GetArrayLength(value), most));
  env->GetByteArrayRegion(value, 0, static_cast<jsize>(bytes.size()), bytes.data());
  return make_counter(env, bytes.data(), bytes.size(), most);
}

void free_copy(JNIEnv* env, jobject /*perf*/, jobject buffer) {
  delete[] static_cast<u8*>(env->GetDirectBufferAddress(buffer));
}

jlong counter_now(JNIEnv* /*env*/, jobject /*perf*/) { return os::monotonic_time(); }
jlong counter_frequency(JNIEnv* /*env*/, jobject /*perf*/) { return 1'000'000'000; }

}  // namespace

Builtins perf_builtins() {
  static const Builtin table[] = {{"createLong", create_long},     {"createByteArray", create_bytes},
                                  {"attach0", read_published},     {"detach", free_copy},
                                  {"highResCounter", counter_now}, {"highResFrequency", counter_frequency}};
  return table;
}

}  // namespace carafe::jdk
