// Neighbouring launches that one library call can stand for.
#include "Analysis/Dependences.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Library/Library.h"
#include "Transforms/Library/ProductNest.h"
#include "Transforms/Utils/Rewrites.h"
#include "Transforms/Utils/Terms.h"

#include <algorithm>
#include <array>
#include <span>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

using Twins = std::map<Variable *, Variable *>;

/// It neither scales its output nor takes a factor from it.
bool onlyAdds(const Contraction &call) {
  return !call.replaces && !call.beta &&
         std::ranges::none_of(std::array{call.alpha, call.a, call.b}, [&](const Expr &factor) {
           return mentions(factor, call.c->variable);
         });
}

/// A product that only adds, and whose terms no other of its kind can change.
std::optional<ProductNest> plainProduct(const Stmt &statement) {
  const auto *call = statement.as<Contraction>();
  if (!call || call->variant != Contraction::Variant::Product || call->c->type.isComplex() ||
      !onlyAdds(*call))
    return std::nullopt;
  return ProductNest{*call};
}

bool hasRoutines(const ProductNest &product) {
  return product.a->type == floatType || product.a->type == doubleType;
}

/// Tries `test` on a product under each naming of its counters as those of `model`, and with its
/// factors in either order.
bool anyNaming(const ProductNest &product, const ProductNest &model,
               const std::function<bool(const ProductNest &)> &test) {
  constexpr std::size_t mostPermuted = 4;
  if (product.grid.size() != model.grid.size() || product.c->variable != model.c->variable)
    return false;
  std::vector<std::size_t> order(model.grid.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) order[axis] = axis;
  do {
    ProductNest named = product;
    Twins twins;
    for (std::size_t axis = 0; axis < order.size(); ++axis)
      named.grid[axis].counter = twins[product.grid[axis].counter] =
          model.grid[order[axis]].counter;
    for (Expr *element : {&named.c, &named.a, &named.b}) *element = withCounters(*element, twins);
    if (test(named)) return true;
    std::swap(named.a, named.b);
    if (test(named)) return true;
  } while (order.size() <= mostPermuted && std::ranges::next_permutation(order).found);
  return false;
}

bool haveSameBox(const ProductNest &left, const ProductNest &right) {
  return std::ranges::all_of(left.grid, [&](const Axis &loop) {
    return haveSameBounds(loop, right.loopOf(loop.counter));
  });
}

/// A map that stores once in each output of a Contraction, and does nothing else.
struct Sweep {
  Store *statement;
  /// From the kernel's counters to the Contraction's.
  Twins twins;

  std::vector<Term> terms() const { return termsOf(statement->value, statement->value->type); }
};

std::optional<Sweep> storeOver(Stmt &kernel, const ProductNest &product) {
  if (!kernel.is<Map>()) return std::nullopt;
  const Grid &grid = kernel.to<Map>().grid;
  Block &body = kernel.to<Map>().body;
  If *guard = only<If>(body);
  Sweep store{only<Store>(guard && guard->otherwise.empty() ? guard->body : body), {}};
  if (!store.statement || store.statement->atomic ||
      store.statement->target->variable != product.c->variable)
    return std::nullopt;
  const Expr &target = store.statement->target;
  for (const Axis &loop : product.grid) {
    if (!mentions(product.c, loop.counter)) continue;
    const auto twin =
        std::ranges::find(grid, strideOf(product.c, loop.counter),
                          [&](const Axis &own) { return strideOf(target, own.counter); });
    if (twin == grid.end() || !store.twins.emplace(twin->counter, loop.counter).second ||
        !haveSameBounds(loop, *twin))
      return std::nullopt;
  }
  if (store.twins.size() != grid.size() ||
      distanceOf(withCounters(target, store.twins), product.c) != 0)
    return std::nullopt;

  Expr kept;
  if (const auto &triangle = product.triangle) {
    const Axis &lesser = product.grid[triangle->lesser];
    const Axis &greater = product.grid[triangle->greater];
    if (mentions(product.c, lesser.counter) && mentions(product.c, greater.counter))
      kept = toLong(use(greater.counter)) - greater.first + triangle->offset -
             toLong(use(lesser.counter)) + lesser.first;
  }
  if (!guard) return kept ? std::nullopt : std::optional(store);
  bool exact = true;
  const std::vector<Expr> constraints = constraintsOf({.condition = guard->condition}, exact);
  return kept && exact && constraints.size() == 1 &&
                 constantDifference(withCounters(constraints.front(), store.twins), kept) == 0
             ? std::optional(store)
             : std::nullopt;
}

/// What a kernel does to each output before the sum is added.
struct Scaling {
  /// Null if it clears them.
  Expr beta;
};

/// Also notes on the call whether the kernel adds what an empty sum would.
std::optional<Scaling> scalingBy(Stmt &kernel, Contraction &call) {
  const std::optional<Sweep> store = storeOver(kernel, {call});
  if (!store) return std::nullopt;
  const Expr &target = store->statement->target;
  const Effects effects(kernel);
  const auto isCommon = [&](const Term &term) {
    const Expr value = term.value(target->type);
    return !readsMemory(value) && effects.leavesAlone(value);
  };
  std::vector<Term> terms = store->terms();
  // What is left of `alpha * sum` where the sum starts.
  const auto start = std::ranges::find_if(terms, [&](const Term &term) {
    return isCommon(term) && std::ranges::count(term.factors, number(0, target->type)) > 0;
  });

  if (start != terms.end()) {
    if (terms.size() == 1) return Scaling{};
    std::erase(start->factors, number(0, target->type));
    if (start->value(target->type) != call.alpha) return std::nullopt;
    call.addsSum = true;
    terms.erase(start);
  }
  if (terms.size() != 1 || !target->type.isFloating() ||
      std::erase(terms[0].factors, target) != 1 || !isCommon(terms[0]) ||
      terms[0].value(target->type)->type.isComplex())
    return std::nullopt;
  return Scaling{terms[0].value(target->type)};
}

/// As in a blocked factorisation, the factors may lie in other parts of the output's array.
bool changesFactors(const Stmt &kernel, const Contraction &call, PassState &state) {
  if (mentions(call.alpha, call.c->variable)) return true;
  return std::ranges::any_of(std::array{call.a, call.b}, [&](const Expr &factor) {
    return mentions(factor, call.c->variable) &&
           (factor->variable != call.c->variable ||
            mayTouchOtherwise(refreshed({kernel}, state.region), factor, inside({}, call.grid),
                              state.solver));
  });
}

/// The scaling of an array may move past this launch.
bool isBystander(const Stmt &launch, const Variable *array) {
  return (launch.is<LibraryCall>() ||
          (launch.is<Kernel>() && launch.to<Kernel>().reductions.empty())) &&
         !mentions(launch, array);
}

/// Takes the diagonal's term of a symmetric product out of the store before it.
bool takeDiagonal(Stmt &kernel, const ProductNest &product, const HalfSquare &half) {
  const std::optional<Sweep> store = storeOver(kernel, product);
  if (!store) return false;
  Variable *row = mentions(product.c, half.lesser) ? half.lesser : half.greater;
  const Twins onDiagonal = {{half.lesser, row}, {half.greater, row}};
  const Type type = product.c->type;
  const auto isDiagonal = [&](Term term) {
    for (const Expr &operand : {product.a, product.b}) {
      const auto found = std::ranges::find_if(term.factors, [&](const Expr &factor) {
        return distanceOf(withCounters(factor, store->twins), withCounters(operand, onDiagonal)) ==
               0;
      });
      if (found == term.factors.end()) return false;
      term.factors.erase(found);
    }
    return term.value(type) == product.alpha;
  };
  std::vector<Term> terms = store->terms();
  const auto diagonal = std::ranges::find_if(terms, isDiagonal);
  if (diagonal == terms.end()) return false;
  terms.erase(diagonal);
  Expr rest;
  for (const Term &term : terms) rest = rest ? rest + term.value(type) : term.value(type);
  store->statement->value = rest ? rest : number(0, type);
  return true;
}

/// Two products over one triangle, the second with the triangle's counters exchanged in the arrays
/// that have just one of them. `earlier` is the launch before them, if any.
std::optional<AnyStmt> asMirrorImages(ProductNest first, const ProductNest &second, Stmt *earlier,
                                      const Location &location) {
  std::optional<HalfSquare> half = HalfSquare::of(first);
  if (!half || !hasRoutines(first) || first.alpha != second.alpha) return std::nullopt;
  half->applyTo(first);
  const auto hasBoth = [&](const Expr &element) {
    return mentions(element, half->lesser) && mentions(element, half->greater);
  };
  if (hasBoth(first.b)) std::swap(first.a, first.b);
  if (hasBoth(first.a) == hasBoth(first.c) || hasBoth(first.b)) return std::nullopt;
  const Twins exchange = {{half->lesser, half->greater}, {half->greater, half->lesser}};
  const auto mirrors = [&](const Expr &image, const Expr &element) {
    return distanceOf(image, hasBoth(element) ? element : withCounters(element, exchange)) == 0;
  };
  bool otherIsStrict = false;
  if (!anyNaming(second, first, [&](ProductNest other) {
        const std::optional<HalfSquare> own = HalfSquare::of(other);
        if (!own || own->lesser != half->lesser || own->greater != half->greater) return false;
        own->applyTo(other);
        otherIsStrict = own->strict;
        return haveSameBox(first, other) && mirrors(other.c, first.c) &&
               mirrors(other.a, first.a) && mirrors(other.b, first.b);
      }))
    return std::nullopt;
  if (hasBoth(first.c))
    return half->strict == otherIsStrict
               ? std::optional(first.call(location, Contraction::Variant::Mirrored))
               : std::nullopt;
  // The diagonal must count once.
  if (!first.isOneToOne() || (half->strict == otherIsStrict &&
                              !(half->strict && earlier && takeDiagonal(*earlier, first, *half))))
    return std::nullopt;
  half->strict = false;
  half->applyTo(first);
  return first.call(location, Contraction::Variant::Symmetric);
}

/// A subscript whose counter takes `copies` steps for each that it took. Null if none is whole.
Expr inFinerSteps(const Expr &subscript, Variable *counter, long copies) {
  Polynomial finer;
  const Polynomial coarse(subscript);
  for (const auto &[monomial, coefficient] : coarse.terms()) {
    const bool moves = mentions(product(monomial), counter);
    if (moves && coefficient % copies != 0) return {};
    finer.add(monomial, moves ? coefficient / copies : coefficient);
  }
  return finer.expr();
}

/// The copies of a body that its author unrolled along one loop.
std::optional<AnyStmt> asRolledUp(std::span<const ProductNest> copies, std::size_t axis,
                                  const Location &location) {
  const long count = std::ssize(copies);
  ProductNest whole = copies.front();
  Axis &loop = whole.grid[axis];
  for (Expr *element : {&whole.c, &whole.a, &whole.b}) {
    std::vector<Expr> subscripts = (*element)->operands;
    // Only the output's subscripts must stay apart.
    if (element != &whole.c) {
      std::ranges::fill(subscripts, integer(0));
      subscripts.back() = flatIndex(*element);
    }
    for (Expr &subscript : subscripts)
      if (!(subscript = inFinerSteps(subscript, loop.counter, count))) return std::nullopt;
    *element = withOperands(*element, std::move(subscripts));
  }
  for (long copy = 0; copy < count; ++copy) {
    const auto follows = [&](const Expr &own, const Expr &first, const Expr &finer) {
      return own->variable == first->variable &&
             constantDifference(flatIndex(own) - flatIndex(first),
                                strideOf(finer, loop.counter) * integer(copy)) == 0;
    };
    const ProductNest &first = copies.front();
    if (!anyNaming(copies[copy], first, [&](const ProductNest &named) {
          return !named.triangle && named.alpha == first.alpha && haveSameBox(named, first) &&
                 follows(named.c, first.c, whole.c) && follows(named.a, first.a, whole.a) &&
                 follows(named.b, first.b, whole.b);
        }))
      return std::nullopt;
  }
  loop = {loop.counter, simplify(loop.first * integer(count)), simplify(loop.end * integer(count))};
  return whole.isOneToOne() ? std::optional(whole.call(location)) : std::nullopt;
}

std::optional<AnyStmt> asOne(std::span<const ProductNest> run, Stmt *earlier,
                             const Location &location) {
  std::optional<AnyStmt> fused;
  if (run.size() == 2) fused = asMirrorImages(run[0], run[1], earlier, location);
  for (std::size_t axis = 0; !fused && axis < run.front().grid.size(); ++axis)
    fused = asRolledUp(run, axis, location);
  return fused;
}

/// Joins the Contractions from `at` on, as many as it can.
bool fuseAt(Block &block, std::size_t at) {
  constexpr std::size_t mostCopies = 16;
  std::vector<ProductNest> run;
  for (std::size_t next = at; next < block.size() && run.size() < mostCopies; ++next) {
    std::optional<ProductNest> product = plainProduct(block[next]);
    if (!product || (!run.empty() && product->c->variable != run.front().c->variable)) break;
    run.push_back(std::move(*product));
  }
  for (; run.size() > 1; run.pop_back())
    if (auto fused = asOne(run, at > 0 ? &*block[at - 1] : nullptr, block[at]->location)) {
      const auto first = block.begin() + static_cast<long>(at);
      *first = std::move(*fused);
      block.erase(first + 1, first + std::ssize(run));
      return true;
    }
  return false;
}

void fuseContractions(Block &block, PassState &state) {
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t at = 0; at < block.size(); ++at) changed |= fuseAt(block, at);
  }
  for (std::size_t at = block.size(); at-- > 1;) {
    auto *call = block[at].as<Contraction>();
    if (!call) continue;
    std::size_t end = at;
    while (end > 0 && isBystander(block[end - 1], call->c->variable)) --end;
    if (end == 0 || call->replaces || call->beta || !block[end - 1].is<Map>() ||
        changesFactors(block[end - 1], *call, state))
      continue;
    const auto scaling = scalingBy(block[end - 1], *call);
    if (!scaling) continue;
    call->beta = scaling->beta;
    call->replaces = !call->beta;
    block.erase(block.begin() + static_cast<long>(end) - 1);
    --at;
  }
}

/// No routine stores just one triangle of each matrix in a batch, so that takes a second pass. In
/// scratch that nothing else writes, the other triangle may as well be stored too.
void storeWholeSquares(Block &body) {
  edit<Contraction>(body, [&](Contraction &call) {
    if (!call.triangle || !call.replaces || call.grid.size() <= 3 ||
        call.c->variable->kind != Variable::Kind::Scratch)
      return;
    const Axis &lesser = call.grid[call.triangle->lesser];
    const Axis &greater = call.grid[call.triangle->greater];
    const auto alsoWrites = [&](const Stmt &other) {
      return &other != &call && other.place() && (*other.place())->variable == call.c->variable;
    };
    const auto hasBoth = [&](const Expr &element) {
      return mentions(element, lesser.counter) && mentions(element, greater.counter);
    };
    if (call.triangle->offset.constant() == 0 &&
        analysis::constantDifference(lesser.trips(), greater.trips()) == 0 && hasBoth(call.c) &&
        !hasBoth(call.a) && !hasBoth(call.b) && call.variant == Contraction::Variant::Product &&
        !contains(body, alsoWrites))
      call.triangle.reset();
  });
}

} // namespace

void fuseCalls(PassState &state) {
  editBlocks(state.region.body, [&](Block &block) { fuseContractions(block, state); });
  storeWholeSquares(state.region.body);
}

} // namespace looplift::transforms
