#include "runtime/exceptions.h"

#include <cstdio>
#include <cstdlib>

#include "base/flags.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/strings.h"

namespace carafe {
namespace {

/// Thrown when there is no room even for an error. It has no trace.
Root last_out_of_memory;

/// Runs no constructor, so it needs no Java stack. Throwable allows for the fields that this leaves null.
Result<Handle<>> make_bare_error(Thread& thread, Name class_name, Name message) {
  Class* klass = TRY(load_boot_class(thread, class_name));
  Handle<> error = thread.handle(TRY(allocate_instance(thread, klass)));
  if (message.data() == nullptr) return error;
  Object* text = TRY(intern(thread, message));
  known::throwable_message.set(error.get(), text);
  return error;
}

Thrown raise_bare_error(Thread& thread, Name class_name, Name message) {
  HandleMark mark(thread);
  thread.pending_exception = nullptr;
  Handle<> error = make_bare_error(thread, class_name, message).value_or({});
  if (error.is_null()) return {};
  capture_stack_trace(thread, error);
  return raise(thread, error.get());
}

}  // namespace

Thrown raise(Thread& thread, Object* exception) {
  if (flags.print_exceptions) std::fputs(describe_exception(exception).c_str(), stderr);
  thread.pending_exception = exception;
  return {};
}

Thrown raise(Thread& thread, Name class_name, Name message, Handle<> cause) {
  if (last_out_of_memory == nullptr) fatal("%s", concat(dotted(class_name), " while the VM starts: ", message).c_str());
  if (thread.avoids_java) return raise_stand_in(thread);
  HandleMark mark(thread);
  thread.pending_exception = nullptr;
  Class* klass = load_boot_class(thread, class_name).value_or(nullptr);
  Handle<> exception = klass != nullptr ? make_exception(thread, klass, message, cause).value_or({}) : Handle<>();
  return exception.is_null() ? Thrown() : raise(thread, exception.get());
}

Result<Handle<>> make_exception(Thread& thread, Class* klass, Name message, Handle<> cause) {
  constexpr Name kWithMessage = "(Ljava/lang/String;)V";
  Handle<> exception;
  if (message.data() == nullptr && klass->find_method("<init>", "()V") != nullptr) {
    exception = TRY(construct(thread, klass, "()V"));
  } else {
    Handle<> text = thread.handle(message.data() != nullptr ? TRY(make_string(thread, message)) : nullptr);
    exception = TRY(construct(thread, klass, kWithMessage, {text}));
  }
  if (!cause.is_null()) known::throwable_cause.set(exception.get(), cause.get());
  return exception;
}

// It is an OutOfMemoryError, which no step of loading or linking takes for a lasting failure.
Thrown raise_stand_in(Thread& thread) {
  thread.pending_exception = *last_out_of_memory;
  return {};
}

Thrown raise_stack_overflow(Thread& thread) { return raise_bare_error(thread, errors::kStackOverflowError, {}); }

Thrown raise_out_of_memory(Thread& thread, Name message) {
  if (thread.avoids_java) return raise_stand_in(thread);
  if (hooks.on_out_of_memory != nullptr) hooks.on_out_of_memory(thread);
  if (flags.exit_on_out_of_memory || last_out_of_memory == nullptr) {
    std::printf("%s\n", concat("Terminating due to java.lang.OutOfMemoryError: ", message).c_str());
    std::fflush(stdout);
    std::_Exit(3);
  }
  if (thread.exceptions_being_built > 0) return raise(thread, *last_out_of_memory);
  thread.exceptions_being_built++;
  raise_bare_error(thread, errors::kOutOfMemoryError, message);
  thread.exceptions_being_built--;
  return {};
}

Result<void> prepare_for_exhaustion(Thread& thread) {
  HandleMark mark(thread);
  last_out_of_memory =
      strong_roots().add(TRY(make_bare_error(thread, errors::kOutOfMemoryError, "Java heap space")).get());
  return {};
}

bool pending_is(const Thread& thread, Name class_name) {
  Class* klass = thread.has_exception() ? Loader::boot().find_class(class_name) : nullptr;
  return klass != nullptr && is_instance(thread.pending_exception, klass);
}

std::string describe_exception(Object* throwable) {
  constexpr int kMostCauses = 8;
  std::string text;
  for (int causes = 0; throwable != nullptr && causes < kMostCauses; causes++) {
    text += concat(causes > 0 ? "Caused by: " : "", throwable->klass()->external_name());
    if (Object* message = known::throwable_message.get(throwable)) text += ": " + string_to_utf8(message);
    text += '\n';
    for (auto [method, bci] : decode_stack_trace(known::throwable_backtrace.get(throwable))) {
      int line = bci >= 0 ? method->holder->file.line_number(*method->info, bci) : -1;
      text += concat("\tat ", method->holder->external_name(), '.', method->name(), line >= 0 ? concat(':', line) : "",
                     '\n');
    }
    Object* cause = known::throwable_cause.get(throwable);
    throwable = cause != throwable ? cause : nullptr;
  }
  return text;
}

}  // namespace carafe
