#include "Transforms/Utils/Terms.h"
#include "Analysis/Updates.h"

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
  } else if (value.is(Op::Negate)) {
    addTerms(value[0], type, !negative, terms);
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
  const auto update =
      statement.is<Store>() && !isAtomic(statement) ? analysis::updateOf(statement) : std::nullopt;
  if (!update || update->combine != Combine::Sum || update->target->type.bytes < 4) return {};
  return termsOf(rewrite(update->term, plainProduct), update->target->type);
}

Expr scaledFirstIn(const Store &store) {
  Expr found = store.scaledFirst;
  const auto elementIn = [](const Expr &part) { return part.is(Op::Negate) ? part[0] : part; };
  visit(store.value, [&](const Expr &product) {
    if (found || plainProduct(product) == product) return;
    // One side is a plain element, and the other has been multiplied.
    for (const std::size_t side : {0, 2})
      if (elementIn(product[2 - side]).is(Op::Element) && !elementIn(product[side]).is(Op::Element))
        visit(product[side], [&](const Expr &part) {
          if (part.is(Op::Element) && (!found || part->size > found->size)) found = part;
        });
  });
  return found;
}

Store adding(const Expr &target, const Term &term, const Store &origin) {
  Store update = assign(target, target + term.value(target->type), origin.location);
  update.recovers = recoversInfinities(origin);
  update.scaledFirst = scaledFirstIn(origin);
  return update;
}

} // namespace looplift::transforms
