// Maps whose points each run a loop from `start[i]` to `start[i + 1]`. The host reads the mean
// length to size the teams, and rows that would hold up the rest are cut in parts. If their bodies
// forbid that, they get a whole block.
#include "Analysis/Polynomial.h"
#include "Transforms/Mapping/EntryLoops.h"
#include "Transforms/Mapping/Launches.h"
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
  Span span{block[at].first(), block[at].end()};
  while (at-- > 0) {
    const Stmt &earlier = block[at];
    if (!earlier.is(Kind::Declare) || earlier.operands.empty() ||
        effects.written.contains(earlier.variable))
      continue;
    const Rewriter inlined = replacing(use(earlier.variable), earlier.value());
    span = {rewrite(span.first, inlined), rewrite(span.end, inlined)};
  }
  return span;
}

bool isCompressed(const Span &span, const Stmt &kernel, const Region &region) {
  Variable *row = kernel.counters.front();
  const Variables written = Effects(region.body).written;
  Effects effects(kernel);
  effects.declared.erase(row);
  const Expr next = substituted(span.first, row, toLong(use(row)) + integer(1));
  return readsMemory(span.first) && mentions(span.first, row) && effects.leavesAlone(span.first) &&
         constantDifference(next, substituted(span.end, row, toLong(use(row)))) == 0 &&
         !contains(span.first, [&](const Expr &part) {
           return part.is(Op::Element) && (written.contains(part->variable) ||
                                           part->variable->kind != Variable::Kind::Memory);
         });
}

/// The body as a team runs it that shares the loop at `at`. Every other statement is left to one
/// thread, or only sets locals.
std::optional<Block> sharingLoop(const Stmt &kernel, std::size_t at, const Nest &context,
                                 Parallelism &parallelism) {
  const Effects whole(kernel);
  auto parallel = parallelism.of(kernel.body[at], context);
  if (!parallel || parallel->readsPartials || mayRace(kernel) ||
      std::ranges::any_of(whole.declared, &Variable::isArray))
    return std::nullopt;
  parallel->loop.shared = true;
  Block body;
  for (const Stmt &statement : kernel.body) {
    if (&statement == &kernel.body[at]) {
      append(body, parallel->before);
      body.push_back(parallel->loop);
      append(body, parallel->repairs);
      continue;
    }
    const Effects effects(statement);
    const bool stores = std::ranges::any_of(effects.written, &Variable::isArray);
    const bool setsLocals = std::ranges::any_of(effects.written, [&](Variable *variable) {
      return !variable->isArray() && !effects.declared.contains(variable);
    });
    if (stores && setsLocals) return std::nullopt;
    body.push_back(stores ? compound(Kind::Once, {statement}, statement.location) : statement);
  }
  return body;
}

} // namespace

std::optional<Block> forSparseRows(const Stmt &kernel, const Nest &context,
                                   Parallelism &parallelism) {
  // Looking for long rows does not pay for fewer entries than this.
  constexpr long fewestEntries = 1 << 16;
  constexpr long shortestLongRow = 512;
  constexpr long meansInLongRow = 16;
  Region &region = parallelism.region;
  const std::size_t at =
      std::ranges::find(kernel.body, Kind::For, &Stmt::kind) - kernel.body.begin();
  if (kernel.counters.size() > 2 || at == kernel.body.size()) return std::nullopt;
  const Span span = boundsAt(kernel.body, at);
  if (!isCompressed(span, kernel, region)) return std::nullopt;

  const Location &location = kernel.location;
  Variable *row = kernel.counters.front();
  Block launches;
  const auto onHost = [&](const char *name, const Expr &value) {
    launches.push_back(declare(region.addScalar(name, value->type), value, location));
    return use(launches.back().variable);
  };
  Expr hasPoints = boolean(true);
  for (std::size_t axis = 0; axis < kernel.counters.size(); ++axis)
    hasPoints = binary(Op::And, hasPoints, isBelow(kernel.first(axis), kernel.end(axis)));
  const Expr entries = onHost("entries", select(hasPoints,
                                                substituted(span.first, row, kernel.end()) -
                                                    substituted(span.first, row, kernel.first()),
                                                integer(0)));
  const Expr mean = binary(Op::Divide, entries,
                           binary(Op::Max, simplify(kernel.end() - kernel.first()), integer(1)));

  Stmt usual = kernel;
  formTeams(usual, context, parallelism);
  const Expr length = span.end - span.first;
  if (auto rows = withSharedEntries(kernel, at, usual, context, parallelism)) {
    rows->operands.push_back(entries);
    rows->otherwise = {declare(region.addScalar("length", longType), length, location)};
    launches.push_back(std::move(*rows));
    return launches;
  }
  // A row's entries are neighbours, and its neighbours' may be anywhere.
  if (usual.form != Stmt::Form::Map) usual.form = Stmt::Form::RowTeams;
  const bool sharesEntries = std::ranges::any_of(usual.body, [&](const Stmt &loop) {
    return loop.shared && loop.variable == kernel.body[at].variable;
  });
  if (sharesEntries) usual.operands.back() = cast(mean, doubleType);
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
  usual.uniform = false;
  usual.body = {branch(binary(Op::LessEqual, length, longest), usual.body, {}, location)};
  Stmt rare = withBody(kernel, std::move(*body));
  rare.form = Stmt::Form::LongRows;
  rare.otherwise = {declare(region.addScalar("is_long", boolType),
                            binary(Op::Greater, length, longest), location)};
  launches.push_back(branch(splits, {std::move(rare)}, {}, location));
  launches.push_back(std::move(usual));
  return launches;
}

} // namespace looplift::transforms
