// Resolving constant-pool entries (JVMS 5.4.3) into a class's resolved table; see model/resolved.h.
#pragma once

#include "model/class.h"
#include "model/resolved.h"
#include "runtime/thread.h"

namespace carafe {

Result<Class*> resolve_class(Thread& thread, Class* from, u32 index);
/// Any loadable constant but a Class.
Result<ResolvedConstant*> resolve_constant(Thread& thread, Class* from, u32 index);
/// Any loadable constant, as an object.
Result<Object*> resolve_boxed_constant(Thread& thread, Class* from, u32 index);

/// All that the instruction at `bci` needs before it can run: resolution, its own checks, and initialization. Its ready
/// bit stays clear while this thread is still initializing the class.
Result<ResolvedField*> resolve_field_instruction(Thread& thread, Method* method, u32 bci);
Result<ResolvedCall*> resolve_call_instruction(Thread& thread, Method* method, u32 bci);

/// For any instruction that names a constant: what that resolves to.
Result<void*> resolve_instruction(Thread& thread, Method* method, u32 bci);

/// For whoever has made sure, without running any Java code, what a reference resolves to. No safepoint.
void record_resolution(Class* from, u32 index, Class* klass);
ResolvedField* record_resolution(Class* from, u32 index, Field* field);
ResolvedCall* record_resolution(Class* from, u32 index, Class* named, Method* method);

/// What an invokedynamic instruction has been linked to, or null. No safepoint.
ResolvedCall* find_call_site(Method* method, u32 bci);

}  // namespace carafe
