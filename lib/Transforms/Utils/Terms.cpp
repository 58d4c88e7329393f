#include "Transforms/Utils/Terms.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;

namespace {

bool holds(Type wide, Type type) {
  return wide.bytes >= type.bytes && wide.isReal() == type.isReal() && wide != boolType;
}

Expr bare(Expr value, Type type) {
  while (value.is(Op::Cast) && holds(value->type, type) && holds(value[0]->type, type))
    value = value[0];
  return value;
}

void addFactors(const Expr &written, Type type, Term &term) {
  const Expr value = bare(written, type);
  if (value.is(Op::Multiply) || value.is(Op::Negate)) {
    term.negative ^= value.is(Op::Negate);
    for (const Expr &operand : value->operands) addFactors(operand, type, term);
  } else {
    term.factors.push_back(value);
  }
}

void addTerms(const Expr &written, Type type, bool negative, std::vector<Term> &terms) {
  const Expr value = bare(written, type);
  if (value.is(Op::Add) || value.is(Op::Subtract)) {
    addTerms(value[0], type, negative, terms);
    addTerms(value[1], type, negative != value.is(Op::Subtract), terms);
  } else {
    addFactors(value, type, terms.emplace_back(Term{.negative = negative}));
  }
}

Expr plainProduct(const Expr &part) {
  if (part->function == "looplift::productReal") return part[0] * part[2] - part[1] * part[3];
  if (part->function == "looplift::productImaginary") return part[0] * part[3] + part[1] * part[2];
  return part;
}

} // namespace

Expr Term::value(Type type) const {
  Expr result;
  for (const Expr &factor : factors)
    result = result ? result * cast(factor, type) : cast(factor, type);
  if (!result) result = number(1, type);
  return negative ? unary(Op::Negate, result) : result;
}

std::vector<Term> termsOf(const Expr &value, Type type) {
  std::vector<Term> terms;
  addTerms(value, type, false, terms);
  return terms;
}

bool recoversInfinities(const Store &store) {
  return store.recovers ||
         contains(store.value, [](const Expr &part) { return plainProduct(part) != part; });
}

std::vector<Term> addedBy(const Stmt &statement) {
  const auto *store = statement.as<Store>();
  if (!store || store->atomic || store->target->type.bytes < 4) return {};
  const Expr &target = store->target;
  std::vector<Term> terms = termsOf(rewrite(store->value, plainProduct), target->type);
  const auto own = std::ranges::find_if(terms, [&](const Term &term) {
    return !term.negative && term.factors == std::vector{target};
  });
  if (own == terms.end()) return {};
  terms.erase(own);
  const bool usesTarget = std::ranges::any_of(terms, [&](const Term &term) {
    return contains(term.value(target->type), [&](const Expr &part) { return part == target; });
  });
  return usesTarget ? std::vector<Term>() : terms;
}

Store adding(const Expr &target, const Term &term, const Store &origin) {
  Store update = assign(target, target + term.value(target->type), origin.location);
  update.recovers = recoversInfinities(origin);
  return update;
}

} // namespace looplift::transforms
