// The runtime may run between a library call and the program's look at errno.
#pragma once

#include <cerrno>

namespace looplift {

class KeepErrno {
public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno &) = delete;
  KeepErrno &operator=(const KeepErrno &) = delete;
  ~KeepErrno() { errno = saved_; }

private:
  int saved_ = errno;
};

} // namespace looplift
