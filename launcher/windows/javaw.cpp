#include <windows.h>

#include "launcher/common/launch.h"
#include "launcher/common/platform.h"
#include "launcher/windows/command_line.h"
#include "launcher/windows/dialog.h"

int WINAPI WinMain(HINSTANCE /*instance*/, HINSTANCE /*previous*/, char* /*command_line*/, int /*show*/) {
  using namespace carafe::launcher;
  keep_unseen_output();
  int status = launch(read_command_line());
  if (status == 0) program_starts();  // A question such as -version has been answered, which is no failure.
  return status;
}
