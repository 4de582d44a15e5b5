// `carafe cache ...`. Each prints to the standard output, and throws launcher::Failure where it cannot do its job.
#pragma once

#include <string_view>

namespace carafe::tools {

/// Makes the folder if need be, and fails if the VM would not fill it.
void require_usable_cache();

void list_cache();
void clear_cache();
/// An empty `program` stands for the one that ran last.
void explain_cache(std::string_view program);

}  // namespace carafe::tools
