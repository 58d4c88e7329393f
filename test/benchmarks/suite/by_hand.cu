// The benchmarks as a CUDA programmer would write them.
#include "by_hand/grids.cuh"
#include "by_hand/libraries.cuh"
#include "by_hand/maps.cuh"
#include "by_hand/rows.cuh"
#include "by_hand/sweeps.cuh"

#include "dispatch.h"

Scalars call(const Job &job) { return job.isFloat ? dispatch<float>(job) : dispatch<double>(job); }
