#include "launcher/common/launch.h"

int main(int argc, char** argv) { return carafe::launcher::launch(argc, argv); }
