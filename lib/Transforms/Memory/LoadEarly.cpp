// The compiler cannot move a load past a store, so a thread that runs several points of a map waits
// for each in turn. Points are independent, so the reads that start one may run ahead of the
// others.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Work.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// Writes out loops of a few steps, as in a filter. False if a loop remains, or the code is so
/// large that it would gain nothing from being compiled several times over.
bool flatten(Block &body, Region &region) {
  constexpr long mostCode = 1000;
  bool isFlat = true;
  editBlocks(body, [&](Block &block) {
    Block result;
    for (Stmt &statement : block) {
      const long steps =
          isShort(statement) ? *constantDifference(statement.end(), statement.first()) : 0;
      isFlat = isFlat && (!statement.isLoop() ||
                          (steps > 0 && steps * codeSizeOf(statement.body) <= mostCode &&
                           !contains(statement, Kind::Scope)));
      if (!isFlat || steps <= 0)
        result.push_back(std::move(statement));
      else
        for (long step = 0; step < steps; ++step)
          append(result,
                 iterationAt(statement, simplify(statement.first() + integer(step)), region));
    }
    block = std::move(result);
  });
  return isFlat && codeSizeOf(body) <= mostCode;
}

class Gatherer {
public:
  using Filter = std::function<bool(const Expr &)>;

  /// With `independent`, a store changes only its own array, and those that may be that very array.
  Gatherer(
      Region &region, bool independent, Filter wanted = [](const Expr &) { return true; })
      : region_(region), independent_(independent), wanted_(std::move(wanted)) {}

  /// The block, after the declarations of its early reads.
  Block gather(Block block) && {
    visit(block, [&](const Stmt &statement) {
      if (statement.atomic && statement.is(Kind::Assign))
        stale_.insert(statement.target()->variable);
    });
    gatherIn(block, boolean(true));
    append(loads_, std::move(block));
    return std::move(loads_);
  }

private:
  /// The block runs if `guard` holds. If that is null, it may only use what is loaded already.
  void gatherIn(Block &block, const Expr &guard) {
    const auto outside = held_;
    for (Stmt &statement : block) {
      if (stopped_) break;
      for (const Access &access : accessesOf(statement))
        if (guard && !access.writes && access.statement == &statement && access.nest.empty())
          load(withLoaded(access.element), guard, statement.location);
      for (Expr &operand : statement.operands)
        operand = statement.isTarget(operand) ? inSubscripts(operand) : withLoaded(operand);
      if (statement.is(Kind::If)) {
        const Expr &condition = statement.condition();
        const bool known = guard && isKnown(condition);
        gatherIn(statement.body, known ? binary(Op::And, guard, condition) : Expr());
        gatherIn(statement.otherwise,
                 known ? binary(Op::And, guard, unary(Op::Not, condition)) : Expr());
      }
      noteEffects(Effects(statement));
    }
    held_ = outside;
  }

  Expr withLoaded(const Expr &expr) const {
    return rewrite(expr, [&](const Expr &part) {
      return held_.contains(part) && !stale_.contains(part->variable) ? held_.at(part) : part;
    });
  }

  Expr inSubscripts(const Expr &target) const {
    std::vector<Expr> subscripts;
    for (const Expr &subscript : target->operands) subscripts.push_back(withLoaded(subscript));
    return subscripts.empty() ? target : withOperands(target, std::move(subscripts));
  }

  /// It can be worked out from the counters, the inputs and the early reads.
  bool isKnown(const Expr &expr) const {
    return !contains(expr, [&](const Expr &part) {
      return part->variable && !isSteady(part) &&
             std::ranges::find(loads_, part->variable, &Stmt::variable) == loads_.end();
    });
  }

  void load(const Expr &read, const Expr &guard, const Location &location) {
    if (!read.is(Op::Element) || stale_.contains(read->variable) ||
        read->variable->kind == Variable::Kind::Private ||
        read->variable->kind == Variable::Kind::Table ||
        !std::ranges::all_of(read->operands, [&](const Expr &part) { return isKnown(part); }) ||
        !wanted_(read))
      return;
    Variable *value =
        region_.addScalar(read->field ? read->field->name : read->variable->name, read->type);
    loads_.push_back(declare(value, select(guard, read, number(0, read->type)), location));
    loads_.back().early = true;
    held_[read] = use(value);
  }

  void noteEffects(const Effects &effects) {
    const Variables &written = effects.written;
    const auto isInPlace = [&](const Footprint &footprint) {
      return footprint.inPlace && written.contains(footprint.array);
    };
    stale_.insert(written.begin(), written.end());
    if (std::ranges::any_of(region_.footprints, isInPlace))
      for (const Footprint &footprint : region_.footprints)
        if (footprint.inPlace) stale_.insert(footprint.array);
    stopped_ = stopped_ || effects.escapes() ||
               (!independent_ && std::ranges::any_of(written, &Variable::isArray));
  }

  Region &region_;
  const bool independent_;
  const Filter wanted_;
  Block loads_;
  /// The elements that are loaded wherever the statement in hand runs.
  std::map<Expr, Expr> held_;
  /// Arrays that may no longer hold what they did at the start of the point.
  Variables stale_;
  bool stopped_ = false;
};

long earlyBytes(const Block &body) {
  long bytes = 0;
  for (const Stmt &statement : body)
    if (statement.early) bytes += statement.variable->type.bytes;
  return bytes;
}

/// Brings an axis along which the scattered reads are contiguous next to the last, as in a
/// transpose.
bool cross(Stmt &kernel, Region &region, bool independent) {
  constexpr long mostBytes = 32;
  if (kernel.counters.size() < 2 || !kernel.reductions.empty() || !kernel.bins.empty())
    return false;
  const std::size_t second = kernel.counters.size() - 2;
  for (std::size_t axis = 0; axis <= second; ++axis) {
    Block body = Gatherer(region, independent, [&](const Expr &read) {
                   const Expr along = strideOf(read, kernel.counters[axis]);
                   const Expr across = strideOf(read, kernel.counters.back());
                   constexpr long nearStride = 8;
                   return along && across && std::abs(along.constant().value_or(0)) == 1 &&
                          std::abs(across.constant().value_or(nearStride)) >= nearStride;
                 }).gather(kernel.body);
    if (earlyBytes(body) == 0 || earlyBytes(body) > mostBytes) continue;
    kernel.body = std::move(body);
    kernel.crossed = true;
    std::swap(kernel.counters[axis], kernel.counters[second]);
    for (const std::size_t bound : {0, 1})
      std::swap(kernel.operands[2 * axis + bound], kernel.operands[2 * second + bound]);
    return true;
  }
  return false;
}

/// The step of a scan stores nothing, so it sees the values that the body starts with.
void shareWithStep(Stmt &scan) {
  const Block loads(scan.body.begin(), std::ranges::find(scan.body, false, &Stmt::early));
  for (const Stmt &load : loads)
    rewrite(scan.otherwise, replacing(load.value(), use(load.variable)));
  scan.otherwise.insert(scan.otherwise.begin(), loads.begin(), loads.end());
}

/// A thread takes several points along this axis.
Variable *walkedIn(const Stmt &kernel) {
  return kernel.counters[std::max<std::size_t>(kernel.counters.size(), 3) - 3];
}

/// A stencil over one array of small elements has too few new bytes in flight, unless it
/// prefetches.
void markLeader(Stmt &kernel) {
  constexpr long mostBytes = 4;
  constexpr int fewestReads = 3;
  if (kernel.counters.size() < 2 || kernel.crossed) return;
  const auto elementOf = [](const Stmt &load) {
    return load.value().is(Op::Select) ? load.value()[1] : load.value();
  };
  std::vector<Stmt *> streamed;
  for (Stmt &load : kernel.body)
    if (load.early && std::ranges::all_of(kernel.counters, [&](Variable *counter) {
          return mentions(elementOf(load), counter);
        }))
      streamed.push_back(&load);
  const auto isPlain = [&](const Stmt *load) {
    const Expr read = elementOf(*load);
    return read.is(Op::Element) && read->variable == elementOf(*streamed.front())->variable &&
           !read->field && read->type.bytes <= mostBytes &&
           std::ranges::all_of(read->operands, isSteady) &&
           (read == load->value() || isSteady(load->value()[0]));
  };
  if (streamed.size() < fewestReads || !std::ranges::all_of(streamed, isPlain)) return;
  const auto reach = [&](const Stmt *load) {
    const Expr read = elementOf(*load);
    for (const Expr &subscript : read->operands)
      if (const auto offset = constantDifference(subscript, use(walkedIn(kernel)))) return *offset;
    return 0L;
  };
  (*std::ranges::max_element(streamed, {}, reach))->leads = true;
}

/// The four points of a thread may share reads.
bool fitsInRegisters(const Stmt &kernel) {
  constexpr long batch = 4;
  constexpr long alwaysFits = 72;
  constexpr long mostShared = 560;
  const long bytes = earlyBytes(kernel.body);
  if (bytes <= alwaysFits || kernel.counters.size() == 1 || !kernel.reductions.empty())
    return bytes <= alwaysFits;
  Variable *walked = walkedIn(kernel);
  std::set<Expr> reads;
  long shared = 0;
  for (const Stmt &load : kernel.body)
    for (long step = 0; load.early && step < batch; ++step)
      if (reads.insert(substituted(load.value(), walked, toLong(use(walked)) + integer(step)))
              .second)
        shared += load.variable->type.bytes;
  return shared <= std::min(mostShared, batch * bytes * 3 / 4);
}

Block withEarlyLoads(Block body, Region &region, bool independent) {
  edit(body, [&](Stmt &kernel) {
    if (!kernel.is(Kind::Kernel) ||
        (kernel.form != Stmt::Form::Map && kernel.form != Stmt::Form::Scan))
      return;
    Stmt result = kernel;
    if (!flatten(result.body, region)) return;
    if (!cross(result, region, independent))
      result.body = Gatherer(region, independent).gather(std::move(result.body));
    if (earlyBytes(result.body) == 0 || !fitsInRegisters(result)) return;
    if (result.form == Stmt::Form::Scan) shareWithStep(result);
    markLeader(result);
    kernel = std::move(result);
  });
  return body;
}

} // namespace

void loadEarly(Region &region) {
  Block body = withEarlyLoads(region.body, region, true);
  // Loads that pass stores to other arrays are worth a check of the launcher's.
  if (!region.needsIndependence) {
    Block safe = withEarlyLoads(region.body, region, false);
    region.needsIndependence = !areAlike(safe, body) && !region.hasRowTables();
    if (region.needsIndependence)
      region.trustedBody = std::move(region.body);
    else
      body = std::move(safe);
  }
  region.body = std::move(body);
}

} // namespace looplift::transforms
