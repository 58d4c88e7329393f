// Symmetric and complex products: one routine where the strides suit it, else several plain ones.
#include "device/Activity.h"
#include "libraries/kernels/Kernels.h"
#include "libraries/kernels/NegativeZeros.h"
#include "libraries/kernels/Scratch.h"
#include "libraries/products/Perform.h"
#include "libraries/products/Plan.h"

#include <utility>

namespace looplift::contraction {
namespace {

std::optional<Plan> planForRoutine(const Problem &problem) {
  Plan plan = makePlan(problem);
  Gemm &gemm = plan.gemm;
  gemm.complex = problem.variant == Variant::Complex || problem.variant == Variant::Conjugate;
  if (std::min({gemm.m, gemm.n, gemm.k}) < 2 || !gemm.a.data || !gemm.b.data ||
      !keepsMeaning(gemm.alpha) || !storesLikeLoops(gemm) || !blas::accepts(gemm))
    return std::nullopt;
  return plan;
}

bool trySymmetricRoutine(Region &region, Problem problem) {
  simplify(problem);
  const std::optional<Plan> plan = planForRoutine(problem);
  if (!plan) return false;
  const Gemm &gemm = plan->gemm;
  if (problem.variant == Variant::Mirrored) {
    if (!plan->halvesSquare(plan->rows, plan->columns) || gemm.a.transposed == gemm.b.transposed)
      return false;
    const bool lower = plan->rows[0].slack > 0;
    return keepingNegativeZeros(region, {.product = gemm, .ofC = partOf(lower), .isMirrored = true},
                                [&] {
                                  const Activity activity(Activity::LibraryCall, "syr2k");
                                  blas::syr2k(gemm, lower);
                                });
  }
  const std::optional<StoredTriangle> stored = plan->triangularInput();
  if (!stored || stored->left == plan->exchanged) return false;
  Addition addition{gemm};
  (stored->left ? addition.ofA : addition.ofB) =
      partOf(stored->lower != (stored->left ? gemm.a : gemm.b).transposed);
  return keepingNegativeZeros(region, addition, [&] {
    const Activity activity(Activity::LibraryCall, "symm");
    blas::symm(gemm, stored->left, stored->lower);
  });
}

/// The same points, adding to what an earlier product has left.
Problem adding(Problem problem) {
  problem.replace = false;
  problem.beta = 1;
  return problem;
}

void performHalves(Region &region, Problem first) {
  const bool symmetric = std::exchange(first.variant, Variant::Product) == Variant::Symmetric;
  Problem second = adding(first);
  Axis &lesser = *second.withSlack(-1);
  Axis &greater = *second.withSlack(1);
  // For a symmetric input, the rest lies on the other side of the diagonal.
  if (symmetric) {
    std::swap(lesser.slack, greater.slack);
    second.slack = -1;
  } else {
    std::swap(lesser.b, greater.b);
  }
  std::swap(lesser.a, greater.a);
  perform(region, std::move(first));
  perform(region, std::move(second));
}

bool tryComplexGemm(Problem problem) {
  const Address pairBytes = 2 * outputBytes(problem.element);
  if (problem.hasTriangle() || points(problem.summed) == 0 ||
      (addressOf(problem.a) | addressOf(problem.b) | addressOf(problem.c)) % pairBytes != 0)
    return false;
  simplify(problem);
  for (Axes *axes : {&problem.outputs, &problem.summed})
    for (Axis &axis : *axes) {
      if ((axis.a | axis.b | axis.c) % 2 != 0) return false;
      axis = {axis.count, axis.a / 2, axis.b / 2, axis.c / 2, 0};
    }
  std::optional<Plan> plan = planForRoutine(problem);
  if (!plan) return false;
  Matrix &first = plan->exchanged ? plan->gemm.b : plan->gemm.a;
  first.conjugated = problem.variant == Variant::Conjugate;
  if (first.conjugated && !first.transposed) return false;
  const Activity activity(Activity::LibraryCall, "complex gemm");
  blas::gemm(plan->gemm);
  return true;
}

void performParts(Region &region, Problem whole) {
  const bool conjugate = std::exchange(whole.variant, Variant::Product) == Variant::Conjugate;
  const Factor alpha = std::exchange(whole.alpha, {});
  const long bytes = outputBytes(whole.element);
  for (int ofAlpha = 0; ofAlpha <= (alpha.imaginary != 0 ? 1 : 0); ++ofAlpha)
    for (const int ofA : {0, 1})
      for (const int ofB : {0, 1}) {
        Problem part = ofAlpha + ofA == 0 ? whole : adding(whole);
        const int powerOfI = ofAlpha + ofB + (conjugate ? 3 : 1) * ofA;
        part.a += ofA * bytes;
        part.b += ofB * bytes;
        part.c += powerOfI % 2 * bytes;
        part.alpha.real =
            (ofAlpha == 0 ? alpha.real : alpha.imaginary) * (powerOfI % 4 < 2 ? 1 : -1);
        perform(region, std::move(part));
      }
}

/// Routines lose infinities, so sums must be checked while the old outputs are still there.
void performComplex(Region &region, Problem problem) {
  if (points(problem.summed) == 0) {
    performParts(region, std::move(problem));
    return;
  }
  if (!problem.hasTriangle()) simplify(problem);
  Scratch scratch(region);
  Problem sums = problem;
  if (!problem.replace) {
    sums.replace = true;
    sums.addsSum = false;
    sums.beta = 1;
    long step = 2;
    for (Axis &axis : sums.outputs) {
      axis.c = step;
      step *= axis.count;
    }
    sums.c = scratch.take(step * outputBytes(problem.element));
  }
  if (sums.c && !tryComplexGemm(sums)) performParts(region, sums);
  kernels::finishComplex(region, problem, sums.c);
}

} // namespace

void performVariant(Region &region, Problem problem) {
  switch (problem.variant) {
  case Variant::Mirrored:
  case Variant::Symmetric:
    if (!trySymmetricRoutine(region, problem)) performHalves(region, std::move(problem));
    break;
  case Variant::Complex:
  case Variant::Conjugate: performComplex(region, std::move(problem)); break;
  default: solve(region, problem);
  }
}

} // namespace looplift::contraction
