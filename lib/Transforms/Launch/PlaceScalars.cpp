// A statement between kernels that needs their data runs as a kernel of one thread, so that the
// host need not wait.
#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool isLaunch(const Stmt &statement) {
  return statement.is(Kind::Kernel) || statement.is(Kind::Contract) ||
         statement.is(Kind::ContractionList);
}

/// Arrays that the host's part of a region declares must be where kernels can see them.
void movePrivateArrays(Block &block, Region &region) {
  for (Stmt &statement : block) {
    if (isLaunch(statement)) continue;
    if (statement.is(Kind::Declare) && statement.variable->isArray()) {
      const Variable *array = statement.variable;
      Variable *scratch = region.addArray(array->name, array->type, Variable::Kind::Scratch);
      scratch->count = array->count;
      rename(block, array, scratch);
    }
    movePrivateArrays(statement.body, region);
    movePrivateArrays(statement.otherwise, region);
  }
  std::erase_if(block, [](const Stmt &statement) {
    return statement.is(Kind::Declare) && statement.variable->isArray();
  });
}

class Placer {
public:
  explicit Placer(const Block &body) : whole_(body) {
    visit(body, [&](const Stmt &statement) {
      for (const Reduction &reduction : statement.reductions) onDevice_.insert(reduction.variable);
    });
    for (std::size_t known = 0; known != onDevice_.size() + 1;) {
      known = onDevice_.size() + 1;
      spread(body);
    }
  }

  void place(Block &block, bool endsRegion) {
    Block result;
    for (auto first = block.begin(); first != block.end();) {
      const auto end = std::find_if_not(first, block.end(),
                                        [&](const Stmt &next) { return movesToDevice(next); });
      if (end == first) {
        if (!isLaunch(*first)) {
          place(first->body, false);
          place(first->otherwise, false);
        }
        result.push_back(std::move(*first++));
        continue;
      }
      Block run(first, end);
      const Block rest(end, block.end());
      const Effects effects(run);
      const bool usesArrays = std::ranges::any_of(effects.read, &Variable::isArray) ||
                              std::ranges::any_of(effects.written, &Variable::isArray);
      // The host is about to wait for these scalars anyway.
      const bool isAwaited =
          !usesArrays && (rest.empty() ? endsRegion : Effects(rest.front()).escapes());
      append(result, isAwaited ? std::move(run) : serial(std::move(run), rest));
      first = end;
    }
    block = std::move(result);
  }

private:
  bool movesToDevice(const Stmt &statement) const {
    const Effects effects(statement);
    if (contains(statement, isLaunch) || effects.escapes()) return false;
    // Sizes and offsets go to the host, which needs them for its launches.
    const bool declaresInteger = statement.is(Kind::Declare) && !statement.variable->type.isReal();
    return std::ranges::any_of(effects.written, &Variable::isArray) ||
           std::ranges::any_of(effects.read, [&](Variable *variable) {
             return onDevice_.contains(variable) ||
                    (variable->isArray() &&
                     (!declaresInteger || whole_.written.contains(variable)));
           });
  }

  void spread(const Block &block) {
    for (const Stmt &statement : block) {
      if (movesToDevice(statement)) {
        for (Variable *variable : Effects(statement).written)
          if (!variable->isArray()) onDevice_.insert(variable);
        if (statement.is(Kind::Declare)) onDevice_.insert(statement.variable);
      } else if (!isLaunch(statement)) {
        spread(statement.body);
        spread(statement.otherwise);
      }
    }
  }

  static void refuseLongLoops(const Block &block) {
    constexpr long longest = 256;
    for (const Stmt &statement : block) {
      if (statement.is(Kind::For) &&
          constantDifference(statement.end(), statement.first()).value_or(longest + 1) > longest)
        throw Refusal{"sequential-part",
                      "one of its loops must run in order, which a GPU does slowly",
                      statement.location,
                      {}};
      if (!statement.seldom) refuseLongLoops(statement.body);
      refuseLongLoops(statement.otherwise);
    }
  }

  static Block serial(Block run, const Block &rest) {
    refuseLongLoops(run);
    Block result;
    for (Stmt &statement : run) {
      if (!statement.is(Kind::Declare) || !mentions(rest, statement.variable)) continue;
      result.push_back(declare(statement.variable, {}, statement.location));
      statement = assign(use(statement.variable), statement.value(), statement.location);
    }
    const Location location = run.front().location;
    result.push_back(compound(Kind::Kernel, std::move(run), location));
    result.back().form = Stmt::Form::Serial;
    return result;
  }

  const Effects whole_;
  Variables onDevice_;
};

void place(Block &body, Region &region) {
  movePrivateArrays(body, region);
  Placer(body).place(body, true);
}

} // namespace

void placeScalars(Region &region) {
  place(region.body, region);
  try {
    place(region.trustedBody, region);
  } catch (const Refusal &) {
    region.trustedBody.clear();
  }
}

} // namespace looplift::transforms
