#include "launcher/common/java_main.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "launcher/common/failure.h"
#include "launcher/common/platform.h"
#include "launcher/common/splash.h"

namespace carafe::launcher {
namespace {

using Action = Plan::Action;

/// Thrown while a Java exception is pending.
struct JavaException {};

class JavaMain {
 public:
  JavaMain(JNIEnv& env, const Plan& plan, const std::shared_future<JarInfo>& jar)
      : env_(env), plan_(plan), jar_(jar), to_stderr_(plan.to_stderr), helper_(find("sun/launcher/LauncherHelper")) {}

  ~JavaMain() { loading_ = nullptr; }

  int run() {
    if (plan_.show_settings) {
      call(helper_, "showSettings", "(ZLjava/lang/String;JJJ)V", JNI_TRUE, string(*plan_.show_settings),
           jlong{plan_.initial_heap_size}, jlong{plan_.max_heap_size}, jlong{plan_.stack_size});
    }
    if (plan_.show_resolved_modules) call(helper_, "showResolvedModules", "()V");
    if (plan_.show_version || plan_.action == Action::Version) {
      call(find("java/lang/VersionProps"), "print", "(Z)V", to_stderr_);
    }
    switch (plan_.action) {
      case Action::Run:
      case Action::DryRun: return run_program();
      case Action::Help:
        call(helper_, "initHelpMessage", "(Ljava/lang/String;)V", string("java"));
        call(helper_, "printHelpMessage", "(Z)V", to_stderr_);
        break;
      case Action::ExtraHelp: call(helper_, "printXUsageMessage", "(Z)V", to_stderr_); break;
      case Action::ListModules: call(helper_, "listModules", "()V"); break;
      case Action::DescribeModule:
        call(helper_, "describeModule", "(Ljava/lang/String;)V", string(plan_.described_module));
        break;
      case Action::ValidateModules:  // Booting the module system has done it.
      case Action::Version:
      case Action::FullVersion: break;
    }
    return EXIT_SUCCESS;
  }

 private:
  void check() {
    if (env_.ExceptionCheck()) throw JavaException();
  }

  template <class T>
  T checked(T result) {
    check();
    return result;
  }

  jclass find(const char* name) { return checked(env_.FindClass(name)); }

  template <class... Parameters>
  void call(jclass holder, const char* name, const char* descriptor, Parameters... parameters) {
    env_.CallStaticVoidMethod(holder, checked(env_.GetStaticMethodID(holder, name, descriptor)), parameters...);
    check();
  }

  template <class... Parameters>
  void call_on(jobject receiver, const char* name, const char* descriptor, Parameters... parameters) {
    jmethodID method = checked(env_.GetMethodID(env_.GetObjectClass(receiver), name, descriptor));
    env_.CallVoidMethod(receiver, method, parameters...);
    check();
  }

  template <class... Parameters>
  jobject ask_helper(const char* name, const char* descriptor, Parameters... parameters) {
    jmethodID method = checked(env_.GetStaticMethodID(helper_, name, descriptor));
    return checked(env_.CallStaticObjectMethod(helper_, method, parameters...));
  }

  bool helper_says(const char* flag) {
    return env_.GetStaticBooleanField(helper_, checked(env_.GetStaticFieldID(helper_, flag, "Z")));
  }

  /// Decodes text of the command line, which is in the platform's encoding.
  jobject string(const std::string& text) {
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) {
      return checked(env_.NewStringUTF(text.c_str()));
    }
    auto length = static_cast<jsize>(text.size());
    jbyteArray bytes = checked(env_.NewByteArray(length));
    env_.SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(text.data()));
    jobject decoded = ask_helper("makePlatformString", "(Z[B)Ljava/lang/String;", JNI_TRUE, bytes);
    env_.DeleteLocalRef(bytes);
    return decoded;
  }

  jobjectArray strings(const Words& words) {
    jobjectArray array =
        checked(env_.NewObjectArray(static_cast<jsize>(words.size()), find("java/lang/String"), nullptr));
    jsize index = 0;
    for (const std::string& word : words) {
      jobject element = string(word);
      env_.SetObjectArrayElement(array, index++, element);
      env_.DeleteLocalRef(element);
    }
    return array;
  }

  jobject program_arguments() {
    if (plan_.is_pattern.empty()) return strings(plan_.arguments);
    Words marked = plan_.arguments;
    for (size_t index = 0; index < marked.size(); index++) marked[index].insert(0, plan_.is_pattern[index] ? "T" : "F");
    return ask_helper("expandArgs", "([Ljava/lang/String;)[Ljava/lang/String;", strings(marked));
  }

  int run_program() {
    if (plan_.target.empty()) {
      call(helper_, "printConciseUsageMessage", "(Z)V", to_stderr_);
      return EXIT_FAILURE;
    }
    if (!plan_.splash_file.empty() && can_show_splash(plan_)) show_splash(plan_, {});
    jclass main_class = plan_.mode == Plan::Mode::Jar ? load_from_jar() : load_main_class();
    if (plan_.action == Action::DryRun) return EXIT_SUCCESS;

    // The helper has chosen among the four forms of `main` (JLS 12.1.4).
    const char* descriptor = helper_says("noArgMain") ? "()V" : "([Ljava/lang/String;)V";
    jobject arguments = program_arguments();
    program_starts();
    if (helper_says("isStaticMain")) {
      call(main_class, "main", descriptor, arguments);
    } else {
      jmethodID constructor = checked(env_.GetMethodID(main_class, "<init>", "()V"));
      call_on(checked(env_.NewObject(main_class, constructor)), "main", descriptor, arguments);
    }
    return EXIT_SUCCESS;
  }

  /// Where the class cannot run, the helper says so and exits the process.
  jclass load_main_class() {
    return static_cast<jclass>(ask_helper("checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", JNI_TRUE,
                                          static_cast<jint>(plan_.mode), string(plan_.target)));
  }

  /// The helper names no cause for a jar that it cannot read. Opening the jar first costs little, since all
  /// open JarFiles of one file share its index.
  jclass load_from_jar() {
    jclass jar_file = find("java/util/jar/JarFile");
    jmethodID constructor = checked(env_.GetMethodID(jar_file, "<init>", "(Ljava/lang/String;)V"));
    jobject opened = env_.NewObject(jar_file, constructor, string(plan_.target));
    if (env_.ExceptionCheck()) {
      if (jar_.get().archive_fault.empty()) throw JavaException();
      env_.ExceptionClear();
      throw Failure(invalid_jar(jar_.get().archive_fault));
    }

    if (plan_.splash_file.empty() && can_show_splash(plan_) && names_splash(opened)) show_splash(plan_, jar_.get());
    std::atexit(explain_manifest);
    loading_ = this;
    jclass main_class = load_main_class();
    loading_ = nullptr;
    call_on(opened, "close", "()V");
    return main_class;
  }

  /// Null if the receiver is, or if the method throws.
  template <class... Parameters>
  jobject try_get(jobject receiver, const char* name, const char* descriptor, Parameters... parameters) {
    if (!receiver) return nullptr;
    jmethodID method = checked(env_.GetMethodID(env_.GetObjectClass(receiver), name, descriptor));
    jobject result = env_.CallObjectMethod(receiver, method, parameters...);
    env_.ExceptionClear();
    return result;
  }

  bool names_splash(jobject jar_file) {
    jobject manifest = try_get(jar_file, "getManifest", "()Ljava/util/jar/Manifest;");
    jobject attributes = try_get(manifest, "getMainAttributes", "()Ljava/util/jar/Attributes;");
    return try_get(attributes, "getValue", "(Ljava/lang/String;)Ljava/lang/String;", string("SplashScreen-Image"));
  }

  static void explain_manifest() {
    const JavaMain* self = loading_;
    if (!self || self->jar_.get().manifest_fault.empty()) return;
    report(Failure(self->invalid_jar(self->jar_.get().manifest_fault)).what());
  }

  std::string invalid_jar(const std::string& cause) const {
    return "Invalid or corrupt jarfile " + plan_.target + "\nCause: " + cause;
  }

  static inline std::atomic<const JavaMain*> loading_;

  JNIEnv& env_;
  const Plan& plan_;
  const std::shared_future<JarInfo>& jar_;
  jboolean to_stderr_;
  jclass helper_;
};

/// The stack trace of an exception, which is not pending.
std::string trace_of(JNIEnv& env, jthrowable exception) {
  auto method = [&](const char* holder, const char* name, const char* descriptor) {
    jclass found = env.ExceptionCheck() ? nullptr : env.FindClass(holder);
    jmethodID id = found ? env.GetMethodID(found, name, descriptor) : nullptr;
    if (!id) throw JavaException();
    return std::pair(found, id);
  };
  auto [buffer_class, new_buffer] = method("java/io/StringWriter", "<init>", "()V");
  jobject buffer = env.NewObject(buffer_class, new_buffer);
  auto [printer_class, new_printer] = method("java/io/PrintWriter", "<init>", "(Ljava/io/Writer;)V");
  jobject printer = env.NewObject(printer_class, new_printer, buffer);
  env.CallVoidMethod(exception, method("java/lang/Throwable", "printStackTrace", "(Ljava/io/PrintWriter;)V").second,
                     printer);
  jobject trace = env.CallObjectMethod(buffer, method("java/lang/Object", "toString", "()Ljava/lang/String;").second);
  jmethodID encode = method("java/lang/String", "getBytes", "(Ljava/lang/String;)[B").second;
  auto bytes = static_cast<jbyteArray>(env.CallObjectMethod(trace, encode, env.NewStringUTF("UTF-8")));
  if (!bytes) throw JavaException();
  std::string text(env.GetArrayLength(bytes), 0);
  env.GetByteArrayRegion(bytes, 0, static_cast<jsize>(text.size()), reinterpret_cast<jbyte*>(text.data()));
  return text;
}

/// Asks the exception itself, since the program may have sent System.err elsewhere. It stays pending.
void show_exception(JNIEnv& env) {
  jthrowable exception = env.ExceptionOccurred();
  env.ExceptionClear();
  try {
    show_failure(trace_of(env, exception));
  } catch (const JavaException&) {
    env.ExceptionClear();
    show_failure("It threw an exception that cannot be printed. It may have run out of memory.");
  }
  env.Throw(exception);
}

}  // namespace

int java_main(JNIEnv& env, const Plan& plan, const std::shared_future<JarInfo>& jar) {
  try {
    return JavaMain(env, plan, jar).run();
  } catch (const JavaException&) {
    if (!has_audience()) show_exception(env);
    return EXIT_FAILURE;
  } catch (const Failure& failure) {
    report(failure.what());
    return EXIT_FAILURE;
  }
}

}  // namespace carafe::launcher
