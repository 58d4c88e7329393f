#include "CodeGen/Patterns/Runs.h"

#include "Analysis/Polynomial.h"
#include "IR/Walk.h"

#include <numeric>

namespace looplift::codegen {

using namespace ir;
using namespace analysis;

std::optional<Run> runOf(const Stmt &statement) {
  const auto *loop = statement.as<For>();
  const Store *copy = loop && loop->unroll ? only<Store>(loop->body) : nullptr;
  if (!copy || copy->atomic || !copy->target.is(Op::Element) || !copy->value.is(Op::Element))
    return std::nullopt;
  Run run{.stores = copy->target->variable->kind != Variable::Kind::Private};
  const Expr &held = run.stores ? copy->value : copy->target;
  const Expr &memory = run.stores ? copy->target : copy->value;
  const Variable *array = memory->variable;
  run.held = held->variable;
  if (run.held->kind != Variable::Kind::Private || held->operands.size() != 1 ||
      !held[0].is(loop->counter) || !array->isInDeviceMemory() || loop->first.constant() != 0 ||
      loop->end != run.held->count || loop->end.constant() != loop->unroll)
    return std::nullopt;

  Polynomial address = Polynomial(flatIndex(memory)) * Polynomial(array->type.bytes);
  if (memory->field)
    address = address + Polynomial(memory->field->offset) +
              Polynomial(memory->operands.back()) * Polynomial(memory->type.bytes);
  if (address.coefficientOf(loop->counter) != memory->type.bytes) return std::nullopt;
  constexpr long word = 4;
  constexpr long widest = 16;
  const long bytes = *loop->unroll * memory->type.bytes;
  run.unit = run.stores ? std::gcd(widest, bytes) : widest;
  if (run.unit < word) return std::nullopt;
  // Sizes that only the run knows are taken to be round.
  for (const auto &[monomial, coefficient] : address.terms())
    if (monomial.size() == 1 && monomial.front().is(Op::Variable) && !isFixed(monomial.front()) &&
        !monomial.front().is(loop->counter))
      run.unit = std::gcd(run.unit, coefficient);
  run.unit = std::max(run.unit, word);
  if (const auto offset = address.terms().find({}); offset != address.terms().end())
    run.lead = (run.unit - offset->second % run.unit) % run.unit;
  run.first = rewrite(memory, replacing(use(loop->counter), integer(0)));
  return run;
}

} // namespace looplift::codegen
