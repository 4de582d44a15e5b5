// Where the boot loader finds classes: patches, the runtime image, and what -Xbootclasspath/a appends.
#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "runtime/hooks.h"

namespace carafe::jdk {

Result<void, std::string> open_boot_path();
/// For agents, at any time. False if that is no jar.
bool append_to_boot_path(const std::string& path);
std::optional<FoundClass> find_boot_class(Name name);
/// A class of any module in the runtime image.
std::optional<FoundClass> find_in_image(const std::string& module, Name name);
/// For `hooks.class_found`.
void note_found_class(Class& klass, const FoundClass& found);
/// Tells one runtime image from another.
u64 image_identity();
/// The appended folder or jar that has supplied a class of this package; empty if none has.
std::string appended_location(Name package);

}  // namespace carafe::jdk
