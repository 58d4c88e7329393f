// Asks isl for an order in which few loops are sequential. A loop that only sums or searches counts
// as part of one statement, since a team can share it wherever it ends up.
#include "Transforms/Loops/Wavefronts.h"
#include "Analysis/Affine.h"
#include "Transforms/Loops/IslLoops.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <isl/options.h>
#include <isl/schedule.h>

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// The loop writes different elements in different iterations, or holds one that does.
bool spreadsWrites(const Stmt &statement) {
  if (!statement.is<For>()) return false;
  const Effects effects(statement);
  return std::ranges::any_of(accessesOf(statement), [&](const Access &access) {
    return access.writes && !effects.declared.contains(access.array()) &&
           !effects.leavesAlone(access.element->operands);
  });
}

class Model {
public:
  explicit Model(const For &loop) : effects_(loop), writer_(effects_) { split({loop}, {}, {}); }

  /// False if the nest is not affine, or passes values between statements in scalars.
  bool describe() {
    constexpr std::size_t mostStatements = 12;
    if (statements.size() > mostStatements) return false;
    for (std::size_t at = 0; at < statements.size(); ++at) {
      const Effects effects(statements[at].body);
      const auto isShared = [&](Variable *variable) {
        const bool isLocal = !variable->isArray() || variable->kind == Variable::Kind::Private;
        return isLocal && variable->kind != Variable::Kind::Counter &&
               !effects.declared.contains(variable) &&
               (effects_.written.contains(variable) || effects_.declared.contains(variable));
      };
      if (effects.escapes() || std::ranges::any_of(effects.read, isShared) ||
          std::ranges::any_of(effects.written, isShared) || !describe(at, effects))
        return false;
    }
    return std::ranges::none_of(parameters(), readsMemory);
  }

  isl::schedule schedule(const Nest &context, Solver &solver) {
    constexpr unsigned long mostOperations = 3000000;
    const std::string known = writer_.context(context);
    isl_ctx *shared = solver.context(mostOperations);
    isl_options_set_schedule_outer_coincidence(shared, 1);
    isl_options_set_schedule_maximize_coincidence(shared, 1);
    isl_options_set_schedule_max_coefficient(shared, mostSkew);
    const auto whole = [&](const std::string &parts) {
      return writer_.header() + "{ " + parts + " }";
    };
    const isl::union_set domain(shared, whole(domain_));
    const isl::union_map order = isl::union_map(shared, whole(order_)).intersect_domain(domain);
    const isl::union_map reads(shared, whole(reads_));
    const isl::union_map writes(shared, whole(writes_));
    const isl::union_map earlier =
        isl::manage(isl_union_map_lex_lt_union_map(order.copy(), order.copy()));
    const isl::union_map conflicts = writes.apply_range(reads.unite(writes).reverse())
                                         .unite(reads.apply_range(writes.reverse()));
    const isl::union_map dependences = conflicts.intersect(earlier).coalesce();
    return isl::schedule_constraints::on_domain(domain)
        .set_context(isl::set(shared, whole(": 0 = 0" + known)))
        .set_validity(dependences)
        .set_coincidence(dependences)
        .compute_schedule();
  }

  const std::vector<Expr> &parameters() const { return writer_.parameters(); }

  std::vector<IslStatement> statements;

private:
  static constexpr int mostSkew = 8;
  static constexpr std::size_t mostLevels = 8;

  void split(const Block &block, const Nest &nest, const std::vector<std::string> &time) {
    bool extends = false;
    // What shares a private array is one statement.
    const bool isWhole = std::ranges::any_of(block, [](const Stmt &each) {
      return each.is<Declare>() && each.to<Declare>().variable->isArray();
    });
    for (std::size_t at = 0; at < block.size(); ++at) {
      const Stmt &statement = block[at];
      std::vector<std::string> own = time;
      own.push_back(std::to_string(at));
      if (!isWhole && spreadsWrites(statement) && nest.size() + 1 < mostLevels / 2 + 1) {
        own.push_back(fmt::format("i{}", nest.size()));
        split(statement.to<For>().body, inside(nest, Grid{statement.to<For>()}), own);
        extends = false;
        continue;
      }
      if (!extends) {
        statements.push_back({nest, {}});
        own.resize(mostLevels + 1, "0");
        times_.push_back(fmt::format("[{}]", fmt::join(own, ", ")));
      }
      statements.back().body.push_back(statement);
      extends = true;
    }
  }

  static std::string nameCounters(const Nest &nest, std::size_t first, CounterNames &names) {
    std::vector<std::string> added;
    for (std::size_t depth = first; depth < nest.size(); ++depth)
      if (nest[depth].counter)
        added.push_back(names[nest[depth].counter] = fmt::format("i{}", depth));
    return fmt::format("{}", fmt::join(added, ", "));
  }

  bool describe(std::size_t at, const Effects &effects) {
    const IslStatement &statement = statements[at];
    CounterNames names;
    const std::string instance = fmt::format("S{}[{}]", at, nameCounters(statement.nest, 0, names));
    writer_.exact = true;
    domain_ += fmt::format("{} : 0 = 0{}; ", instance, writer_.domain(statement.nest, names));
    if (!writer_.exact) return false;
    order_ += fmt::format("{} -> {}; ", instance, times_[at]);
    for (const Access &access : accessesOf(statement.body, statement.nest)) {
      if (!effects_.written.contains(access.array()) || effects.declared.contains(access.array()))
        continue;
      CounterNames all = names;
      const std::string inner = nameCounters(access.nest, statement.nest.size(), all);
      std::string constraints = "0 = 0" + writer_.domain(access.nest, all);
      std::vector<std::string> subscripts;
      for (const Expr &subscript : access.element->operands) {
        subscripts.push_back(fmt::format("e{}", subscripts.size()));
        if (const auto value = writer_.value(subscript, all))
          constraints += fmt::format(" and {} = {}", subscripts.back(), *value);
      }
      if (!inner.empty()) constraints = fmt::format("exists ({} : {})", inner, constraints);
      (access.writes ? writes_ : reads_) +=
          fmt::format("{} -> A{}_{}[{}] : {}; ", instance, access.array()->id,
                      access.element->field ? access.element->field->offset : 0,
                      fmt::join(subscripts, ", "), constraints);
    }
    return true;
  }

  const Effects effects_;
  AffineWriter writer_;
  std::vector<std::string> times_;
  std::string domain_;
  std::string order_;
  std::string reads_;
  std::string writes_;
};

} // namespace

std::optional<Block> inWavefronts(const For &loop, const Nest &context, PassState &state) {
  Model model(loop);
  if (!model.describe()) return std::nullopt;
  try {
    const isl::schedule schedule = model.schedule(context, state.solver);
    return loopsOf(schedule, model.statements, model.parameters(), state.region);
  } catch (const isl::exception &) {
    return std::nullopt;
  }
}

} // namespace looplift::transforms
