// Brings the sums of products in a nest into perfect nests of their own.
#include "Analysis/Bounds.h"
#include "Analysis/Dependences.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Launches.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Terms.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool isProduct(const Term &term) { return term.factors.size() >= 2; }

bool mayHoldProduct(const Block &block, int depth) {
  return std::ranges::any_of(block, [&](const Stmt &statement) {
    const int inner = depth + (statement.is(Kind::For) ? 1 : 0);
    return (depth >= 3 && std::ranges::any_of(addedBy(statement), isProduct)) ||
           mayHoldProduct(statement.body, inner);
  });
}

/// Replaces locals that keep one value by that value.
void inlineLocals(Block &block) {
  constexpr long largest = 100;
  for (auto at = block.begin(); at != block.end();) {
    Block rest(at + 1, block.end());
    const Effects effects(rest);
    if (!at->is(Kind::Declare) || at->operands.empty() || at->value()->size > largest ||
        !contains(rest, [](const Stmt &s) { return s.is(Kind::For) || !addedBy(s).empty(); }) ||
        effects.written.contains(at->variable) || !effects.leavesAlone(at->value())) {
      ++at;
      continue;
    }
    const Rewriter inlined = replacing(use(at->variable), at->value());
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
  const Stmt &declaration = block[at];
  if (!declaration.is(Kind::Declare) || declaration.operands.empty()) return std::nullopt;
  Variable *sum = declaration.variable;
  Accumulation found{sum, at, at};
  for (std::size_t next = at + 1; next < block.size(); ++next)
    if (block[next].is(Kind::For) && Effects(block[next]).written.contains(sum))
      found.lastUpdate = next;
  const Block updates(block.begin() + static_cast<long>(at) + 1,
                      block.begin() + static_cast<long>(found.lastUpdate) + 1);
  bool addsProduct = false;
  const bool hasOtherUse = contains(updates, [&](const Stmt &statement) {
    const std::vector<Term> terms = addedBy(statement);
    if (terms.empty() || !statement.target().is(sum))
      return std::ranges::any_of(statement.operands,
                                 [&](const Expr &e) { return mentions(e, sum); });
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

class Normaliser {
public:
  Normaliser(const Stmt &loop, const Nest &context, Region &region)
      : nest_(loop), outside_(context.size()), region_(region) {}

  void normalise(Block &block, const Nest &around) {
    inlineLocals(block);
    for (std::size_t at = 0; at < block.size(); ++at)
      if (const auto found = accumulationAt(block, at);
          found && !sumInOutput(block, *found, around))
        sumInScratch(block, *found, around);
    Block result;
    for (Stmt &statement : block) {
      if (!statement.body.empty()) normalise(statement.body, inside(around, statement));
      const std::vector<Term> terms = addedBy(statement);
      const auto standsAlone = [&](const Term &term) {
        return isProduct(term) &&
               !mentions(term.value(statement.target()->type), statement.target()->variable);
      };
      if (terms.size() > 1 && std::ranges::all_of(terms, standsAlone))
        for (const Term &term : terms)
          result.push_back(adding(statement.target(), term, statement.location));
      else
        result.push_back(std::move(statement));
    }
    block = std::move(result);
  }

private:
  /// Lets the element that takes the sum in the end gather it.
  bool sumInOutput(Block &block, const Accumulation &found, const Nest &around) {
    const auto start = block.begin() + static_cast<long>(found.declaration);
    const auto store = block.begin() + static_cast<long>(found.lastUpdate) + 1;
    Variable *sum = found.sum;
    if (store == block.end() || !store->is(Kind::Assign) || store->atomic ||
        !store->target().is(Op::Element) || store->target()->type != sum->type ||
        mentions(Block(store + 1, block.end()), sum))
      return false;
    const Expr output = store->target();
    const Block between(start + 1, store);
    const Effects effects(Block(start, store));
    const auto isOutput = [&](const Access &access) { return access.element == output; };
    if (!std::ranges::all_of(output->operands,
                             [&](const Expr &e) { return effects.leavesAlone(e); }) ||
        effects.escapes() || std::ranges::any_of(accessesOf(between), isOutput) ||
        mayTouchOtherwise(between, output, around))
      return false;
    const Expr value = store->value();
    const auto factor = factorOf(value, sum, nest_);
    // The rest of the value is now read before the loops.
    const bool movesUp = factor && !contains(value, [&](const Expr &part) {
                           return part->variable && part != output && !part.is(sum) &&
                                  (effects.written.contains(part->variable) ||
                                   effects.declared.contains(part->variable));
                         });
    if (!movesUp && mentions(value, output->variable)) return false;
    const Expr initial = start->value();
    *start = assign(output, movesUp ? rewrite(value, replacing(use(sum), initial)) : initial,
                    start->location);
    if (movesUp) block.erase(store);
    editBlocks(block, [&](Block &inner) {
      Block result;
      for (Stmt &statement : inner) {
        if (!movesUp || !statement.is(Kind::Assign) || !statement.target().is(sum)) {
          result.push_back(std::move(statement));
          continue;
        }
        for (Term term : addedBy(statement)) {
          term.negative ^= factor->negative;
          term.factors.insert(term.factors.end(), factor->factors.begin(), factor->factors.end());
          result.push_back(adding(output, term, statement.location));
        }
      }
      inner = std::move(result);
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
    Stmt &declaration = block[found.declaration];
    declaration = assign(own, declaration.value(), declaration.location);
    rewrite(block, replacing(use(found.sum), own));
  }

  const Effects nest_;
  std::size_t outside_;
  Region &region_;
};

/// One perfect nest for each statement of a nest.
Block pathsOf(const Stmt &nest) {
  if (!nest.is(Kind::For)) return {nest};
  Block loops;
  for (const Stmt &child : nest.body)
    for (Stmt &path : pathsOf(child)) loops.push_back(withBody(nest, {std::move(path)}));
  return loops;
}

/// A nest that only adds products may add them in any order.
Block splitSums(const Stmt &nest) {
  const Effects effects(nest);
  const auto isKept = [&](const Expr &expr) {
    return !contains(expr, [&](const Expr &part) {
      return part->variable && effects.written.contains(part->variable);
    });
  };
  const bool doesMore = contains(nest, [&](const Stmt &statement) {
    if (statement.is(Kind::For)) return !std::ranges::all_of(statement.operands, isKept);
    const std::vector<Term> terms = addedBy(statement);
    return terms.size() != 1 || !isProduct(terms.front()) ||
           !std::ranges::all_of(terms.front().factors, isKept) ||
           !std::ranges::all_of(statement.target()->operands, isKept);
  });
  return doesMore ? Block{nest} : pathsOf(nest);
}

/// The kernel stores zero in exactly the elements that the Contract adds to.
bool clears(const Stmt &kernel, const Stmt &contract) {
  if (!kernel.is(Kind::Kernel) || kernel.form != Stmt::Form::Map || kernel.body.size() != 1 ||
      !kernel.body.front().is(Kind::Assign) || !contract.is(Kind::Contract) || contract.triangle ||
      contract.replaces)
    return false;
  const Stmt &store = kernel.body.front();
  const Stmt &update = contract.body.front();
  const Expr &output = update.target();
  if (store.target()->variable != output->variable || store.value() != number(0, output->type) ||
      mentions(update.value()[1], output->variable))
    return false;
  Expr cleared = store.target();
  std::set<std::size_t> matched;
  std::map<Variable *, Expr> twins;
  for (std::size_t axis = 0; axis < contract.counters.size(); ++axis) {
    if (!mentions(output, contract.counters[axis])) continue;
    const auto twin =
        std::ranges::find(kernel.counters, strideOf(output, contract.counters[axis]),
                          [&](Variable *counter) { return strideOf(cleared, counter); });
    const std::size_t at = twin - kernel.counters.begin();
    if (twin == kernel.counters.end() || !matched.insert(at).second ||
        kernel.first(at) != contract.first(axis) || kernel.end(at) != contract.end(axis))
      return false;
    twins[*twin] = cast(use(contract.counters[axis]), (*twin)->type);
  }
  cleared = rewrite(cleared, [&](const Expr &part) {
    return twins.contains(part->variable) ? twins.at(part->variable) : part;
  });
  return matched.size() == kernel.counters.size() &&
         constantDifference(flatIndex(cleared), flatIndex(output)) == 0;
}

} // namespace

std::optional<Block> withProducts(const Stmt &loop, const Nest &context, Region &region) {
  if (!mayHoldProduct({loop}, 0) || contains(loop, Kind::Contract)) return std::nullopt;
  const Effects effects(loop);
  for (const Variable *written : effects.written)
    if (mustKeepOrder(region, written, Combine::Sum)) return std::nullopt;
  Stmt normal = loop;
  Normaliser(loop, context, region).normalise(normal.body, inside(context, loop));
  Block parts;
  for (const Stmt &part : distributeFully(normal, context)) append(parts, splitSums(part));
  bool found = false;
  for (Stmt &part : parts)
    if (auto contraction = asContraction(part, context, region)) {
      part = std::move(*contraction);
      found = true;
    }
  return found ? std::optional(std::move(parts)) : std::nullopt;
}

void foldClearing(Block &block) {
  for (std::size_t at = block.size(); at-- > 1;)
    if (clears(block[at - 1], block[at])) {
      block[at].replaces = true;
      block.erase(block.begin() + static_cast<long>(at) - 1);
    }
}

} // namespace looplift::transforms
