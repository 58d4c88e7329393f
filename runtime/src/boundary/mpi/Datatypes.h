// The bytes that an MPI buffer names.
#pragma once

#include "boundary/mpi/Library.h"

namespace looplift::boundary::mpi {

/// Rows of equal length at equal distances. With more than one, the pitch passes the length.
struct Strip {
  long first;
  long bytes;
  long rows = 1;
  long pitch = 0;

  Interval hull() const { return Interval::at(first, (rows - 1) * pitch + bytes); }
};

struct Layout {
  Interval hull;
  long bytes = 0;
  /// In the order of the message. None if the type is too irregular, or of a kind that is not
  /// known.
  std::vector<Strip> strips;
};

Layout layoutOf(long buffer, long count, Handle type);
long extentOf(Handle type);
/// The handle may name another type from now on.
void forgetType(Handle type);

} // namespace looplift::boundary::mpi
