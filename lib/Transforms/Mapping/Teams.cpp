// Every thread of a team runs the whole body with locals of its own. They share the parallel loops,
// and leave each other store to one of them.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Work.h"
#include "Transforms/Mapping/Launches.h"
#include "Transforms/Memory/Accumulators.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool sharesLoop(const Block &block) {
  return contains(block, [](const Stmt &statement) { return statement.shared; });
}

/// A body as a team runs it, and what it costs.
struct Shared {
  Block block;
  /// Of the accesses in the shared loops, with neighbouring threads in one team or in several.
  double inRows = 0;
  double inColumns = 0;
  Expr width;
  int sharedDepth = 0;
  int serialDepth = 0;

  void add(const Shared &other, int depth = 0) {
    inRows += other.inRows;
    inColumns += other.inColumns;
    if (other.width && (!width || other.sharedDepth + depth > sharedDepth)) {
      width = other.width;
      sharedDepth = other.sharedDepth + depth;
    }
    serialDepth = std::max(serialDepth, other.serialDepth + depth);
  }
};

class TeamBuilder {
public:
  TeamBuilder(const Stmt &kernel, Parallelism &parallelism)
      : kernel_(kernel), parallelism_(parallelism) {}

  Shared share(const Block &block, const Nest &nest) {
    Shared result;
    for (const Stmt &statement : block) {
      Shared part = share(statement, nest);
      result.add(part);
      for (Stmt &next : part.block) {
        if (next.is(Kind::Once) && !result.block.empty() && result.block.back().is(Kind::Once))
          append(result.block.back().body, std::move(next.body));
        else
          result.block.push_back(std::move(next));
      }
    }
    return result;
  }

private:
  /// Each thread has a copy of it, and all copies must stay alike.
  bool isReplicated(Variable *variable) const { return whole_.declared.contains(variable); }

  Shared share(const Stmt &statement, const Nest &nest) {
    std::optional<Shared> whole =
        statement.is(Kind::For) ? shareLoop(statement, nest) : std::nullopt;
    if (whole && (whole->inRows == 0 || whole->inColumns == 0)) return *whole;
    Shared parts;
    Stmt &copy = parts.block.emplace_back(statement);
    copy.reductions.clear();
    for (Block *block : {&copy.body, &copy.otherwise}) {
      if (block->empty()) continue;
      Shared inner = share(*block, inside(nest, statement, block == &copy.otherwise));
      parts.add(inner, statement.isLoop() && !isShort(statement) ? 1 : 0);
      *block = std::move(inner.block);
    }
    const bool sharesInside = sharesLoop(parts.block);
    if (whole && !(sharesInside && parts.inRows == 0 && parts.serialDepth < parts.sharedDepth))
      return *whole;
    if (sharesInside) return parts;

    const Effects effects(statement);
    bool stores = false;
    bool keepsLocals = effects.escapes();
    for (Variable *variable : effects.written)
      if (!effects.declared.contains(variable))
        (isReplicated(variable) ? keepsLocals : stores) = true;
    parts.serialDepth = loopDepth({statement});
    if (!stores)
      parts.block = {statement};
    else if (!keepsLocals)
      parts.block = {compound(Kind::Once, {statement}, statement.location)};
    return parts;
  }

  /// Rows that a local of the kernel picks are far apart for neighbouring points.
  double pickedRowsIn(const Stmt &loop) const {
    constexpr double weight = 4;
    const auto isOwn = [&](const Expr &part) {
      return part.is(Op::Variable) && part->variable->kind == Variable::Kind::Local &&
             isReplicated(part->variable);
    };
    return weight * static_cast<double>(
                        std::ranges::count_if(accessesOf(loop.body), [&](const Access &access) {
                          return access.array()->kind == Variable::Kind::Memory &&
                                 mentions(access.element, loop.variable) &&
                                 contains(access.element, isOwn);
                        }));
  }

  /// A running total along a row. Down a column, a thread for each is better.
  std::optional<ParallelLoop> asRowScan(const Stmt &loop, const Nest &nest) {
    if (parallelism_.basis != Basis::Analysis || scatterOf(loop.body, loop.variable) > 0 ||
        scatterOf(loop.body, kernel_.counters.back()) == 0 ||
        !std::ranges::all_of(loop.operands, isSteady))
      return std::nullopt;
    Block block = withCarries(loop, parallelism_.region).value_or(Block{loop});
    ParallelLoop result{.before = {block.begin(), block.end() - 1}, .loop = block.back()};
    const auto scan = asScan(result.loop, nest, parallelism_);
    if (!scan) return std::nullopt;
    const Variables carries = Effects(result.before).declared;
    Variable *total = scan->loop.reductions.front().variable;
    if (!isReplicated(total) && !carries.contains(total)) return std::nullopt;
    result.loop.form = Stmt::Form::Scan;
    result.loop.otherwise = scan->loop.otherwise;
    result.loop.reductions = scan->loop.reductions;
    append(result.before, scan->before);
    result.repairs = scan->repairs;
    return result;
  }

  std::optional<Shared> shareLoop(const Stmt &loop, const Nest &nest) {
    const Effects effects(loop);
    const bool fillsPrivate = std::ranges::any_of(effects.written, [&](Variable *variable) {
      return variable->isArray() && isReplicated(variable) && !effects.declared.contains(variable);
    });
    if (isShort(loop) || fillsPrivate) return std::nullopt;
    auto parallel = parallelism_.of(loop, nest, kernel_.reductions);
    if (!parallel) parallel = parallelism_.byInterchange(loop, nest, kernel_.reductions);
    if (!parallel) parallel = asRowScan(loop, nest);
    if (!parallel || parallel->readsPartials) return std::nullopt;
    Stmt &shared = parallel->loop;
    shared.shared = true;
    // The partial results of all threads go into those of the grid.
    if (shared.form != Stmt::Form::Scan)
      std::erase_if(shared.reductions,
                    [&](const Reduction &reduction) { return !isReplicated(reduction.variable); });
    Shared result{.block = parallel->before,
                  .inRows = scatterOf(shared.body, shared.variable),
                  .inColumns =
                      scatterOf(shared.body, kernel_.counters.back()) + pickedRowsIn(shared),
                  .width = typicalTrips(shared.first(), shared.end(), nest),
                  .sharedDepth = loopDepth({shared})};
    // Where the host knows the trips, as in a sweep over a triangle, they are better than typical.
    if (const Expr trips = shared.end() - shared.first();
        !readsMemory(trips) && whole_.leavesAlone(trips))
      result.width = cast(trips, doubleType);
    result.block.push_back(std::move(shared));
    // Each thread repairs its own copy, so the team need not meet.
    append(result.block, std::move(parallel->repairs));
    return result;
  }

  const Stmt &kernel_;
  Parallelism &parallelism_;
  const Effects whole_{kernel_};
};

/// Teams of columns share the barriers of a block, so all must reach the same ones.
bool isUniform(const Block &block, const Effects &kernel) {
  return std::ranges::all_of(block, [&](const Stmt &statement) {
    if (statement.shared || statement.is(Kind::Once)) return true;
    if (Effects(statement).escapes()) return false;
    if (!sharesLoop({statement}) && !contains(statement, Kind::Once)) return true;
    const auto isCommon = [&](const Expr &operand) { return kernel.leavesAlone(operand); };
    return (statement.is(Kind::If) || statement.is(Kind::For)) &&
           std::ranges::all_of(statement.operands, isCommon) && isUniform(statement.body, kernel) &&
           isUniform(statement.otherwise, kernel);
  });
}

bool isLight(Block block) {
  constexpr long mostCode = 200;
  editBlocks(block, [](Block &inner) { std::erase_if(inner, std::mem_fn(&Stmt::seldom)); });
  return codeSizeOf(block) <= mostCode &&
         std::ranges::none_of(Effects(block).declared, &Variable::isArray);
}

/// Null if threads cannot share the deepest loops.
std::optional<Shared> sharedBody(const Stmt &kernel, const Nest &context,
                                 Parallelism &parallelism) {
  if (loopDepth(kernel.body) == 0 || mayRace(kernel)) return std::nullopt;
  Shared shared = TeamBuilder(kernel, parallelism).share(kernel.body, context);
  if (!shared.width || shared.serialDepth >= shared.sharedDepth) return std::nullopt;
  return shared;
}

/// A grid of several axes usually has threads enough, so only strides can call for teams.
bool alwaysPays(const Stmt &kernel, const Shared &shared) {
  return kernel.counters.size() <= 1 || shared.inColumns > shared.inRows;
}

void giveTeams(Stmt &kernel, const Shared &shared) {
  const bool scans =
      contains(shared.block, [](const Stmt &loop) { return loop.form == Stmt::Form::Scan; });
  kernel.uniform = isUniform(shared.block, Effects(kernel));
  kernel.light = isLight(shared.block);
  const bool inColumns =
      shared.inColumns < shared.inRows && kernel.reductions.empty() && kernel.uniform && !scans;
  kernel.form = inColumns ? Stmt::Form::ColumnTeams : Stmt::Form::RowTeams;
  kernel.body = shared.block;
  kernel.operands.push_back(shared.width);
}

} // namespace

bool mayRace(const Stmt &kernel) {
  const Effects effects(kernel);
  return std::ranges::any_of(accessesOf(kernel.body), [&](const Access &access) {
    if (access.statement->atomic && access.statement->is(Kind::Declare)) return true;
    return access.writes && !access.statement->atomic && effects.read.contains(access.array()) &&
           !effects.declared.contains(access.array()) &&
           !std::ranges::all_of(access.element->operands, isSteady);
  });
}

void formTeams(Stmt &kernel, const Nest &context, Parallelism &parallelism) {
  const auto shared = sharedBody(kernel, context, parallelism);
  if (shared && alwaysPays(kernel, *shared)) giveTeams(kernel, *shared);
}

Stmt withTeams(Stmt map, const Nest &context, Parallelism &parallelism) {
  // A thread for each of fewer points leaves too few loads in flight.
  constexpr double mostPoints = 1 << 16;
  constexpr double leastWidth = 256;
  const auto shared = sharedBody(map, context, parallelism);
  if (!shared) return map;
  if (alwaysPays(map, *shared)) {
    giveTeams(map, *shared);
    return map;
  }
  if (parallelism.basis != Basis::Analysis || std::ranges::any_of(map.operands, readsMemory))
    return map;
  Expr points = real(1, doubleType);
  for (std::size_t axis = 0; axis < map.counters.size(); ++axis)
    points = points * cast(simplify(map.end(axis) - map.first(axis)), doubleType);
  const auto atMost = [](const Expr &lesser, const Expr &greater) {
    return lesser.is(Op::Real) && greater.is(Op::Real) ? boolean(lesser->real <= greater->real)
                                                       : binary(Op::LessEqual, lesser, greater);
  };
  const Expr isFew = binary(Op::And, atMost(real(leastWidth, doubleType), shared->width),
                            atMost(points, real(mostPoints, doubleType)));
  if (isFew.constant() == 0) return map;
  Stmt teams = map;
  giveTeams(teams, *shared);
  if (isFew.constant()) return teams;
  const Location location = map.location;
  Stmt choice = branch(isFew, {std::move(teams)}, {std::move(map)}, location);
  choice.seldom = true;
  return choice;
}

} // namespace looplift::transforms
