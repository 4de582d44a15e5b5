// Gives committed memory its pages ahead of use, in the cheapest way.
#pragma once

#include "base/types.h"

namespace carafe::os {

/// Faults in a huge page, and says whether it did. It declines for a while after one has been slow to come, as they
/// are when the kernel has to compact memory for them or a hypervisor has taken the free ones back.
bool try_huge_page(Address start);

/// Faults in small pages together, which is quicker than one by one.
void populate(Address start, size_t bytes);

/// A space that grows uses small pages for this much, since a short program would pay for more than it uses.
constexpr size_t kSmallPagesFirst = 4 * MB;

}  // namespace carafe::os
