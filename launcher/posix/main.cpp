#include <algorithm>

#include "launcher/common/launch.h"

int main(int argc, char** argv) {
  return carafe::launcher::launch({{argv + std::min(argc, 1), argv + argc}, {}, argv});
}
