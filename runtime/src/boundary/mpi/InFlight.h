// Transfers that outlast the call that began them.
#pragma once

#include "boundary/mpi/Call.h"

namespace looplift::boundary::mpi::inflight {

void addRequest(Handle request, std::unique_ptr<Transfer> transfer, bool isPersistent);
/// Starts persistent requests.
int start(const Call &call, long requests, int count);
/// Runs a wait or a test. `done` then says which of its requests have completed.
int complete(const Call &call, long requests, int count,
             const std::function<std::vector<int>()> &done);
/// Stands in for MPI_Request_free.
int freeRequest(const Call &call);
/// Lets go of the requests that the program has freed, as far as they have completed.
void reapFreed();

/// What a transfer that has no request waits for.
struct Epoch {
  enum Kind { Access, Exposure, File };
  Kind kind;
  Handle handle;
  /// The target of an access, or the first byte that is exposed.
  long part = 0;

  auto operator<=>(const Epoch &) const = default;
};
void add(Epoch epoch, std::unique_ptr<Transfer> transfer);
void end(Epoch epoch);
void endAllParts(Epoch::Kind kind, Handle handle);

} // namespace looplift::boundary::mpi::inflight
