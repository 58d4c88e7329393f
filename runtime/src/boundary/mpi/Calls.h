// Wrappers of MPI's profiling interface, which its plain names, its tools and Fortran all end in.
#pragma once

#include "boundary/patching/Patch.h"

namespace looplift::boundary::mpi {

/// Nothing if the program has no MPI, or one that cannot be covered; then it stops guarding.
std::optional<Patch> patch(std::span<const LoadedObject> objects);
/// Stops guarding if the object calls a function of MPI that moves data and has no wrapper.
void checkUser(const LoadedObject &object, bool isLate);

} // namespace looplift::boundary::mpi
