// Complex numbers. std::complex is built on them too.
#include "Frontend/Lowering/Lowering.h"

namespace looplift::frontend {

using namespace clang;
using ir::Op;

Lowering::Value Lowering::partOf(const UnaryOperator &operation) {
  const clang::Expr &operand = *operation.getSubExpr();
  if (!numberType(operand.getType()).isComplex()) unsupported(operation);
  const bool isFirst = operation.getOpcode() == UO_Real;
  if (operation.isPRValue())
    return {ir::unary(isFirst ? Op::RealPart : Op::ImaginaryPart, number(operand))};
  Place part = lvalue(operand);
  part.offset += isFirst ? 0 : layoutOf(operation.getType()).bytes;
  return {.place = part};
}

/// A real operand has no imaginary part, rather than one of +0.
ir::Expr Lowering::complexArithmetic(Op op, const Expr &left, const Expr &right) {
  const ir::Type type = (left->type.isComplex() ? left : right)->type;
  const auto operand = [&](const Expr &value, bool staysReal, double zero) {
    if (value->type.isComplex()) return ir::cast(value, type);
    const Expr part = ir::cast(value, type.part());
    return staysReal ? part : ir::binary(Op::Complex, part, ir::real(zero, type.part()));
  };
  return ir::binary(
      op, operand(left, op == Op::Multiply, op == Op::Divide ? 0.0 : -0.0),
      operand(right, op == Op::Multiply || op == Op::Divide, op == Op::Add ? -0.0 : 0.0));
}

std::optional<Lowering::Value> Lowering::complexFunction(const CallExpr &call,
                                                         llvm::StringRef name) {
  if (name == "complex")
    return Value{ir::binary(Op::Complex, number(*call.getArg(0)), number(*call.getArg(1)))};
  const auto is = [&](const std::string &wanted) { return name == wanted || name == wanted + "f"; };
  if (llvm::none_of(std::array{"creal", "cimag", "cabs", "carg", "conj", "cexp"}, is))
    return std::nullopt;
  const Expr z = number(*call.getArg(0));
  if (is("creal") || is("cimag"))
    return Value{ir::unary(is("creal") ? Op::RealPart : Op::ImaginaryPart, z)};
  if (is("conj")) return Value{ir::unary(Op::Complement, z)};
  return Value{ir::call("looplift::" + name.take_front(4).str(), numberType(call.getType()), {z})};
}

} // namespace looplift::frontend
