// Sees a contraction as a batch of matrix products.
#pragma once

#include "libraries/blas/Blas.h"

#include <optional>

namespace looplift::contraction {

/// Which input is a triangle, and which half of it is stored.
struct StoredTriangle {
  bool left;
  bool lower;
};

struct Plan {
  /// Its outputs are the rows, then the columns, then the batch.
  Problem problem;
  Axes rows;
  Axes columns;
  Axes batch;
  /// A matrix has no data if its strides do not fit, so that it needs a dense copy.
  Gemm gemm;
  /// The inputs have changed places, since a library's output is never transposed.
  bool exchanged = false;

  /// True if elements of the input lie outside the triangle.
  bool masks(Stride input) const;
  /// True if the triangle is half of a square with its diagonal, and its sides are these groups.
  bool halvesSquare(const Axes &down, const Axes &across) const;
  /// Present if the inputs lie as trmm and symm need them.
  std::optional<StoredTriangle> triangularInput() const;
  /// The elements of the inputs that need a dense copy.
  long packedElements() const;
};

/// Finds the grouping of a simplified problem's axes that needs the fewest copies.
Plan makePlan(const Problem &problem);

/// One product of floats or doubles.
bool hasTypedRoutines(const Gemm &product);
/// A routine's own way of combining sums with the old outputs gives what the loops give.
bool storesLikeLoops(const Gemm &product);
/// Libraries skip the inputs under a zero alpha, and multiply the sum by it rather than each term.
bool keepsMeaning(Factor alpha);
/// True if a matrix routine should beat the general kernel, and would keep the loops' meaning.
bool suitsMatrices(const Plan &plan);
/// True if a matrix routine can write the outputs itself.
bool writesDirectly(const Plan &plan);

} // namespace looplift::contraction
