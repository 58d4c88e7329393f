// Maps whose points each run a loop between bounds in memory, such as `start[i]` and `start[i +
// 1]`. The host reads the mean length to size the teams, and rows that would hold up the rest are
// cut in parts. If their bodies forbid that, they get a whole block.
#include "Analysis/Polynomial.h"
#include "Transforms/Mapping/EntryLoops.h"
#include "Transforms/Mapping/Teams.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>
#include <climits>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// The bounds of a statement of a block, in terms of what is known at its start.
Span boundsAt(const Block &block, std::size_t at) {
  const Effects effects(block);
  Span span{block[at].to<For>().first, block[at].to<For>().end};
  while (at-- > 0) {
    const auto *earlier = block[at].as<Declare>();
    if (!earlier || !earlier->value || effects.written.contains(earlier->variable)) continue;
    const Rewriter inlined = replacing(use(earlier->variable), earlier->value);
    span = {rewrite(span.first, inlined), rewrite(span.end, inlined)};
  }
  return span;
}

bool isCompressed(const Span &span, const Map &kernel, const Region &region) {
  Variable *row = kernel.grid.front().counter;
  const Variables written = Effects(region.body).written;
  Effects effects(kernel);
  effects.declared.erase(row);
  return std::ranges::all_of(std::array{span.first, span.end}, [&](const Expr &bound) {
    return readsMemory(bound) && mentions(bound, row) && effects.leavesAlone(bound) &&
           !contains(bound, [&](const Expr &part) {
             return part.is(Op::Element) && (written.contains(part->variable) ||
                                             part->variable->kind != Variable::Kind::Memory);
           });
  });
}

/// The body as a team runs it that shares the loop at `at`. Every other statement is left to one
/// thread, or only sets locals.
std::optional<Block> sharingLoop(const Map &kernel, std::size_t at, const Nest &context,
                                 Parallelism &parallelism) {
  const Effects whole(kernel);
  auto parallel = parallelism.of(kernel.body[at].to<For>(), context);
  if (!parallel || parallel->readsPartials || mayRace(kernel, whole.read) || whole.declaresArray())
    return std::nullopt;

  Block body;
  for (const AnyStmt &statement : kernel.body) {
    if (&statement == &kernel.body[at]) {
      append(body, parallel->shared());
      continue;
    }
    const Effects effects(statement);
    const bool stores = effects.writesArray();
    const bool setsLocals = std::ranges::any_of(effects.written, [&](Variable *variable) {
      return !variable->isArray() && !effects.declared.contains(variable);
    });
    if (stores && setsLocals) return std::nullopt;
    body.push_back(stores ? Single{statement->location, {statement}} : statement);
  }
  return body;
}

std::optional<Block> forSparseRows(const Map &kernel, const Nest &context,
                                   Parallelism &parallelism) {
  // Looking for long rows does not pay for fewer entries than this.
  constexpr long fewestEntries = 1 << 16;
  constexpr long shortestLongRow = 512;
  constexpr long meansInLongRow = 16;
  Region &region = parallelism.region;
  const std::size_t at = findFirst<For>(kernel.body) - kernel.body.begin();
  if (parallelism.basis != Basis::Analysis || kernel.grid.size() > 2 || at == kernel.body.size())
    return std::nullopt;
  const Span span = boundsAt(kernel.body, at);
  if (!isCompressed(span, kernel, region)) return std::nullopt;

  const Location &location = kernel.location;
  Variable *row = kernel.grid.front().counter;
  Block launches;
  const auto onHost = [&](const char *name, const Expr &value) {
    launches.push_back(declare(region.addScalar(name, value->type), value, location));
    return use(launches.back().to<Declare>().variable);
  };
  Expr hasPoints = boolean(true);
  for (const Axis &axis : kernel.grid) hasPoints = binary(Op::And, hasPoints, runs(axis));
  // Where rows have gaps or overlap, this is only an estimate, which is all that it needs to be.
  const Expr entries =
      onHost("entries", select(hasPoints,
                               substituted(span.end, row, kernel.grid[0].end - integer(1)) -
                                   substituted(span.first, row, kernel.grid[0].first),
                               integer(0)));
  const Expr mean =
      binary(Op::Divide, entries,
             binary(Op::Max, simplify(kernel.grid[0].end - kernel.grid[0].first), integer(1)));

  auto teams = asTeams(kernel, context, parallelism);
  const Expr length = span.end - span.first;
  if (auto rows = withSharedEntries(kernel, at, teams, context, parallelism)) {
    rows->entryCount = entries;
    rows->length = {declare(region.addScalar("length", longType), length, location)};
    launches.push_back(std::move(*rows));
    return launches;
  }
  // A row's entries are neighbours, and its neighbours' may be anywhere.
  if (teams) teams->inColumns = false;
  if (teams && std::ranges::any_of(teams->body, [&](const Stmt &inner) {
        return isSharedLoop(inner) &&
               inner.to<CountedLoop>().counter == kernel.body[at].to<For>().counter;
      }))
    teams->width = cast(mean, doubleType);
  AnyStmt usual = teams ? AnyStmt(*teams) : kernel;
  auto body =
      kernel.reductions.empty() ? sharingLoop(kernel, at, context, parallelism) : std::nullopt;
  if (!body) {
    launches.push_back(std::move(usual));
    return launches;
  }
  const Expr splits = binary(Op::GreaterEqual, entries, integer(fewestEntries));
  const Expr longest = onHost(
      "longest_usual_row",
      select(splits, binary(Op::Max, mean * integer(meansInLongRow), integer(shortestLongRow)),
             integer(LONG_MAX)));
  if (teams) usual.to<Teams>().uniform = false;
  Block &usualBody = usual.to<Kernel>().body;
  usualBody = {branch(binary(Op::LessEqual, length, longest), usualBody, {}, location)};
  auto rare = withBody(LongRows{kernel}, std::move(*body));
  rare.isLong = {declare(region.addScalar("is_long", boolType),
                         binary(Op::Greater, length, longest), location)};
  launches.push_back(branch(splits, {std::move(rare)}, {}, location));
  launches.push_back(std::move(usual));
  return launches;
}

} // namespace

void formSparseRows(PassState &state) { replaceMaps(state, forSparseRows); }

} // namespace looplift::transforms
