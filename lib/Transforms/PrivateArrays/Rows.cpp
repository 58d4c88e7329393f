#include "Transforms/PrivateArrays/Rows.h"

#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"

#include <utility>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

std::vector<Expr> split(const Access &access, const std::vector<long> &strides) {
  Polynomial rest(access.element[0]);
  std::vector<Expr> parts;
  for (const long stride : strides) {
    Polynomial part;
    for (const auto &[monomial, coefficient] : rest.terms())
      if (!monomial.empty() && coefficient % stride == 0) part.add(monomial, coefficient / stride);
    rest = rest - part * Polynomial(stride);
    // What is left either starts at a known place, or is taken to lie near one end of its row.
    const Expr least = lowerBound(rest.expr(), access.nest);
    const Expr most = upperBound(rest.expr(), access.nest);
    const long shift = rest.terms().contains({}) ? rest.terms().at({}) : 0;
    const bool isKnown = least && most && least.constant() && most.constant();
    const long start = isKnown ? least->integer : shift + stride / 2;
    const long rows = start / stride - (start % stride < 0 ? 1 : 0);
    rest = rest - Polynomial(rows * stride);
    parts.push_back((part + Polynomial(rows)).expr());
  }
  return parts;
}

std::optional<Rows> withStrides(const std::vector<Access> &accesses,
                                const std::vector<long> &strides) {
  Rows rows;
  const long count = accesses.front().array()->count->integer;
  long above = (count + strides.front() - 1) / strides.front() * strides.front();
  for (const long stride : strides) {
    if (above % stride != 0) return std::nullopt;
    rows.lengths.push_back(std::exchange(above, stride) / stride);
  }
  const auto mayBeBelow = [&](const Expr &lesser, const Expr &greater) {
    const auto difference = constantDifference(lesser, greater);
    if (!difference) rows.conditions.insert(binary(Op::Less, lesser, greater));
    return difference.value_or(-1) < 0;
  };
  for (const Access &access : accesses) {
    const std::vector<Expr> &parts =
        rows.subscripts.try_emplace(access.element, split(access, strides)).first->second;
    for (std::size_t axis = 1; axis < parts.size(); ++axis) {
      const Expr least = lowerBound(parts[axis], access.nest);
      const Expr most = upperBound(parts[axis], access.nest);
      if (!least || !most || !mayBeBelow(integer(-1), least) ||
          !mayBeBelow(most, integer(rows.lengths[axis])))
        return std::nullopt;
    }
  }
  return rows;
}

/// Keeps the strictest of the conditions that differ only by a constant.
void dropImplied(std::set<Expr> &conditions) {
  const std::set<Expr> all = conditions;
  std::erase_if(conditions, [&](const Expr &own) {
    return std::ranges::any_of(all, [&](const Expr &other) {
      return constantDifference(own[1] - own[0], other[1] - other[0]) > 0;
    });
  });
}

} // namespace

Rows rowsOf(const std::vector<Access> &accesses) {
  const long count = accesses.front().array()->count->integer;
  std::set<long, std::greater<>> strides = {1};
  for (const Access &access : accesses) {
    const Polynomial subscript(access.element[0]);
    for (const auto &[monomial, coefficient] : subscript.terms())
      if (!isFixed(product(monomial)) && -count < coefficient && coefficient < count)
        strides.insert(std::abs(coefficient));
  }
  auto rows = withStrides(accesses, {strides.begin(), strides.end()});
  if (!rows) rows = withStrides(accesses, {1});
  dropImplied(rows.value().conditions);
  return std::move(*rows);
}

} // namespace looplift::transforms
