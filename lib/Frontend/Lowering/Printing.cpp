// Code that needs the host: printing, throwing and ending the program, and in a general region
// whatever else cannot be lowered.
#include "Frontend/Lowering/Lowering.h"

#include <clang/Basic/Builtins.h>
#include <llvm/Support/Regex.h>

namespace looplift::frontend {

using namespace clang;

namespace {

bool isFatal(const Expr &expr) {
  const auto *call = dyn_cast<CallExpr>(&expr);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (!callee) return isa<CXXThrowExpr>(expr);
  return (callee->isNoReturn() && callee->getBuiltinID() != Builtin::BI__builtin_unreachable) ||
         (callee->getIdentifier() && callee->getName() == "MPI_Abort");
}

/// The name of the C library's function that an expression prints with, or empty.
StringRef printerOf(const Expr &expr) {
  const auto *call = dyn_cast<CallExpr>(&expr);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  const StringRef name = callee && callee->getIdentifier() ? callee->getName() : "";
  return llvm::is_contained({"printf", "fprintf", "__printf_chk", "__fprintf_chk", "puts", "fputs",
                             "putchar", "perror", "fflush"},
                            name)
             ? name
             : "";
}

bool writesToStream(const Expr &expr) {
  const RecordDecl *result = expr.getType()->getAsRecordDecl();
  return isa<CallExpr>(expr) && result && result->isInStdNamespace() &&
         result->getName() == "basic_ostream";
}

} // namespace

void Lowering::needHost(unsigned line) {
  memory_.call("needHost", {ir::integer(line, ir::intType)});
}

bool Lowering::orNeedHost(const Action &action) {
  const std::size_t frames = frames_.size();
  const std::size_t cleanups = cleanups_.size();
  const int orderings = orderings_;
  try {
    action();
    return true;
  } catch (const ir::Refusal &refusal) {
    if (!memory_.isGeneral() || !conditional_ || refusal.kind == ir::Refusal::Kind::TooComplex ||
        refusal.kind == ir::Refusal::Kind::NeedsThreads || refusal.name == "turned-off")
      throw;
    frames_.resize(frames);
    cleanups_.resize(cleanups);
    orderings_ = orderings;
    needHost(refusal.cause.line);
    if (std::ranges::count(region_->remarks, refusal.cause, &Remark::location) == 0)
      region_->note("guard", refusal.cause,
                    "the host runs the whole loop if an iteration gets here, because " +
                        refusal.message);
    return false;
  }
}

std::optional<Lowering::Value> Lowering::bailOut(const clang::Expr &expr) {
  const StringRef printer = printerOf(expr);
  if (printer.empty() && !isFatal(expr) && !writesToStream(expr)) return std::nullopt;
  const auto type = layouts_.numberType(expr.getType());
  Value result{type ? ir::number(0, *type) : Expr(), {.unknown = true}};
  if (memory_.isGeneral() && &expr == discarded_ && !printer.empty() &&
      print(cast<CallExpr>(expr), printer))
    return result;
  if (!conditional_)
    memory_.refuse("input-output", "it prints, throws or ends the program",
                   "move that out of the loop, or put it under a condition that seldom holds");
  // A message before the end of the program needs no kernel that can print.
  if (isFatal(expr) && printsIn_ == memory_.block) --prints_, printsIn_ = nullptr;
  if (!printer.empty() && std::exchange(printsIn_, memory_.block) != memory_.block) ++prints_;
  memory_.isGeneral() ? needHost(0) : memory_.bailOut();
  return result;
}

/// Each conversion is a record of its own, which the launcher prints.
bool Lowering::print(const CallExpr &call, StringRef name) {
  Arguments arguments(call.getArgs(), call.getNumArgs());
  if (name == "perror" ||
      call.getDirectCallee()->hasBody() != (name == "putchar" && call.getDirectCallee()->hasBody()))
    return false;
  const clang::Expr *file = nullptr;
  if (name == "fputs")
    file = arguments.consume_back();
  else if (name.contains("fprintf") || name == "fflush")
    file = arguments.consume_front();
  if (name.ends_with("_chk")) arguments = arguments.drop_front();
  StringRef format = name == "puts"      ? "%s\n"
                     : name == "fputs"   ? "%s"
                     : name == "putchar" ? "%c"
                                         : "";
  if (name.contains("printf")) {
    const auto *literal = dyn_cast<StringLiteral>(arguments.consume_front()->IgnoreParenImpCasts());
    if (!literal) return false;
    format = literal->getString().take_until([](char letter) { return letter == 0; });
  }

  static const llvm::Regex piece(
      "^([^%]|%%)*(%[-+ #0]*[0-9]*(\\.[0-9]*)?(hh|h|ll|l|z|j|t)?([diouxXcfFeEgGaAs]))?([^%]|%%)*");
  std::vector<std::pair<StringRef, char>> pieces;
  std::size_t values = 0;
  do {
    llvm::SmallVector<StringRef> parts;
    if (!piece.match(format, &parts) || (parts[0].empty() && !format.empty()) ||
        parts[2].ends_with("ls"))
      return false;
    pieces.emplace_back(parts[0], parts[5].empty() ? 0 : parts[5].front());
    format = format.drop_front(parts[0].size());
    if (parts[5].empty()) continue;
    if (values == arguments.size()) return false;
    const QualType type = arguments[values++]->getType();
    if (parts[5] == "s" ? !type->isPointerType()
                        : !layouts_.numberType(type) ||
                              type->isIntegerType() != StringRef("diouxXc").contains(parts[5]))
      return false;
  } while (!format.empty());
  if (values != arguments.size()) return false;

  const Expr stream =
      file ? memory_.freeze(memory_.addressOf(pointer(*file)), "stream") : ir::integer(0);
  std::vector<Expr> evaluated;
  for (const clang::Expr *argument : arguments) {
    const Value value = rvalue(*argument);
    const ir::Type type = !value.number                   ? ir::longType
                          : value.number->type.isReal()   ? ir::doubleType
                          : value.number->type.bytes == 8 ? ir::longType
                                                          : ir::intType;
    evaluated.push_back(memory_.freeze(value.number ? ir::convert(value.number, type)
                                                    : memory_.addressOf(value.place),
                                       "printed"));
  }
  auto next = evaluated.begin();
  for (const auto &[text, conversion] : pieces) {
    std::vector passed = {stream, memory_.addressOf(constantText(text, context_.CharTy))};
    if (conversion != 0) passed.push_back(*next++);
    memory_.call(name == "fflush"    ? "printNow"
                 : conversion == 's' ? "printString"
                                     : "print",
                 std::move(passed));
  }
  return true;
}

} // namespace looplift::frontend
