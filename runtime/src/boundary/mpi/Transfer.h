// The memory of one MPI operation. Other processes and network cards reach it without faulting, so
// it is pinned while the operation is in flight, or else a packed copy stands in for it.
#pragma once

#include "boundary/mpi/Datatypes.h"
#include "memory/host/Pages.h"

namespace looplift::boundary::mpi {

class Transfer {
public:
  Transfer() = default;
  Transfer(const Transfer &) = delete;
  Transfer &operator=(const Transfer &) = delete;
  ~Transfer();

  void add(const Layout &layout, HostAccess access);
  /// The same for a message, unless a packed copy would move fewer bytes. Then it returns that
  /// copy, for the call to use instead. With `repeats`, the choice must hold for later starts too.
  char *addMessage(Layout layout, HostAccess access, bool repeats);

  void start();
  /// It does nothing unless the operation is in flight.
  void finish();
  bool isInFlight() const { return inFlight_; }

private:
  struct Pinned {
    Interval range;
    HostAccess access;
  };
  struct Packed {
    Layout layout;
    HostAccess access;
    std::vector<char> bytes;
  };

  std::vector<Pinned> pinned_;
  std::vector<Packed> packed_;
  bool inFlight_ = false;
};

} // namespace looplift::boundary::mpi
