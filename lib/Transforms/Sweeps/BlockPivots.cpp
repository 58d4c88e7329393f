// For each block of pivots, one kernel takes their rows and columns through all of its steps, and
// notes what each step offers to the other cells. A second then takes those through the same steps.
// Every cell has the values that it would have had, so the body may compute anything.
#include "Analysis/Polynomial.h"
#include "Transforms/Sweeps/PivotSweep.h"
#include "Transforms/Sweeps/Sweeps.h"
#include "Transforms/Tiling/BlockBuilder.h"
#include "Transforms/Utils/Rewrites.h"

#include <fmt/format.h>

#include <array>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

constexpr long pivots = warpThreads;
constexpr long threads = 256;
constexpr long warps = threads / warpThreads;
/// Of the second kernel.
constexpr long rowsInThread = 8;
constexpr long tileRows = warps * rowsInThread;

using Change = PivotSweep::Change;

/// What a step offers to all other cells of one row, or of one column.
struct Operand {
  /// Stands for it in the changes.
  Variable *name;
  bool ofRow;
  Expr value;
  /// 2 if the cells before the pivot are offered another value than those after it.
  long sides;
  /// By side, step and row or column.
  Variable *noted = nullptr;
};

class Blocker {
public:
  Blocker(PivotSweep sweep, const Location &location, PassState &state)
      : sweep_(std::move(sweep)), location_(location), region_(state.region),
        solver_(state.solver) {
    const Expr isStep = within(k(), sweep_.steps.first, sweep_.steps.end);
    for (Change &change : sweep_.changes)
      std::erase_if(change.constraints, [&](const Expr &constraint) {
        return !mayHold(both(isStep, below(constraint, integer(0))), solver_);
      });
    for (Change change : possible(isInner())) {
      rewrite(change.body, [&](const Expr &part) { return offThePivot(part); });
      edit(change.body, [&](Stmt &statement) {
        for (Expr &operand : statement.operands()) operand = withOperands(operand);
      });
      inner_.push_back(std::move(change));
    }
    long cellBytes = 0;
    for (const PivotSweep::Matrix &matrix : sweep_.matrices)
      if (matrix.extent.spans.size() == 2 && isUsedInside(matrix))
        cellBytes += matrix.cell->type.bytes;
    columnsInThread_ = cellBytes <= 4 ? 4 : cellBytes <= 8 ? 2 : 1;
  }

  bool fits() const {
    constexpr std::size_t mostMatrices = 4;
    long bytes = 0;
    for (const Operand &operand : operands_)
      bytes += pivots * widthOf(operand) * operand.name->type.bytes;
    return !inner_.empty() && sweep_.matrices.size() <= mostMatrices && bytes <= mostSharedBytes;
  }

  Block launches() {
    for (PivotSweep::Matrix &matrix : sweep_.matrices) {
      matrix.extent.reserve(region_);
      const Span side{integer(0), integer(pivots)};
      corners_.push_back(addScratch(region_, matrix.cell->name + "_corner", matrix.cell->type,
                                    {side, side}, {side.first, side.first})
                             ->variable);
    }
    const auto name = [&](const std::string &stem, const Span &span) {
      return Span{named(stem + "_first", span.first, region_),
                  named(stem + "_end", span.end, region_)};
    };
    lines_ = name("line", hull(sweep_.rows, sweep_.columns));
    const Span steps = name(sweep_.k->name, sweep_.steps);
    const Expr length =
        use(region_.addComputed("lines", binary(Op::Max, lines_.end - lines_.first, integer(0))));
    for (Operand &operand : operands_) {
      operand.noted = region_.addArray(operand.name->name + "_noted", operand.name->type,
                                       Variable::Kind::Scratch);
      operand.noted->strides = {length * integer(pivots), length, integer(1)};
      operand.noted->count = length * integer(pivots * operand.sides);
    }
    Variable *round = region_.addScalar("round", longType, Variable::Kind::Counter);
    Block body;
    first_ = local(body, "first_pivot", simplify(steps.first + use(round) * integer(pivots)));
    steps_ =
        local(body, "steps", cast(binary(Op::Min, steps.end - first_, integer(pivots)), intType));
    body.push_back(panels(body));
    body.push_back(rest(body));
    Block result = std::move(sweep_.before);
    result.push_back(forLoop({round, integer(0), tilesOf(steps.end - steps.first, integer(pivots))},
                             std::move(body), location_));
    return result;
  }

private:
  Expr k() const { return use(sweep_.k); }
  Expr i() const { return use(sweep_.i); }
  Expr j() const { return use(sweep_.j); }
  Expr isInner() const {
    return both(unary(Op::Not, equal(i(), k())), unary(Op::Not, equal(j(), k())));
  }
  Store set(const Expr &target, const Expr &value) const {
    return assign(target, value, location_);
  }
  Expr local(Block &block, const std::string &name, const Expr &value) {
    return addLocal(block, name, value, location_, region_);
  }

  std::vector<Change> possible(const Expr &where) {
    std::vector<Change> changes;
    for (const Change &change : sweep_.changes)
      if (mayHold(both(change.domain, where), solver_)) changes.push_back(change);
    return changes;
  }

  static Expr allHold(const std::vector<Expr> &constraints, const Values &values) {
    Expr condition = boolean(true);
    std::set<Expr> seen;
    for (const Expr &constraint : constraints)
      if (const Expr test = atMost(integer(0), values.in(constraint)); seen.insert(test).second)
        condition = both(condition, test);
    return condition;
  }

  Block guarded(const std::vector<Change> &changes, const Values &values) {
    Block block;
    for (const Change &change : changes) {
      Block body = values.in(change.body);
      rewrite(body, [](const Expr &part) {
        return part.is(Op::Less) && part[0]->type == longType && part[0] == part[1] ? boolean(false)
                                                                                    : part;
      });
      append(block,
             onlyIf(allHold(change.constraints, values), refreshed(std::move(body), region_)));
    }
    return block;
  }

  // What the cells off the pivot's row and column need.

  /// All that such a cell can ask of the pivot's place is on which side of it it lies.
  Expr offThePivot(const Expr &part) const {
    if (!isComparison(part->op) || !part[0]->type.isInteger()) return part;
    for (const bool ofRow : {true, false}) {
      const Polynomial distance = Polynomial(ofRow ? i() : j()) - Polynomial(k());
      const Polynomial difference = Polynomial(part[0]) - Polynomial(part[1]);
      if (difference != distance && difference + distance != Polynomial()) continue;
      if (part.is(Op::Equal) || part.is(Op::NotEqual)) return boolean(part.is(Op::NotEqual));
      const bool isGreater = part.is(Op::Greater) || part.is(Op::GreaterEqual);
      const Expr isPast = use(isPast_[ofRow]);
      return isGreater == (difference == distance) ? isPast : unary(Op::Not, isPast);
    }
    return part;
  }

  /// It reads snapshots, and a thread can work it out from those of one row or column alone.
  bool isOperand(const Expr &expr, bool ofRow) const {
    Variable *across = ofRow ? sweep_.j : sweep_.i;
    bool readsSnapshot = false;
    return !contains(expr, [&](const Expr &part) {
      const auto snapshot =
          std::ranges::find(sweep_.snapshots, part->variable, &PivotSweep::Snapshot::value);
      if (snapshot != sweep_.snapshots.end())
        return readsSnapshot = true, snapshot->row == across || snapshot->column == across;
      return dividesIntegers(part) || part.is(across) ||
             (part->variable && !isInvariant(part) &&
              std::ranges::count(isPast_, part->variable) == 0);
    }) && readsSnapshot;
  }

  Expr withOperands(const Expr &expr) {
    for (const bool ofRow : {true, false}) {
      if (!isOperand(expr, ofRow)) continue;
      const auto found = std::ranges::find(operands_, expr, &Operand::value);
      if (found != operands_.end()) return use(found->name);
      Variable *name = region_.addScalar("of_" + (ofRow ? sweep_.i : sweep_.j)->name, expr->type);
      operands_.push_back({name, ofRow, expr, mentions(expr, isPast_[!ofRow]) ? 2 : 1});
      return use(name);
    }
    std::vector<Expr> parts = expr->operands;
    for (Expr &part : parts) part = withOperands(part);
    return ir::withOperands(expr, std::move(parts));
  }

  bool isUsedInside(const PivotSweep::Matrix &matrix) const {
    return std::ranges::any_of(
        inner_, [&](const Change &each) { return mentions(each.body, matrix.cell); });
  }

  long widthOf(const Operand &operand) const {
    return operand.ofRow ? tileRows : warpThreads * columnsInThread_;
  }

  Values placed(const Expr &step, const Expr &row, const Expr &column) const {
    return {{sweep_.k, step},
            {sweep_.i, row},
            {sweep_.j, column},
            {isPast_[1], below(step, row)},
            {isPast_[0], below(step, column)}};
  }

  /// Tiles of a width on both sides of the pivots, leaving out a side where nothing changes.
  struct Tiles {
    Expr before;
    Expr count;
    long width;
  };

  Tiles tilesAround(Block &host, const std::string &name, const Expr &isBefore, long width) {
    const auto covering = [&](const Expr &length) {
      return binary(Op::Max, tilesOf(length, integer(width)), integer(0));
    };
    const Expr before = possible(isBefore).empty()
                            ? integer(0)
                            : local(host, name + "_before", covering(first_ - lines_.first));
    const Expr after = covering(lines_.end - first_ - integer(pivots));
    return {before, local(host, name, binary(Op::Max, before + after, integer(1))), width};
  }

  Expr startOf(const Tiles &tiles, const Expr &tile) const {
    const Expr gap = tiles.before.constant() ? integer(pivots)
                                             : select(binary(Op::Less, tile, tiles.before),
                                                      integer(0), integer(pivots));
    return first_ + (tile - tiles.before) * integer(tiles.width) + gap;
  }

  // The first kernel.

  /// A matrix in the first kernel. A line has the pivots' own places, and then those of one panel.
  struct Panels {
    /// The square of the pivots, the panel in their columns, and the one in their rows.
    Variable *cells;
    /// The pivot's column and row, before a step and after it.
    std::array<Variable *, 2> column;
    std::array<Variable *, 2> row;
  };

  /// A thread for each place of the lines changes its two cells, and works out its operands.
  Block changeLines(const std::vector<Panels> &held, const std::vector<Variable *> &offered,
                    const Expr &place, const Expr &line, const Expr &step, const Expr &pivot) {
    Block block;
    // By matrix, the cell on the diagonal, in the column and in the row, before and after.
    std::vector<std::array<std::array<Expr, 2>, 3>> cells(held.size());
    for (std::size_t matrix = 0; matrix < held.size(); ++matrix) {
      const std::string &name = sweep_.matrices[matrix].cell->name;
      const Expr starts[] = {at(held[matrix].column[0], {step}),
                             at(held[matrix].column[0], {place}), at(held[matrix].row[0], {place})};
      const char *const roles[] = {"_pivot", "_in_column", "_in_row"};
      for (std::size_t role = 0; role < 3; ++role) {
        cells[matrix][role][0] = local(block, name + roles[role] + "_before", starts[role]);
        cells[matrix][role][1] = local(block, name + roles[role], cells[matrix][role][0]);
      }
    }
    const auto valuesAt = [&](const Expr &row, const Expr &column) {
      Values values = placed(pivot, row, column);
      const auto roleOf = [&](const Expr &a, const Expr &b) {
        return a != pivot ? 1 : b != pivot ? 2 : 0;
      };
      for (std::size_t matrix = 0; matrix < held.size(); ++matrix)
        values[sweep_.matrices[matrix].cell] = cells[matrix][roleOf(row, column)][1];
      for (const PivotSweep::Snapshot &each : sweep_.snapshots)
        values[each.value] = cells[each.matrix][roleOf(values.at(each.row), values.at(each.column))]
                                  [each.isAfterStep];
      return values;
    };
    const Expr inRow = equal(i(), k());
    const Expr inColumn = equal(j(), k());
    append(block, guarded(possible(both(inRow, inColumn)), valuesAt(pivot, pivot)));
    Block others = guarded(possible(both(unary(Op::Not, inRow), inColumn)), valuesAt(line, pivot));
    append(others, guarded(possible(both(inRow, unary(Op::Not, inColumn))), valuesAt(pivot, line)));
    const Expr isPivot = binary(Op::Equal, place, step);
    append(block, onlyIf(unary(Op::Not, isPivot), std::move(others)));
    for (std::size_t matrix = 0; matrix < held.size(); ++matrix) {
      block.push_back(set(at(held[matrix].column[1], {place}),
                          select(isPivot, cells[matrix][0][1], cells[matrix][1][1])));
      block.push_back(set(at(held[matrix].row[1], {place}), cells[matrix][2][1]));
    }
    Block notes;
    for (std::size_t each = 0; each < operands_.size(); ++each)
      for (long side = 0; side < operands_[each].sides; ++side) {
        const Operand &operand = operands_[each];
        Values values = valuesAt(line, line);
        values[isPast_[!operand.ofRow]] = boolean(side == 1);
        const Expr value = local(block, operand.name->name, values.in(operand.value));
        block.push_back(set(at(offered[each], {integer(side), place}), value));
        notes.push_back(set(at(operand.noted, {integer(side), step, line - lines_.first}), value));
      }
    append(block, onlyIf(both(binary(Op::GreaterEqual, place, small(pivots)),
                              within(line, lines_.first, lines_.end)),
                         std::move(notes)));
    return block;
  }

  Blocks panels(Block &host) {
    const Tiles tiles =
        tilesAround(host, "panels", either(below(i(), k()), below(j(), k())), pivots);
    BlockBuilder builder(region_, location_, threads);
    const Expr panel = builder.axis("panel", tiles.count);
    const Expr thread = builder.thread();
    const Expr size = builder.size("pivots", pivots);
    const Expr start = builder.value("panel_first", startOf(tiles, panel));
    const Expr isPanelPast = builder.value("is_panel_past", below(first_, start));
    const Expr lane = builder.value("lane", binary(Op::Remainder, thread, size));
    const Expr warp = builder.value("warp", binary(Op::Divide, thread, size));
    std::vector<Panels> held;
    for (const PivotSweep::Matrix &matrix : sweep_.matrices) {
      const auto line = [&](const char *suffix) {
        return builder.shared(matrix.cell->name + suffix, matrix.cell->type, {2 * pivots});
      };
      held.push_back(
          {builder.registers(matrix.cell->name + "_cells", matrix.cell->type, {3, pivots / warps}),
           {line("_column_before"), line("_column")},
           {line("_row_before"), line("_row")}});
    }
    std::vector<Variable *> offered;
    for (const Operand &operand : operands_)
      offered.push_back(builder.shared(operand.name->name + "_line", operand.name->type,
                                       {operand.sides, 2 * pivots}));

    struct Cell {
      long part;
      Expr slot;
      /// Its places on the lines, and its subscripts.
      Expr down, across, row, column;
    };
    const auto eachCell = [&](const std::function<Block(const Cell &)> &body) {
      Block block;
      for (long part = 0; part < 3; ++part)
        append(block, builder.unrolled("slot", pivots / warps, [&](const Expr &slot) {
          const Expr down = warp + slot * small(warps);
          return body({part, slot, part == 1 ? size + down : down, part == 2 ? size + lane : lane,
                       (part == 1 ? start : first_) + toLong(down),
                       (part == 2 ? start : first_) + toLong(lane)});
        }));
      return block;
    };
    const auto eachMatrix =
        [&](const std::function<Block(const Cell &, std::size_t, const Expr &)> &body) {
          return eachCell([&](const Cell &cell) {
            Block block;
            for (std::size_t matrix = 0; matrix < held.size(); ++matrix)
              append(block,
                     body(cell, matrix, at(held[matrix].cells, {integer(cell.part), cell.slot})));
            return block;
          });
        };
    Block body = eachMatrix([&](const Cell &cell, std::size_t matrix, const Expr &own) {
      const PivotSweep::Matrix &home = sweep_.matrices[matrix];
      return onlyIf(home.has(cell.row, cell.column), {set(own, home.at(cell.row, cell.column))});
    });

    Variable *counter = region_.addScalar("step", intType, Variable::Kind::Counter);
    const Expr step = use(counter);
    const auto inColumn = [&](const Cell &cell) {
      return cell.part == 2 ? boolean(false) : binary(Op::Equal, cell.across, step);
    };
    const auto inRow = [&](const Cell &cell) {
      return cell.part == 1 ? boolean(false) : binary(Op::Equal, cell.down, step);
    };
    Block steps;
    const Expr pivot = first_ + toLong(step);
    // The threads that hold the pivot's row and column hand them over, or take them back.
    const auto exchange = [&](bool isAfter) {
      for (const bool ofRow : {true, false})
        append(steps,
               onlyIf(ofRow ? binary(Op::Equal, warp, binary(Op::Remainder, step, small(warps)))
                            : binary(Op::Equal, lane, step),
                      eachMatrix([&](const Cell &cell, std::size_t matrix, const Expr &own) {
                        const Expr place = ofRow ? at(held[matrix].row[isAfter], {cell.across})
                                                 : at(held[matrix].column[isAfter], {cell.down});
                        return onlyIf(ofRow ? inRow(cell) : boolean(cell.part != 2),
                                      {isAfter ? set(own, place) : set(place, own)});
                      })));
    };
    exchange(false);
    steps.push_back(builder.barrier());
    const Expr line =
        builder.value("line", select(binary(Op::Less, thread, size), first_, start) + toLong(lane));
    append(steps, onlyIf(binary(Op::Less, thread, small(2) * size),
                         changeLines(held, offered, thread, line, step, pivot)));
    steps.push_back(builder.barrier());
    // What becomes of the pivot's row and column here is replaced at once.
    const bool needsTest =
        std::ranges::any_of(inner_, [](const Change &each) { return mayTrap(each.body); });
    append(steps, eachCell([&](const Cell &cell) {
             Block block;
             Values values = placed(pivot, cell.row, cell.column);
             // This loop is bound by its instructions, and tests of subscripts take 64 bits.
             values[isPast_[1]] = cell.part == 1 ? isPanelPast : binary(Op::Less, step, cell.down);
             values[isPast_[0]] =
                 cell.part == 2 ? isPanelPast : binary(Op::Less, step, cell.across);
             for (std::size_t each = 0; each < operands_.size(); ++each) {
               const Operand &operand = operands_[each];
               const Expr side = operand.sides == 1
                                     ? small(0)
                                     : cast(values.at(isPast_[!operand.ofRow]), intType);
               values[operand.name] =
                   local(block, operand.name->name,
                         at(offered[each], {side, operand.ofRow ? cell.down : cell.across}));
             }
             for (std::size_t matrix = 0; matrix < held.size(); ++matrix)
               values[sweep_.matrices[matrix].cell] =
                   at(held[matrix].cells, {integer(cell.part), cell.slot});
             append(block, onlyIf(needsTest ? unary(Op::Not, either(inColumn(cell), inRow(cell)))
                                            : boolean(true),
                                  guarded(inner_, values)));
             return block;
           }));
    exchange(true);
    body.push_back(forLoop({counter, integer(0), toLong(steps_)}, std::move(steps), location_));

    // Other blocks may have yet to read the square, so the next kernel stores it.
    append(body, eachMatrix([&](const Cell &cell, std::size_t matrix, const Expr &own) {
             const PivotSweep::Matrix &home = sweep_.matrices[matrix];
             return cell.part == 0
                        ? onlyIf(equal(panel, integer(0)),
                                 {set(at(corners_[matrix], {cell.down, cell.across}), own)})
                        : onlyIf(home.has(cell.row, cell.column),
                                 {set(home.at(cell.row, cell.column), own)});
           }));
    return builder.finish(std::move(body), 2,
                          fmt::format("the rows and columns of {} pivots {} in registers", pivots,
                                      quoted({sweep_.k})));
  }

  // The second kernel.

  /// The change may be made to some cell of a tile.
  Expr touches(const Change &change, const std::array<Span, 3> &tile) const {
    Expr result = boolean(true);
    for (const Expr &constraint : change.constraints) {
      Values corner;
      for (Variable *index : {sweep_.k, sweep_.i, sweep_.j}) {
        const Span &span = tile[corner.size()];
        const auto factor = Polynomial(constraint).coefficientOf(index);
        if (!factor) return boolean(true);
        corner[index] = *factor > 0 ? span.end - integer(1) : span.first;
      }
      result = both(result, atMost(integer(0), corner.in(constraint)));
    }
    return result;
  }

  /// Off the pivots, it is the same in all steps of a round.
  bool isSteady(const Expr &constraint) const {
    const auto asksForSide = [&](const Expr &distance) {
      const auto excess = constantDifference(constraint, distance);
      return excess == 0 || excess == -1;
    };
    return !mentions(constraint, sweep_.k) ||
           std::ranges::any_of(std::array{i() - k(), k() - i(), j() - k(), k() - j()}, asksForSide);
  }

  /// Each change may take all cells of a tile through all steps, and then store just its own.
  bool areSeparate() {
    const Values later{
        {sweep_.k, use(region_.addScalar("later", longType, Variable::Kind::Counter))}};
    for (const Change &change : inner_) {
      const auto isCommon = [&](const Expr &each) {
        return isSteady(each) || (!mentions(each, sweep_.i) && !mentions(each, sweep_.j));
      };
      const auto meets = [&](const Change &other) {
        return &other != &change &&
               std::ranges::any_of(Effects(change.body).outputs(),
                                   [&](Variable *cell) { return mentions(other.body, cell); }) &&
               mayHold(
                   both(both(change.domain, isInner()), later.in(both(other.domain, isInner()))),
                   solver_);
      };
      if (mayTrap(change.body) || !std::ranges::all_of(change.constraints, isCommon) ||
          std::ranges::any_of(inner_, meets))
        return false;
    }
    return true;
  }

  Block storeCorners(const BlockBuilder &builder, const Expr &warp, const Expr &lane) const {
    return builder.unrolled("slot", pivots / warps, [&](const Expr &slot) {
      const Expr down = warp + slot * small(warps);
      const Expr row = first_ + toLong(down);
      const Expr column = first_ + toLong(lane);
      Block block;
      for (std::size_t matrix = 0; matrix < corners_.size(); ++matrix)
        append(block, onlyIf(sweep_.matrices[matrix].has(row, column),
                             {set(sweep_.matrices[matrix].at(row, column),
                                  at(corners_[matrix], {down, lane}))}));
      return block;
    });
  }

  Block stage(const BlockBuilder &builder, const Operand &operand, Variable *tile,
              const Expr &start, const Expr &isPast) {
    const long width = widthOf(operand);
    return builder.unrolled("part", pivots * width / threads, [&](const Expr &part) {
      Block block;
      const Expr place = binary(Op::Remainder, builder.thread(), small(width));
      const Expr step =
          local(block, "step",
                binary(Op::Divide, builder.thread(), small(width)) + part * small(threads / width));
      const Expr line = start + toLong(place);
      const Expr noted = at(operand.noted, {operand.sides == 1 ? small(0) : cast(isPast, intType),
                                            step, line - lines_.first});
      block.push_back(
          set(at(tile, {step, place}),
              select(both(binary(Op::Less, step, steps_), within(line, lines_.first, lines_.end)),
                     noted, number(0, noted->type))));
      return block;
    });
  }

  Blocks rest(Block &host) {
    const long tileColumns = warpThreads * columnsInThread_;
    const Tiles down = tilesAround(host, "tiles_down", below(i(), k()), tileRows);
    const Tiles across = tilesAround(host, "tiles_across", below(j(), k()), tileColumns);
    BlockBuilder builder(region_, location_, threads);
    const Expr tileRow = builder.axis(sweep_.i->name + "_tile", down.count);
    const Expr tileColumn = builder.axis(sweep_.j->name + "_tile", across.count);
    const Expr top = builder.value(sweep_.i->name + "_first", startOf(down, tileRow));
    const Expr left = builder.value(sweep_.j->name + "_first", startOf(across, tileColumn));
    const Expr lane =
        builder.value("lane", binary(Op::Remainder, builder.thread(), small(warpThreads)));
    const Expr warp =
        builder.value("warp", binary(Op::Divide, builder.thread(), small(warpThreads)));
    const std::array tile = {Span{first_, first_ + toLong(steps_)},
                             Span{top, top + integer(tileRows)},
                             Span{left, left + integer(tileColumns)}};
    const std::array isPast = {below(first_, left), below(first_, top)};

    std::map<const PivotSweep::Matrix *, Variable *> held;
    for (const PivotSweep::Matrix &matrix : sweep_.matrices)
      if (isUsedInside(matrix))
        held[&matrix] = builder.registers(matrix.cell->name + "_cells", matrix.cell->type,
                                          {rowsInThread, columnsInThread_});
    std::vector<Variable *> tiles;
    for (const Operand &operand : operands_)
      tiles.push_back(builder.shared(operand.name->name + "_tile", operand.name->type,
                                     {pivots, widthOf(operand)}));
    const auto eachCell = [&](const Expr &step, const std::function<Block(const Values &)> &body) {
      return builder.unrolled("row", rowsInThread, [&](const Expr &row) {
        return builder.unrolled("column", columnsInThread_, [&](const Expr &column) {
          const std::array place = {lane + column * small(warpThreads),
                                    warp * small(rowsInThread) + row};
          Values values =
              placed(first_ + toLong(step), top + toLong(place[1]), left + toLong(place[0]));
          for (const bool ofRow : {true, false}) values[isPast_[ofRow]] = isPast[ofRow];
          for (const auto &[matrix, cells] : held) values[matrix->cell] = at(cells, {row, column});
          for (std::size_t each = 0; each < operands_.size(); ++each)
            values[operands_[each].name] = at(tiles[each], {step, place[operands_[each].ofRow]});
          return body(values);
        });
      });
    };
    const auto move = [&](bool loads, const Block &user, const std::vector<Expr> &constraints) {
      return eachCell(small(0), [&](const Values &values) {
        Block block;
        for (const auto &[matrix, cells] : held) {
          const Expr home = matrix->at(values.at(sweep_.i), values.at(sweep_.j));
          const Expr &own = values.at(matrix->cell);
          if (loads || Effects(user).written.contains(matrix->cell))
            append(block, onlyIf(matrix->has(values.at(sweep_.i), values.at(sweep_.j)),
                                 {loads ? set(own, home) : set(home, own)}));
        }
        return onlyIf(allHold(constraints, values), std::move(block));
      });
    };
    // Read under a condition, an operand would be read again for each cell.
    const auto allSteps = [&](const std::vector<Change> &changes, long unroll) {
      Variable *step = region_.addScalar("step", intType, Variable::Kind::Counter);
      For loop = forLoop({step, integer(0), toLong(steps_)},
                         eachCell(use(step),
                                  [&](Values values) {
                                    Block block;
                                    for (const Operand &operand : operands_)
                                      values[operand.name] =
                                          local(block, operand.name->name, values.at(operand.name));
                                    append(block, guarded(changes, values));
                                    return block;
                                  }),
                         location_);
      loop.unroll = unroll;
      return Block{std::move(loop)};
    };

    Block work = move(true, {}, {});
    for (std::size_t each = 0; each < operands_.size(); ++each)
      append(work, stage(builder, operands_[each], tiles[each], operands_[each].ofRow ? top : left,
                         isPast[!operands_[each].ofRow]));
    work.push_back(builder.barrier());
    const bool isSeparate = areSeparate();
    Expr hasWork = boolean(false);
    Block all;
    for (Change change : inner_) {
      const Expr isTouched = builder.value("has_work", touches(change, tile));
      if (isSeparate) {
        std::vector<Expr> steady = change.constraints;
        std::erase_if(steady, [&](const Expr &each) { return !isSteady(each); });
        std::erase_if(change.constraints, [&](const Expr &each) { return isSteady(each); });
        Block own = onlyIf(hasWork, move(true, {}, {}));
        append(own, allSteps({change}, 4));
        append(own, move(false, change.body, steady));
        append(work, onlyIf(inner_.size() == 1 ? boolean(true) : isTouched, std::move(own)));
      }
      hasWork = either(hasWork, isTouched);
      append(all, change.body);
    }
    if (!isSeparate) {
      append(work, allSteps(inner_, 1));
      append(work, move(false, all, {}));
    }
    Block body = onlyIf(equal(tileRow + tileColumn, integer(0)), storeCorners(builder, warp, lane));
    append(body, onlyIf(hasWork, std::move(work)));
    return builder.finish(std::move(body), 3,
                          fmt::format("tiles of {} by {} {} in registers, for {} steps of {}",
                                      tileRows, tileColumns, quoted({sweep_.i, sweep_.j}), pivots,
                                      quoted({sweep_.k})));
  }

  PivotSweep sweep_;
  const Location &location_;
  Region &region_;
  Solver &solver_;
  /// Stand for whether a cell's column, and its row, comes after the pivot's.
  const std::array<Variable *, 2> isPast_ = {region_.addScalar("is_past", boolType),
                                             region_.addScalar("is_past", boolType)};
  /// The changes off the pivot's row and column.
  std::vector<Change> inner_;
  std::vector<Operand> operands_;
  long columnsInThread_ = 1;
  /// The subscripts of all rows and columns that change.
  Span lines_;
  std::vector<Variable *> corners_;
  /// The first pivot of a round, and how many it has.
  Expr first_;
  Expr steps_;
};

} // namespace

void blockPivots(PassState &state) {
  replaceSequentialNests(state, [&](const For &loop, const Nest &context) -> std::optional<Block> {
    auto sweep = PivotSweep::of(loop, context, state);
    if (!sweep) return std::nullopt;
    Blocker blocker(std::move(*sweep), loop.location, state);
    return blocker.fits() ? std::optional(blocker.launches()) : std::nullopt;
  });
}

} // namespace looplift::transforms
