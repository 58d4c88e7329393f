// The copy that each thread has of a reduction's variable, and how it joins the original.
#include "Analysis/Updates.h"
#include "Frontend/Lowering/Lowering.h"

namespace looplift::frontend {

using namespace clang;

namespace {

enum Parameter { Out, In, Original };
enum Statement { Declaration, Initialisation, Combination };

const Stmt *statementOf(const FunctionDecl &combiner, Statement which) {
  return cast<CompoundStmt>(combiner.getBody())->body_begin()[which];
}

/// The initialiser looks at more of the original than its size.
bool readsOriginal(const FunctionDecl &combiner) {
  int reads = 0;
  walk(combiner.getBody(), [&](const Stmt &part) {
    const auto isOriginal = [&](const Expr *expr) {
      return variableOf(expr) == combiner.getParamDecl(Original);
    };
    if (const auto *name = dyn_cast<DeclRefExpr>(&part); name && isOriginal(name)) ++reads;
    if (const auto *member = dyn_cast<MemberExpr>(&part);
        member && isOriginal(member->getBase()) &&
        member->getMemberDecl()->getNameAsString() == "size" &&
        member->getMemberDecl()->getDeclContext()->getEnclosingNamespaceContext()->isStdNamespace())
      --reads;
  });
  return reads > 0;
}

} // namespace

const FunctionDecl &Lowering::combinerOf(const Annotation::DeclaredReduction &reduction) {
  for (const FunctionDecl *each : source_.reductions)
    if (sourceKey(each->getLocation(), context_.getSourceManager()) == reduction.declaration &&
        context_.hasSameUnqualifiedType(each->getParamDecl(Out)->getType(),
                                        reduction.variable.type()))
      return *each;
  memory_.refuse("unsupported-clause",
                 "the reduction of '" + reduction.variable.name() + "' cannot be read",
                 "declare it at file scope, for the variable's own type");
}

/// What the initialisers see: the values before any thread has finished.
std::vector<Place> Lowering::originalsOf(const Annotation &annotation) {
  std::vector<Place> originals;
  for (const Annotation::DeclaredReduction &reduction : annotation.declaredReductions) {
    const Listed &variable = reduction.variable;
    originals.push_back(lvalue(*variable.use));
    if (!readsOriginal(combinerOf(reduction))) continue;
    if (!variable.type().isTriviallyCopyableType(context_))
      memory_.refuse("unsupported-clause",
                     "the copies of '" + variable.name() + "' start from its contents");
    originals.back() =
        addLocal(variable.name() + "_before", combinerOf(reduction).getParamDecl(Original),
                 variable.type(), false);
    store(originals.back(), variable.type(), rvalue(*variable.use));
  }
  return originals;
}

/// These two return the merge.
Lowering::Action Lowering::copyToReduce(const Annotation::Reduction &reduction) {
  const Listed &variable = reduction.variable;
  const QualType type = variable.type();
  if (!type->isRealType() || layoutOf(type).type.isHalf())
    memory_.refuse("unsupported-clause",
                   "the type of '" + variable.name() + "' cannot be reduced here");
  const Place original = lvalue(*variable.use);
  const Place own = frame().variables[variable.declaration] = privateCopy(variable, true);
  store(own, type, {analysis::identityOf(reduction.combine, numberType(type))});
  return [=, this, combine = reduction.combine] {
    store(
        original, type,
        {analysis::combined(combine, load(original, type, "").number, load(own, type, "").number)});
    auto &merge = memory_.block->back().to<ir::Store>();
    merge.atomic = merge.target.is(ir::Op::Element);
  };
}

Lowering::Action Lowering::copyToReduce(const Annotation::DeclaredReduction &reduction,
                                        const Place &start) {
  const FunctionDecl &combiner = combinerOf(reduction);
  const Place original = lvalue(*reduction.variable.use);
  frames_.push_back(
      {.function = &combiner, .variables = {{combiner.getParamDecl(Original), start}}});
  lowerPlainly(*statementOf(combiner, Declaration), {});
  withCleanups([&] { lowerPlainly(*statementOf(combiner, Initialisation), {}); });
  const Place own =
      variable(*cast<VarDecl>(cast<DeclStmt>(statementOf(combiner, Declaration))->getSingleDecl()));
  frames_.pop_back();
  frame().variables[reduction.variable.declaration] = own;
  return [=, this, &combiner] {
    frames_.push_back(
        {.function = &combiner,
         .variables = {{combiner.getParamDecl(Out), original}, {combiner.getParamDecl(In), own}}});
    lowerCritical(*statementOf(combiner, Combination), {});
    frames_.pop_back();
  };
}

} // namespace looplift::frontend
