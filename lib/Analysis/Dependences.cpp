#include "Analysis/Dependences.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace looplift::analysis {

using namespace ir;

namespace {

/// From the counters around an access to its element. A subscript that is not affine is left free.
std::string relationOf(const Access &access, AffineWriter &writer) {
  CounterNames names;
  std::vector<std::string> counters;
  for (const Level &level : access.nest)
    if (level.counter)
      counters.push_back(names[level.counter] = fmt::format("i{}", counters.size()));
  std::string constraints = writer.domain(access.nest, names);
  std::vector<std::string> subscripts;
  for (const Expr &subscript : access.element->operands) {
    subscripts.push_back(fmt::format("e{}", subscripts.size()));
    if (const auto value = writer.value(subscript, names))
      constraints += fmt::format(" and {} = {}", subscripts.back(), *value);
  }
  return fmt::format("[{}] -> [{}] : 0 = 0{}", fmt::join(counters, ", "),
                     fmt::join(subscripts, ", "), constraints);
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
  std::map<const Variable *, std::vector<std::pair<const Access *, std::size_t>>> byArray;
  std::set<std::tuple<const Access *, std::size_t, bool>> seen;
  for (const Access &access : dependences.accesses())
    if (const std::size_t child = dependences.childOf(access);
        seen.emplace(&dependences.firstAlike(access), child, access.writes).second)
      byArray[access.array()].emplace_back(&access, child);
  for (const auto &[array, accesses] : byArray)
    for (const auto &[a, from] : accesses)
      for (const auto &[b, to] : accesses)
        if ((a->writes || b->writes) && !precedes[from][to])
          precedes[from][to] = (from < to && dependences.mayOverlap(*a, *b, Order::Same)) ||
                               (!independent && dependences.mayOverlap(*a, *b, Order::Earlier));
}

} // namespace

Dependences::Dependences(const For &loop, const Nest &context, Solver &solver)
    : loop_(loop), context_(context), solver_(solver), effects_(loop),
      accesses_(accessesOf(loop.body, inside({}, loop))) {
  std::erase_if(accesses_,
                [&](const Access &access) { return !effects_.written.contains(access.array()); });
  using Levels = std::vector<std::tuple<const Stmt *, const Variable *, Expr>>;
  std::map<std::pair<Expr, Levels>, const Access *> firsts;
  for (const Access &access : accesses_) {
    Levels levels;
    for (const Level &level : access.nest)
      levels.emplace_back(level.statement, level.counter, level.condition);
    firstAlike_[&access] = firsts.try_emplace({access.element, levels}, &access).first->second;
  }
}

std::size_t Dependences::childOf(const Access &access) const {
  if (children_.empty())
    for (std::size_t child = 0; child < loop_.body.size(); ++child)
      visit(loop_.body[child], [&](const Stmt &part) { children_[&part] = child; });
  const auto found = children_.find(access.statement);
  return found == children_.end() ? loop_.body.size() : found->second;
}

isl_set *Dependences::distances(const Access &a, const Access &b, bool &exact) const {
  AffineWriter writer(effects_);
  std::string from = relationOf(a, writer);
  const std::string to = relationOf(b, writer);
  exact = writer.exact;
  from += writer.context(context_);
  return solver_.distances(writer.header() + "{ " + from + " }",
                           writer.header() + "{ " + to + " }");
}

bool Dependences::mayOverlap(const Access &a, const Access &b, Order order) const {
  if (a.array() != b.array() || a.element->field != b.element->field) return false;
  for (std::size_t axis = 0; axis < a.element->operands.size(); ++axis)
    if (const auto left = a.element[axis].constant(), right = b.element[axis].constant();
        left && right && left != right)
      return false;
  const auto first = firstAlike_.find(&a);
  const auto second = firstAlike_.find(&b);
  if (first == firstAlike_.end() || second == firstAlike_.end()) return findsOverlap(a, b, order);
  const auto [known, isNew] = overlaps_.try_emplace({first->second, second->second, order});
  if (isNew) known->second = findsOverlap(a, b, order);
  return known->second;
}

bool Dependences::findsOverlap(const Access &a, const Access &b, Order order) const {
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
  isl_set *all = distances(a, b, exact);
  return order == Order::Earlier ? solver_.mayHold(all, 1, {})
         : order == Order::Same  ? solver_.mayHold(all, 0, 0)
                                 : solver_.mayHold(all, {}, {});
}

std::optional<int> Dependences::distance(const Access &a, const Access &b, int farthest) const {
  const auto isBranch = [](const Level &level) { return !level.counter; };
  if (a.uncertain || b.uncertain || std::ranges::any_of(a.nest, isBranch) ||
      std::ranges::any_of(b.nest, isBranch) || !mayOverlap(a, b, Order::Earlier))
    return std::nullopt;
  for (std::size_t axis = 0; axis < a.element->operands.size(); ++axis) {
    int counters = 0;
    for (const Level &level : a.nest)
      counters += level.counter && mentions(a.element[axis], level.counter) ? 1 : 0;
    if (counters > 1 || !constantDifference(a.element[axis], b.element[axis])) return std::nullopt;
  }
  bool exact = true;
  isl_set *all = distances(a, b, exact);
  for (int steps = 1; exact && all && steps <= farthest; ++steps)
    if (solver_.mayHold(all, steps, steps)) return steps;
  return std::nullopt;
}

std::optional<std::pair<Access, Access>> Dependences::carriedBy(const Variable *array) const {
  std::set<const Access *> seen;
  for (const Access &write : accesses_) {
    if (write.array() != array || !write.writes || !seen.insert(&firstAlike(write)).second)
      continue;
    for (const Access &other : accesses_) {
      if (other.array() != array || &firstAlike(other) != &other) continue;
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
