#include "Transforms/Loops/SinkArrays.h"

#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Rewrites.h"

namespace looplift::transforms {

using namespace ir;

namespace {

constexpr long mostElements = 256;

/// Runs a block for its effect on one array, with short loops written out.
class Filling {
public:
  explicit Filling(const Variable *array) : array_(array) {}

  /// False if it may read an element that it has not set.
  bool run(const Block &block) {
    return std::ranges::all_of(
        block, [&](const Stmt &each) { return !mentions(each, array_) || run(each); });
  }

private:
  std::optional<long> valueOf(Expr expr) const {
    for (const auto &[counter, value] : counters_)
      expr = substituted(expr, counter, integer(value));
    return analysis::simplify(expr).constant();
  }

  bool mayReadUnset(const Expr &expr) const {
    return contains(expr, [&](const Expr &part) {
      return part->variable == array_ && std::ssize(set_) != array_->count.constant() &&
             !(part.is(Op::Element) && set_.contains(valueOf(flatIndex(part)).value_or(-1)));
    });
  }

  bool run(const Stmt &statement) {
    constexpr long mostSteps = 20000;
    const auto readsUnset = [&](const Expr &each) { return mayReadUnset(each); };
    if (++steps_ > mostSteps) return false;
    if (const auto *store = statement.as<Store>(); store && store->target->variable == array_) {
      if (mayReadUnset(store->value) || std::ranges::any_of(store->target->operands, readsUnset))
        return false;
      if (const auto at = valueOf(flatIndex(store->target));
          at >= 0 && at < array_->count.constant())
        set_.insert(*at);
      return true;
    }
    if (std::ranges::any_of(statement.operands(), readsUnset)) return false;
    const auto *loop = statement.as<For>();
    const auto first = loop ? valueOf(loop->first) : std::nullopt;
    const auto end = loop ? valueOf(loop->end) : std::nullopt;
    if (first && end && *end - *first <= mostElements) {
      for (long &value = counters_[loop->counter] = *first; value < *end; ++value)
        if (!run(loop->body)) return false;
      counters_.erase(loop->counter);
      return true;
    }
    return std::ranges::all_of(statement.blocks(), [&](const Block &part) {
      const std::set<long> before = set_;
      const bool isFine = run(part);
      set_ = before;
      return isFine;
    });
  }

  const Variable *array_;
  std::map<Variable *, long> counters_;
  std::set<long> set_;
  long steps_ = 0;
};

} // namespace

void sinkPrivateArrays(Block &block) {
  for (std::size_t at = block.size(); at-- > 0;) {
    const auto *local = block[at].as<Declare>();
    if (!local || !local->variable->isArray() || local->zeroed ||
        local->variable->count.constant().value_or(mostElements + 1) > mostElements)
      continue;
    const auto uses = [&](const Stmt &each) { return mentions(each, local->variable); };
    const auto user = std::find_if(block.begin() + static_cast<long>(at) + 1, block.end(), uses);
    auto *loop =
        user == block.end() || std::any_of(user + 1, block.end(), uses) ? nullptr : user->as<For>();
    if (!loop || names(*loop, local->variable) || !Filling(local->variable).run(loop->body))
      continue;
    loop->body.insert(loop->body.begin(), *local);
    block.erase(block.begin() + static_cast<long>(at));
  }
  for (Stmt &statement : block)
    for (Block &inner : statement.blocks()) sinkPrivateArrays(inner);
}

} // namespace looplift::transforms
