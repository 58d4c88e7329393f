#include "boundary/mpi/InFlight.h"

#include "support/PrivateHeap.h"

#include <climits>
#include <mutex>

namespace looplift::boundary::mpi::inflight {
namespace {

struct Request {
  std::unique_ptr<Transfer> transfer;
  bool isPersistent;
};
/// Operations that have completed at once may share one handle.
using Requests = std::multimap<Handle, Request>;

struct Tables {
  Requests requests;
  /// The library still has these, though the program does not.
  std::vector<Requests::node_type> freed;
  std::multimap<Epoch, std::unique_ptr<Transfer>> epochs;
  std::mutex mutex;
};

Tables &tables() { return immortal<Tables>(); }

/// Once a request completes, another thread may get its handle, so it leaves the table first.
Requests::node_type take(Handle request) {
  const std::scoped_lock lock(tables().mutex);
  return tables().requests.extract(request);
}

void putBack(Requests::node_type request) {
  const std::scoped_lock lock(tables().mutex);
  tables().requests.insert(std::move(request));
}

void endBetween(Epoch first, Epoch last) {
  const std::scoped_lock lock(tables().mutex);
  tables().epochs.erase(tables().epochs.lower_bound(first), tables().epochs.upper_bound(last));
}

} // namespace

void addRequest(Handle request, std::unique_ptr<Transfer> transfer, bool isPersistent) {
  const std::scoped_lock lock(tables().mutex);
  tables().requests.emplace(request, Request{std::move(transfer), isPersistent});
}

int start(const Call &call, long requests, int count) {
  std::vector<Requests::node_type> taken;
  for (int index = 0; index < count; ++index)
    if (taken.emplace_back(take(library.handleAt(requests, index))))
      taken.back().mapped().transfer->start();
  const int error = call.run();
  // Open MPI may give a request a new handle as it starts it.
  for (int index = 0; index < count; ++index)
    if (taken[index]) {
      taken[index].key() = library.handleAt(requests, index);
      putBack(std::move(taken[index]));
    }
  return error;
}

int complete(const Call &call, long requests, int count,
             const std::function<std::vector<int>()> &done) {
  std::vector<Requests::node_type> taken;
  for (int index = 0; index < count; ++index)
    taken.push_back(take(library.handleAt(requests, index)));
  const int error = call.run();
  for (const int index : error == 0 ? done() : std::vector<int>())
    if (index >= 0 && index < count && taken[index]) taken[index].mapped().transfer->finish();
  for (int index = 0; index < count; ++index)
    if (taken[index] && library.handleAt(requests, index) != library.nullRequest)
      putBack(std::move(taken[index]));
  return error;
}

int freeRequest(const Call &call) {
  Requests::node_type request = take(library.handleAt(call.arguments[0], 0));
  if (!request || !request.mapped().transfer->isInFlight()) return call.run();
  library.setHandle(call.arguments[0], library.nullRequest);
  const std::scoped_lock lock(tables().mutex);
  tables().freed.push_back(std::move(request));
  return 0;
}

void reapFreed() {
  const std::scoped_lock lock(tables().mutex);
  std::erase_if(tables().freed, [](const Requests::node_type &request) {
    Handle handle = request.key();
    int isDone = 0;
    library.test(&handle, &isDone, library.noStatus);
    if (isDone != 0 && request.mapped().isPersistent) library.requestFree(&handle);
    return isDone != 0;
  });
}

void add(Epoch epoch, std::unique_ptr<Transfer> transfer) {
  const std::scoped_lock lock(tables().mutex);
  tables().epochs.emplace(epoch, std::move(transfer));
}

void end(Epoch epoch) { endBetween(epoch, epoch); }

void endAllParts(Epoch::Kind kind, Handle handle) {
  endBetween({kind, handle, LONG_MIN}, {kind, handle, LONG_MAX});
}

} // namespace looplift::boundary::mpi::inflight
