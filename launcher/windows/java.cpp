#include "launcher/common/launch.h"
#include "launcher/windows/command_line.h"

int main() { return carafe::launcher::launch(carafe::launcher::read_command_line()); }
