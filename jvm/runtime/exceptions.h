// Raising Java exceptions from C++. Each function leaves one pending: `return raise(...)`.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "runtime/frames.h"
#include "runtime/thread.h"

namespace carafe {

class Class;

namespace errors {
#define X(name, package) inline constexpr Name k##name = package "/" #name;
X(AbstractMethodError, "java/lang")
X(ArithmeticException, "java/lang")
X(ArrayIndexOutOfBoundsException, "java/lang")
X(ArrayStoreException, "java/lang")
X(BootstrapMethodError, "java/lang")
X(ClassCastException, "java/lang")
X(ClassCircularityError, "java/lang")
X(ClassFormatError, "java/lang")
X(ClassNotFoundException, "java/lang")
X(CloneNotSupportedException, "java/lang")
X(ExceptionInInitializerError, "java/lang")
X(IllegalAccessError, "java/lang")
X(IllegalArgumentException, "java/lang")
X(IllegalMonitorStateException, "java/lang")
X(IllegalStateException, "java/lang")
X(IllegalThreadStateException, "java/lang")
X(IncompatibleClassChangeError, "java/lang")
X(IndexOutOfBoundsException, "java/lang")
X(InstantiationError, "java/lang")
X(InstantiationException, "java/lang")
X(InternalError, "java/lang")
X(InterruptedException, "java/lang")
X(LinkageError, "java/lang")
X(NegativeArraySizeException, "java/lang")
X(NoClassDefFoundError, "java/lang")
X(NoSuchFieldError, "java/lang")
X(NoSuchMethodError, "java/lang")
X(NullPointerException, "java/lang")
X(OutOfMemoryError, "java/lang")
X(SecurityException, "java/lang")
X(StackOverflowError, "java/lang")
X(StringIndexOutOfBoundsException, "java/lang")
X(UnsatisfiedLinkError, "java/lang")
X(UnsupportedClassVersionError, "java/lang")
X(UnsupportedOperationException, "java/lang")
X(VerifyError, "java/lang")
#undef X
}  // namespace errors

Thrown raise(Thread& thread, Object* exception);
/// Of a boot class. A message with no data, such as the default, is null.
Thrown raise(Thread& thread, Name class_name, Name message = {}, Handle<> cause = {});
/// Makes one without raising it.
Result<Handle<>> make_exception(Thread& thread, Class* klass, Name message = {}, Handle<> cause = {});

/// These two run no Java code. Running out of heap honours ExitOnOutOfMemoryError.
Thrown raise_stack_overflow(Thread& thread);
Thrown raise_out_of_memory(Thread& thread, Name message = "Java heap space");
/// For a failure under JavaAvoided.
Thrown raise_stand_in(Thread& thread);
/// Sets aside what they need.
Result<void> prepare_for_exhaustion(Thread& thread);

/// Whether the pending exception is of this boot class or a subclass. Reaches no safepoint.
bool pending_is(const Thread& thread, Name class_name);

/// `Throwable.fillInStackTrace`: sets `backtrace` and `depth`, leaving out hidden frames and the throwable's own
/// constructors. If there is no memory for it, the throwable has no trace.
void capture_stack_trace(Thread& thread, Handle<> throwable);
/// The frames of a `backtrace`, innermost first.
std::vector<Activation> decode_stack_trace(Object* backtrace);
/// Whether the frame that threw was left out as hidden.
bool top_frame_was_hidden(Object* backtrace);

/// The class, message, trace and causes, without running Java code: for failures at start-up.
std::string describe_exception(Object* throwable);

}  // namespace carafe
