#include "Analysis/Strides.h"

#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"

#include <algorithm>
#include <cmath>

namespace looplift::analysis {

using namespace ir;

Expr strideOf(const Expr &element, Variable *counter) {
  if (element->field && mentions(element->operands.back(), counter)) return {};
  Polynomial stride;
  const Polynomial index(flatIndex(element));
  for (const auto &[monomial, coefficient] : index.terms()) {
    Monomial rest = monomial;
    const auto own = std::ranges::find_if(rest, [&](const Expr &atom) { return atom.is(counter); });
    const bool varies = own != rest.end();
    if (varies) rest.erase(own);
    if (mentions(product(rest), counter)) return {};
    if (varies) stride.add(std::move(rest), coefficient);
  }
  return stride.expr();
}

double scatterOf(const Block &block, Variable *counter) {
  constexpr double weightOfLoop = 8;
  constexpr long nearStride = 4;
  double scatter = 0;
  for (const Access &access : accessesOf(block)) {
    if (access.array()->kind == Variable::Kind::Private) continue;
    const Expr stride = strideOf(access.element, counter);
    const long step = stride ? std::abs(stride.constant().value_or(nearStride)) : nearStride;
    const auto loops = std::ranges::count_if(
        access.nest, [](const Level &level) { return level.counter != nullptr; });
    if (step > 1)
      scatter += static_cast<double>(std::min(step, nearStride)) * (access.writes ? 1.5 : 1) *
                 std::pow(weightOfLoop, loops);
  }
  return scatter;
}

constexpr long longestShort = 16;

bool isShort(const For &loop, const Nest &around) {
  const Expr most = upperBound(simplify(loop.trips()), around);
  return isShort(loop) || (most && most.constant().value_or(longestShort + 1) <= longestShort);
}

bool isShort(const Stmt &statement) {
  const auto *loop = statement.as<CountedLoop>();
  return loop &&
         constantDifference(loop->end, loop->first).value_or(longestShort + 1) <= longestShort;
}

int loopDepth(const Block &block) {
  int deepest = 0;
  for (const Stmt &statement : block) {
    if (statement.is<Kernel>()) continue;
    const int own = statement.is<Repetition>() && !isShort(statement) ? 1 : 0;
    for (const Block &inner : likelyBlocksOf(statement))
      deepest = std::max(deepest, own + loopDepth(inner));
  }
  return deepest;
}

} // namespace looplift::analysis
