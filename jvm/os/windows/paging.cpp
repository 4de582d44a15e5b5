// Large pages need a privilege that users do not have, and there is no call to fault in small ones.
#include "os/paging.h"

namespace carafe::os {

bool try_huge_page(Address /*start*/) { return false; }

void populate(Address /*start*/, size_t /*bytes*/) {}

}  // namespace carafe::os
