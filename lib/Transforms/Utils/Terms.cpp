#include "Transforms/Utils/Terms.h"
#include "Analysis/Updates.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;

namespace {

bool holds(Type wide, Type type) {
  return wide.part().bytes >= type.part().bytes && wide.isFloating() == type.isFloating() &&
         wide != boolType;
}

Expr bare(Expr value, Type type) {
  while (value.is(Op::Cast) && holds(value->type, type) && holds(value[0]->type, type))
    value = value[0];
  return value;
}

void addFactors(const Expr &written, Type type, Term &term) {
  const Expr value = bare(written, type);
  if (value.is(Op::Negate) ||
      (value.is(Op::Multiply) && !(value[0]->type.isComplex() && value[1]->type.isComplex()))) {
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

} // namespace

Expr Term::value(Type type) const {
  Expr result;
  for (const Expr &factor : factors) {
    const Expr converted = cast(factor, factor->type.isComplex() ? type : type.part());
    result = result ? result * converted : converted;
  }
  if (!result) result = number(1, type.part());
  return negative ? unary(Op::Negate, result) : result;
}

std::vector<Term> termsOf(const Expr &value, Type type) {
  std::vector<Term> terms;
  addTerms(value, type, false, terms);
  return terms;
}

std::vector<Term> addedBy(const Stmt &statement) {
  const auto update =
      statement.is<Store>() && !isAtomic(statement) ? analysis::updateOf(statement) : std::nullopt;
  if (!update || update->combine != Combine::Sum || update->target->type.bytes < 4) return {};
  return termsOf(update->term, update->target->type);
}

Store adding(const Expr &target, const Term &term, const Location &location) {
  return assign(target, target + term.value(target->type), location);
}

} // namespace looplift::transforms
