// A double-clicked jar has nowhere to print, so the cause of a failed launch goes into a dialog. It can come from the
// launcher, the VM or the class library, and all that they share is the process's standard handles.
#pragma once

namespace carafe::launcher {

/// If there is no standard error, makes one that is kept for the dialog. To be called before the VM is loaded.
void keep_unseen_output();

}  // namespace carafe::launcher
