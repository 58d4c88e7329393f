#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Passes.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;

namespace {

/// Which statements of a block read and write each variable, in order.
struct Index {
  explicit Index(const Block &block) {
    for (std::size_t at = 0; at < block.size(); ++at) {
      const Effects effects(block[at]);
      for (Variable *variable : effects.read) reads[variable].push_back(at);
      for (Variable *variable : effects.written) writes[variable].push_back(at);
      // Any two arrays may overlap, as far as this pass knows.
      if (effects.writesArray()) stores.push_back(at);
    }
  }

  /// The value is the same in statement `last` as after statement `first`.
  bool keeps(const Expr &value, std::size_t first, std::size_t last, bool lastReadsFirst) {
    const auto intervenes = [&](const std::vector<std::size_t> &places) {
      const auto next = std::ranges::upper_bound(places, first);
      return next != places.end() && (*next < last || (*next == last && !lastReadsFirst));
    };
    return !contains(value, [&](const Expr &part) {
      return part->variable && intervenes(part.is(Op::Element) ? stores : writes[part->variable]);
    });
  }

  std::map<Variable *, std::vector<std::size_t>> reads;
  std::map<Variable *, std::vector<std::size_t>> writes;
  std::vector<std::size_t> stores;
};

const Store *asScalarStore(const Stmt *statement) {
  const Store *store = statement ? statement->as<Store>() : nullptr;
  return store && store->target.is(Op::Variable) ? store : nullptr;
}

/// An inlined callee's `if (c) return a; return b;` is one expression.
void chooseByValue(AnyStmt &statement) {
  const auto *test = statement.as<If>();
  if (!test) return;
  const Store *one = asScalarStore(only<Stmt>(test->body));
  const Store *other = asScalarStore(only<Stmt>(test->otherwise));
  if (one && other && one->target == other->target)
    statement =
        assign(one->target, select(test->condition, one->value, other->value), test->location);
}

/// Moves each bare declaration to the first statement that needs it, and joins it to a first store.
void declareAtFirstUse(Block &block) {
  std::map<Variable *, Declare, ById> pending;
  Block result;
  for (AnyStmt &statement : block) {
    if (const auto *bare = statement.as<Declare>(); bare && !bare->value) {
      pending.emplace(bare->variable, *bare);
      continue;
    }
    if (const Store *store = asScalarStore(&*statement)) {
      Variable *target = store->target->variable;
      if (!mentions(store->value, target) && pending.erase(target) != 0)
        statement = declare(target, store->value, store->location);
    }
    const Effects effects(statement);
    for (const Variables *variables : {&effects.read, &effects.written})
      for (Variable *variable : *variables)
        if (auto declaration = pending.extract(variable)) result.push_back(declaration.mapped());
    result.push_back(std::move(statement));
  }
  block = std::move(result);
}

/// A local that takes a new value at the level of its declaration becomes a new local.
void renameOnReuse(Block &block, Region &region) {
  std::map<Variable *, Variable *> current;
  bool renamed = false;
  for (AnyStmt &statement : block) {
    const Store *store = asScalarStore(&*statement);
    Variable *target = store ? store->target->variable : nullptr;
    const bool startsAgain =
        store && current.contains(target) &&
        (!mentions(store->value, target) || (target->type.isComplex() && target->temporary) ||
         (target->type.isInteger() && !readsMemory(store->value)));
    if (renamed)
      rewrite(statement, [&](const Expr &part) {
        const auto found = current.find(part->variable);
        return found == current.end() ? part : use(found->second);
      });
    if (startsAgain) {
      current[target] = region.addScalar(target->name, target->type);
      current[target]->temporary = target->temporary;
      statement = declare(current[target], store->value, store->location);
      renamed = true;
    } else if (const auto *local = statement.as<Declare>(); local && !local->variable->isArray()) {
      current[local->variable] = local->variable;
    }
  }
}

bool usesInSubscript(const Stmt &statement, const Variable *variable) {
  bool found = false;
  visitExprs(statement, [&](const Expr &part) {
    found = found || (part.is(Op::Element) && mentions(part, variable));
  });
  return found;
}

/// In `at = rows[i] * n + j`, the element gets a name, so that the arithmetic can reach subscripts.
void nameLoadedFactors(Block &block, Region &region) {
  Block result;
  for (Stmt &statement : block) {
    const std::function<Expr(const Expr &, bool)> named = [&](const Expr &part, bool isFactor) {
      if (!part->type.isInteger()) return part;
      if (part.is(Op::Element) && isFactor) {
        Variable *loaded = region.addScalar(part->variable->name + "_item", part->type);
        result.push_back(declare(loaded, part, statement.location));
        return use(loaded);
      }
      if (!part.is(Op::Add) && !part.is(Op::Subtract) && !part.is(Op::Multiply) &&
          !part.is(Op::Cast))
        return part;
      std::vector<Expr> operands = part->operands;
      const bool scales = part.is(Op::Multiply) && std::ranges::any_of(operands, isFixed);
      for (Expr &operand : operands) operand = named(operand, isFactor || scales);
      return withOperands(part, std::move(operands));
    };
    if (auto *local = statement.as<Declare>();
        local && local->value && local->variable->type.isInteger() && readsMemory(local->value) &&
        std::ranges::any_of(
            block, [&](const Stmt &later) { return usesInSubscript(later, local->variable); }))
      local->value = named(local->value, false);
    result.push_back(statement);
  }
  block = std::move(result);
}

bool isWorthRepeating(const Expr &value) {
  constexpr long largest = 48;
  if (value->operands.empty()) return true;
  return !value->type.isFloating() && value->size <= largest &&
         !contains(value, [](const Expr &part) {
           return part.is(Op::Element) || part->type.isFloating();
         });
}

bool isUsedInside(const Stmt &statement, const Variable *variable) {
  return std::ranges::any_of(statement.blocks(),
                             [&](const Block &inner) { return mentions(inner, variable); });
}

/// The statement evaluates the variable at most once.
bool readsOnce(const Stmt &statement, const Variable *variable) {
  int count = 0;
  visitExprs(statement, [&](const Expr &part) { count += part.is(variable) ? 1 : 0; });
  return count == 1 && !isUsedInside(statement, variable);
}

bool canForward(const Block &block, std::size_t at, Index &index) {
  constexpr long largestUsedOnce = 400;
  if (!block[at].is<Declare>() || !block[at].to<Declare>().value) return false;
  const auto &declaration = block[at].to<Declare>();
  Variable *variable = declaration.variable;
  const std::vector<std::size_t> &reads = index.reads[variable];
  if (!index.writes[variable].empty()) return false;
  if (reads.empty()) return true;
  const Stmt &last = block[reads.back()];
  const Expr &value = declaration.value;
  const bool onlyAtHead = !last.is<Repetition>() && !isUsedInside(last, variable);
  const bool usedOnce = variable->temporary && reads.size() == 1 &&
                        value->size <= largestUsedOnce && readsOnce(last, variable);
  const bool repeats =
      (variable->temporary || !variable->type.isFloating()) && isWorthRepeating(value);
  return (usedOnce || repeats) && index.keeps(value, at, reads.back(), onlyAtHead);
}

void forwardValues(Block &block) {
  Index index(block);
  std::map<Variable *, Expr> values;
  Block result;
  for (std::size_t at = 0; at < block.size(); ++at) {
    if (!values.empty())
      rewrite(block[at], [&](const Expr &part) {
        const auto found = values.find(part->variable);
        return found == values.end() ? part : found->second;
      });
    if (canForward(block, at, index))
      values[block[at].to<Declare>().variable] = block[at].to<Declare>().value;
    else
      result.push_back(std::move(block[at]));
  }
  block = std::move(result);
}

void dropIdleStatements(Block &block) {
  Block result;
  for (AnyStmt &statement : block) {
    if (statement.is<For>())
      for (Expr &bound : statement->operands()) bound = analysis::simplify(bound);
    const auto *test = statement.as<If>();
    const Store *store = asScalarStore(&*statement);
    const bool hollow = (statement.is<For>() || test) && isHollow(statement);
    if (test && test->condition.constant())
      append(result, test->condition->integer != 0 ? test->body : test->otherwise);
    else if (!hollow && !(store && store->target == store->value))
      result.push_back(std::move(statement));
  }
  block = std::move(result);
}

} // namespace

void propagate(Region &region) {
  editBlocks(region.body, [&](Block &block) {
    dropIdleStatements(block);
    std::ranges::for_each(block, chooseByValue);
    declareAtFirstUse(block);
    renameOnReuse(block, region);
    nameLoadedFactors(block, region);
    forwardValues(block);
  });
}

} // namespace looplift::transforms
