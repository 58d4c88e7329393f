#include "Transforms/Tiling/Time/StencilKernel.h"

#include "Transforms/Tiling/Shorthands.h"
#include "Transforms/Tiling/Time/Windows.h"
#include "Transforms/Utils/Rewrites.h"

#include <fmt/format.h>

#include <ranges>

namespace looplift::transforms {

using namespace ir;

namespace {

// Tests of coordinates would cost more than the sweeps. So a word has a bit for each of a thread's
// points, or for each row in the pipeline.
constexpr Type wordType{Type::Kind::Unsigned, 4};

Expr word(long value) { return integer(value, wordType); }
Expr hasBit(const Expr &bits, const Expr &which) {
  return binary(Op::NotEqual, binary(Op::BitAnd, bits, binary(Op::ShiftLeft, word(1), which)),
                word(0));
}
Expr wordIf(const Expr &condition, const Expr &bits) { return select(condition, bits, word(0)); }

class KernelBuilder {
public:
  KernelBuilder(const Stencil &stencil, const StencilSchedule &schedule, const StencilPass &pass,
                const Location &location, Region &region)
      : stencil_(stencil), schedule_(schedule), pass_(pass), location_(location), region_(region),
        block_(region, location, schedule.threads()), rank_(stencil.coordinates.size()) {}

  Blocks run() {
    placeThreads();
    long earliest = 0;
    long latest = 0;
    for (const Version &version : schedule_.versions)
      if (version.isLast)
        earliest = std::min(earliest, lagOfLoad(version)),
        latest = std::max(latest, lagOfResult(version));
    const Expr first =
        block_.value("first_turn", owned_[0].first - small(schedule_.halo.before[0] - earliest));
    const Expr pairs = binary(Op::Divide, owned_[0].end + small(latest + 1) - first, small(2));
    Variable *pair = region_.addScalar("pair", intType, Variable::Kind::Counter);
    // Turns use the halves of shared memory in turn, so one barrier each is enough.
    const Block turns = block_.unrolled("half", 2, [&](const Expr &half) {
      Block body;
      const Expr turn = local("turn", first + small(2) * use(pair) + half, body);
      append(body, windows_.age());
      append(body, load(turn));
      append(body, windows_.exchange(half));
      append(body, runRounds(turn, half));
      append(body, store(turn));
      return body;
    });
    For loop = forLoop({pair, integer(0), toLong(pairs)}, turns, location_);
    loop.unroll = 1;
    const std::vector<Variable *> across(stencil_.coordinates.begin() + 1,
                                         stencil_.coordinates.end());
    return block_.finish(
        {loop}, schedule_.resident,
        fmt::format("tiles in time: a block takes overlapping tiles of {} through up to {} sweeps "
                    "at once, as it walks along {}",
                    quoted(across),
                    schedule_.rounds * std::ranges::count(stencil_.sweeps, false, &Sweep::isThin),
                    quoted({stencil_.coordinates[0]})));
  }

private:
  void placeThreads() {
    const Expr width =
        rank_ == 2 ? small(1) : block_.size(nameAlong(2, "threads"), schedule_.width);
    const Expr points = block_.size(nameAlong(1, "points"), schedule_.points);
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      const Span &all = stencil_.domain[axis];
      const Expr tile = block_.axis(nameAlong(axis, "tile"),
                                    axis == 0 ? tilesOf(all.end - all.first, pass_.rowsOfBlock)
                                              : tilesAlong(stencil_, schedule_, axis));
      const Expr side = axis == 0
                            ? pass_.rowsOfBlock
                            : block_.size(nameAlong(axis, "owned"),
                                          schedule_.sideOf(axis) - schedule_.halo.along(axis));
      const Expr first =
          block_.value(nameAlong(axis, "first"), all.first + cast(tile, intType) * side);
      owned_.push_back(
          {first, block_.value(nameAlong(axis, "end"), binary(Op::Min, first + side, all.end))});
      const Expr offset =
          axis == 2 ? binary(Op::Remainder, block_.thread(), width)
                    : (rank_ == 2 ? block_.thread() : binary(Op::Divide, block_.thread(), width)) *
                          points;
      own_.push_back(axis == 0 ? Expr()
                               : block_.value(stencil_.coordinates[axis]->name,
                                              first - small(schedule_.halo.before[axis]) + offset));
    }
  }

  std::string nameAlong(std::size_t axis, const char *suffix) const {
    return stencil_.coordinates[axis]->name + "_" + suffix;
  }

  /// A row is loaded a turn before it is used.
  long lagOfLoad(const Version &version) const {
    return schedule_.lags[version.sweep] - schedule_.lagOfRound - 1;
  }
  long lagOfResult(const Version &version) const {
    return schedule_.lags[version.sweep] + (schedule_.rounds - 1) * schedule_.lagOfRound;
  }

  Expr local(const std::string &name, const Expr &value, Block &block) const {
    block.push_back(declare(region_.addScalar(name, value->type), value, location_));
    return use(block.back().to<Declare>().variable);
  }

  Block set(const Expr &target, const Expr &value) const {
    return {assign(target, value, location_)};
  }

  Block forPoints(const std::function<Block(const Expr &)> &body) const {
    return block_.unrolled("point", schedule_.points, body);
  }

  /// The thread's points whose coordinates, but for the first, are in a box.
  Expr pointsIn(const Box &box, const std::string &name) {
    if (box.empty()) return word(0);
    Expr &known = pointsIn_[{box[1].first, box[1].end, box.back().first, box.back().end}];
    if (known) return known;
    const Expr bits = call("looplift::bitsBetween", wordType,
                           {box[1].first - own_[1], box[1].end - own_[1], small(schedule_.points)});
    return known = block_.value("points_" + name,
                                rank_ == 2 ? bits : wordIf(isWithin(own_[2], box[2]), bits));
  }

  Block atPoint(const Expr &row, const Expr &point, Block code) const {
    for (std::size_t axis = 0; axis < rank_; ++axis)
      rewrite(code, replacing(use(stencil_.coordinates[axis]), axis == 0   ? row
                                                               : axis == 1 ? own_[1] + point
                                                                           : own_[2]));
    return code;
  }

  /// With one `int` for its place in its row, which saves registers and multiplications.
  Expr inRow(const Expr &element) const {
    std::vector<Expr> subscripts = element->operands;
    const std::vector<Expr> &strides = element->variable->strides;
    Expr place = small(0);
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      for (Variable *coordinate : stencil_.coordinates | std::views::drop(1))
        if (mentions(element[axis], coordinate)) {
          place = place + use(coordinate) * convert(strides[axis], intType);
          subscripts[axis] = integer(0);
        }
    subscripts[strides.size() - 1] = subscripts[strides.size() - 1] + toLong(place);
    return withOperands(element, std::move(subscripts));
  }

  /// For each field, with its last version.
  Block forFields(const std::function<Block(std::size_t, const GridField &,
                                            const StencilPass::Home &)> &body) const {
    Block all;
    for (std::size_t index = 0; index < schedule_.versions.size(); ++index)
      if (const Version &version = schedule_.versions[index]; version.isLast)
        append(all, body(index, stencil_.fields[version.field], pass_.homes[version.field]));
    return all;
  }

  /// The points of a row that a field has, less those that a round overwrites.
  Expr carriedPoints(const GridField &field, const Expr &row) {
    Expr all =
        wordIf(isWithin(row, field.bounds[0]), pointsIn(field.bounds, "of_" + nameOf(field)));
    if (field.overwritten.empty()) return all;
    const Expr dead = wordIf(isWithin(row, field.overwritten[0]),
                             pointsIn(field.overwritten, "set_in_" + nameOf(field)));
    return binary(Op::BitAnd, all, unary(Op::Complement, dead));
  }

  /// Most threads have none of a field that is overwritten.
  Block forPointsIn(const Expr &bits, const GridField &field, const Expr &row,
                    const std::function<Block(const Expr &)> &body) const {
    Block each = forPoints([&](const Expr &point) {
      return onlyIf(hasBit(bits, point), atPoint(row, point, body(point)));
    });
    return field.overwritten.empty() || schedule_.points == 1
               ? each
               : onlyIf(binary(Op::NotEqual, bits, word(0)), std::move(each));
  }

  Block load(const Expr &turn) {
    return forFields(
        [&](std::size_t version, const GridField &field, const StencilPass::Home &home) {
          Variable *ahead =
              block_.registers(nameOf(field) + "_ahead", field.element->type, {schedule_.points});
          Block body = forPoints([&](const Expr &point) {
            return set(windows_.own(version, small(0), 0, point), at(ahead, {point}));
          });
          const Expr row = local(nameOf(field) + "_row_in",
                                 turn - small(lagOfLoad(schedule_.versions[version])), body);
          const Expr bits = local(nameOf(field) + "_loads", carriedPoints(field, row), body);
          // Keeping an old value would cost a move.
          if (field.overwritten.empty())
            append(body, forPoints([&](const Expr &point) {
                     return set(at(ahead, {point}), number(0, field.element->type));
                   }));
          append(body, forPointsIn(bits, field, row, [&](const Expr &point) {
                   return set(at(ahead, {point}), inRow(home.source));
                 }));
          return body;
        });
  }

  Block runRounds(const Expr &turn, const Expr &half) {
    const Expr inPass = block_.value(
        "rounds_in_pass",
        binary(Op::ShiftLeft, word(1), pass_.rounds * small(schedule_.lagOfRound)) - word(1));
    Block body;
    // Bit `n` says whether the row of `n` turns ago belongs to the sweep.
    std::vector<Expr> rows;
    for (const Sweep &sweep : stencil_.sweeps) {
      const Expr history = at(block_.registers("rows_of_sweep", wordType, {1}), {small(0)});
      const Expr belongs = isWithin(turn - small(schedule_.lags[sweep.stage]), sweep.box[0]);
      append(body, set(history, binary(Op::BitOr, binary(Op::ShiftLeft, history, small(1)),
                                       cast(belongs, wordType))));
      rows.push_back(local("rows_to_sweep",
                           wordIf(binary(Op::NotEqual, pointsIn(sweep.box, "of_sweep"), word(0)),
                                  binary(Op::BitAnd, history, inPass)),
                           body));
    }
    const auto allRounds = [&](bool withThin) {
      return block_.unrolled("round", schedule_.rounds, [&](const Expr &round) {
        Block code;
        for (std::size_t sweep = 0; sweep < rows.size(); ++sweep) {
          const bool mayRun = withThin || !stencil_.sweeps[sweep].isThin;
          append(code, runSweep(sweep, turn, round, half,
                                mayRun ? hasBit(rows[sweep], round * small(schedule_.lagOfRound))
                                       : boolean(false)));
        }
        return code;
      });
    };
    // Few threads are at an edge, and the others should not pay for its tests.
    Expr ofThin = word(0);
    for (std::size_t sweep = 0; sweep < rows.size(); ++sweep)
      if (stencil_.sweeps[sweep].isThin)
        ofThin = ofThin.constant() ? rows[sweep] : binary(Op::BitOr, ofThin, rows[sweep]);
    append(body, ofThin.constant() ? allRounds(false)
                                   : Block{branch(binary(Op::NotEqual, ofThin, word(0)),
                                                  allRounds(true), allRounds(false), location_)});
    return body;
  }

  Block runSweep(std::size_t index, const Expr &turn, const Expr &round, const Expr &half,
                 const Expr &hasRow) {
    const Sweep &sweep = stencil_.sweeps[index];
    const auto resultOf = [&](std::size_t field, const Expr &point) {
      const auto version = std::ranges::find_if(schedule_.versions, [&](const Version &each) {
        return each.sweep == sweep.stage && each.field == field;
      });
      return windows_.own(version - schedule_.versions.begin(),
                          round + small(version->isLast ? 1 : 0), 0, point);
    };
    const std::vector<long> here(rank_);
    const auto keep = [&](const Expr &point) {
      Block copies;
      for (const std::size_t field : sweep.targets)
        append(copies, set(resultOf(field, point),
                           windows_.read(sweep.stage, {field, here}, round, point, half)));
      return copies;
    };
    const auto bodyAt = [&](const Expr &point) {
      Block body = refreshed(sweep.body, region_);
      rewrite(body, [&](const Expr &part) {
        if (part.is(stencil_.round)) return pass_.firstRound + toLong(round);
        const auto found = sweep.neighbours.find(part);
        if (found == sweep.neighbours.end()) return part;
        const Neighbour &read = found->second;
        return read.offsets == here && sweep.targets.contains(read.field)
                   ? resultOf(read.field, point)
                   : windows_.read(sweep.stage, read, round, point, half);
      });
      return atPoint(turn - round * small(schedule_.lagOfRound) -
                         small(schedule_.lags[sweep.stage]),
                     point, std::move(body));
    };
    const Expr points = pointsIn(sweep.box, "of_sweep");
    const auto hasPoint = [&](const Expr &point) {
      return schedule_.points == 1 ? boolean(true) : hasBit(points, point);
    };
    const auto isConstant = [&](const analysis::Access &access) {
      return !sweep.neighbours.contains(access.element);
    };
    Block code = index == sweep.stage ? forPoints(keep) : Block();
    if (sweep.isThin) {
      append(code, onlyIf(hasRow, forPoints([&](const Expr &point) {
                            return onlyIf(hasPoint(point), bodyAt(point));
                          })));
      return code;
    }
    append(code, forPoints([&](const Expr &point) {
             const Expr runs = both(hasRow, hasPoint(point));
             if (std::ranges::any_of(analysis::accessesOf(sweep.body), isConstant))
               return onlyIf(runs, bodyAt(point));
             // With no branch between them, the sweeps' instructions can overlap.
             Block body = bodyAt(point);
             append(body, onlyIf(unary(Op::Not, runs), keep(point)));
             return body;
           }));
    return code;
  }

  Block store(const Expr &turn) {
    return forFields([&](std::size_t version, const GridField &field,
                         const StencilPass::Home &home) {
      Block body;
      const Expr row = local(nameOf(field) + "_row_out",
                             turn - small(lagOfResult(schedule_.versions[version])), body);
      const auto inBox = [&](const Box &box, const char *name) {
        return wordIf(isWithin(row, box[0]), pointsIn(box, name + nameOf(field)));
      };
      const Expr wanted =
          home.source == home.target ? wordIf(pass_.isLast, inBox(field.overwritten, "set_in_"))
          : field.overwritten.empty()
              ? inBox(field.bounds, "of_")
              : select(pass_.isLast, inBox(field.bounds, "of_"), carriedPoints(field, row));
      const Expr bits = local(
          nameOf(field) + "_stores",
          binary(Op::BitAnd, wanted, wordIf(isWithin(row, owned_[0]), pointsIn(owned_, "owned"))),
          body);
      append(body, forPointsIn(bits, field, row, [&](const Expr &point) {
               return set(inRow(home.target),
                          windows_.own(version, small(schedule_.rounds), 0, point));
             }));
      return body;
    });
  }

  const Stencil &stencil_;
  const StencilSchedule &schedule_;
  const StencilPass &pass_;
  const Location location_;
  Region &region_;
  BlockBuilder block_;
  const Windows windows_{stencil_, schedule_, block_, location_};
  const std::size_t rank_;
  /// The points that the block stores.
  Box owned_;
  /// The thread's first point, but for its row.
  std::vector<Expr> own_;
  std::map<std::vector<Expr>, Expr> pointsIn_;
};

} // namespace

Expr tilesAlong(const Stencil &stencil, const StencilSchedule &schedule, std::size_t axis) {
  return tilesOf(stencil.domain[axis].end - stencil.domain[axis].first,
                 integer(schedule.sideOf(axis) - schedule.halo.along(axis)));
}

Blocks stencilKernel(const Stencil &stencil, const StencilSchedule &schedule,
                     const StencilPass &pass, const Location &location, Region &region) {
  return KernelBuilder(stencil, schedule, pass, location, region).run();
}

} // namespace looplift::transforms
