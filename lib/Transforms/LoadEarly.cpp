// The compiler cannot move a load past a store, so a thread that runs several points of a map waits
// for each in turn. Points are independent, so the reads that start one may run ahead of the
// others.
#include "Analysis/Strides.h"
#include "Analysis/Work.h"
#include "Transforms/Passes.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// A heavy body gains nothing from this, and would be compiled several times over.
bool isLight(const Block &body) {
  constexpr long mostCode = 500;
  return codeSizeOf(body) <= mostCode &&
         !contains(body, [](const Stmt &statement) { return statement.isLoop(); });
}

class Gatherer {
public:
  Gatherer(Region &region, const Stmt &kernel) : region_(region) {
    visit(kernel, [&](const Stmt &statement) {
      if (statement.atomic && statement.is(Kind::Assign))
        stale_.insert(statement.target()->variable);
    });
  }

  /// The block, after the declarations of those of its reads that `wanted` accepts.
  Block gather(Block block, const std::function<bool(const Expr &)> &wanted) {
    for (Stmt &statement : block) {
      for (const Access &access : accessesOf(statement))
        if (!access.writes && access.statement == &statement && access.nest.empty())
          if (const Expr read = withLoaded(access.element); canLoad(read) && wanted(read))
            load(read, statement.location);
      for (Expr &operand : statement.operands)
        operand = statement.is(Kind::Assign) && &operand == &statement.target()
                      ? inSubscripts(operand)
                      : withLoaded(operand);
      const Effects effects(statement);
      if (effects.escapes() || !noteWrites(effects.written)) break;
    }
    append(loads_, std::move(block));
    return std::move(loads_);
  }

private:
  Expr withLoaded(const Expr &expr) const {
    return rewrite(expr, [&](const Expr &part) {
      const auto found = std::ranges::find(loads_, part, &Stmt::value);
      return found == loads_.end() || stale_.contains(part->variable) ? part : use(found->variable);
    });
  }

  Expr inSubscripts(const Expr &target) const {
    std::vector<Expr> subscripts;
    for (const Expr &subscript : target->operands) subscripts.push_back(withLoaded(subscript));
    return subscripts.empty() ? target : withOperands(target, std::move(subscripts));
  }

  bool canLoad(const Expr &read) const {
    const auto isKnown = [&](const Expr &subscript) {
      return !contains(subscript, [&](const Expr &part) {
        return part->variable && !isSteady(part) &&
               std::ranges::find(loads_, part->variable, &Stmt::variable) == loads_.end();
      });
    };
    return read.is(Op::Element) && !stale_.contains(read->variable) &&
           (read->variable->kind == Variable::Kind::Memory ||
            read->variable->kind == Variable::Kind::Scratch) &&
           std::ranges::all_of(read->operands, isKnown);
  }

  void load(const Expr &read, const Location &location) {
    const std::string &name = read->field ? read->field->name : read->variable->name;
    loads_.push_back(declare(region_.addScalar(name, read->type), read, location));
    loads_.back().early = true;
  }

  /// False if any array may have changed.
  bool noteWrites(const Variables &written) {
    const auto isInPlace = [&](const Footprint &footprint) {
      return footprint.inPlace && written.contains(footprint.array);
    };
    stale_.insert(written.begin(), written.end());
    if (std::ranges::any_of(region_.footprints, isInPlace))
      for (const Footprint &footprint : region_.footprints)
        if (footprint.inPlace) stale_.insert(footprint.array);
    return region_.needsIndependence || std::ranges::none_of(written, &Variable::isArray);
  }

  Region &region_;
  Block loads_;
  /// Arrays that may no longer hold what they did at the start of the point.
  Variables stale_;
};

long earlyBytes(const Block &body) {
  long bytes = 0;
  for (const Stmt &statement : body)
    if (statement.early) bytes += statement.variable->type.bytes;
  return bytes;
}

/// Brings an axis along which the scattered reads are contiguous next to the last, as in a
/// transpose.
bool cross(Stmt &kernel, Region &region) {
  constexpr long mostBytes = 32;
  if (kernel.counters.size() < 2 || !kernel.reductions.empty()) return false;
  const std::size_t second = kernel.counters.size() - 2;
  for (std::size_t axis = 0; axis <= second; ++axis) {
    Block body = Gatherer(region, kernel).gather(kernel.body, [&](const Expr &read) {
      const Expr along = strideOf(read, kernel.counters[axis]);
      const Expr across = strideOf(read, kernel.counters.back());
      constexpr long nearStride = 8;
      return along && across && std::abs(along.constant().value_or(0)) == 1 &&
             std::abs(across.constant().value_or(nearStride)) >= nearStride;
    });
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

} // namespace

void loadEarly(Region &region) {
  constexpr long mostBytes = 128;
  edit(region.body, [&](Stmt &kernel) {
    if (!kernel.is(Kind::Kernel) ||
        (kernel.form != Stmt::Form::Map && kernel.form != Stmt::Form::Scan) ||
        !isLight(kernel.body) || cross(kernel, region))
      return;
    Block body = Gatherer(region, kernel).gather(kernel.body, [](const Expr &) { return true; });
    if (earlyBytes(body) == 0 || earlyBytes(body) > mostBytes) return;
    kernel.body = std::move(body);
    if (kernel.form == Stmt::Form::Scan) shareWithStep(kernel);
  });
}

} // namespace looplift::transforms
