#include "libraries/blas/Problem.h"

#include <cstdlib>

namespace looplift::contraction {
namespace {

void advance(Problem &problem, const Axis &axis, long steps) {
  problem.a += steps * axis.a * inputBytes(problem.element);
  problem.b += steps * axis.b * inputBytes(problem.element);
  problem.c += steps * axis.c * outputBytes(problem.element);
  problem.slack += steps * axis.slack;
}

void turnForwards(Problem &problem, Axis &axis) {
  const long leading = axis.summed() ? axis.a + axis.b : axis.c;
  if (leading >= 0 || axis.slack != 0) return;
  advance(problem, axis, axis.count - 1);
  axis = {axis.count, -axis.a, -axis.b, -axis.c, 0};
}

bool continues(const Axis &inner, const Axis &outer) {
  return inner.slack == 0 && outer.slack == 0 && outer.a == inner.a * inner.count &&
         outer.b == inner.b * inner.count && outer.c == inner.c * inner.count;
}

void join(Axes &axes) {
  for (std::size_t inner = 0; inner + 1 < axes.size();) {
    if (!continues(axes[inner], axes[inner + 1])) {
      ++inner;
      continue;
    }
    axes[inner].count *= axes[inner + 1].count;
    axes.erase(axes.begin() + static_cast<long>(inner) + 1);
  }
}

} // namespace

long points(const Axes &axes) {
  long product = 1;
  for (const Axis &axis : axes) product *= axis.count;
  return product;
}

void sortBy(Axes &axes, Stride stride) {
  std::ranges::sort(axes, {}, [&](const Axis &axis) { return std::labs(axis.*stride); });
}

int triangleAxes(const Axes &axes) {
  return static_cast<int>(
      std::ranges::count_if(axes, [](const Axis &axis) { return axis.slack != 0; }));
}

Problem::Problem(const Head &head, std::span<const Index> indices)
    : element(head.element), replace(head.replace), addsSum(head.addsSum), scaled(head.scaled),
      alpha(head.alpha), beta(head.beta), variant(head.variant), c(head.c), a(head.a), b(head.b) {
  const Triangle triangle = head.triangle;
  const bool twoIndices = triangle.lesser != triangle.greater;
  // Beyond any count, but far from overflow.
  constexpr long farthest = 1L << 62;
  if (twoIndices) slack = std::clamp(triangle.offset, -farthest, farthest);
  int number = 0;
  for (const Index &index : indices) {
    Axis axis{std::max(index.count, 0L), index.a, index.b, index.c, 0};
    if (twoIndices && number == triangle.lesser) axis.slack = -1;
    if (twoIndices && number == triangle.greater) axis.slack = 1;
    // An index that is compared with itself keeps all its values or none.
    if (!twoIndices && number == triangle.lesser && triangle.offset < 0) axis.count = 0;
    (axis.summed() ? summed : outputs).push_back(axis);
    ++number;
  }
}

Axis *Problem::withSlack(long step) {
  for (Axes *axes : {&outputs, &summed}) {
    const auto found = std::ranges::find(*axes, step, &Axis::slack);
    if (found != axes->end()) return &*found;
  }
  return nullptr;
}

Interval Problem::hull(Stride stride) const {
  const bool output = stride == &Axis::c;
  const long bytes = output ? outputBytes(element) : inputBytes(element);
  const char *input = stride == &Axis::a ? a : b;
  Interval range = Interval::at(output ? c : input, bytes);
  for (const Axes *axes : {&outputs, &summed})
    for (const Axis &axis : *axes)
      (axis.*stride < 0 ? range.first : range.end) += (axis.count - 1) * axis.*stride * bytes;
  return range;
}

bool clipTriangle(Problem &problem) {
  Axis *lesser = problem.withSlack(-1);
  Axis *greater = problem.withSlack(1);
  if (!lesser || !greater) return false;
  const long outputsBefore = points(problem.outputs);
  problem.slack = std::clamp(problem.slack, -greater->count, lesser->count);
  lesser->count = std::min(lesser->count, greater->count + problem.slack);
  if (problem.slack < 0) {
    greater->count += problem.slack;
    advance(problem, *greater, -problem.slack);
  }
  if (problem.slack >= lesser->count - 1) problem.slack = lesser->slack = greater->slack = 0;
  return (lesser->summed() || greater->summed()) && points(problem.outputs) < outputsBefore;
}

void simplify(Problem &problem) {
  for (Axes *axes : {&problem.outputs, &problem.summed}) {
    std::erase_if(*axes, [](const Axis &axis) { return axis.count == 1; });
    for (Axis &axis : *axes) turnForwards(problem, axis);
    sortBy(*axes, axes == &problem.outputs ? &Axis::c : &Axis::a);
    join(*axes);
  }
}

} // namespace looplift::contraction
