#include "Driver/Tools.h"

#include <fmt/core.h>

namespace looplift::driver {

int reportingErrors(const std::string &program, const std::function<int()> &body) {
  try {
    return body();
  } catch (const std::exception &error) {
    fmt::print(stderr, "{}: error: {}\n", program, error.what());
    return 1;
  }
}

} // namespace looplift::driver
