// Carries out one contraction, by the fastest way that keeps its meaning.
#pragma once

#include "libraries/blas/Blas.h"
#include "looplift/region.hpp"

namespace looplift::contraction {

void perform(Region &region, Problem problem);
/// Its part for all but plain products, in Variants.cpp and Solve.cpp.
void performVariant(Region &region, Problem problem);
void solve(Region &region, const Problem &problem);

/// One library call, or one kernel for integers. The library must have accepted the product.
void multiply(Region &region, const Gemm &product);

} // namespace looplift::contraction
