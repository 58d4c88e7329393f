// The two bytes of `syscall` also occur within other instructions. They count only if a run of
// plain moves, which sets the call's number, ends just before them.
#include "boundary/patching/RawSystemCalls.h"

#include "boundary/patching/SystemCallTable.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace looplift::boundary {
namespace {

using Code = std::span<const unsigned char>;
constexpr long unknownNumber = -1;

struct Move {
  std::size_t length;
  /// What it puts in rax, if that is its target.
  std::optional<long> number;
};

long immediateAt(Code code, std::size_t at) {
  std::int32_t value = 0;
  if (at + sizeof value <= code.size()) std::memcpy(&value, &code[at], sizeof value);
  return value;
}

/// The bytes of a ModRM operand.
std::size_t operandLength(Code operand) {
  const int mode = operand[0] >> 6;
  const int base = operand[0] & 7;
  if (mode == 3) return 1;
  const bool hasIndex = base == 4;
  const bool isAbsolute =
      mode == 0 && (base == 5 || (hasIndex && operand.size() > 1 && (operand[1] & 7) == 5));
  return 1 + (hasIndex ? 1 : 0) + (mode == 1 ? 1 : mode == 2 || isAbsolute ? 4 : 0);
}

/// Decodes mov, movsxd, lea, xor, add, sub or nop.
std::optional<Move> decode(Code code) {
  const std::size_t prefixes = (code[0] & 0xf0) == 0x40 ? 1 : 0;
  const int rex = prefixes != 0 ? code[0] : 0;
  if (code.size() <= prefixes) return std::nullopt;
  const int opcode = code[prefixes];
  if (opcode == 0x90) return Move{prefixes + 1, std::nullopt};
  if ((opcode & 0xf8) == 0xb8)
    return Move{prefixes + ((rex & 8) != 0 ? 9 : 5),
                opcode == 0xb8 && (rex & 1) == 0 ? std::optional(immediateAt(code, prefixes + 1))
                                                 : std::nullopt};
  const bool intoOperand = opcode == 0x89 || opcode == 0x31 || opcode == 0x01 || opcode == 0x29;
  const bool intoRegister = opcode == 0x8b || opcode == 0x8d || opcode == 0x63 || opcode == 0x33;
  if (code.size() <= prefixes + 1 || (!intoOperand && !intoRegister && opcode != 0xc7))
    return std::nullopt;
  const int operand = code[prefixes + 1];
  const std::size_t length = prefixes + 1 + operandLength(code.subspan(prefixes + 1));
  const bool setsNumber = intoRegister ? (operand & 0x38) == 0 && (rex & 4) == 0
                                       : (operand & 0xc7) == 0xc0 && (rex & 1) == 0;
  const bool zeroes = (opcode == 0x31 || opcode == 0x33) && operand == 0xc0 && (rex & 5) == 0;
  const long number = opcode == 0xc7 ? immediateAt(code, length) : zeroes ? 0 : unknownNumber;
  return Move{length + (opcode == 0xc7 ? 4 : 0), setsNumber ? std::optional(number) : std::nullopt};
}

/// The number that is in rax at the end, if the code is a run of moves that sets it.
std::optional<long> numberAfter(Code code) {
  std::optional<long> number;
  while (!code.empty()) {
    const std::optional<Move> move = decode(code);
    if (!move || move->length > code.size()) return std::nullopt;
    if (move->number) number = move->number;
    code = code.subspan(move->length);
  }
  return number;
}

/// The bytes lie in the distance of a call, a jump or an operand that is relative to the code.
bool isInDisplacement(Code code, std::size_t at, std::size_t objectBytes) {
  // No real instruction starts with a zero.
  if (code[at + 2] == 0) return true;
  // As its upper half they lead 85 MB away, which only an object with large globals has room for.
  if (at >= 3 && (code[at - 3] & 0xc7) == 0x05 &&
      static_cast<std::size_t>(immediateAt(code, at - 2)) < objectBytes)
    return true;
  constexpr long farthest = 1 << 27;
  for (std::size_t first = std::max<std::size_t>(at - 1, 2); first <= at; ++first) {
    const int before = code[first - 1];
    const bool leads = before == 0xe8 || before == 0xe9 || (before & 0xc7) == 0x05 ||
                       (code[first - 2] == 0x0f && (before & 0xf0) == 0x80);
    if (leads && first + 4 <= code.size() && std::abs(immediateAt(code, first)) < farthest)
      return true;
  }
  return false;
}

} // namespace

bool hasRawSystemCall(Code code, std::size_t objectBytes) {
  constexpr std::size_t longestRun = 64;
  for (std::size_t at = 1; at + 2 < code.size(); ++at) {
    const void *found = std::memchr(&code[at + 1], 0x05, code.size() - at - 2);
    if (!found) return false;
    at = static_cast<const unsigned char *>(found) - code.data() - 1;
    if (code[at] != 0x0f || isInDisplacement(code, at, objectBytes)) continue;
    // Longer runs are less likely to start within an instruction, so they speak first.
    for (std::size_t length = std::min(at, longestRun); length > 0; --length)
      if (const std::optional<long> number = numberAfter(code.subspan(at - length, length))) {
        if (*number == unknownNumber ||
            (!systemCallName(*number).empty() && movesData(signatureOf(*number))))
          return true;
        break;
      }
  }
  return false;
}

} // namespace looplift::boundary
