// Our own kernels for contractions. A dense array lists the points of some axes, first axis
// fastest.
#pragma once

#include "libraries/blas/Blas.h"
#include "looplift/region.hpp"

namespace looplift::contraction::kernels {

/// Outputs `first` to `end - 1` of a problem, in a dense array on the device.
struct Slice {
  char *data;
  long first;
  long end;
};

/// Performs any problem whose output overlaps no input, term by term.
void sum(Region &region, const Problem &problem);
/// The same, but leaves the sums in a slice.
void sumInto(Region &region, const Problem &problem, Slice sums);
/// Takes sums to the outputs that the triangle keeps.
void store(Region &region, const Problem &problem, Slice sums);
/// Computes again each NaN in the output of a product: under a triangle with a summed index, a
/// matrix routine may have multiplied its zeros by infinities. So it does each zero that is to be
/// added to -0.
void checkSums(Region &region, const Problem &problem, const Gemm &sums);
/// Takes the sums of a complex product to its outputs, and computes again those that are not
/// finite, which routines turn into NaNs. They are dense pairs, or else stand in the outputs
/// already. With no data, it computes them all.
void finishComplex(Region &region, const Problem &problem, const char *sums);
/// Copies one input into a dense array. If both of the triangle's indices are among the axes,
/// elements outside it are not read and become zeros.
void pack(Region &region, const Problem &problem, Stride input, const Axes &axes, char *dense);
/// For integers, which libraries do not multiply.
void tiledGemm(Region &region, const Gemm &product);

} // namespace looplift::contraction::kernels
