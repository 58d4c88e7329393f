// The one place that asks isl about dependences.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

struct isl_ctx;
struct isl_map;
struct isl_set;

namespace looplift::analysis {

/// Asks isl about one region, within a budget.
class Solver {
public:
  /// `share` is of the usual budget. Once that is spent, questions throw an ir::Refusal.
  explicit Solver(double share = 1);

  /// With its count of operations reset. Past the limit, isl fails.
  isl_ctx *context(unsigned long operations);
  /// Each relation leads from a statement's counters to an element. Returns how many steps of the
  /// first counter an instance of `to` comes after one of `from` that touches the same element.
  /// Null if isl gives up.
  isl_set *distances(const std::string &from, const std::string &to);
  /// Some distance may lie in this range. True also if isl gives up.
  bool mayHold(isl_set *distances, std::optional<int> least, std::optional<int> most);

private:
  void spend(long questions);
  /// The caller owns it.
  isl_map *relation(const std::string &text);

  std::shared_ptr<isl_ctx> context_;
  long questionsLeft_;
  std::unordered_map<std::string, std::shared_ptr<isl_map>> relations_;
  std::unordered_map<std::string, std::shared_ptr<isl_set>> distances_;
  std::map<std::tuple<isl_set *, std::optional<int>, std::optional<int>>, bool> answers_;
};

} // namespace looplift::analysis
