// A mistake of the user's, or a refusal by the system, that ends the command.
#pragma once

#include <stdexcept>

namespace looplift::driver {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace looplift::driver
