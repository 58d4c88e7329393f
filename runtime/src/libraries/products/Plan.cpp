#include "libraries/products/Plan.h"

#include <climits>
#include <cmath>

namespace looplift::contraction {
namespace {

/// Matrices with a shorter side than this waste most of a tile.
constexpr long shortestSide = 16;

/// The stride of a group of axes that walks an array as one axis would.
std::optional<long> collapse(const Axes &axes, Stride stride) {
  if (axes.empty()) return 0;
  long next = axes.front().*stride;
  for (const Axis &axis : axes) {
    if (axis.*stride != next) return std::nullopt;
    next *= axis.count;
  }
  return axes.front().*stride;
}

Matrix view(const char *data, Stride stride, const Axes &down, const Axes &across,
            const Axes &batch) {
  const std::optional<long> rowStep = collapse(down, stride);
  const std::optional<long> columnStep = collapse(across, stride);
  const std::optional<long> batchStep = collapse(batch, stride);
  if (!rowStep || !columnStep || !batchStep || *batchStep < 0) return {};
  auto *first = const_cast<char *>(data);
  const long rows = points(down);
  const long columns = points(across);
  if (columns == 1 && (rows == 1 || *rowStep == 1)) return {first, rows, *batchStep, false};
  if (rows == 1 && *columnStep == 1) return {first, columns, *batchStep, true};
  if ((rows == 1 || *rowStep == 1) && *columnStep >= rows)
    return {first, *columnStep, *batchStep, false};
  if ((columns == 1 || *columnStep == 1) && *rowStep >= columns)
    return {first, *rowStep, *batchStep, true};
  return {};
}

void exchangeInputs(Plan &plan) {
  std::swap(plan.problem.a, plan.problem.b);
  std::swap(plan.rows, plan.columns);
  for (Axes *axes : {&plan.rows, &plan.columns, &plan.batch, &plan.problem.summed})
    for (Axis &axis : *axes) std::swap(axis.a, axis.b);
  plan.exchanged = !plan.exchanged;
}

long shortestStep(const Axes &axes) {
  long shortest = LONG_MAX;
  for (const Axis &axis : axes) shortest = std::min(shortest, std::labs(axis.c));
  return shortest;
}

/// Finds the matrices, once the groups are settled.
Plan complete(Plan plan) {
  Problem &problem = plan.problem;
  const auto output = [&] {
    return view(problem.c, &Axis::c, plan.rows, plan.columns, plan.batch);
  };
  if (const Matrix c = output();
      c.data ? c.transposed : shortestStep(plan.columns) < shortestStep(plan.rows))
    exchangeInputs(plan);
  plan.gemm = {problem.element,
               problem.replace,
               problem.addsSum,
               problem.alpha,
               points(plan.rows),
               points(plan.columns),
               points(problem.summed),
               points(plan.batch),
               view(problem.a, &Axis::a, plan.rows, problem.summed, plan.batch),
               view(problem.b, &Axis::b, problem.summed, plan.columns, plan.batch),
               output(),
               problem.beta};
  problem.outputs.clear();
  for (const Axes *axes : {&plan.rows, &plan.columns, &plan.batch})
    problem.outputs.insert(problem.outputs.end(), axes->begin(), axes->end());
  return plan;
}

long copiedElements(const Plan &plan) {
  return plan.packedElements() + (plan.gemm.c.data ? 0 : points(plan.problem.outputs));
}

/// Tries the orders within the groups that suit each array.
void tryOrders(Plan groups, Plan &best) {
  for (const bool forOutput : {true, false})
    for (const Stride input : {&Axis::a, &Axis::b}) {
      if (copiedElements(best) == 0) return;
      sortBy(groups.rows, forOutput ? &Axis::c : &Axis::a);
      sortBy(groups.columns, forOutput ? &Axis::c : &Axis::b);
      sortBy(groups.batch, forOutput ? &Axis::c : input);
      sortBy(groups.problem.summed, input);
      Plan candidate = complete(groups);
      if (copiedElements(candidate) < copiedElements(best)) best = std::move(candidate);
    }
}

} // namespace

bool Plan::masks(Stride input) const {
  return triangleAxes(input == &Axis::a ? rows : columns) + triangleAxes(problem.summed) +
             triangleAxes(batch) ==
         2;
}

bool Plan::halvesSquare(const Axes &down, const Axes &across) const {
  return hasTypedRoutines(gemm) && gemm.a.data && gemm.b.data && down.size() == 1 &&
         across.size() == 1 && down[0].slack != 0 && across[0].slack != 0 &&
         down[0].count == across[0].count && problem.slack == 0;
}

std::optional<StoredTriangle> Plan::triangularInput() const {
  const bool left = halvesSquare(rows, problem.summed) && !gemm.b.transposed;
  const bool right = halvesSquare(problem.summed, columns) && !gemm.a.transposed;
  if (!left && !right) return std::nullopt;
  const bool lower = (left ? rows : problem.summed)[0].slack > 0;
  return StoredTriangle{left, lower != (left ? gemm.a : gemm.b).transposed};
}

long Plan::packedElements() const {
  return ((gemm.a.data && !masks(&Axis::a) ? 0 : gemm.m) +
          (gemm.b.data && !masks(&Axis::b) ? 0 : gemm.n)) *
         gemm.k * gemm.batch;
}

Plan makePlan(const Problem &problem) {
  Plan groups{problem, {}, {}, {}, {}};
  for (const Axis &axis : problem.outputs) {
    Axes &ofOneInput = axis.a != 0 ? groups.rows : groups.columns;
    ((axis.a != 0) == (axis.b != 0) ? groups.batch : ofOneInput).push_back(axis);
  }
  Plan best = complete(groups);
  tryOrders(groups, best);
  if (!groups.batch.empty()) return best;
  // An axis that does not fit among the rows or columns can be a batch that shares one input.
  for (Axes Plan::*side : {&Plan::rows, &Plan::columns})
    for (std::size_t index = 0; index < (groups.*side).size(); ++index) {
      if (points(groups.*side) / (groups.*side)[index].count < shortestSide) continue;
      Plan batched = groups;
      batched.batch = {(groups.*side)[index]};
      (batched.*side).erase((batched.*side).begin() + static_cast<long>(index));
      tryOrders(batched, best);
    }
  return best;
}

bool hasTypedRoutines(const Gemm &product) {
  return product.batch == 1 &&
         (product.element == Element::Float || product.element == Element::Double);
}

bool keepsMeaning(Factor alpha) {
  return (alpha.real != 0 || alpha.imaginary != 0) && std::isfinite(alpha.real) &&
         std::isfinite(alpha.imaginary);
}

bool suitsMatrices(const Plan &plan) {
  const Gemm &gemm = plan.gemm;
  const long shorter = std::min(gemm.m, gemm.n);
  if (isInteger(gemm.element)) {
    constexpr long fewestOutputs = 1 << 13;
    return shorter >= shortestSide && gemm.k > 1 && points(plan.problem.outputs) >= fewestOutputs;
  }
  if (!keepsMeaning(gemm.alpha)) return false;
  if (gemm.k == 1) return shorter > 1 && gemm.batch == 1 && writesDirectly(plan);
  if (shorter > 1) return true;
  // Our own dot product is the faster.
  if (gemm.m * gemm.n == 1) return false;
  // So is our gemv while the matrix fits in the cache, unless few outputs leave the card idle.
  constexpr long cachedBytes = 40L << 20;
  constexpr long mostTermsPerOutput = 16;
  const long outputs = points(plan.problem.outputs);
  if (outputs * gemm.k * inputBytes(gemm.element) <= cachedBytes &&
      gemm.k <= mostTermsPerOutput * std::max(outputs, shortestSide * shortestSide))
    return false;
  // Each element of the matrix is used once, so a copy of it would cost more than the product.
  return plan.packedElements() < gemm.m * gemm.n * gemm.k * gemm.batch;
}

bool storesLikeLoops(const Gemm &product) {
  // A negative alpha turns a zero sum into -0, where the loops add it to +0. Complex sums are
  // checked afterwards anyway. A zero beta would drop the NaNs that the loops keep.
  return product.c.data && (!product.addsSum || blas::sumsStartFromZero) &&
         (product.replace ? product.alpha.real >= 0 || product.complex : product.beta != 0);
}

bool writesDirectly(const Plan &plan) {
  if (!storesLikeLoops(plan.gemm) || triangleAxes(plan.problem.outputs) == 2) return false;
  // Under a triangle, sums may have to be computed again, and the old outputs would be lost.
  return plan.gemm.replace || !plan.problem.hasTriangle();
}

} // namespace looplift::contraction
