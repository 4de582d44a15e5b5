#include "os/installation.h"

#include "os/windows/support.h"

namespace carafe::os {

std::string installation_folder() { return folder_above(reinterpret_cast<HMODULE>(&__ImageBase), 3); }

}  // namespace carafe::os
