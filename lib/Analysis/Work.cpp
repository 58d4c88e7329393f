#include "Analysis/Work.h"

#include "Analysis/Polynomial.h"

#include <ranges>

namespace looplift::analysis {

using namespace ir;

namespace {

constexpr double unknownTrips = 16;

/// A sum of products of trip counts.
class Estimate {
public:
  void add(const std::vector<Expr> &factors, double amount) {
    std::multiset<Expr> key;
    for (const Expr &factor : factors)
      if (factor.is(Op::Real))
        amount *= factor->real;
      else
        key.insert(factor);
    terms_[key] += amount;
  }

  Expr expr() const {
    Expr sum;
    for (const auto &[factors, amount] : terms_) {
      Expr term = real(amount, doubleType);
      for (const Expr &factor : factors) term = term * factor;
      if (amount != 0) sum = sum ? sum + term : term;
    }
    return sum ? sum : real(0, doubleType);
  }

private:
  std::map<std::multiset<Expr>, double> terms_;
};

double operationsIn(const Expr &expr) {
  constexpr double inCall = 20;
  constexpr double inDivision = 4;
  if (expr.is(Op::Element)) return 1;
  constexpr double inComplex = 4;
  double count = isCostlyCall(expr)          ? inCall
                 : expr.is(Op::Divide)       ? inDivision
                 : expr->operands.size() > 1 ? 1
                                             : 0;
  if (expr->type.isComplex()) count *= inComplex;
  for (const Expr &operand : expr->operands) count += operationsIn(operand);
  return count;
}

using Visitor = std::function<void(const Stmt &, const std::vector<Expr> &repeats, bool inKernel)>;

/// Visits each statement with how often one thread runs it.
void walk(const Block &block, const Nest &around, const std::vector<Expr> &repeats, bool inKernel,
          const Visitor &visitor) {
  constexpr double usualTeam = 256;
  for (const Stmt &statement : block) {
    visitor(statement, repeats, inKernel);
    if (statement.is<Blocks>() || statement.blocks().empty() ||
        statement.blocks().front().get().empty())
      continue;
    std::vector<Expr> more = repeats;
    if (const auto *loop = statement.as<CountedLoop>()) more.push_back(typicalTrips(*loop, around));
    if (statement.is<Loop>()) more.push_back(real(unknownTrips, doubleType));
    if (isSharedLoop(statement)) more.push_back(real(1 / usualTeam, doubleType));
    for (const Block &part : likelyBlocksOf(statement))
      walk(part, inside(around, statement), more, inKernel || statement.is<Kernel>(), visitor);
  }
}

double operationsIn(const Stmt &statement) {
  constexpr double inFunction = 100;
  double count = statement.is<Call>() ? inFunction : 0;
  for (const Expr &operand : statement.operands())
    count += statement.is<Repetition>() ? 0 : operationsIn(operand);
  return count;
}

} // namespace

Expr typicalTrips(const Axis &loop, const Nest &around) {
  constexpr long largest = 200;
  Expr trips = simplify(loop.trips());
  for (const Level &level : std::views::reverse(around)) {
    if (!level.counter || !mentions(trips, level.counter) || trips->size > largest) continue;
    const Expr middle = binary(Op::Divide, simplify(level.first + level.end), integer(2));
    trips =
        simplify(rewrite(trips, replacing(use(level.counter), cast(middle, level.counter->type))));
  }
  if (!isFixed(trips)) return real(unknownTrips, doubleType);
  return trips.constant() ? real(static_cast<double>(std::max(trips->integer, 0L)), doubleType)
                          : cast(trips, doubleType);
}

Expr workOf(const Block &block) {
  Estimate estimate;
  walk(block, {}, {}, false, [&](const Stmt &statement, const std::vector<Expr> &repeats, bool) {
    estimate.add(repeats, operationsIn(statement));
  });
  return estimate.expr();
}

bool hasShortIterations(const For &loop) {
  constexpr double mostWork = 4096;
  Estimate estimate;
  walk(loop.body, inside({}, loop), {}, false,
       [&](const Stmt &statement, const std::vector<Expr> &repeats, bool) {
         estimate.add(repeats, operationsIn(statement));
       });
  return estimate.expr().is(Op::Real) && estimate.expr()->real <= mostWork;
}

Expr launchesOf(const Block &block) {
  // One thread of a GPU does about this many dependent operations in the time of a launch.
  constexpr double operationsInLaunch = 512;
  Estimate estimate;
  walk(block, {}, {}, false,
       [&](const Stmt &statement, const std::vector<Expr> &repeats, bool inKernel) {
         if (statement.is<Kernel>() || statement.is<LibraryCall>())
           estimate.add(repeats, 1);
         else if (inKernel && !repeats.empty())
           estimate.add(repeats, operationsIn(statement) / operationsInLaunch);
       });
  return estimate.expr();
}

Mapping mappingOf(const Block &block) {
  constexpr long mostShortTrips = 64;
  Mapping mapping;
  walk(block, {}, {}, false, [&](const Stmt &statement, const auto &, bool inKernel) {
    mapping.tiledKernels += statement.is<Blocks>() ? 1 : 0;
    if (const auto *loop = statement.as<For>(); loop && inKernel)
      mapping.serialLoops +=
          simplify(loop->trips()).constant().value_or(LONG_MAX) > mostShortTrips ? 1 : 0;
  });
  return mapping;
}

int overheadOf(const Region &region) {
  constexpr int ofWait = 3;
  int overhead = 0;
  Variables onDevice;
  walk(region.body, {}, {}, false, [&](const Stmt &statement, const auto &, bool inKernel) {
    if (inKernel) return;
    if (std::ranges::any_of(statement.operands(),
                            [&](const Expr &operand) { return mentionsAny(operand, onDevice); })) {
      overhead += ofWait;
      onDevice.clear();
    }
    overhead += statement.is<Kernel>() || statement.is<LibraryCall>() ? 1 : 0;
    if (!statement.is<Kernel>()) return;
    for (Variable *output : Effects(statement).outputs())
      if (!output->isArray()) onDevice.insert(output);
  });
  const bool endsInWait = std::ranges::any_of(region.inputs, [&](const Input &input) {
    return onDevice.contains(input.variable) &&
           (input.kind == Input::Kind::Load ||
            std::ranges::count(region.results, input.variable) != 0);
  });
  return overhead + (endsInWait ? ofWait : 0);
}

bool isCostlyCall(const Expr &expr) {
  static const std::set<std::string> cheap = {"looplift::minOrNan", "looplift::maxOrNan",
                                              "looplift::unlessNegativeZero"};
  return expr.is(Op::Call) && !cheap.contains(expr->function);
}

const Declare *largePrivateArrayIn(const Block &block) {
  const Declare *found = nullptr;
  contains<Declare>(block, [&](const Declare &local) {
    const Variable *array = local.variable;
    if (array->isArray() && array->count.constant() > mostBytesInPrivateArray / array->type.bytes)
      found = &local;
    return found;
  });
  return found;
}

long privateBytesOf(const Region &region) {
  const auto bytesIn = [](const Block &block) {
    long bytes = 0;
    for (const Variable *variable : Effects(block).declared)
      if (variable->kind == Variable::Kind::Private)
        bytes += variable->count.constant().value_or(0) * variable->type.bytes;
    return bytes;
  };
  long most = 0;
  for (const Block *block : {&region.body, &region.trustedBody})
    visit<Kernel>(*block, [&](const Kernel &kernel) {
      // The arrays that start the body of Blocks stay in registers.
      Block body = kernel.body;
      if (kernel.is<Blocks>()) std::erase_if(body, std::mem_fn(&AnyStmt::is<Declare>));
      most = std::max(most, bytesIn(body));
    });
  for (const Function &function : region.functions) most += bytesIn(function.body);
  return most;
}

long codeSizeOf(const Block &block) {
  constexpr long sizeOfCall = 50;
  long size = 0;
  for (const Stmt &statement : block)
    visitExprs(statement, [&](const Expr &part) { size += isCostlyCall(part) ? sizeOfCall : 1; });
  return size;
}

} // namespace looplift::analysis
