// Bit-fields. They move byte by byte, since the bytes around one may belong to other threads.
#include "Frontend/Lowering/Lowering.h"

namespace looplift::frontend {

namespace {

constexpr ir::Type byte{ir::Type::Kind::Unsigned, 1};
constexpr ir::Type word{ir::Type::Kind::Unsigned, 8};

/// Where it starts in its first byte, and its width.
std::pair<long, long> bitsOf(const clang::FieldDecl &field, const Memory &memory) {
  const auto first = static_cast<long>(field.getASTContext().getFieldOffset(&field) % 8);
  const long width = field.getBitWidthValue();
  if (first + width > 64)
    memory.refuse("unsupported-type", "it uses a bit-field that spans nine bytes");
  return {first, width};
}

} // namespace

ir::Expr Lowering::loadBits(const Place &place) {
  const auto [first, width] = bitsOf(*place.bitField, memory_);
  Expr bits = ir::integer(0, word);
  Place next = place;
  for (long at = 0; at < first + width; at += 8, ++next.offset)
    bits = bits + ir::binary(ir::Op::ShiftLeft, ir::cast(memory_.byAddress(next, byte), word),
                             ir::integer(at));
  const bool isSigned = place.bitField->getType()->isSignedIntegerOrEnumerationType();
  const Expr atTop = ir::binary(ir::Op::ShiftLeft, bits, ir::integer(64 - first - width));
  return ir::binary(ir::Op::ShiftRight, isSigned ? ir::toLong(atTop) : atTop,
                    ir::integer(64 - width));
}

void Lowering::storeBits(const Place &place, const Expr &value) {
  const auto [first, width] = bitsOf(*place.bitField, memory_);
  const Expr bits = memory_.freeze(
      ir::binary(ir::Op::ShiftLeft, ir::convert(value, word), ir::integer(first)), "bits");
  Place next = memory_.at(memory_.freeze(memory_.addressOf(place), "at"));
  for (long at = 0; at < first + width; at += 8, ++next.offset) {
    const long mask = static_cast<long>(~0UL >> (64 - width) << first >> at & 0xff);
    const Expr kept = ir::binary(ir::Op::BitAnd, ir::cast(memory_.byAddress(next, byte), word),
                                 ir::integer(~mask, word));
    const Expr added =
        ir::binary(ir::Op::BitAnd, ir::binary(ir::Op::ShiftRight, bits, ir::integer(at)),
                   ir::integer(mask, word));
    memory_.store(next, {.type = byte}, ir::binary(ir::Op::BitOr, kept, added));
  }
}

} // namespace looplift::frontend
