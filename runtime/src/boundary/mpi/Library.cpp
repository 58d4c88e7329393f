#include "boundary/mpi/Library.h"

#include <dlfcn.h>

#include <cstring>

namespace looplift::boundary::mpi {

bool Library::load(const LoadedObject &object) {
  bool isWhole = true;
  const auto find = [&]<class Function>(Function *&function, const char *name) {
    function = reinterpret_cast<Function *>(object.find(name));
    isWhole &= function != nullptr;
  };
  find(typeSize, "PMPI_Type_size_x");
  find(typeExtent, "PMPI_Type_get_extent_x");
  find(typeTrueExtent, "PMPI_Type_get_true_extent_x");
  find(typeEnvelope, "PMPI_Type_get_envelope");
  find(typeContents, "PMPI_Type_get_contents");
  find(typeFree, "PMPI_Type_free");
  find(rank, "PMPI_Comm_rank");
  find(size, "PMPI_Comm_size");
  find(remoteSize, "PMPI_Comm_remote_size");
  find(isInter, "PMPI_Comm_test_inter");
  find(topology, "PMPI_Topo_test");
  find(dimensions, "PMPI_Cartdim_get");
  find(graphNeighbours, "PMPI_Graph_neighbors_count");
  find(distributedNeighbours, "PMPI_Dist_graph_neighbors_count");
  find(test, "PMPI_Test");
  find(requestFree, "PMPI_Request_free");
  find(initialised, "PMPI_Initialized");
  // Wrapping the profiling interface covers the plain names only if they are the same functions.
  if (!isWhole || object.find("MPI_Send") != object.find("PMPI_Send")) return false;

  hasIntHandles = !object.find("ompi_mpi_packed");
  if (hasIntHandles) {
    inPlace = -1, noStatus = 1, noProcess = -1, root = -3, cartesian = 2, graph = 1, rowMajor = 56;
    namedCombiner = 1, packed = 0x4c00010f, nullRequest = 0x2c000000, noOperation = 0x5800000e;
    return object.find("MPIR_Dup_fn") != 0;
  }
  inPlace = 1, noStatus = 0, noProcess = -2, root = -4, cartesian = 1, graph = 2, rowMajor = 0;
  namedCombiner = 0;
  // The program may hold the copies of these that count.
  packed = static_cast<Handle>(addressOf(dlsym(RTLD_DEFAULT, "ompi_mpi_packed")));
  nullRequest = static_cast<Handle>(addressOf(dlsym(RTLD_DEFAULT, "ompi_request_null")));
  noOperation = static_cast<Handle>(addressOf(dlsym(RTLD_DEFAULT, "ompi_mpi_op_no_op")));
  return packed != 0 && nullRequest != 0;
}

Handle Library::handleAt(long array, long index) const {
  return hasIntHandles ? reinterpret_cast<const int *>(array)[index]
                       : reinterpret_cast<const Handle *>(array)[index];
}

void Library::setHandle(long place, Handle value) const {
  std::memcpy(pointerTo(place), &value, hasIntHandles ? sizeof(int) : sizeof value);
}

} // namespace looplift::boundary::mpi
