// Where the VM is installed.
#pragma once

#include <string>

namespace carafe::os {

/// The distribution that the VM's library was loaded from: three levels above that file, links followed.
std::string installation_folder();

}  // namespace carafe::os
