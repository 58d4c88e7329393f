// One call of MPI, and the buffers among its arguments.
#pragma once

#include "boundary/mpi/Transfer.h"

#include <functional>
#include <memory>

namespace looplift::boundary::mpi {

/// No function that is wrapped has more.
using Arguments = std::array<long, 14>;

struct Call {
  int run() const;
  int integer(int index) const { return static_cast<int>(arguments[index]); }
  Handle handle(int index) const { return library.clean(arguments[index]); }
  template <class T> T *pointer(int index) const { return reinterpret_cast<T *>(arguments[index]); }

  void *function;
  Arguments arguments;
  /// Each start of a persistent request repeats the operation.
  bool repeats = false;
  std::unique_ptr<Transfer> transfer = nullptr;
};

/// A function that moves data.
struct Operation {
  enum Kind {
    Blocking,
    /// These two also have a persistent form.
    Message,
    Collective,
    /// It lasts until the window in its last argument is synchronised.
    Remote,
    /// It lasts until the call that ends it.
    SplitFile,
  };

  std::string name;
  Kind kind;
  /// Of the blocking form, less its status.
  int argumentCount;
  /// Adds its buffers to the call's transfer, and may replace arguments.
  std::function<void(Call &)> declare;
  /// The argument that holds the rank of a remote access's target.
  int target = 0;
  /// The name of the nonblocking form, if any.
  std::string nonblocking = {};
};

std::vector<Operation> operations();

} // namespace looplift::boundary::mpi
