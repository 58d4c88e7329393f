#include "Frontend/Lowering/Parallel/CarriedPrivates.h"

#include "Analysis/Liveness.h"
#include "Analysis/Updates.h"

#include <climits>
#include <utility>

namespace looplift::frontend {

using namespace ir;

namespace {

bool readsAny(const Stmt &statement, const Variables &variables) {
  return std::ranges::any_of(statement.operands(),
                             [&](const Expr &operand) { return mentionsAny(operand, variables); });
}

Variable *targetOf(const Stmt &statement) {
  if (const auto *local = statement.as<Declare>()) return local->variable;
  if (const auto *call = statement.as<Call>()) return call->result;
  return statement.place() ? (*statement.place())->variable : nullptr;
}

/// Adds all whose values may differ between iterations, since those of the variables do.
void addVarying(Variables &varying, const Block &block, bool isChosen) {
  for (const Stmt &statement : block) {
    const bool varies = readsAny(statement, varying);
    if (Variable *target = targetOf(statement);
        target && (varies || statement.is<Call>() || (isChosen && !statement.is<Declare>())))
      varying.insert(target);
    if (const auto *loop = statement.as<For>(); loop && mentionsAny(loop->first, varying))
      varying.insert(loop->counter);
    if (const auto *jump = statement.as<Break>(); jump && isChosen) varying.insert(jump->label);
    const auto *scope = statement.as<Scope>();
    for (const Block &inner : statement.blocks())
      addVarying(varying, inner, isChosen || varies || (scope && varying.contains(scope->label)));
  }
}

/// The outcome of a test, after so many writes to what it reads.
struct Outcome {
  Expr test;
  long writes = 0;
  bool holds = true;
  auto operator<=>(const Outcome &) const = default;
};

struct Path {
  std::set<Outcome> outcomes;
  /// Other iterations may have set the place by now.
  bool skipsWrite = false;
  auto operator<=>(const Path &) const = default;
};
using Paths = std::set<Path>;
/// For each scalar or element that is read, the paths on which it is not yet set. None is empty.
using Unset = std::map<Expr, Paths>;

void merge(Unset &all, Unset more) {
  constexpr std::size_t mostPaths = 16;
  for (auto &[place, paths] : more) {
    all[place].merge(paths);
    if (all[place].size() > mostPaths) all[place] = {{.skipsWrite = true}};
  }
}

class Search {
public:
  Search(const Block &body, const Variables &privates, Variables counters, bool hasChunks)
      : knowsOrder_(hasChunks) {
    const Effects effects(body);
    for (Variable *scalar : analysis::exposedReads(body))
      if (effects.written.contains(scalar) && !analysis::commonUpdate(body, scalar))
        counters.insert(scalar), knowsOrder_ = true;
    varying_ = derived_ = derivedFrom(counters, body);
    varying_.merge(effects.outputs());
    for (std::size_t known = 0; std::exchange(known, varying_.size()) != varying_.size();)
      addVarying(varying_, body, false);

    Unset unset;
    Variables addressed;
    for (const Stmt &statement : body)
      visitExprs(statement, [&](const Expr &part) {
        if (!part->variable || !privates.contains(part->variable)) return;
        if (part.is(Op::Address)) addressed.insert(part->variable);
        if (effects.written.contains(part->variable)) unset[part] = {{}};
      });
    std::erase_if(unset,
                  [&](const auto &each) { return addressed.contains(each.first->variable); });
    follow(body, unset);
  }

  std::vector<DoubtfulRead> found;

private:
  Unset where(const Unset &unset, const Expr &test, bool holds) {
    static const std::map<Op, Op> opposites = {
        {Op::NotEqual, Op::Equal}, {Op::GreaterEqual, Op::Less}, {Op::LessEqual, Op::Greater}};
    if (test.is(Op::Not)) return where(unset, test[0], !holds);
    if (const auto opposite = opposites.find(test->op); opposite != opposites.end())
      return where(unset, binary(opposite->second, test[0], test[1]), !holds);
    if (test.is(Op::And) || test.is(Op::Or)) {
      Unset both = where(where(unset, test[0], test.is(Op::And)), test[1], holds);
      if (holds == test.is(Op::Or)) merge(both, where(unset, test[0], holds));
      return both;
    }
    long writes = 0;
    visit(test, [&](const Expr &part) { writes += writes_[part->variable]; });
    Unset left;
    for (const auto &[place, paths] : unset)
      for (Path path : paths)
        if (!path.outcomes.contains({test, writes, !holds})) {
          path.outcomes.insert({test, writes, holds});
          left[place].insert(std::move(path));
        }
    return left;
  }

  /// A path that all iterations take is that of a thread's first too, which has nothing to read.
  bool isOfSomeIterations(const Path &path) const {
    return path.skipsWrite || std::ranges::any_of(path.outcomes, [&](const Outcome &each) {
             return mentionsAny(each.test, varying_);
           });
  }

  void read(const Stmt &statement, const Expr &expr, const Expr &condition, const Unset &unset) {
    if (unset.empty()) return;
    for (std::size_t at = 0; at < expr->operands.size(); ++at) {
      if (at == 0 || !expr.chooses()) {
        read(statement, expr[at], condition, unset);
        continue;
      }
      const bool holds = at == 1 && !expr.is(Op::Or);
      read(statement, expr[at],
           binary(Op::And, condition, holds ? expr[0] : unary(Op::Not, expr[0])),
           where(unset, expr[0], holds));
    }
    if (const auto paths = expr->variable ? unset.find(expr) : unset.end();
        paths != unset.end() &&
        std::ranges::any_of(paths->second, [&](auto &path) { return isOfSomeIterations(path); }))
      found.push_back({&statement, expr, condition});
  }

  bool moves(const Expr &place) const {
    return place.is(Op::Element) && mentionsAny(place[0], derived_);
  }

  static void markSkipped(Paths &paths) {
    Paths marked;
    for (const Path &path : paths) marked.insert({path.outcomes, true});
    paths = std::move(marked);
  }

  /// Writes that are alike in all iterations are taken to fill what is read.
  void write(const Expr &target, Unset &unset) const {
    for (auto &[place, paths] : unset) {
      if (place->variable != target->variable) continue;
      if (place == target || (!moves(target) && !target[0].constant()))
        paths.clear();
      else if (moves(target))
        markSkipped(paths);
      else if (!place[0].constant())
        std::erase_if(paths, [](const Path &path) { return !path.skipsWrite; });
    }
    std::erase_if(unset, [](const auto &each) { return each.second.empty(); });
  }

  Unset afterBlocks(const Stmt &statement, Unset unset, const Effects &effects) {
    if (const auto *test = statement.as<If>()) {
      Unset otherwise = where(unset, test->condition, false);
      unset = where(unset, test->condition, true);
      follow(test->body, unset);
      follow(test->otherwise, otherwise);
      merge(unset, std::move(otherwise));
    } else if (const auto *scope = statement.as<Scope>()) {
      follow(scope->body, unset);
      merge(unset, std::exchange(atLabels_[scope->label], {}));
    } else {
      const auto *loop = statement.as<For>();
      const Expr runs = loop ? binary(Op::Less, loop->first, loop->end) : boolean(true);
      Unset skipped;
      if (mentionsAny(runs, varying_))
        skipped = where(unset, runs, false), unset = where(unset, runs, true);
      for (Variable *changed : effects.written) ++writes_[changed];
      follow(statement.to<Repetition>().body, unset);
      unset = loop ? std::move(unset) : Unset();
      merge(unset, std::move(skipped));
    }
    return unset;
  }

  void followBlocks(const Stmt &statement, Unset &unset) {
    const Effects effects(statement);
    const bool varies = readsAny(statement, varying_);
    Unset after = afterBlocks(statement, unset, effects);
    for (auto &[place, paths] : after)
      if (!effects.written.contains(place->variable) && !effects.escapes())
        paths = unset[place];
      else if (varies && effects.written.contains(place->variable))
        markSkipped(paths);
    unset = std::move(after);
    if (knowsOrder_ || statement.is<Scope>() || (statement.is<If>() && varies)) return;
    const bool isLoop = statement.is<Repetition>();
    const std::function<void(const Stmt &)> assumeRuns = [&](const Stmt &part) {
      if (const Expr *target = part.place()) {
        write(*target, unset);
        // A loop that is left early has run too.
        for (Variable *label : effects.left)
          if (isLoop) write(*target, atLabels_[label]);
      }
      if (isLoop || !part.is<If>() || !readsAny(part, varying_))
        for (const Block &inner : part.blocks()) std::ranges::for_each(inner, assumeRuns);
    };
    assumeRuns(statement);
  }

  void follow(const Block &block, Unset &unset) {
    for (const Stmt &statement : block) {
      if (unset.empty()) {
        for (Variable *changed : Effects(statement).written) ++writes_[changed];
        continue;
      }
      for (const Expr &operand : statement.operands())
        if (&operand != statement.place() || !statement.is<Store>())
          read(statement, operand, boolean(true), unset);
        else if (operand.is(Op::Element))
          read(statement, operand[0], boolean(true), unset);
      if (const auto *call = statement.as<Call>()) ++writes_[call->memory];
      if (const Expr *target = statement.place())
        write(*target, unset), ++writes_[(*target)->variable];
      else if (const auto *jump = statement.as<Break>())
        merge(atLabels_[jump->label], std::exchange(unset, {}));
      else if (!statement.blocks().empty())
        followBlocks(statement, unset);
    }
  }

  bool knowsOrder_;
  Variables derived_;
  Variables varying_;
  std::map<const Variable *, long> writes_;
  std::map<const Variable *, Unset> atLabels_;
};

constexpr Type wordType{Type::Kind::Unsigned, 8};

Expr indexOf(const Expr &place) { return place.is(Op::Element) ? flatIndex(place) : integer(0); }

Expr bitOf(const Expr &place) {
  return binary(Op::ShiftLeft, integer(1, wordType),
                cast(binary(Op::BitAnd, indexOf(place), integer(63)), wordType));
}

} // namespace

SetElements::SetElements(const Variable &variable, Region &region, Block &declarations,
                         const Location &location) {
  const auto local = [&](const char *suffix, const Expr &value) {
    Variable *added = region.addScalar(variable.name + suffix, value->type);
    declarations.push_back(declare(added, value, location));
    return use(added);
  };
  first_ = local("_first", integer(INT_MAX));
  end_ = local("_end", integer(0));
  bits_ = local("_set", integer(0, wordType));
}

Block SetElements::add(const Expr &place, const Location &location) const {
  return {assign(first_, binary(Op::Min, first_, indexOf(place)), location),
          assign(end_, binary(Op::Max, end_, indexOf(place) + integer(1)), location),
          assign(bits_, binary(Op::BitOr, bits_, bitOf(place)), location)};
}

Expr SetElements::lacks(const Expr &place) const {
  const Expr isOutside = binary(Op::Or, binary(Op::Less, indexOf(place), first_),
                                binary(Op::GreaterEqual, indexOf(place), end_));
  return binary(Op::Or, isOutside,
                binary(Op::Equal, binary(Op::BitAnd, bits_, bitOf(place)), integer(0, wordType)));
}

Variables derivedFrom(Variables counters, const Block &body) {
  Variables derived = std::move(counters);
  for (std::size_t known = 0; std::exchange(known, derived.size()) != derived.size();)
    visit(body, [&](const Stmt &statement) {
      if (Variable *target = targetOf(statement);
          target && !target->isArray() && readsAny(statement, derived))
        derived.insert(target);
      if (const auto *loop = statement.as<For>();
          loop && mentionsAny(loop->first, derived) && mentionsAny(loop->end, derived))
        derived.insert(loop->counter);
    });
  return derived;
}

std::vector<DoubtfulRead> doubtfulReads(const Block &body, const Variables &privates,
                                        const Variables &counters, bool hasChunks) {
  if (privates.empty()) return {};
  return Search(body, privates, counters, hasChunks).found;
}

} // namespace looplift::frontend
