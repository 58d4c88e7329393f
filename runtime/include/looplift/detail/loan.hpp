// Device memory for the kernels of one skeleton.
#pragma once

#include "looplift/region.hpp"

namespace looplift::detail {

/// Work is ordered, so the memory may go back to the pool while kernels still use it.
class Loan {
public:
  Loan(Region &region, std::size_t bytes);
  Loan(const Loan &) = delete;
  Loan &operator=(const Loan &) = delete;
  ~Loan();

  /// Null if there is no room, or none was asked for.
  char *memory = nullptr;

private:
  Region &region_;
  std::size_t bytes_ = 0;
};

} // namespace looplift::detail
