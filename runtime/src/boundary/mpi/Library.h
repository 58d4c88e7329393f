// The program's MPI library. The runtime is built without one, so it knows the two binary
// interfaces in wide use: Open MPI's, and MPICH's, which Intel MPI, MVAPICH and Cray's share.
#pragma once

#include "support/LoadedObjects.h"

namespace looplift::boundary::mpi {

/// A pointer in Open MPI, and an int in MPICH.
using Handle = long;

struct Library {
  /// False if it is of neither kind.
  bool load(const LoadedObject &object);

  /// The upper half of an int's register may hold anything.
  Handle clean(long argument) const {
    return hasIntHandles ? static_cast<int>(argument) : argument;
  }
  Handle handleAt(long array, long index) const;
  void setHandle(long place, Handle value) const;

  bool hasIntHandles;
  long inPlace;
  long noStatus;
  int noProcess;
  int root;
  int cartesian;
  int graph;
  int rowMajor;
  /// The others follow it, in the order of `Combiner`.
  int namedCombiner;
  Handle packed;
  Handle nullRequest;
  Handle noOperation;

  int (*typeSize)(Handle, long *);
  int (*typeExtent)(Handle, long *, long *);
  int (*typeTrueExtent)(Handle, long *, long *);
  int (*typeEnvelope)(Handle, int *, int *, int *, int *);
  int (*typeContents)(Handle, int, int, int, int *, long *, void *);
  int (*typeFree)(Handle *);
  int (*rank)(Handle, int *);
  int (*size)(Handle, int *);
  int (*remoteSize)(Handle, int *);
  int (*isInter)(Handle, int *);
  int (*topology)(Handle, int *);
  int (*dimensions)(Handle, int *);
  int (*graphNeighbours)(Handle, int, int *);
  int (*distributedNeighbours)(Handle, int *, int *, int *);
  int (*test)(Handle *, int *, long);
  int (*requestFree)(Handle *);
  int (*initialised)(int *);
};

inline Library library;

} // namespace looplift::boundary::mpi
