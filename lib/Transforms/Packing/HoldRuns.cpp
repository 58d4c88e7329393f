#include "Transforms/Packing/HoldRuns.h"

#include "Analysis/Accesses.h"
#include "Analysis/Polynomial.h"

#include <numeric>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

constexpr long wordBytes = 4;
constexpr long widestBytes = 16;
constexpr long mostBytesInRun = 160;

/// An access, as a start that its short loops leave alone and the distances that they add.
struct Piece {
  Access access;
  /// Of its statement in the block.
  std::size_t position;
  Expr distance;
  std::set<long> distances;
  bool isCertain;
};

/// Accesses at known distances from one element, whose array may be a field.
struct Group {
  Expr start;
  bool isInField = false;
  std::vector<Piece> pieces;
  long first = 0;
  long end = 0;

  Type type() const { return isInField ? start->type : start->variable->type; }
  long bytes() const { return (end - first) * type().bytes; }
  bool has(bool writes) const {
    return std::ranges::any_of(pieces,
                               [&](const Piece &piece) { return piece.access.writes == writes; });
  }

  /// How many of the bytes are surely written, or surely touched.
  long bytesReached(bool byWrites) const {
    std::set<long> reached;
    for (const Piece &piece : pieces) {
      if (!piece.isCertain || (byWrites && !piece.access.writes)) continue;
      const Expr &element = piece.access.element;
      const Field *field = isInField ? nullptr : element->field;
      for (const long distance : piece.distances)
        for (const long item :
             field ? valuesOf(element->operands.back(), piece.access.nest) : std::set{0L})
          for (long byte = 0; byte < element->type.bytes; ++byte)
            reached.insert(distance * type().bytes + (field ? field->offset : 0) +
                           item * element->type.bytes + byte);
    }
    return std::ssize(reached);
  }

  /// Those that a sum of the counters of short loops takes. None if it is no such sum.
  static std::set<long> valuesOf(const Expr &sum, const Nest &nest) {
    Polynomial rest(sum);
    std::set<long> values = {0};
    for (const Level &level : nest) {
      const long step = level.counter ? rest.coefficientOf(level.counter).value_or(0) : 0;
      if (step == 0) continue;
      if (!isShort(level)) return {};
      std::set<long> more;
      for (const long value : values)
        for (long at = level.first->integer; at < level.end->integer; ++at)
          more.insert(value + at * step);
      if (std::ssize(more) > mostBytesInRun) return {};
      values = std::move(more);
      rest = rest - Polynomial(use(level.counter)) * Polynomial(step);
    }
    std::set<long> shifted;
    for (const long value : rest.constant() ? values : std::set<long>())
      shifted.insert(value + *rest.constant());
    return shifted;
  }

  static bool isShort(const Level &level) {
    constexpr long longest = 32;
    return level.counter && level.first.constant() && level.end.constant() &&
           level.first->integer < level.end->integer &&
           level.end->integer - longest <= level.first->integer;
  }
};

class Holder {
public:
  Holder(const RunOptions &options, Region &region) : options_(options), region_(region) {}

  void hold(Block &block, const Variables &usedElsewhere) {
    std::map<Variable *, std::vector<Access>, ById> accesses;
    std::map<Variable *, std::vector<Group>, ById> groups;
    for (std::size_t position = 0; position < block.size(); ++position)
      for (const Access &access : accessesOf(block[position])) {
        if (!access.array()->isInDeviceMemory()) continue;
        accesses[access.array()].push_back(access);
        add(access, position, groups[access.array()]);
      }
    std::vector<Group> chosen;
    for (auto &[array, starts] : groups) {
      std::vector<Group> runs;
      for (const Group &group : starts) std::ranges::move(runsIn(group), std::back_inserter(runs));
      std::erase_if(runs, [&](const Group &run) { return !pays(run) || !keepsStart(run, block); });
      const bool isWritten = std::ranges::any_of(accesses.at(array), &Access::writes);
      if (isWritten && (options_.onlyBytesRead || usedElsewhere.contains(array) ||
                        !mayDelay(runs, accesses.at(array))))
        continue;
      std::ranges::move(runs, std::back_inserter(chosen));
    }
    apply(chosen, block);

    // What is reached under a condition may be held there.
    for (Stmt &statement : block) {
      if (!statement.is<If>()) continue;
      for (Block &inner : statement.blocks()) {
        Variables others = usedElsewhere;
        for (const auto &[array, all] : accesses)
          if (std::ranges::count(accessesOf(inner), array, &Access::array) != std::ssize(all))
            others.insert(array);
        hold(inner, others);
      }
    }
  }

  HeldRuns held;

private:
  void add(const Access &access, std::size_t position, std::vector<Group> &groups) const {
    const Expr &element = access.element;
    const bool isInField = options_.onlyBytesRead && element->field;
    if (isAtomic(*access.statement) || std::ranges::any_of(element->operands, readsMemory) ||
        (options_.onlyBytesRead && element->type.bytes > 1) || element->type.isComplex() ||
        (!isInField && element->field &&
         Group::valuesOf(element->operands.back(), access.nest).empty()))
      return;
    const Polynomial place(isInField ? element->operands.back() : placeOf(element));
    Polynomial distance;
    for (const auto &[monomial, coefficient] : place.terms())
      if (monomial.empty() ||
          (monomial.size() == 1 && std::ranges::any_of(access.nest, [&](const Level &level) {
             return Group::isShort(level) && monomial.front().is(level.counter);
           })))
        distance.add(monomial, coefficient);
    std::vector<Expr> operands =
        movedTo(element, (isInField ? Polynomial(placeOf(element)) : place - distance).expr())
            ->operands;
    if (element->field) operands.pop_back();
    if (isInField) operands.push_back((place - distance).expr());
    const Expr start = ir::element(access.array(), operands, isInField ? element->field : nullptr);
    auto group = std::ranges::find(groups, start, &Group::start);
    if (group == groups.end()) group = groups.insert(group, {start, isInField});
    const std::set<long> distances = Group::valuesOf(distance.expr(), access.nest);
    if (!distances.empty())
      group->pieces.push_back(
          {access, position, distance.expr(), distances,
           !access.uncertain && std::ranges::all_of(access.nest, Group::isShort)});
  }

  /// Only what lies between two elements that are surely touched is known to exist.
  static std::vector<Group> runsIn(const Group &group) {
    std::set<std::pair<long, long>> spans;
    for (const Piece &piece : group.pieces)
      if (piece.isCertain) spans.emplace(*piece.distances.begin(), *piece.distances.rbegin() + 1);
    std::vector<Group> runs;
    for (const auto &[first, end] : spans)
      if (runs.empty() || first - widestBytes / group.type().bytes > runs.back().end)
        runs.push_back({group.start, group.isInField, {}, first, end});
      else
        runs.back().end = std::max(runs.back().end, end);
    for (Group &run : runs)
      std::ranges::copy_if(group.pieces, std::back_inserter(run.pieces), [&](const Piece &piece) {
        return *piece.distances.begin() >= run.first && *piece.distances.rbegin() < run.end;
      });
    return runs;
  }

  bool pays(const Group &run) const {
    if (run.end - run.first > mostBytesInRun / run.type().bytes) return false;
    const long bytes = run.bytes();
    const long element = run.pieces.front().access.element->type.bytes;
    const bool moves = !options_.along || contains(run.start, [&](const Expr &part) {
      return part.is(options_.along) || (part.is(Op::Variable) && !isInvariant(part));
    });
    if (!moves || bytes < 2 * element || bytes < wordBytes) return false;
    // Three words take three stores either way, and the cache merges those at full speed.
    if (element >= wordBytes && bytes == 3 * wordBytes && !options_.points) return false;
    if (run.has(true)) {
      const bool isOwn = run.bytesReached(true) == bytes || (run.type().record && writesAlike(run));
      return isOwn && bytes % wordBytes == 0 && 2 * run.bytesReached(true) >= bytes &&
             run.bytesReached(true) > element;
    }
    if (element < wordBytes) return wordBytes * run.bytesReached(false) >= bytes;
    // The first-level cache serves words well enough, unless they can be read four at a time.
    const bool isEarly = std::ranges::any_of(run.pieces, [](const Piece &piece) {
      return piece.access.statement->is<Declare>() &&
             piece.access.statement->to<Declare>().isEarly();
    });
    return !isEarly && 4 * run.bytesReached(false) >= 3 * bytes &&
           (options_.points || bytes % widestBytes == 0);
  }

  /// It surely sets the same fields of each struct, so no other thread sets the rest.
  static bool writesAlike(const Group &run) {
    const Piece &first =
        *std::ranges::find_if(run.pieces, [](const Piece &piece) { return piece.access.writes; });
    const auto isAlike = [&](const Piece &piece) {
      const auto picksBoth = [&](const Level &level) {
        return mentions(piece.distance, level.counter) &&
               mentions(piece.access.element->operands.back(), level.counter);
      };
      return !piece.access.writes || (piece.isCertain && piece.distances == first.distances &&
                                      std::ranges::none_of(piece.access.nest, picksBoth));
    };
    return std::ssize(first.distances) == run.end - run.first &&
           std::ranges::all_of(run.pieces, isAlike);
  }

  static bool keepsStart(const Group &run, const Block &block) {
    Effects effects;
    for (std::size_t at = run.pieces.front().position; at <= run.pieces.back().position; ++at)
      effects.add(block[at]);
    return !effects.escapes() && !effects.touchesUnknownMemory &&
           effects.leavesAlone(run.start->operands);
  }

  /// The runs hold all accesses to an array, and leave those that could meet in their order.
  bool mayDelay(const std::vector<Group> &runs, const std::vector<Access> &accesses) {
    std::size_t count = 0;
    for (const Group &run : runs) count += run.pieces.size();
    if (count != accesses.size()) return false;
    for (std::size_t at = 0; runs.size() > 1 && at < runs.size(); ++at) {
      // Such as the planes of an image, which each point writes once.
      const Group &run = runs[at];
      if (run.pieces.size() > 1 || run.has(false) || run.bytesReached(true) < run.bytes() ||
          std::ranges::any_of(run.pieces.front().access.nest,
                              [&](const Level &level) { return level.counter != options_.points; }))
        return false;
    }
    // A block has shared memory for so many bytes of each thread.
    constexpr long mostStagedBytes = 160;
    std::set<long> sizes = staged_;
    for (const Group &run : runs) sizes.insert(run.bytes());
    if (std::reduce(sizes.begin(), sizes.end()) > mostStagedBytes) return false;
    staged_ = std::move(sizes);
    return true;
  }

  void apply(const std::vector<Group> &runs, Block &block) {
    std::vector<Block> before(block.size() + 1);
    std::vector<Block> after(block.size());
    std::map<std::pair<const Stmt *, Expr>, Expr> homes;
    std::size_t early = earlyReadsOf(block).size();
    for (const Group &run : runs) {
      const Location &location = run.pieces.front().access.statement->location;
      const std::string &name = run.isInField ? run.start->field->name : run.start->variable->name;
      Variable *array = region_.addArray(name + "_run", run.type(), Variable::Kind::Private);
      array->count = integer(run.end - run.first);
      const auto copy = [&](bool stores) {
        Variable *item = region_.addScalar("item", longType, Variable::Kind::Counter);
        std::vector<Expr> operands = run.start->operands;
        operands.back() = simplify(operands.back() + use(item) + integer(run.first));
        const Expr memory = withOperands(run.start, operands);
        const Expr own = element(array, {use(item)});
        return unrolledLoop(
            item, run.end - run.first,
            {stores ? assign(memory, own, location) : assign(own, memory, location)}, location);
      };
      const bool hasGaps = run.has(true) && run.bytesReached(true) < run.bytes();
      const std::size_t first = run.pieces.front().position;
      before[first].push_back(declare(array, {}, location));
      if (run.has(false) || hasGaps) before[first].push_back(copy(false));
      if (run.has(true)) after[run.pieces.back().position].push_back(copy(true));
      early = std::min(early, first);
      for (const Piece &piece : run.pieces) {
        const Expr &old = piece.access.element;
        std::vector<Expr> operands = {simplify(piece.distance - integer(run.first))};
        const Field *field = run.isInField ? nullptr : old->field;
        if (field) operands.push_back(old->operands.back());
        homes[{piece.access.statement, old}] = element(array, std::move(operands), field);
      }
      held.arrays.insert(run.start->variable);
      held.rewritesFields |= hasGaps;
    }
    edit(block, [&](Stmt &statement) {
      // A run stays in registers only while its subscripts are constants.
      if (auto *loop = statement.as<For>();
          loop && std::ranges::any_of(homes, [&](const auto &home) {
            return mentions(home.second, loop->counter);
          }))
        loop->unroll = constantDifference(loop->end, loop->first);
      for (Expr &operand : statement.operands())
        operand = rewrite(operand, [&](const Expr &part) {
          const auto home = part.is(Op::Element) ? homes.find({&statement, part}) : homes.end();
          return home == homes.end() ? part : home->second;
        });
    });
    Block result;
    for (std::size_t at = 0; at < block.size(); ++at) {
      if (auto *local = block[at].as<Declare>(); local && at >= early)
        local->timing = Declare::Timing::InPlace;
      append(result, std::move(before[at]));
      result.push_back(std::move(block[at]));
      append(result, std::move(after[at]));
    }
    block = std::move(result);
  }

  const RunOptions &options_;
  Region &region_;
  /// The sizes of the runs that are stored.
  std::set<long> staged_;
};

} // namespace

HeldRuns holdRuns(Block &block, const RunOptions &options, Region &region) {
  Holder holder(options, region);
  holder.hold(block, {});
  return holder.held;
}

Expr placeOf(const Expr &element) {
  return simplify(rewrite(flatIndex(element), [](const Expr &part) {
    return part.is(Op::Variable) && part->variable->rowLength ? integer(*part->variable->rowLength)
                                                              : part;
  }));
}

Expr movedTo(const Expr &element, const Expr &place) {
  std::vector<Expr> operands(element->variable->strides.size() - 1, integer(0));
  operands.push_back(place);
  if (element->field) operands.push_back(element->operands.back());
  return withOperands(element, std::move(operands));
}

For unrolledLoop(Variable *counter, long count, Block body, const Location &location) {
  For loop = forLoop({counter, integer(0), integer(count)}, std::move(body), location);
  loop.unroll = count;
  return loop;
}

} // namespace looplift::transforms
