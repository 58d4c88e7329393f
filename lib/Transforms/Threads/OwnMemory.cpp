#include "Analysis/Updates.h"
#include "Transforms/Threads/Threads.h"

#include <utility>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// Follows the thread's number through values and conditions.
class Taint {
public:
  Taint(Block &body, Variable *thread, Region &region)
      : body_(body), region_(region), thread_(thread) {}

  bool run(const Variables &ofThread) {
    tainted_ = ofThread;
    for (std::size_t known = 0; std::exchange(known, tainted_.size()) != tainted_.size();) {
      updates_.clear();
      hostCalls_.clear();
      follow(body_, false, false);
    }
    for (const auto &[statement, update] : updates_) isOrdered_ |= !standsAlone(update);
    if (isOrdered_) return false;
    Block start;
    Block end;
    std::map<const Stmt *, Declare> terms;
    for (const auto &[statement, update] : updates_) {
      const Location place = (*statement)->location;
      if (!mayStayPending(*statement, update, body_)) {
        *statement = Store{place, update.target, update.value, true};
        // It is not the target, though later passes could not tell.
        if (mentions(update.term, update.target->variable))
          terms.emplace(&**statement,
                        declare(region_.addScalar("term", update.term->type), update.term, place));
        continue;
      }
      const PendingSums pending = keepPending(update, place, region_);
      *statement = pending.update;
      append(start, pending.start);
      append(end, pending.end);
    }
    for (Call *call : hostCalls_) {
      call->function = "needHost";
      call->arguments = {integer(call->location.line, intType)};
    }
    declareTerms(terms);
    body_.insert(body_.begin(), start.begin(), start.end());
    append(body_, std::move(end));
    region_.overlapMatters |= !updates_.empty();
    return true;
  }

private:
  /// With its term in a local, an update can be one of the card's own atomic operations.
  void declareTerms(const std::map<const Stmt *, Declare> &terms) {
    rebuild(body_, [&](AnyStmt &statement, Block &result) {
      if (const auto found = terms.find(&*statement); found != terms.end()) {
        const Declare &term = found->second;
        Store &store = statement.to<Store>();
        if (const Expr value = withTerm(store.value, store.target, term); value != store.value) {
          store.value = value;
          result.push_back(term);
        }
      }
      result.push_back(std::move(statement));
    });
  }

  static Expr withTerm(const Expr &value, const Expr &target, const Declare &term) {
    if (value == target) return value;
    if (value == term.value) return use(term.variable);
    if (term.value.is(Op::Negate) && value == term.value[0])
      return unary(Op::Negate, use(term.variable));
    std::vector<Expr> parts = value->operands;
    // Under a condition, the term need not exist.
    if (!value.chooses())
      for (Expr &part : parts) part = withTerm(part, target, term);
    return withOperands(value, std::move(parts));
  }

  bool isShared(const Variable *array) const {
    return array->kind == Variable::Kind::Memory || array == region_.addressSpace;
  }

  bool isTainted(const Expr &expr) const {
    return contains(expr, [&](const Expr &part) {
      const bool mayBeAliased =
          part.is(Op::Element) && region_.isGeneral() && tainted_.contains(region_.addressSpace);
      return mayBeAliased || (part->variable && tainted_.contains(part->variable));
    });
  }
  bool isTainted(const auto &exprs) const {
    return std::ranges::any_of(exprs, [&](const Expr &each) { return isTainted(each); });
  }

  void taint(Variable *variable) {
    tainted_.insert(variable);
    if (variable->isArray() && region_.isGeneral()) tainted_.insert(region_.addressSpace);
  }

  void noteReads(const Expr &expr, bool isPicked, const Expr &except = {}) {
    visit(expr, [&](const Expr &part) {
      if (part.is(Op::Element) && isShared(part->variable) && (!except || part != except) &&
          (isPicked || isTainted(part->operands)))
        ownReads_.insert(part);
    });
  }

  /// `isPicked`: whether the block runs depends on the thread. `isForOne`: one thread is named.
  void follow(Block &block, bool isPicked, bool isForOne) {
    for (AnyStmt &statement : block) {
      if (followUpdate(statement, isPicked)) continue;
      const bool depends = isTainted(statement->operands());
      for (const Expr &operand : statement->operands()) noteReads(operand, isPicked);
      bool inner = isPicked || depends;
      if (const auto *local = statement.as<Declare>()) {
        isOrdered_ |= local->captures && inner;
        if (depends) tainted_.insert(local->variable);
      } else if (const auto *store = statement.as<Store>()) {
        Variable *target = store->target->variable;
        isOrdered_ |= isShared(target) && (isPicked || isTainted(store->target->operands));
        if (inner) taint(target);
      } else if (auto *call = statement.as<Call>()) {
        followCall(*call, inner, isForOne);
      } else if (const auto *jump = statement.as<Break>(); jump && isPicked) {
        tainted_.insert(jump->label);
      } else if (const auto *scope = statement.as<Scope>()) {
        inner |= tainted_.contains(scope->label);
      } else if (const auto *loop = statement.as<For>(); loop && depends) {
        tainted_.insert(loop->counter);
      } else if (const auto *test = statement.as<If>()) {
        follow(statement.to<If>().body, inner, isForOne || namesThread(test->condition));
        follow(statement.to<If>().otherwise, inner, isForOne);
        continue;
      }
      for (Block &part : statement->blocks()) follow(part, inner, isForOne);
    }
  }

  bool namesThread(const Expr &condition) const {
    if (condition.is(Op::And)) return namesThread(condition[0]) || namesThread(condition[1]);
    return condition.is(Op::Equal) && condition[0].is(thread_) && condition[1].constant();
  }

  /// False unless it updates what the thread picks, in a way that any order may do.
  bool followUpdate(AnyStmt &statement, bool isPicked) {
    const auto update = updateOf(statement);
    if (!update || !update->target.is(Op::Element) || !isShared(update->target->variable) ||
        (!isPicked && !isTainted(update->target->operands)))
      return false;
    const bool mayTie = update->target->type.isFloating() && update->combine != Combine::Sum &&
                        update->combine != Combine::Product;
    if (mayTie || !update->term || (region_.keepsOrder && update->target->type.isFloating()))
      return false;
    noteReads(update->value, isPicked, update->target);
    updates_.emplace_back(&statement, *update);
    return true;
  }

  void followCall(Call &call, bool depends, bool isForOne) {
    const bool isOwn = std::ranges::count(region_.functions, call.function, &Function::name) != 0;
    // What only one thread does, such as timing, is seldom switched on.
    if (isOwn && isForOne && !call.result) return hostCalls_.push_back(&call);
    const bool mayStore = isOwn || call.function == "copy" || call.function == "fill";
    isOrdered_ |= mayStore && (depends || tainted_.contains(region_.addressSpace));
    if (depends && call.function.starts_with("printString")) isOrdered_ = true;
    if (depends && call.result && call.function != "allocate") tainted_.insert(call.result);
  }

  /// Nothing else that the thread picks can be its target. Other types cannot, but for bytes.
  bool standsAlone(const UpdateMatch &update) const {
    const auto mayBeTarget = [&](const Expr &other) {
      if (other->variable != region_.addressSpace &&
          update.target->variable != region_.addressSpace)
        return other->variable == update.target->variable && other->field == update.target->field;
      return other->type.bytes == 1 || update.target->type.bytes == 1 ||
             (other->type.part().bytes == update.target->type.part().bytes &&
              other->type.isFloating() == update.target->type.isFloating());
    };
    return std::ranges::none_of(ownReads_, mayBeTarget) &&
           std::ranges::all_of(updates_, [&](const auto &other) {
             return other.second.combine == update.combine || !mayBeTarget(other.second.target);
           });
  }

  Block &body_;
  Region &region_;
  Variable *thread_;
  Variables tainted_;
  std::vector<std::pair<AnyStmt *, UpdateMatch>> updates_;
  std::vector<Call *> hostCalls_;
  std::set<Expr> ownReads_;
  /// The iterations of one thread may depend on one another.
  bool isOrdered_ = false;
};

} // namespace

bool updateOwnMemoryAtomically(Block &body, Variable *thread, const Variables &ofThread,
                               Region &region) {
  return Taint(body, thread, region).run(ofThread);
}

} // namespace looplift::transforms
