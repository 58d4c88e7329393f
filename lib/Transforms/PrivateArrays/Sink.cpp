// A private array that carries nothing from one iteration of a loop to the next moves into the
// loop.
#include "Transforms/Loops/IslLoops.h"

#include "Analysis/Strides.h"
#include "Transforms/PrivateArrays/Effort.h"
#include "Transforms/PrivateArrays/Rows.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <fmt/ranges.h>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

std::size_t commonDepth(const Nest &left, const Nest &right) {
  const auto isSame = [](const Level &a, const Level &b) {
    return a.statement == b.statement && a.counter == b.counter && a.condition == b.condition;
  };
  return static_cast<std::size_t>(std::ranges::mismatch(left, right, isSame).in1 - left.begin());
}

/// Finds the reads of an array, in one iteration of a loop, that no write of that iteration
/// precedes.
class ExposedReads {
public:
  ExposedReads(const For &loop, const Nest &context, const Variable *array, PassState &state)
      : loop_(loop), context_(inside(context, loop)), region_(state.region), solver_(state.solver),
        accesses_(accessesOf(loop.body)) {
    std::erase_if(accesses_, [&](const Access &access) { return access.array() != array; });
    rows_ = rowsOf(accesses_);
  }

  /// The condition that there are none. Null unless that holds whatever the sizes or, if
  /// `mayAssume`, for all sizes at which the first iteration reads nothing that is unset.
  Expr areAbsent(bool mayAssume) {
    isl::set sizes(solver_.context(operationsInQuestion), "{ : false }");
    for (const Access &read : accesses_) {
      if (read.writes || isRepeated(read)) continue;
      const isl::set exposed = sizesThatExpose(read);
      if (exposed.is_empty()) continue;
      sizes = sizes.unite(forSomeIteration(exposed)).coalesce();
      if (!mayAssume || !isSameInEachIteration() || longLoops().is_subset(sizes)) return {};
    }
    return sizes.is_empty() ? boolean(true)
                            : unary(Op::Not, conditionOf(sizes, writer_.parameters(), region_));
  }

private:
  static constexpr unsigned long operationsInQuestion = 200000;

  /// An earlier write to the same element runs whenever this access does, or else a read before a
  /// read.
  bool isRepeated(const Access &access) const {
    const auto [known, isNew] = repeated_.try_emplace(&access);
    if (isNew && effects_.leavesAlone(withoutCounters(access.element[0])))
      known->second = std::any_of(accesses_.data(), &access, [&](const Access &earlier) {
        return (earlier.writes || !access.writes) && earlier.element == access.element &&
               !earlier.uncertain && commonDepth(earlier.nest, access.nest) == earlier.nest.size();
      });
    return known->second;
  }

  static Expr withoutCounters(const Expr &expr) {
    return rewrite(expr, [](const Expr &part) {
      return part.is(Op::Variable) && part->variable->kind == Variable::Kind::Counter
                 ? number(1, part->type)
                 : part;
    });
  }

  bool isSameInEachIteration() const {
    const auto isExact = [&](const Access &access) {
      AffineWriter writer(effects_);
      CounterNames names;
      name(access.nest, 0, 'r', names);
      writer.domain(access.nest, names);
      writer.value(access.element[0], names);
      return writer.exact && !access.uncertain && std::ranges::all_of(writer.parameters(), isFixed);
    };
    if (!isSame_) isSame_ = std::ranges::all_of(accesses_, isExact);
    return *isSame_;
  }

  /// Names the counters from a depth inwards.
  static std::vector<std::string> name(const Nest &nest, std::size_t first, char letter,
                                       CounterNames &names) {
    std::vector<std::string> added;
    for (std::size_t depth = first; depth < nest.size(); ++depth)
      if (nest[depth].counter)
        added.push_back(names[nest[depth].counter] = letter + std::to_string(depth));
    return added;
  }

  isl::set setOf(const std::string &text) {
    constexpr int mostQuestions = 4000;
    if (++questions_ > mostQuestions) throw isl::exception("too many questions");
    return isl::set(solver_.context(operationsInQuestion), writer_.header() + "{ " + text + " }");
  }

  /// The sizes at which the loops around the accesses all have several iterations.
  isl::set longLoops() {
    constexpr long several = 8;
    std::set<Expr> trips;
    for (const Access &access : accesses_)
      for (const Level &level : access.nest)
        if (level.counter && isFixed(level.trips()) && !simplify(level.trips()).constant())
          trips.insert(simplify(level.trips()));
    std::string constraints = ": 0 = 0" + writer_.context(context_);
    for (const Expr &count : trips)
      constraints += fmt::format(" and {} >= {}", writer_.value(count, {}).value_or("0"), several);
    return forSomeIteration(setOf(constraints));
  }

  isl::set sizesThatExpose(const Access &read) {
    CounterNames names;
    std::vector<std::string> point = name(read.nest, 0, 'r', names);
    for (std::size_t axis = 0; axis < rows_.lengths.size(); ++axis)
      point.push_back("e" + std::to_string(axis));
    const std::string head = fmt::format("[{}] : 0 = 0", fmt::join(point, ", "));
    isl::set exposed = setOf(head + writer_.domain(read.nest, names) + writer_.context(context_) +
                             coordinatesOf(read, names));
    for (const Access &write : accesses_) {
      if (!write.writes || write.uncertain || isRepeated(write) || neverMeet(write, read)) continue;
      const std::size_t common = commonDepth(write.nest, read.nest);
      // The write is in the same iteration of the loops above a depth, and an earlier one of that.
      for (std::size_t depth = 0; depth <= common; ++depth) {
        if (depth == common ? &write > &read : !write.nest[depth].counter) continue;
        if (const auto written = elementsOf(write, depth, depth < common, names))
          exposed = exposed.subtract(setOf(head + *written));
        if (exposed.is_empty()) return exposed.params();
      }
    }
    return exposed.params();
  }

  const std::vector<Expr> &subscriptsOf(const Access &access) const {
    return rows_.subscripts.at(access.element);
  }

  bool neverMeet(const Access &left, const Access &right) const {
    const auto mayBeEqual = [](const Expr &a, const Expr &b) {
      return !a.constant() || !b.constant() || a == b;
    };
    return !std::ranges::equal(subscriptsOf(left), subscriptsOf(right), mayBeEqual);
  }

  /// Equates the coordinates of an element with the subscripts that are affine.
  std::string coordinatesOf(const Access &access, const CounterNames &names) {
    std::string text;
    for (std::size_t axis = 0; axis < rows_.lengths.size(); ++axis)
      if (const auto value = writer_.value(subscriptsOf(access)[axis], names))
        text += fmt::format(" and e{} = {}", axis, *value);
      else if (rows_.conditions.empty())
        text += fmt::format(" and 0 <= e{} < {}", axis, rows_.lengths[axis]);
    return text;
  }

  /// For any values of the parameters that the launcher cannot know.
  isl::set forSomeIteration(isl::set sizes) const {
    for (std::size_t at = 0; at < writer_.parameters().size(); ++at)
      if (!isFixed(writer_.parameters()[at]))
        sizes = sizes.project_out_param("p" + std::to_string(at));
    return sizes;
  }

  /// Null unless it is known exactly which the write sets.
  std::optional<std::string> elementsOf(const Access &write, std::size_t depth, bool isEarlier,
                                        CounterNames names) {
    std::vector<std::string> own = name(write.nest, depth, 'w', names);
    own.emplace_back("unused");
    writer_.exact = true;
    std::string constraints =
        writer_.domain({write.nest.begin() + static_cast<long>(depth), write.nest.end()}, names);
    constraints += coordinatesOf(write, names);
    if (!writer_.exact) return std::nullopt;
    if (isEarlier) constraints += fmt::format(" and w{0} < r{0}", depth);
    return fmt::format(" and exists ({} : 0 = 0{})", fmt::join(own, ", "), constraints);
  }

  const For &loop_;
  Nest context_;
  Region &region_;
  Solver &solver_;
  const Effects effects_{loop_.body};
  AffineWriter writer_{effects_};
  std::vector<Access> accesses_;
  /// Strides would slow isl down. Equal subscripts name one element even if they leave their rows.
  Rows rows_;
  mutable std::optional<bool> isSame_;
  mutable std::map<const Access *, bool> repeated_;
  int questions_ = 0;
};

/// Moves the declaration at a place in the block into the loops that use it, if it may go there.
void sink(Block &block, std::size_t at, const Nest &context, PassState &state) {
  const Declare local = block[at].to<Declare>();
  Variable *array = local.variable;
  std::vector<For *> users;
  for (Stmt &statement : std::span(block).subspan(at + 1)) {
    if (!mentions(statement, array)) continue;
    if (!statement.is<For>() || names(statement, array) || hasTooManyAccesses(statement.to<For>()))
      return;
    users.push_back(statement.as<For>());
  }
  if (std::ranges::all_of(users,
                          [](For *loop) { return isShort(*loop) && loopDepth(loop->body) == 0; }))
    return;
  Expr condition;
  try {
    for (const For *loop : users) {
      condition = ExposedReads(*loop, context, array, state).areAbsent(users.size() == 1);
      if (!condition || !isFixed(condition)) return;
    }
  } catch (const isl::exception &) {
    return;
  }
  if (!condition.constant()) state.region.assume(condition);
  for (For *loop : users) {
    loop->body.insert(loop->body.begin(), local);
    if (loop != users.front()) loop->body = refreshed(std::move(loop->body), state.region);
  }
  block.erase(block.begin() + static_cast<long>(at));
}

void sinkIn(Block &block, const Nest &context, PassState &state) {
  for (std::size_t at = block.size(); at-- > 0;)
    if (const auto *local = block[at].as<Declare>();
        local && local->variable->isArray() && !local->zeroed && local->variable->count.constant())
      sink(block, at, context, state);
  for (Stmt &statement : block)
    for (Block &inner : statement.blocks())
      sinkIn(inner, inside(context, statement, &inner), state);
}

} // namespace

void sinkPrivateArrays(PassState &state) { sinkIn(state.region.body, {}, state); }

} // namespace looplift::transforms
