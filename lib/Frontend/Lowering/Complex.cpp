// Complex numbers, as objects of two reals. std::complex is built on them too.
#include "Frontend/Lowering/Lowering.h"

namespace looplift::frontend {

using namespace clang;
using ir::Op;

namespace {

QualType partType(QualType type) {
  const auto *complex = type->getAs<ComplexType>();
  return complex ? complex->getElementType() : type;
}

ir::Expr negated(const ir::Expr &value) { return ir::unary(Op::Negate, value); }
ir::Expr operator/(const ir::Expr &a, const ir::Expr &b) { return ir::binary(Op::Divide, a, b); }

ir::Expr math(const std::string &function, const std::vector<ir::Expr> &arguments) {
  const ir::Type type = arguments.front()->type;
  return ir::call(function + (type == ir::floatType ? "f" : ""), type, arguments);
}

/// A function of looplift/detail/complex.hpp.
ir::Expr helper(const std::string &function, const std::vector<ir::Expr> &arguments) {
  return ir::call("looplift::" + function, arguments.front()->type, arguments);
}

} // namespace

Place Lowering::partOf(Place complex, QualType type, bool imaginary) {
  complex.offset += imaginary ? layoutOf(partType(type)).bytes : 0;
  complex.inMember = true;
  complex.alone = false;
  return complex;
}

Lowering::Parts Lowering::partsOf(const Value &value, QualType type, QualType computed) {
  const ir::Type wanted = numberType(partType(computed));
  if (!wanted.isReal()) memory_.refuse("unsupported-type", "it uses complex integers");
  const auto held = [&](const Expr &part) {
    return memory_.freeze(ir::cast(part, wanted), "part");
  };
  if (value.number) return {held(value.number)};
  const auto part = [&](bool imaginary) {
    return held(load(partOf(value.place, type, imaginary), partType(type), "").number);
  };
  return {part(false), part(true)};
}

Lowering::Parts Lowering::partsOf(const clang::Expr &expr) {
  return partsOf(rvalue(expr), expr.getType(), expr.getType());
}

Lowering::Value Lowering::complexOf(const Parts &parts, QualType type, const void *key) {
  const Place place = addLocal("z", key, type, true);
  const Layout &layout = layoutOf(partType(type));
  memory_.initialise(partOf(place, type, false), layout, parts.real);
  memory_.initialise(partOf(place, type, true), layout, parts.imaginaryOrZero());
  return {.place = place};
}

Lowering::Parts Lowering::complexArithmetic(BinaryOperatorKind kind, const Parts &x,
                                            const Parts &y) {
  const auto &[a, b] = x;
  const auto &[c, d] = y;
  if (kind == BO_Add) return {a + c, b && d ? b + d : b ? b : d};
  if (kind == BO_Sub) return {a - c, b && d ? b - d : b ? b : negated(d)};
  if (kind == BO_Mul && !(b && d)) return {a * c, b ? b * c : a * d};
  if (!d) return {a / c, b / c};
  const bool isPlain = context_.getLangOpts().FastMath;
  if (kind == BO_Mul && isPlain) return {a * c - b * d, a * d + b * c};
  const Expr e = x.imaginaryOrZero();
  if (isPlain) {
    // Scaling the divisor keeps its square from overflowing.
    const Expr scale =
        memory_.freeze(math("fmax", {math("fabs", {c}), math("fabs", {d})}), "scale");
    const Expr p = memory_.freeze(c / scale, "part");
    const Expr q = memory_.freeze(d / scale, "part");
    const Expr norm = memory_.freeze(c * p + d * q, "norm");
    return {(a * p + e * q) / norm, (e * p - a * q) / norm};
  }
  const std::string operation = kind == BO_Mul ? "product" : "quotient";
  return {helper(operation + "Real", {a, e, c, d}), helper(operation + "Imaginary", {a, e, c, d})};
}

Lowering::Value Lowering::complexBinary(const BinaryOperator &operation) {
  const clang::Expr &left = *operation.getLHS();
  const Parts right = partsOf(*operation.getRHS());
  if (const auto *compound = dyn_cast<CompoundAssignOperator>(&operation)) {
    const QualType type = left.getType();
    const Place place = memory_.freeze(lvalue(left));
    const Parts result = complexArithmetic(
        BinaryOperator::getOpForCompoundAssignment(operation.getOpcode()),
        partsOf(load(place, type, ""), type, compound->getComputationResultType()), right);
    store(place, type,
          type->isAnyComplexType() ? complexOf(result, type, &operation) : Value{result.real});
    return operation.isGLValue() ? Value{.place = place} : load(place, type, "");
  }
  const Parts first = partsOf(left);
  if (!operation.isEqualityOp())
    return complexOf(complexArithmetic(operation.getOpcode(), first, right), operation.getType(),
                     &operation);
  const Expr same =
      ir::binary(Op::And, ir::binary(Op::Equal, first.real, right.real),
                 ir::binary(Op::Equal, first.imaginaryOrZero(), right.imaginaryOrZero()));
  return {ir::cast(operation.getOpcode() == BO_EQ ? same : ir::unary(Op::Not, same),
                   numberType(operation.getType()))};
}

std::optional<Lowering::Value> Lowering::complexFunction(const CallExpr &call,
                                                         llvm::StringRef name) {
  if (name == "complex")
    return complexOf({number(*call.getArg(0)), number(*call.getArg(1))}, call.getType(), &call);
  const auto is = [&](const std::string &wanted) { return name == wanted || name == wanted + "f"; };
  if (llvm::none_of(std::array{"creal", "cimag", "cabs", "carg", "conj", "cexp"}, is))
    return std::nullopt;
  const auto [a, b] = partsOf(*call.getArg(0));
  if (is("creal") || is("cimag")) return Value{is("creal") ? a : b};
  if (is("cabs") || is("carg"))
    return Value{is("cabs") ? math("hypot", {a, b}) : math("atan2", {b, a})};
  if (is("conj")) return complexOf({a, negated(b)}, call.getType(), &call);
  const Expr size = memory_.freeze(math("exp", {a}), "size");
  return complexOf(
      {helper("exponentialReal", {a, b, size}), helper("exponentialImaginary", {a, b, size})},
      call.getType(), &call);
}

std::optional<Lowering::Value> Lowering::evaluateComplex(const clang::Expr &expr) {
  const QualType type = expr.getType();
  const auto isComplex = [](const Stmt *part) {
    return isa_and_nonnull<clang::Expr>(part) &&
           cast<clang::Expr>(part)->getType()->isAnyComplexType();
  };
  if (!isComplex(&expr) && llvm::none_of(expr.children(), isComplex)) return std::nullopt;
  if (const auto *literal = dyn_cast<ImaginaryLiteral>(&expr)) {
    const Expr value = number(*literal->getSubExpr());
    return complexOf({ir::number(0, value->type), value}, type, &expr);
  }
  if (const auto *list = dyn_cast<InitListExpr>(&expr);
      list && isComplex(list) && list->getNumInits() == 2)
    return complexOf({number(*list->getInit(0)), number(*list->getInit(1))}, type, &expr);
  if (const auto *operation = dyn_cast<BinaryOperator>(&expr);
      operation && !operation->isLogicalOp() && !operation->isCommaOp() &&
      operation->getOpcode() != BO_Assign)
    return complexBinary(*operation);
  if (const auto *call = dyn_cast<CallExpr>(&expr); call && call->getBuiltinCallee() != 0) {
    llvm::StringRef name = call->getDirectCallee()->getName();
    name.consume_front("__builtin_");
    return complexFunction(*call, name);
  }
  if (const auto *operation = dyn_cast<UnaryOperator>(&expr)) {
    const clang::Expr &operand = *operation->getSubExpr();
    const UnaryOperatorKind kind = operation->getOpcode();
    if (kind == UO_Real || kind == UO_Imag) {
      const Place part = partOf(evaluate(operand).place, operand.getType(), kind == UO_Imag);
      return expr.isGLValue() ? Value{.place = part} : load(part, type, "");
    }
    if (operation->isIncrementDecrementOp()) unsupported(expr);
    if (kind != UO_Minus && kind != UO_Not) return std::nullopt;
    const auto [a, b] = partsOf(operand);
    return complexOf({kind == UO_Minus ? negated(a) : a, negated(b)}, type, &expr);
  }
  const auto *conversion = dyn_cast<CastExpr>(&expr);
  if (!conversion || !llvm::is_contained({CK_FloatingRealToComplex, CK_FloatingComplexCast,
                                          CK_FloatingComplexToReal},
                                         conversion->getCastKind()))
    return std::nullopt;
  const clang::Expr &operand = *conversion->getSubExpr();
  const Parts parts = partsOf(rvalue(operand), operand.getType(), type);
  return isComplex(&expr) ? complexOf(parts, type, &expr) : Value{parts.real};
}

} // namespace looplift::frontend
