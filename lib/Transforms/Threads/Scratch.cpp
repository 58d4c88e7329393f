#include "Analysis/Coverage.h"
#include "Analysis/Polynomial.h"
#include "Transforms/Threads/Threads.h"
#include "Transforms/Utils/Rewrites.h"

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

class Privatiser {
public:
  Privatiser(For &threads, const Share &share, Region &region)
      : threads_(threads), share_(share), body_(share.test->body), region_(region) {}

  CopiedScratch run() {
    const Effects inIteration(body_);
    const Effects inThread(threads_);
    for (Variable *array : inIteration.outputs())
      if (array->kind == Variable::Kind::Memory ||
          (array->kind == Variable::Kind::Private && inThread.declared.contains(array)))
        privatise(array);
    return std::move(copied_);
  }

private:
  Expr inThread(const Expr &expr, long number) const {
    return substituted(expr, threads_.counter, integer(number));
  }

  /// What the thread's number adds to the subscripts.
  std::vector<Expr> originOf(const Expr &element) const {
    std::vector<Expr> origin;
    for (const Expr &subscript : element->operands)
      origin.push_back(simplify(subscript - inThread(subscript, 0)));
    return origin;
  }

  void privatise(Variable *array) {
    const bool isCopy = array->kind == Variable::Kind::Private;
    std::vector<Access> accesses = accessesOf(body_);
    std::erase_if(accesses, [&](const Access &access) { return access.array() != array; });
    if (accesses.empty()) return;
    const std::vector<Expr> origin = originOf(accesses.front().element);
    const Expr start = flatIndex(element(array, origin));
    const Expr row = simplify(inThread(start, 1) - inThread(start, 0));
    for (Access &access : accesses) {
      if (access.element->field || originOf(access.element) != origin) return;
      access.element = inThread(access.element, 0);
    }
    const bool isLinear =
        isFixed(row) && constantDifference(start, row * toLong(use(threads_.counter))) == 0;
    if (!isLinear || (row.constant() == 0) != isCopy || !isUsedOnlyInIterations(array)) return;
    const auto withLength = [](const Expr &part) {
      return part->variable && part->variable->rowLength ? integer(*part->variable->rowLength)
                                                         : part;
    };
    // Beyond its row, a thread would meet the others.
    const auto box = workspaceIn(accesses, array, isCopy ? array->count : rewrite(row, withLength));
    if (!box) return;

    Grid cells;
    for (const Span &span : *box)
      cells.push_back(
          {region_.addScalar("at", longType, Variable::Kind::Counter), span.first, span.end});
    const Expr own = addCopy(*array, cells);
    if (!own) return;
    rewrite(body_, [&](const Expr &part) {
      if (part->variable != array) return part;
      Expr moved = own;
      for (std::size_t axis = 0; axis < cells.size(); ++axis)
        moved = substituted(moved, cells[axis].counter, inThread(part[axis], 0));
      return moved;
    });
    if (!isCopy) storeLast(array, origin, own, cells);
  }

  /// Apart from the statements that make a thread's copy of it.
  bool isUsedOnlyInIterations(Variable *array) const {
    const bool isAddressed = contains(threads_, [&](const Stmt &statement) {
      return std::ranges::any_of(statement.operands(), [&](const Expr &operand) {
        return contains(operand, [&](const Expr &part) {
          return part.is(Op::Address) && part->variable == array;
        });
      });
    });
    return !isAddressed && std::ranges::all_of(threads_.body, [&](const Stmt &statement) {
      return &statement == share_.loops.front() || !mentions(statement, array) ||
             array->kind == Variable::Kind::Private;
    });
  }

  /// Returns the iteration's element at the counters of `cells`, or null.
  Expr addCopy(const Variable &array, const Grid &cells) {
    constexpr long mostOnStack = 8 << 10;
    Expr count = integer(1);
    Expr offset = integer(0);
    std::vector<Span> spans;
    std::vector<Expr> subscripts;
    for (const Axis &axis : cells) {
      count = simplify(count * axis.trips());
      offset = simplify(offset * axis.trips() + use(axis.counter) - axis.first);
      spans.push_back({axis.first, axis.end});
      subscripts.push_back(use(axis.counter));
    }
    if (count.constant() > 0 && *count.constant() * array.type.bytes <= mostOnStack) {
      Variable *copy = region_.addArray(array.name + "_own", array.type, Variable::Kind::Private);
      copy->count = count;
      body_.insert(body_.begin(), declare(copy, {}, share_.test->location));
      return element(copy, {offset});
    }
    // The iterations come last, so that neighbours' accesses coalesce.
    for (const For *loop : share_.loops) {
      if (!isFixed(loop->first) || !isFixed(loop->end)) return {};
      spans.push_back({loop->first, loop->end});
      subscripts.push_back(toLong(use(loop->counter)));
    }
    return addScratch(region_, array.name + "_all", array.type, spans, subscripts);
  }

  void storeLast(Variable *array, std::vector<Expr> subscripts, const Expr &own,
                 const Grid &cells) {
    const Location &place = share_.test->location;
    Footprint rows{.array = array, .writes = true, .perhaps = true};
    for (std::size_t axis = 0; axis < cells.size(); ++axis) {
      const Expr last =
          simplify(substituted(subscripts[axis], threads_.counter, threads_.end - integer(1)));
      rows.spans.push_back({binary(Op::Min, last, integer(0)) + cells[axis].first,
                            binary(Op::Max, last, integer(0)) + cells[axis].end});
      subscripts[axis] = simplify(subscripts[axis] + use(cells[axis].counter));
    }
    copied_.footprints.push_back(std::move(rows));
    Block store = {assign(element(array, subscripts), own, place)};
    for (std::size_t axis = cells.size(); axis-- > 0;)
      store = {forLoop(cells[axis], std::move(store), place)};
    copied_.stores.push_back(branch(call("looplift::endsShare", boolType, share_.owner->operands),
                                    std::move(store), {}, place));
  }

  For &threads_;
  const Share &share_;
  Block &body_;
  Region &region_;
  CopiedScratch copied_;
};

} // namespace

CopiedScratch privatiseScratch(For &threads, const Share &share, Region &region) {
  return Privatiser(threads, share, region).run();
}

} // namespace looplift::transforms
