#include "Analysis/Solver.h"

#include "IR/Region.h"

#include <isl/map.h>
#include <isl/options.h>
#include <isl/set.h>

namespace looplift::analysis {
namespace {

constexpr long questionsInBudget = 120000;
constexpr unsigned long operationsInQuestion = 50000;
/// Repeated questions count too, but for little, since writing them takes time.
constexpr long repeatsInQuestion = 8;
constexpr long costOfGivingUp = 1000 * repeatsInQuestion;

} // namespace

Solver::Solver(double share) : questionsLeft_(static_cast<long>(share * questionsInBudget)) {}

isl_ctx *Solver::context(unsigned long operations) {
  if (!context_) context_ = {isl_ctx_alloc(), isl_ctx_free};
  isl_ctx *context = context_.get();
  isl_options_set_on_error(context, ISL_ON_ERROR_CONTINUE);
  isl_ctx_reset_error(context);
  isl_ctx_reset_operations(context);
  isl_ctx_set_max_operations(context, operations);
  return context;
}

void Solver::spend(long questions) {
  if ((questionsLeft_ -= questions) < 0)
    throw ir::Refusal::tooComplex("its dependences take too long to analyse",
                                  "annotate its inner loops one by one");
}

isl_map *Solver::relation(const std::string &text) {
  const auto [found, isNew] = relations_.try_emplace(text);
  if (isNew)
    found->second = {isl_map_read_from_str(context(operationsInQuestion), text.c_str()),
                     isl_map_free};
  return isl_map_copy(found->second.get());
}

isl_set *Solver::distances(const std::string &from, const std::string &to) {
  constexpr long usualLength = 300;
  const long length = 1 + static_cast<long>(from.size() + to.size()) / usualLength;
  const auto [found, isNew] = distances_.try_emplace(from + to);
  spend(isNew ? repeatsInQuestion * length * length : length);
  if (!isNew) return found->second.get();
  isl_map *sources = relation(from);
  isl_map *sinks = relation(to);
  context(operationsInQuestion);
  isl_map *pairs = isl_map_apply_range(sources, isl_map_reverse(sinks));
  for (const isl_dim_type side : {isl_dim_in, isl_dim_out})
    pairs = isl_map_project_out(pairs, side, 1, isl_map_dim(pairs, side) - 1);
  found->second = {isl_map_deltas(pairs), isl_set_free};
  if (!found->second) spend(costOfGivingUp);
  return found->second.get();
}

bool Solver::mayHold(isl_set *distances, std::optional<int> least, std::optional<int> most) {
  const auto [found, isNew] = answers_.try_emplace({distances, least, most}, true);
  if (!isNew || !distances) return found->second;
  context(operationsInQuestion);
  isl_set *some = isl_set_copy(distances);
  if (least) some = isl_set_lower_bound_si(some, isl_dim_set, 0, *least);
  if (most) some = isl_set_upper_bound_si(some, isl_dim_set, 0, *most);
  const isl_bool isEmpty = isl_set_is_empty(some);
  isl_set_free(some);
  if (isEmpty == isl_bool_error) spend(costOfGivingUp);
  return found->second = isEmpty != isl_bool_true;
}

} // namespace looplift::analysis
