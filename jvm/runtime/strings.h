// java.lang.String from C++.
#pragma once

#include <string>

#include "base/text.h"
#include "runtime/thread.h"

namespace carafe {

/// From modified UTF-8.
Result<Object*> make_string(Thread& thread, Name text);
Result<Object*> make_string(Thread& thread, std::u16string_view text);

/// These four reach no safepoint.
i32 string_length(Object* string);
std::u16string string_to_utf16(Object* string, i32 start = 0, i32 count = -1);
/// As modified UTF-8.
std::string string_to_utf8(Object* string);
/// The same, in the string's own array if it can be, and so good only until the next safepoint.
Name string_as_utf8(Object* string, std::string& room);

/// These two reach no safepoint.
Object* intern(Object* string);
bool is_interned(Object* string);
Result<Object*> intern(Thread& thread, Name text);

}  // namespace carafe
