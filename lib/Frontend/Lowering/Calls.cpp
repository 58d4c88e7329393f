// Calls: the math library by name, and every other function by inlining its body.
#include "Frontend/Lowering/Lowering.h"

#include <clang/Basic/Builtins.h>
#include <llvm/Support/SaveAndRestore.h>

namespace looplift::frontend {

using namespace clang;

namespace {

/// Functions that CUDA has under the same name, in double and, with an `f`, in float.
bool isMathFunction(llvm::StringRef name) {
  static const std::set<llvm::StringRef> names = {
      "acos",      "acosh",    "asin",  "asinh",  "atan",   "atan2",     "atanh",     "cbrt",
      "ceil",      "copysign", "cos",   "cosh",   "erf",    "erfc",      "exp",       "exp2",
      "expm1",     "fabs",     "fdim",  "floor",  "fma",    "fmax",      "fmin",      "fmod",
      "hypot",     "ilogb",    "ldexp", "lgamma", "llrint", "llround",   "log",       "log10",
      "log1p",     "log2",     "logb",  "lrint",  "lround", "nearbyint", "nextafter", "pow",
      "remainder", "rint",     "round", "scalbn", "sin",    "sinh",      "sqrt",      "tan",
      "tanh",      "tgamma",   "trunc"};
  return names.contains(name) || (name.consume_back("f") && names.contains(name));
}

/// It prints, throws or ends the program.
bool needsHost(const Expr &expr) {
  const auto *call = dyn_cast<CallExpr>(&expr);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (!callee) return isa<CXXThrowExpr>(expr);
  if (callee->isNoReturn()) return callee->getBuiltinID() != Builtin::BI__builtin_unreachable;
  const RecordDecl *result = expr.getType()->getAsRecordDecl();
  return (result && result->isInStdNamespace() && result->getName() == "basic_ostream") ||
         (callee->getIdentifier() &&
          llvm::is_contained({"printf", "fprintf", "__printf_chk", "__fprintf_chk", "puts", "fputs",
                              "putchar", "perror", "fflush", "MPI_Abort"},
                             callee->getName()));
}

ir::Expr isNegative(const ir::Expr &value) {
  return ir::binary(ir::Op::Less, value, ir::number(0, value->type));
}

/// Functions of one number that the IR can spell out. Null for others.
ir::Expr spellOut(llvm::StringRef name, const ir::Expr &value) {
  const auto test = [&](const char *function) { return ir::call(function, ir::boolType, {value}); };
  if (llvm::is_contained({"abs", "labs", "llabs"}, name))
    return ir::select(isNegative(value), ir::unary(ir::Op::Negate, value), value);
  if (llvm::is_contained({"signbit", "signbitf"}, name))
    return isNegative(ir::call("copysign", ir::doubleType,
                               {ir::real(1, ir::doubleType), ir::cast(value, ir::doubleType)}));
  if (name == "isnan") return test("looplift::isNan");
  if (name == "isinf") return test("looplift::isInfinite");
  if (name == "isinf_sign")
    return ir::select(test("looplift::isInfinite"),
                      ir::select(isNegative(value), ir::integer(-1), ir::integer(1)),
                      ir::integer(0));
  if (name == "isfinite")
    return ir::unary(ir::Op::Not,
                     ir::binary(ir::Op::Or, test("looplift::isNan"), test("looplift::isInfinite")));
  const ir::Expr one = ir::number(1, value->type);
  if (llvm::is_contained({"ctz", "ctzl", "ctzll"}, name))
    return ir::call(
        "looplift::countOnes", ir::intType,
        {ir::binary(ir::Op::BitAnd, ir::unary(ir::Op::Complement, value), value - one)});
  if (llvm::is_contained({"popcount", "popcountl", "popcountll"}, name))
    return ir::call("looplift::countOnes", ir::intType, {value});
  return {};
}

} // namespace

bool maySetErrno(llvm::StringRef function) {
  const auto isExact = [](llvm::StringRef name) {
    return llvm::is_contained({"ceil", "copysign", "fabs", "floor", "fmax", "fmin", "nearbyint",
                               "rint", "round", "trunc"},
                              name);
  };
  return isMathFunction(function) && !isExact(function) && !isExact(function.drop_back());
}

std::optional<Lowering::Value> Lowering::builtin(const FunctionDecl &callee, const CallExpr &call) {
  switch (callee.getBuiltinID()) {
  case Builtin::BImove:
  case Builtin::BIforward:
  case Builtin::BIas_const:
  case Builtin::BIaddressof:
  case Builtin::BI__addressof:
  case Builtin::BI__builtin_addressof: return Value{.place = lvalue(*call.getArg(0))};
  case Builtin::BI__builtin_expect:
  case Builtin::BI__builtin_assume_aligned:
  case Builtin::BI__builtin_launder: return rvalue(*call.getArg(0));
  case Builtin::BI__builtin_constant_p: return Value{ir::integer(0, ir::intType)};
  case Builtin::BImemset:
  case Builtin::BI__builtin_memset:
  case Builtin::BImemcpy:
  case Builtin::BI__builtin_memcpy: return fillOrCopy(call);
  case Builtin::BI__builtin_prefetch:
  case Builtin::BI__builtin_assume:
  case Builtin::BI__builtin_unreachable: return Value{};
  default: break;
  }
  // As plain choices, these two can stand in a loop's bound.
  if (callee.isInStdNamespace() && callee.getIdentifier() &&
      llvm::is_contained({"min", "max"}, callee.getName()) && call.getNumArgs() == 2 &&
      layouts_.numberType(call.getType())) {
    const Expr first = memory_.freeze(number(*call.getArg(0)), "first");
    const Expr second = memory_.freeze(number(*call.getArg(1)), "second");
    const bool least = callee.getName() == "min";
    return Value{ir::select(
        ir::binary(ir::Op::Less, least ? second : first, least ? first : second), second, first)};
  }
  if (!callee.getIdentifier() || callee.hasBody()) return std::nullopt;
  llvm::StringRef name = callee.getName();
  name.consume_front("__builtin_");
  // Under -fno-builtin, the C library's functions are known by their header.
  const bool isDeclaredByLibrary =
      callee.isExternC() && (isMathFunction(name) || name.ends_with("abs")) &&
      context_.getSourceManager().isInSystemHeader(callee.getFirstDecl()->getLocation());
  if (callee.getBuiltinID() == 0 && !isDeclaredByLibrary) return std::nullopt;
  const auto isNumber = [&](const clang::Expr *argument) {
    return layouts_.numberType(argument->getType()).has_value();
  };
  if (call.getNumArgs() == 0 || !llvm::all_of(call.arguments(), isNumber) || !isNumber(&call))
    return std::nullopt;
  if (const auto value = complexFunction(call, name)) return value;
  std::vector<Expr> arguments;
  for (const clang::Expr *argument : call.arguments()) arguments.push_back(number(*argument));
  at(call.getExprLoc());
  const ir::Type type = numberType(call.getType());
  if (isMathFunction(name)) return Value{ir::call(name.str(), type, arguments)};
  if (const Expr result = spellOut(name, arguments.front())) return Value{ir::cast(result, type)};
  return std::nullopt;
}

std::optional<Lowering::Value> Lowering::bailOut(const clang::Expr &expr) {
  if (!needsHost(expr)) return std::nullopt;
  if (!conditional_)
    memory_.refuse("input-output", "it prints, throws or ends the program",
                   "move that out of the loop, or put it under a condition that seldom holds");
  memory_.bailOut();
  const auto type = layouts_.numberType(expr.getType());
  return Value{type ? ir::number(0, *type) : Expr(), {.unknown = true}};
}

Lowering::Value Lowering::evaluateCall(const CallExpr &call) {
  const FunctionDecl *callee = call.getDirectCallee();
  if (!callee)
    memory_.refuse("unknown-call", "it calls through a function pointer",
                   "call the function by name");
  if (const auto value = builtin(*callee, call)) return *value;

  llvm::ArrayRef<const clang::Expr *> arguments(call.getArgs(), call.getNumArgs());
  const auto *method = dyn_cast<CXXMethodDecl>(callee);
  if (!method || !method->isImplicitObjectMemberFunction())
    return inlineBody(enterFunction(*callee, arguments));

  const auto *memberCall = dyn_cast<CXXMemberCallExpr>(&call);
  const clang::Expr &receiver =
      memberCall ? *memberCall->getImplicitObjectArgument() : *arguments.front();
  if (!memberCall) arguments = arguments.drop_front();
  if (method->isVirtual()) {
    method = method->getDevirtualizedMethod(&receiver, false);
    if (method != callee)
      memory_.refuse("unknown-call",
                     "it calls the virtual function '" + callee->getNameAsString() + "'",
                     "mark the function or its class 'final'");
  }
  if (method->isTrivial() && method->getOverloadedOperator() == OO_Equal) {
    const Place from = lvalue(*arguments.front());
    const Place to = lvalue(receiver);
    copy(to, from, method->getFunctionObjectParameterType());
    return {.place = to};
  }
  const Place object =
      memory_.freeze(receiver.getType()->isPointerType() ? pointer(receiver) : lvalue(receiver));
  Frame inner = enterFunction(*method, arguments);
  if (method->getParent()->isLambda())
    bindCaptures(*method->getParent(), object, inner);
  else
    inner.variables[nullptr] = object;
  return inlineBody(std::move(inner));
}

void Lowering::bindCaptures(const CXXRecordDecl &closure, const Place &object, Frame &frame) {
  if (object.object && !object.object->array) {
    frame.variables.insert(object.object->captures.begin(), object.object->captures.end());
    if (!object.inMember || closure.capture_size() == 0) return;
  }
  // Compilers lay closures out as they like, so one from outside is understood only by its names.
  for (const LambdaCapture &captured : closure.captures())
    if (closure.getDeclContext() != &function_ || object.inMember ||
        !llvm::is_contained({LCK_ByRef, LCK_This}, captured.getCaptureKind()) ||
        (captured.capturesVariable() && captured.getCapturedVar()->isInitCapture()))
      memory_.refuse("unknown-call", "it calls a lambda whose captures cannot be reached",
                     "define the lambda in this function, and capture by reference");
}

Lowering::Frame Lowering::enterFunction(const FunctionDecl &callee,
                                        llvm::ArrayRef<const clang::Expr *> arguments) {
  constexpr std::size_t deepestInlining = 64;
  const std::string name = callee.getNameAsString();
  Frame inner;
  if (!callee.hasBody(inner.function) || inner.function->isVariadic() ||
      inner.function->getNumParams() != arguments.size())
    memory_.refuse("unknown-call",
                   "it calls '" + name + "', which has no body that a kernel can use",
                   "define it in this file or a header, or move the call out of the loop");
  if (inner.function->isWeak() || inner.function->isMultiVersion() ||
      source_.annotations.constructs.functionsWithVariants.contains(sourceKey(callee)))
    memory_.refuse("unknown-call", "it calls '" + name + "', which another function may replace",
                   "call a function that is not weak and has no variants");
  if (!llvm::is_contained(callees_, inner.function)) callees_.push_back(inner.function);
  if (frames_.size() > deepestInlining ||
      llvm::any_of(frames_, [&](const Frame &outer) { return outer.function == inner.function; }))
    memory_.refuse("recursion", "'" + name + "' is recursive, or calls go too deep");
  for (const auto [parameter, argument] : llvm::zip(inner.function->parameters(), arguments))
    bind(*parameter, *argument, inner);
  return inner;
}

Lowering::Value Lowering::inlineBody(Frame inner) {
  const llvm::SaveAndRestore location(location_);
  const llvm::SaveAndRestore collapsed(collapsed_, 0);
  const llvm::SaveAndRestore reductions(surroundings_.reductions, {});
  const llvm::SaveAndRestore scratch(surroundings_.scratch, {});
  const FunctionDecl &callee = *inner.function;
  const QualType type = callee.getReturnType();
  frames_.push_back(std::move(inner));
  for (const ParmVarDecl *parameter : callee.parameters()) noteRows(parameter->getType());

  // Most callees return once, at their end, and need neither a scope nor a variable.
  int returns = 0;
  walk(callee.getBody(),
       [&](const Stmt &statement) { returns += isa<ReturnStmt>(statement) ? 1 : 0; });
  const auto *body = dyn_cast<CompoundStmt>(callee.getBody());
  if (!body) unsupported(*callee.getBody());
  const auto *last = body->body_empty() ? nullptr : dyn_cast<ReturnStmt>(body->body_back());
  // A choice of const references to numbers, as std::max makes, is a choice of their values.
  const QualType named = type.getNonReferenceType();
  const bool byValue =
      !type->isReferenceType() || (named.isConstQualified() && layouts_.numberType(named));
  Value result;
  if (returns == 1 && last && !type->isVoidType()) {
    for (const Stmt *statement : llvm::drop_end(body->body())) lowerStatement(statement);
    result = type->isReferenceType() ? Value{.place = lvalue(*last->getRetValue())}
                                     : rvalue(*last->getRetValue());
    if (result.number)
      result.number = memory_.freeze(result.number, callee.getNameAsString());
    else
      result.place = memory_.freeze(result.place);
  } else {
    const std::size_t first = memory_.block->size();
    if (!type->isVoidType())
      frame().result =
          addLocal(callee.getNameAsString(), &callee, byValue ? named : context_.VoidPtrTy, true);
    scope(frame().jumps.returns, "returned", [&] { lowerStatement(body); });
    if (type->isReferenceType() && byValue) {
      result.place = frame().result;
      noteCopy(result.place, first);
    } else if (!type->isVoidType()) {
      result = load(frame().result, type, "");
    }
  }
  frames_.pop_back();
  return result;
}

void Lowering::lowerReturn(const ReturnStmt &statement) {
  if (frames_.size() == 1) memory_.refuse("early-exit", "it returns from inside the loop");
  const clang::Expr *value = statement.getRetValue();
  const Place result = frame().result;
  const QualType type = frame().function->getReturnType();
  if (value && !result.object)
    evaluate(*value);
  else if (value)
    initialise(result, result.object->element->isNumber() ? type.getNonReferenceType() : type,
               *value);
  leave(frame().jumps.returns);
}

} // namespace looplift::frontend
