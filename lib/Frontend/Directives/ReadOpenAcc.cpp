#include "Frontend/Directives/ClauseReader.h"
#include "Frontend/Source/SourceUses.h"

namespace looplift::frontend {

using namespace clang;
using ClauseKind = OpenACCClauseKind;

namespace {

ir::Combine combineOf(OpenACCReductionOperator operation) {
  using enum OpenACCReductionOperator;
  static const std::map<OpenACCReductionOperator, ir::Combine> operators = {
      {Addition, ir::Combine::Sum},
      {Multiplication, ir::Combine::Product},
      {Max, ir::Combine::Max},
      {Min, ir::Combine::Min},
      {BitwiseAnd, ir::Combine::BitAnd},
      {BitwiseOr, ir::Combine::BitOr},
      {BitwiseXOr, ir::Combine::BitXor},
      {And, ir::Combine::And},
      {Or, ir::Combine::Or}};
  return operators.at(operation);
}

void addRoots(const OpenACCClause &clause, SourceKeys &keys) {
  for (const Expr *item : cast<OpenACCClauseWithVarList>(clause).getVarList())
    if (const ValueDecl *root = rootOf(*item)) keys.insert(sourceKey(*root));
}

void readClause(const OpenACCClause &clause, ClauseReader &reader) {
  Construct &construct = reader.construct;
  const auto addCopies = [&](SourceKeys &keys) {
    for (const Expr *item : cast<OpenACCClauseWithVarList>(clause).getVarList()) {
      const bool isSection =
          !construct.binding && isa<ArraySectionExpr>(item->IgnoreParenImpCasts());
      (isSection ? construct.sections : keys).insert(reader.variableOf(*item, isSection));
    }
  };
  switch (clause.getClauseKind()) {
  case ClauseKind::Private: return addCopies(construct.privates);
  case ClauseKind::FirstPrivate: return addCopies(construct.firstPrivates);
  case ClauseKind::Reduction: {
    const auto &reduction = cast<OpenACCReductionClause>(clause);
    // GCC runs OpenACC on the host as one gang, which works on the variable itself.
    for (const Expr *item : reduction.getVarList())
      construct.reductions.push_back(
          {reader.variableOf(*item, true), combineOf(reduction.getReductionOp()), false});
    break;
  }
  case ClauseKind::If:
    return reader.requireCondition(*cast<OpenACCIfClause>(clause).getConditionExpr());
  case ClauseKind::Self: {
    const auto &self = cast<OpenACCSelfClause>(clause);
    if (!self.isConditionExprClause()) break;
    if (self.hasConditionExpr()) return reader.requireCondition(*self.getConditionExpr(), true);
    construct.promise.withheld = true;
    break;
  }
  case ClauseKind::NumGangs:
    construct.promise.withheld |=
        llvm::all_of(cast<OpenACCNumGangsClause>(clause).getIntExprs(),
                     [&](const Expr *count) { return reader.valueOf(count) == 1; });
    break;
  case ClauseKind::Collapse:
    construct.loops = static_cast<int>(
        reader.valueOf(cast<OpenACCCollapseClause>(clause).getLoopCount()).value_or(1));
    break;
  case ClauseKind::Tile:
    construct.loops = static_cast<int>(cast<OpenACCTileClause>(clause).getSizeExprs().size());
    break;
  case ClauseKind::Independent: construct.isParallelLoop |= clause.getBeginLoc().isValid(); break;
  case ClauseKind::Seq:
  case ClauseKind::Auto: construct.isAccLoop &= clause.getBeginLoc().isInvalid(); break;
  case ClauseKind::DevicePtr: return addRoots(clause, construct.devicePointers);
  case ClauseKind::UseDevice: return addRoots(clause, construct.usedOnDevice);
  default:
    if (treatmentOf(clause.getClauseKind()).kind == Treatment::Kind::Refused)
      reader.object("the clause '" + nameOf(clause.getClauseKind()) + "' is not supported");
  }
}

/// In `parallel` and `serial`, a scalar is firstprivate unless a clause in sight names it.
void addImplicitCopies(const OpenACCConstructStmt &directive, llvm::ArrayRef<const Stmt *> around,
                       SourceKeys named, Construct &construct) {
  const auto addNamed = [&](const Stmt &statement, bool onlyReductions) {
    if (const auto *other = dyn_cast<OpenACCConstructStmt>(&statement))
      for (const OpenACCClause *clause : other->clauses())
        if (isa<OpenACCClauseWithVarList>(clause) &&
            (!onlyReductions || isa<OpenACCReductionClause>(clause)))
          addRoots(*clause, named);
  };
  addNamed(directive, false);
  for (const Stmt *outer : around) addNamed(*outer, false);
  walk(&directive, [&](const Stmt &part) { addNamed(part, true); });
  walk(&directive, [&](const Stmt &part) {
    const auto *reference = dyn_cast<DeclRefExpr>(&part);
    const VarDecl *variable = reference ? variableOf(reference) : nullptr;
    if (variable && variable->getType()->isScalarType() && !named.contains(sourceKey(*variable)))
      construct.firstPrivates.insert(sourceKey(*variable));
  });
}

} // namespace

void readOpenAcc(const OpenACCConstructStmt &directive, llvm::ArrayRef<const Stmt *> around,
                 const SourceKeys &declared, ClauseReader &reader) {
  using enum OpenACCDirectiveKind;
  Construct &construct = reader.construct;
  const OpenACCDirectiveKind kind = directive.getDirectiveKind();
  construct.name = "acc " + nameOf(kind);
  construct.treatment = kind == HostData ? Treatment::Kind::OnHost : treatmentOf(kind).kind;
  construct.standsAlone = construct.treatment == Treatment::Kind::Hint && kind != Data;
  construct.isAccParallel = kind == Parallel || kind == ParallelLoop;
  construct.isAccSerial = kind == Serial || kind == SerialLoop;
  construct.isAccCompute = isa<OpenACCComputeConstruct, OpenACCCombinedConstruct>(directive);
  construct.isAccLoop = isa<OpenACCLoopConstruct, OpenACCCombinedConstruct>(directive);
  construct.loops = construct.isAccLoop ? 1 : 0;
  if (const auto *atomic = dyn_cast<OpenACCAtomicConstruct>(&directive)) {
    construct.isAtomic = true;
    construct.captures = atomic->getAtomicKind() == OpenACCAtomicKind::Capture;
  }
  for (const OpenACCClause *clause : directive.clauses()) {
    readClause(*clause, reader);
    for (const Stmt *operand : clause->children())
      reader.checkExpression(operand, nameOf(clause->getClauseKind()));
  }
  // Clauses for one type of device may contradict those for another.
  construct.isParallelLoop &= construct.isAccLoop;
  if (construct.binding && (construct.isAccParallel || construct.isAccSerial))
    addImplicitCopies(directive, around, declared, construct);
}

} // namespace looplift::frontend
