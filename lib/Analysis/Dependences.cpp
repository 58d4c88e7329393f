#include "Analysis/Dependences.h"

#include <fmt/format.h>

#include <algorithm>

namespace looplift::analysis {

using namespace ir;

namespace {

CounterNames nameCounters(const Access &access, char prefix, std::string &tuple) {
  CounterNames names;
  for (const Level &level : access.nest) {
    if (!level.counter) continue;
    const std::string name = fmt::format("{}{}", prefix, names.size());
    names[level.counter] = name;
    tuple += (tuple.empty() ? "" : ", ") + name;
  }
  return names;
}

/// `precedes[a][b]` says that some instance of statement a must run before one of b.
using Graph = std::vector<std::vector<bool>>;

/// Statements that share a scalar or a private array stay together.
void tieByVariables(const For &loop, const Effects &whole, Graph &precedes) {
  std::map<Variable *, std::size_t> firstUser;
  for (std::size_t child = 0; child < loop.body.size(); ++child) {
    const Effects effects(loop.body[child]);
    if (isAtomic(loop.body[child]) && loop.body[child].is<Declare>() &&
        child + 1 < loop.body.size())
      precedes[child][child + 1] = precedes[child + 1][child] = true;
    const auto tie = [&](Variable *variable) {
      if (variable->kind == Variable::Kind::Counter) return;
      if (!whole.declared.contains(variable) &&
          (variable->isArray() || !whole.written.contains(variable)))
        return;
      const std::size_t other = firstUser.try_emplace(variable, child).first->second;
      precedes[child][other] = precedes[other][child] = true;
    };
    for (const Variables *variables : {&effects.read, &effects.written, &effects.declared})
      std::ranges::for_each(*variables, tie);
  }
}

void orderByArrays(const Dependences &dependences, bool independent, Graph &precedes) {
  for (const Access &a : dependences.accesses())
    for (const Access &b : dependences.accesses()) {
      if (a.array() != b.array() || (!a.writes && !b.writes)) continue;
      const std::size_t from = dependences.childOf(a);
      const std::size_t to = dependences.childOf(b);
      if (precedes[from][to]) continue;
      precedes[from][to] = (from < to && dependences.mayOverlap(a, b, Order::Same)) ||
                           (!independent && dependences.mayOverlap(a, b, Order::Earlier));
    }
}

} // namespace

Dependences::Dependences(const For &loop, const Nest &context, Solver &solver)
    : loop_(loop), context_(context), solver_(solver), effects_(loop),
      accesses_(accessesOf(loop.body, inside({}, loop))) {
  std::erase_if(accesses_,
                [&](const Access &access) { return !effects_.written.contains(access.array()); });
}

std::size_t Dependences::childOf(const Access &access) const {
  const auto holdsAccess = [&](const Stmt &child) {
    return contains(child, [&](const Stmt &part) { return &part == access.statement; });
  };
  return std::ranges::find_if(loop_.body, holdsAccess) - loop_.body.begin();
}

std::string Dependences::question(const Access &a, const Access &b, const std::string &relation,
                                  bool &exact) const {
  AffineWriter writer(effects_);
  std::string tuple;
  const CounterNames inA = nameCounters(a, 'a', tuple);
  const CounterNames inB = nameCounters(b, 'b', tuple);
  std::string constraints = relation + writer.domain(a.nest, inA);
  constraints += writer.domain(b.nest, inB);
  for (std::size_t axis = 0; axis < a.element->operands.size(); ++axis) {
    const auto left = writer.value(a.element[axis], inA);
    const auto right = writer.value(b.element[axis], inB);
    if (left && right) constraints += fmt::format(" and {} = {}", *left, *right);
  }
  exact = writer.exact;
  constraints += writer.context(context_);
  return fmt::format("{}{{ [{}] : {} }}", writer.header(), tuple, constraints);
}

bool Dependences::mayOverlap(const Access &a, const Access &b, Order order) const {
  if (a.array() != b.array() || a.element->field != b.element->field) return false;
  // Most pairs are settled by one subscript, with no need of isl.
  for (std::size_t axis = 0; axis < a.element->operands.size(); ++axis) {
    const Expr &subscript = a.element[axis];
    const auto difference = constantDifference(subscript, b.element[axis]);
    if (!difference) continue;
    const long step = Polynomial(subscript).coefficientOf(loop_.counter).value_or(0);
    if (!effects_.leavesAlone(simplify(subscript - toLong(use(loop_.counter)) * integer(step))))
      continue;
    if (step == 0 || order == Order::Same ? *difference != 0
                                          : order == Order::Earlier && *difference / step <= 0)
      return false;
  }
  bool exact = true;
  const char *relation = order == Order::Earlier ? "a0 < b0"
                         : order == Order::Same  ? "a0 = b0"
                                                 : "0 = 0";
  return !solver_.isProvenEmpty(question(a, b, relation, exact));
}

bool Dependences::surelyOverlap(const Access &a, const Access &b) const {
  if (a.uncertain || b.uncertain || !mayOverlap(a, b, Order::Earlier)) return false;
  for (std::size_t axis = 0; axis < a.element->operands.size(); ++axis) {
    int counters = 0;
    for (const Level &level : a.nest)
      counters += level.counter && mentions(a.element[axis], level.counter) ? 1 : 0;
    if (counters > 1 || !constantDifference(a.element[axis], b.element[axis])) return false;
  }
  const auto isBranch = [](const Level &level) { return !level.counter; };
  if (std::ranges::any_of(a.nest, isBranch) || std::ranges::any_of(b.nest, isBranch)) return false;
  bool exact = true;
  const std::string nearby = question(a, b, "a0 < b0 <= a0 + 4", exact);
  return exact && !solver_.isProvenEmpty(nearby);
}

std::optional<std::pair<Access, Access>> Dependences::carriedBy(const Variable *array) const {
  for (const Access &write : accesses_) {
    if (write.array() != array || !write.writes) continue;
    for (const Access &other : accesses_) {
      if (other.array() != array) continue;
      if (mayOverlap(write, other, Order::Earlier) || mayOverlap(other, write, Order::Earlier))
        return std::pair(write, other);
    }
  }
  return std::nullopt;
}

bool mayTouchOtherwise(const Block &block, const Expr &element, const Nest &context,
                       Solver &solver) {
  Variable once{.id = -1, .kind = Variable::Kind::Counter};
  For wrapper = forLoop({&once, integer(0), integer(1)}, block, {});
  wrapper.body.push_back(assign(element, element, {}));
  const Dependences dependences(wrapper, context, solver);
  return std::ranges::any_of(dependences.accesses(), [&](const Access &access) {
    return access.element != element &&
           dependences.mayOverlap(access, dependences.accesses().back(), Order::Any);
  });
}

std::vector<Block> distributable(const For &loop, const Nest &context, Solver &solver) {
  constexpr std::size_t mostStatements = 200;
  const std::size_t count = loop.body.size();
  if (count <= 1 || count > mostStatements || Effects(loop).escapes()) return {loop.body};
  const Dependences dependences(loop, context, solver);
  Graph precedes(count, std::vector<bool>(count));
  for (std::size_t child = 0; child < count; ++child) precedes[child][child] = true;
  tieByVariables(loop, dependences.effects(), precedes);
  orderByArrays(dependences, loop.trusted, precedes);
  for (std::size_t via = 0; via < count; ++via)
    for (std::size_t from = 0; from < count; ++from)
      for (std::size_t to = 0; to < count && precedes[from][via]; ++to)
        if (precedes[via][to]) precedes[from][to] = true;

  std::vector<Block> groups;
  std::vector<bool> placed(count);
  const auto isReady = [&](std::size_t child) {
    for (std::size_t other = 0; other < count; ++other)
      if (!placed[other] && precedes[other][child] && !precedes[child][other]) return false;
    return !placed[child];
  };
  for (std::size_t next = 0; next < count;) {
    if (!isReady(next++)) continue;
    Block &group = groups.emplace_back();
    for (std::size_t child = 0; child < count; ++child)
      if (precedes[child][next - 1] && precedes[next - 1][child]) {
        group.push_back(loop.body[child]);
        placed[child] = true;
      }
    next = 0;
  }
  return groups;
}

} // namespace looplift::analysis
