// The card multiplies four pairs of bytes and adds them up in one instruction. A term may be any
// polynomial of second degree in bytes, or in bits that masks and shifts take from them.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Updates.h"
#include "Transforms/Mapping/Teams.h"
#include "Transforms/Packing/HoldRuns.h"
#include "Transforms/Packing/Packing.h"
#include "Transforms/Utils/Rewrites.h"

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

constexpr Type wordType{Type::Kind::Unsigned, 4};
constexpr long bytesInWord = 4;
constexpr long eachByte = 0x01010101;

/// A loop that only adds such terms to integers.
class ByteSums {
public:
  explicit ByteSums(const For &loop) : loop_(loop), effects_(loop) {}

  /// The statements that add the terms of four iterations, from that of `first` on.
  std::optional<Block> fourFrom(const Expr &first) const {
    std::map<Variable *, Expr> values;
    const Rewriter inlined = [&](const Expr &part) {
      return part.is(Op::Variable) && values.contains(part->variable) ? values.at(part->variable)
                                                                      : part;
    };
    Block block;
    for (AnyStmt statement : loop_.body) {
      rewrite(statement, inlined);
      if (const auto *local = statement.as<Declare>();
          local && local->value && !effects_.written.contains(local->variable)) {
        values[local->variable] = local->value;
        continue;
      }
      const auto update = statement.is<Store>() ? updateOf(statement) : std::nullopt;
      if (!update || update->combine != Combine::Sum || !update->target.is(Op::Variable) ||
          update->target->type.kind != Type::Kind::Signed ||
          update->target->type.bytes < bytesInWord || !update->term->type.isInteger() ||
          update->term->type.isUnsigned())
        return std::nullopt;
      const Expr sum = sumOfFour(Polynomial(update->term), first, update->target->type);
      if (!sum) return std::nullopt;
      block.push_back(assign(update->target, update->target + sum, statement->location));
    }
    return block.empty() ? std::nullopt : std::optional(block);
  }

private:
  Expr sumOfFour(const Polynomial &term, const Expr &first, Type type) const {
    Expr sum;
    bool hasBytes = false;
    for (const auto &[monomial, coefficient] : term.terms()) {
      std::vector<Expr> words;
      Expr factor = integer(coefficient, type);
      for (const Expr &atom : monomial)
        if (effects_.leavesAlone(atom))
          factor = factor * cast(atom, type);
        else if (!words.emplace_back(wordOf(atom, first)))
          return {};
      if (words.size() > 2) return {};
      hasBytes |= !words.empty();
      if (words.size() == 1) words.push_back(integer(eachByte, words.front()->type));
      const Expr four = words.empty() ? integer(bytesInWord, type)
                                      : cast(call("looplift::dotOfBytes", intType, words), type);
      sum = sum ? sum + factor * four : factor * four;
    }
    return hasBytes ? sum : Expr();
  }

  /// The values of four iterations side by side, in an `int` if they are signed. Null unless each
  /// is a byte.
  Expr wordOf(const Expr &value, const Expr &first) const {
    if (value.is(Op::Element)) {
      const bool isInRow = value->field ? effects_.leavesAlone(placeOf(value)) : true;
      const Polynomial place(value->field ? value->operands.back() : placeOf(value));
      if (value->type.bytes != 1 || !value->type.isInteger() || !isInRow ||
          place.coefficientOf(loop_.counter) != 1 || !value->variable->isInDeviceMemory() ||
          !effects_.leavesAlone((place - Polynomial(use(loop_.counter))).expr()))
        return {};
      std::vector<Expr> bytes;
      bytes.reserve(bytesInWord);
      for (long at = 0; at < bytesInWord; ++at)
        bytes.push_back(substituted(value, loop_.counter, first + integer(at)));
      return convert(call("looplift::word", wordType, std::move(bytes)),
                     value->type.isUnsigned() ? wordType : intType);
    }
    if (value.is(Op::Cast) && value->type.isInteger() && value[0]->type.isInteger()) {
      const Expr word = wordOf(value[0], first);
      if (!word || value->type.bytes > 1)
        return word && (word->type == wordType || !value->type.isUnsigned()) ? word : Expr();
      return convert(word, value->type.isUnsigned() ? wordType : intType);
    }
    const long operand = value->operands.size() == 2 ? value[1].constant().value_or(-1) : -1;
    const Expr word = operand >= 0 && operand <= UCHAR_MAX ? wordOf(value[0], first) : Expr();
    const auto masked = [](const Expr &bits, long mask) {
      return binary(Op::BitAnd, convert(bits, wordType), integer(mask * eachByte, wordType));
    };
    if (word && value.is(Op::BitAnd)) return masked(word, operand);
    if (word && value.is(Op::ShiftRight) && word->type == wordType && operand < CHAR_BIT)
      return masked(binary(Op::ShiftRight, word, integer(operand, wordType)), UCHAR_MAX >> operand);
    return {};
  }

  const For &loop_;
  const Effects effects_;
};

bool sumsBytes(const For &loop) {
  return constantDifference(loop.end, loop.first).value_or(bytesInWord) >= bytesInWord &&
         ByteSums(loop).fourFrom(integer(0)).has_value();
}

/// The loop in stretches of up to `longest` iterations, and then the rest of it.
Block packed(const For &loop, long longest, Region &region) {
  const auto counter = [&](const char *suffix) {
    return region.addScalar(loop.counter->name + suffix, longType, Variable::Kind::Counter);
  };
  const auto trips = constantDifference(loop.end, loop.first);
  const long length = std::min(longest, trips.value_or(longest) / bytesInWord * bytesInWord);
  For stretches = loop;
  stretches.counter = counter("_stretch");
  stretches.first = integer(0);
  stretches.end = binary(Op::FloorDivide, simplify(loop.trips()), integer(length));
  const bool isAll = stretches.end.constant() == 1;
  Variable *word = counter("_word");
  const Expr start = isAll ? loop.first : loop.first + use(stretches.counter) * integer(length);
  stretches.body = {unrolledLoop(word, length / bytesInWord,
                                 *ByteSums(loop).fourFrom(start + use(word) * integer(bytesInWord)),
                                 loop.location)};
  holdRuns(stretches.body, {.onlyBytesRead = true}, region);
  Block block = isAll ? stretches.body : Block{stretches};
  For rest = loop;
  rest.first = simplify(loop.first + binary(Op::Max, stretches.end, integer(0)) * integer(length));
  rest.unroll = 1;
  if (runs(rest).constant() != 0) block.push_back(std::move(rest));
  return block;
}

std::optional<Block> withPackedProducts(Map map, const Nest &context, Parallelism &parallelism) {
  // A team shares the loop around groups of bytes, and a thread then reads whole sectors.
  constexpr long sharedBytes = 16;
  constexpr long ownBytes = 32;
  std::map<Variable *, Expr> ends;
  bool isPacked = false;
  replaceLoops(map.body, {}, [&](For &loop, const Nest &around) {
    if (!sumsBytes(loop)) return Block{loop};
    isPacked = true;
    const bool isGroup = std::ranges::any_of(
        around, [](const Level &level) { return level.counter && !isShort(*level.statement); });
    if (!isGroup || !isInvariant(loop.end))
      return packed(loop, isShort(loop) ? ownBytes : sharedBytes, parallelism.region);
    // It passes for a short loop until the teams are formed.
    For stand = loop;
    stand.counter = parallelism.region.addScalar(loop.counter->name, loop.counter->type,
                                                 Variable::Kind::Counter);
    rename(stand.body, {{loop.counter, stand.counter}});
    ends.emplace(stand.counter, loop.end);
    stand.end = stand.first + integer(1);
    return Block{stand};
  });
  if (!isPacked) return std::nullopt;
  Block result = {map};
  if (auto teams = asTeams(map, context, parallelism)) {
    teams->inColumns = teams->light = false;
    // Each iteration reads so much that a thread needs few of them.
    constexpr double bytesOverWord = 4;
    teams->width = teams->width * real(bytesOverWord, doubleType);
    result = {*teams};
  }
  rebuild(result, [&](AnyStmt &statement, Block &block) {
    auto *stand = statement.as<For>();
    if (!stand || !ends.contains(stand->counter)) return block.push_back(std::move(statement));
    stand->end = ends.at(stand->counter);
    append(block, packed(*stand, ownBytes, parallelism.region));
  });
  return result;
}

} // namespace

void packProducts(PassState &state) { replaceMaps(state, withPackedProducts); }

} // namespace looplift::transforms
