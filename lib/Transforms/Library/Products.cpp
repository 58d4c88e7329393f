// Brings the sums of products in a nest into perfect nests of their own.
#include "Analysis/Bounds.h"
#include "Analysis/Dependences.h"
#include "Analysis/Polynomial.h"
#include "Transforms/Library/Library.h"
#include "Transforms/Library/ProductNest.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Rewrites.h"
#include "Transforms/Utils/Terms.h"

#include <algorithm>
#include <cmath>

#include <utility>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool isProduct(const Term &term) {
  return term.factors.size() >= 2 || term.factors.front().is(Op::Multiply);
}

/// The statements that add a product, inside at least `depth` loops.
std::vector<const Store *> productsIn(const Stmt &statement, int depth) {
  if (depth <= 0 && std::ranges::any_of(addedBy(statement), isProduct))
    return {&statement.to<Store>()};
  std::vector<const Store *> found;
  if (isHollow(statement)) return found;
  for (const Stmt &child : statement.blocks().front().get())
    std::ranges::copy(productsIn(child, depth - (statement.is<For>() ? 1 : 0)),
                      std::back_inserter(found));
  return found;
}

/// Two loops around one product, and little else.
bool mayBeMatrixVector(const For &loop) {
  constexpr int mostStatements = 12;
  int statements = 0;
  visit(loop, [&](const Stmt &) { ++statements; });
  return statements <= mostStatements && productsIn(loop, 2).size() == 1;
}

/// Replaces locals that keep one value by that value.
void inlineLocals(Block &block) {
  constexpr long largest = 100;
  for (auto at = block.begin(); at != block.end();) {
    const auto *local = at->as<Declare>();
    const auto holdsInRest = [&] {
      const Block rest(at + 1, block.end());
      if (!contains(rest, [](const Stmt &s) { return s.is<For>() || !addedBy(s).empty(); }))
        return false;
      const Effects effects(rest);
      return !effects.written.contains(local->variable) && effects.leavesAlone(local->value);
    };
    if (!local || !local->value || local->value->size > largest || !holdsInRest()) {
      ++at;
      continue;
    }
    const Rewriter inlined = replacing(use(local->variable), local->value);
    at = block.erase(at);
    for (auto later = at; later != block.end(); ++later) rewrite(*later, inlined);
  }
}

/// `s = start; for (...) s += term; c = g(s)`, by positions in a block.
struct Accumulation {
  Variable *sum;
  std::size_t declaration;
  std::size_t lastUpdate;
};

std::optional<Accumulation> accumulationAt(const Block &block, std::size_t at) {
  const auto *declaration = block[at].as<Declare>();
  if (!declaration || !declaration->value) return std::nullopt;
  Variable *sum = declaration->variable;
  Accumulation found{sum, at, at};
  for (std::size_t next = at + 1; next < block.size(); ++next)
    if (block[next].is<For>() && Effects(block[next]).written.contains(sum))
      found.lastUpdate = next;
  const Block updates(block.begin() + static_cast<long>(at) + 1,
                      block.begin() + static_cast<long>(found.lastUpdate) + 1);
  bool addsProduct = false;
  const bool hasOtherUse = contains(updates, [&](const Stmt &statement) {
    const std::vector<Term> terms = addedBy(statement);
    if (terms.empty() || !assigns(statement, sum)) return names(statement, sum);
    addsProduct |= std::ranges::any_of(terms, isProduct);
    return false;
  });
  return addsProduct && !hasOtherUse ? std::optional(found) : std::nullopt;
}

/// The factor of `sum` in a value that is linear in it.
std::optional<Term> factorOf(const Expr &value, Variable *sum, const Effects &nest) {
  std::optional<Term> found;
  for (Term term : termsOf(value, sum->type)) {
    if (!mentions(term.value(sum->type), sum)) continue;
    if (found || std::erase(term.factors, use(sum)) != 1 ||
        !nest.leavesAlone(term.value(sum->type)))
      return std::nullopt;
    found = term;
  }
  return found;
}

/// Makes `c = f(sum) / d` two statements, of which the first may be linear in the sum.
void splitQuotient(Block &block, const Accumulation &found) {
  const auto next = block.begin() + static_cast<long>(found.lastUpdate) + 1;
  Store *store = next == block.end() ? nullptr : next->as<Store>();
  if (!store || store->atomic) return;
  const Expr output = store->target;
  const Expr value = store->value;
  const auto usesOutput = [&](const Expr &part) { return mentions(part, output->variable); };
  if (!output.is(Op::Element) || !value.is(Op::Divide) || value[0].is(found.sum) ||
      mentions(value[1], found.sum) || usesOutput(value[1]) ||
      std::ranges::any_of(output->operands, usesOutput))
    return;
  store->value = value[0];
  block.insert(next + 1, assign(output, binary(Op::Divide, output, value[1]), store->location));
}

/// `T sums[8]; ...; for (r...) c[...r...] = g(sums[r])`: the output can hold the sums all along.
void keepArrayInOutput(Block &block, std::size_t at) {
  if (!block[at].is<Declare>() || !block[at].to<Declare>().variable->isArray()) return;
  Variable *sums = block[at].to<Declare>().variable;
  std::size_t last = block.size() - 1;
  while (!mentions(block[last], sums)) --last;
  const Block earlier(block.begin() + static_cast<long>(at),
                      block.begin() + static_cast<long>(last));
  if (!block[last].is<For>()) return;
  For copy = block[last].to<For>();
  inlineLocals(copy.body);
  if (!only<Store>(copy.body) || copy.first.constant() != 0 ||
      constantDifference(copy.end, sums->count) != 0)
    return;
  const auto &store = copy.body.front().to<Store>();
  const Expr output = store.target;
  const Expr counter = toLong(use(copy.counter));
  Effects effects(earlier);
  effects.written.insert(output->variable);
  const auto moves = [&](const Expr &subscript) {
    return Polynomial(subscript).coefficientOf(copy.counter).value_or(0) != 0;
  };
  const auto readsAnother = [&](const Expr &part) {
    return part->variable == sums && constantDifference(part[0], counter) != 0;
  };
  if (store.atomic || !output.is(Op::Element) || output->field || output->type != sums->type ||
      output->variable == sums || effects.escapes() || mentions(earlier, output->variable) ||
      mentions(store.value, output->variable) || contains(store.value, readsAnother) ||
      std::ranges::none_of(output->operands, moves) || !effects.leavesAlone(output->operands))
    return;
  const bool onlyCopies = store.value->variable == sums;
  block[last] = copy;
  if (onlyCopies) block.erase(block.begin() + static_cast<long>(last));
  rewrite(block, [&](const Expr &part) {
    return part->variable == sums ? substituted(output, copy.counter, part[0]) : part;
  });
  block.erase(block.begin() + static_cast<long>(at));
}

/// A factor that scales a sum may scale its terms instead. Others would change its zeros or
/// infinities.
Expr isPositiveAndFinite(const Expr &factor) {
  if (factor.is(Op::Real)) return boolean(factor->real > 0 && std::isfinite(factor->real));
  return binary(Op::And, binary(Op::Greater, factor, number(0, factor->type)),
                binary(Op::Less, factor, real(INFINITY, factor->type)));
}

class Normaliser {
public:
  Normaliser(const For &loop, const Nest &context, PassState &state)
      : nest_(loop), outside_(context.size()), region_(state.region), solver_(state.solver) {}

  void normalise(Block &block, const Nest &around) {

    inlineLocals(block);
    for (std::size_t at = 0; at < block.size(); ++at) keepArrayInOutput(block, at);
    for (std::size_t at = 0; at < block.size(); ++at)
      if (const auto found = accumulationAt(block, at)) {
        splitQuotient(block, *found);
        if (!sumInOutput(block, *found, around)) sumInScratch(block, *found, around);
      }
    Block result;
    for (AnyStmt &each : block) {
      if (!isHollow(each)) normalise(each->blocks().front(), inside(around, each));
      std::vector<Term> terms = addedBy(each);
      if (terms.empty()) {
        result.push_back(std::move(each));
        continue;
      }
      auto &statement = each.to<Store>();

      const auto standsAlone = [&](const Term &term) {
        return isProduct(term) &&
               !mentions(term.value(statement.target->type), statement.target->variable);
      };
      if (terms.size() > 1 && std::ranges::all_of(terms, standsAlone))
        for (const Term &term : terms)
          result.push_back(adding(statement.target, term, statement.location));
      else
        result.push_back(std::move(statement));
    }
    block = std::move(result);
  }

  /// What the launcher must check, if the nest runs in its new form.
  std::vector<Expr> assumptions;

private:
  /// Lets the element that takes the sum in the end gather it.
  bool sumInOutput(Block &block, const Accumulation &found, const Nest &around) {
    const auto start = block.begin() + static_cast<long>(found.declaration);
    const auto store = std::find_if_not(block.begin() + static_cast<long>(found.lastUpdate) + 1,
                                        block.end(), isUnlikely);
    Variable *sum = found.sum;
    if (store == block.end() || !store->is<Store>() || isAtomic(*store) ||
        mentions(Block(store + 1, block.end()), sum))
      return false;
    const Expr output = store->to<Store>().target;
    if (!output.is(Op::Element) || output->type != sum->type) return false;
    const Block between(start + 1, store);
    const Effects effects(Block(start, store));
    const auto isOutput = [&](const Access &access) { return access.element == output; };
    if (!effects.leavesAlone(output->operands) || effects.escapes() ||
        std::ranges::any_of(accessesOf(between), isOutput) ||
        mayTouchOtherwise(between, output, around, solver_))
      return false;
    const Expr value = store->to<Store>().value;
    auto factor = factorOf(value, sum, nest_);
    // The launcher must see that a factor beside other terms is finite.
    if (factor && sum->type.isFloating() && termsOf(value, sum->type).size() > 1 &&
        !isFixed(factor->value(sum->type)))
      factor.reset();
    // The sign of a zero sum shows beside -0, and a routine gives it that of its whole factor.
    const auto isScaled = [&](const Stmt &update) {
      return assigns(update, sum) && std::ranges::any_of(addedBy(update), [](const Term &term) {
               return term.negative || term.factors.size() > 2;
             });
    };
    if (factor && sum->type.isFloating() && termsOf(value, sum->type).size() > 1 &&
        isPositiveAndFinite(factor->value(sum->type)).constant() != 1 &&
        contains(between, isScaled))
      factor.reset();
    // The rest of the value is now read before the loops.
    const bool movesUp = factor && !contains(value, [&](const Expr &part) {
                           return part->variable && part != output && !part.is(sum) &&
                                  (effects.written.contains(part->variable) ||
                                   effects.declared.contains(part->variable));
                         });
    if (!movesUp && mentions(value, output->variable)) return false;
    const Expr initial = start->to<Declare>().value;
    const Type type = sum->type;
    const Expr gain = movesUp && type.isFloating() ? factor->value(type) : Expr();
    *start = assign(output, movesUp ? rewrite(value, replacing(use(sum), initial)) : initial,
                    (*start)->location);
    if (gain && termsOf(value, type).size() == 1 && isPositiveAndFinite(gain).constant() != 1) {
      const Expr moves = isPositiveAndFinite(gain);
      factor = Term{.factors = {select(moves, gain, number(1, gain->type))}};
      start->to<Store>().value =
          initial == number(0, type) ? initial : factor->value(type) * initial;
      *store = unlikelyIf(unary(Op::Not, moves), {*store});
    } else if (movesUp) {

      if (gain && !gain.is(Op::Real))
        assumptions.push_back(unary(Op::Not, call("looplift::isInfinite", boolType, {gain})));
      block.erase(store);
    }
    rebuild(block, [&](AnyStmt &statement, Block &result) {
      if (!movesUp || !assigns(statement, sum)) return result.push_back(std::move(statement));
      for (Term &term : addedBy(statement)) {
        term.negative ^= factor->negative;
        term.factors.insert(term.factors.end(), factor->factors.begin(), factor->factors.end());
        result.push_back(adding(output, term, statement->location));
      }
    });
    rewrite(block, replacing(use(sum), output));
    return true;
  }

  /// Gives the sum an element for each iteration of the loops around it.
  void sumInScratch(Block &block, const Accumulation &found, const Nest &around) {
    std::vector<Span> spans;
    std::vector<Expr> subscripts;
    for (std::size_t depth = outside_; depth < around.size(); ++depth) {
      const Level &level = around[depth];
      if (!level.counter || !mentions(block[found.lastUpdate], level.counter)) return;
      spans.push_back({lowerBound(level.first, around), upperBound(level.end, around)});
      subscripts.push_back(toLong(use(level.counter)));
      if (!spans.back().first || !spans.back().end) return;
    }
    if (spans.size() < 2) return;
    const Expr own =
        addScratch(region_, found.sum->name + "_all", found.sum->type, spans, subscripts);
    AnyStmt &declaration = block[found.declaration];
    declaration = assign(own, declaration.to<Declare>().value, declaration->location);
    rewrite(block, replacing(use(found.sum), own));
  }

  const Effects nest_;
  std::size_t outside_;
  Region &region_;
  Solver &solver_;
};

/// A nest that only adds products may add them in any order.
Block splitSums(const Stmt &nest) {
  const Effects effects(nest);
  const auto isKept = [&](const Expr &expr) { return !mentionsAny(expr, effects.written); };
  const bool doesMore = contains(nest, [&](const Stmt &statement) {
    if (statement.is<For>()) return !std::ranges::all_of(statement.operands(), isKept);
    const std::vector<Term> terms = addedBy(statement);
    return terms.size() != 1 || !isProduct(terms.front()) ||
           !std::ranges::all_of(terms.front().factors, isKept) ||
           !std::ranges::all_of(statement.to<Store>().target->operands, isKept);
  });
  return doesMore ? Block{nest} : pathsOf(nest);
}

/// A nest around one unlikely If, whose condition it leaves alone, as an If around the nest.
std::optional<AnyStmt> unswitched(AnyStmt nest) {
  AnyStmt *inner = &nest;
  while (inner->is<For>() && inner->to<For>().body.size() == 1)
    inner = &inner->to<For>().body.front();
  if (!isUnlikely(*inner)) return std::nullopt;
  const Expr condition = inner->to<If>().condition;
  *inner = inner->to<If>().body.front();
  return condition.constant() ? nest : unlikelyIf(condition, {nest});
}

/// Keeps one note for each product, from the outermost attempt, until some attempt succeeds.
void noteNearMisses(const Stmt &part, const std::string &obstacle, Remarks &nearMisses) {
  for (const Store *update : productsIn(part, 3)) {
    const auto isAboutIt = [&](const Remark &remark) {
      return remark.location == update->location;
    };
    if (obstacle.empty())
      std::erase_if(nearMisses, isAboutIt);
    else if (std::ranges::none_of(nearMisses, isAboutIt))
      nearMisses.push_back({Remark::Kind::Note, "near-miss", update->location,
                            "this product is no library call: " + obstacle});
  }
}

} // namespace

std::optional<Block> withProducts(const For &loop, const Nest &context, PassState &state) {
  Region &region = state.region;
  const bool isDeep = !productsIn(loop, 3).empty();
  if ((!isDeep && !mayBeMatrixVector(loop)) || contains<LibraryCall>(loop)) return std::nullopt;
  const Effects effects(loop);
  for (const Variable *written : effects.written)
    if (mustKeepOrder(region, written, Combine::Sum)) return std::nullopt;
  For normal = loop;
  Normaliser normaliser(loop, context, state);
  normaliser.normalise(normal.body, inside(context, loop));
  Block parts;
  for (const Stmt &part : distributeFully(normal, context, state.solver))
    append(parts, splitSums(part));
  const auto isUsual = [](const Stmt &part) { return !unswitched(part); };
  const auto usualEnd = std::find_if(parts.rbegin(), parts.rend(), isUsual).base();
  // A step of a sweep, or a product with an epilogue, does better as one kernel.
  const bool standsAlone = !isDeep && usualEnd - parts.begin() <= 2 &&
                           std::ranges::none_of(context, [&](const Level &level) {
                             return level.counter && mentions(loop, level.counter);
                           });
  bool found = false;
  for (AnyStmt &part : parts) {
    std::string obstacle;
    auto call = asContraction(part, context, state, obstacle);
    if (!call) call = asSolve(part, region);
    if (!call && standsAlone && &part == &usualEnd[-1]) call = asMatrixVector(part, context, state);
    noteNearMisses(part, call ? "" : obstacle, state.nearMisses);
    found |= call.has_value();
    if (!call) call = unswitched(part);
    if (call) part = std::move(*call);
  }
  if (!found) return std::nullopt;
  for (const Expr &assumption : normaliser.assumptions) region.assume(assumption);
  return parts;
}

void callLibraries(PassState &state) {
  editBodies(state, [&](Block &body, Parallelism &parallelism) {
    replaceOuterLoops(body, {}, parallelism, [&](For loop, const Nest &context, Parallelism &) {
      if (std::exchange(loop.schedule, Schedule::Undecided) != Schedule::Library)
        return std::optional<Block>();
      const auto parts = withProducts(loop, context, state);
      return parts ? parts
                   : throw std::invalid_argument("the loop over '" + loop.counter->name +
                                                 "' holds no product");
    });
  });
}

} // namespace looplift::transforms
