#include "Frontend/Directives/ClauseReader.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/OpenMPClause.h>

namespace looplift::frontend {

using namespace clang;
using namespace llvm::omp;

namespace {

std::optional<ir::Combine> combineOf(const OMPReductionClause &clause) {
  using ir::Combine;
  static const std::map<OverloadedOperatorKind, Combine> operators = {
      {OO_Plus, Combine::Sum},   {OO_Minus, Combine::Sum},  {OO_Star, Combine::Product},
      {OO_Amp, Combine::BitAnd}, {OO_Pipe, Combine::BitOr}, {OO_Caret, Combine::BitXor},
      {OO_AmpAmp, Combine::And}, {OO_PipePipe, Combine::Or}};
  const DeclarationName name = clause.getNameInfo().getName();
  if (const auto found = operators.find(name.getCXXOverloadedOperator()); found != operators.end())
    return found->second;
  if (name.getAsString() == "min") return Combine::Min;
  if (name.getAsString() == "max") return Combine::Max;
  return std::nullopt;
}

void readLeaf(Directive leaf, Construct &construct) {
  switch (leaf) {
  case OMPD_target: construct.isTarget = true; break;
  case OMPD_teams: construct.startsTeams = true; break;
  case OMPD_parallel: construct.startsThreads = true; break;
  case OMPD_master:
  case OMPD_masked: construct.isMasked = true; break;
  case OMPD_distribute:
    construct.isParallelLoop = true;
    if (!construct.startsTeams) construct.sharing = Sharing::Teams;
    break;
  case OMPD_for:
    construct.isParallelLoop = true;
    if (!construct.startsThreads) construct.sharing = Sharing::Threads;
    [[fallthrough]];
  case OMPD_single:
  case OMPD_sections:
  case OMPD_scope: construct.endsInBarrier = !construct.startsThreads; break;
  case OMPD_taskloop:
    construct.isParallelLoop = construct.isTaskLoop = true;
    construct.needsTeam = !construct.startsThreads;
    break;
  case OMPD_loop: construct.isParallelLoop = true; [[fallthrough]];
  case OMPD_simd: construct.keepsCounters = true; break;
  case OMPD_atomic: construct.isAtomic = true; break;
  case OMPD_barrier: construct.isBarrier = true; break;
  case OMPD_critical: construct.isCritical = true; [[fallthrough]];
  case OMPD_ordered:
  case OMPD_scan:
  case OMPD_flush: construct.ordersThreads = true; break;
  default: break;
  }
}

/// `omp loop` binds to what its clause names, or else to the construct right around it.
void readBinding(const OMPExecutableDirective &directive, llvm::ArrayRef<const Stmt *> around,
                 Construct &construct) {
  const auto *parent = around.empty() ? nullptr : dyn_cast<OMPExecutableDirective>(around.back());
  const Directive nearest =
      parent ? getLeafConstructsOrSelf(parent->getDirectiveKind()).back() : OMPD_unknown;
  OpenMPBindClauseKind kind = construct.startsThreads    ? OMPC_BIND_parallel
                              : construct.startsTeams    ? OMPC_BIND_teams
                              : nearest == OMPD_parallel ? OMPC_BIND_parallel
                              : nearest == OMPD_teams    ? OMPC_BIND_teams
                                                         : OMPC_BIND_thread;
  if (const auto *bind = directive.getSingleClause<OMPBindClause>()) kind = bind->getBindKind();
  if (kind == OMPC_BIND_thread) {
    construct.promise.withheld = true;
    if (construct.startsThreads || construct.startsTeams)
      construct.objection = "each thread runs all of its iterations";
  } else if (kind == OMPC_BIND_parallel && !construct.startsThreads) {
    construct.sharing = Sharing::Threads;
    construct.endsInBarrier = true;
  } else if (kind == OMPC_BIND_teams && !construct.startsTeams) {
    construct.sharing = Sharing::Teams;
  }
}

/// Clang writes a user's combiner as a call.
const ValueDecl *declaredReductionOf(const Expr *step) {
  const auto *call = dyn_cast_or_null<CallExpr>(step);
  const auto *callee = call ? dyn_cast<OpaqueValueExpr>(call->getCallee()) : nullptr;
  const auto *name =
      callee ? dyn_cast<DeclRefExpr>(callee->getSourceExpr()->IgnoreImpCasts()) : nullptr;
  return name ? name->getDecl() : nullptr;
}

void readReduction(const OMPReductionClause &clause, ClauseReader &reader) {
  const auto combine = combineOf(clause);
  const bool isDeclared = llvm::any_of(clause.reduction_ops(), declaredReductionOf);
  if (clause.getModifier() == OMPC_REDUCTION_task ||
      (isDeclared && clause.getModifier() == OMPC_REDUCTION_inscan))
    return reader.object("its reduction is shared with tasks, or is a user-defined scan");
  // A scan's sequential meaning is its parallel one.
  if (clause.getModifier() == OMPC_REDUCTION_inscan) {
    reader.construct.ordersThreads = true;
    return;
  }
  Construct &construct = reader.construct;
  for (const auto [item, step] : llvm::zip(clause.varlist(), clause.reduction_ops()))
    if (const ValueDecl *declared = declaredReductionOf(step); declared && construct.binding)
      construct.declaredReductions[reader.variableOf(*item)] =
          sourceKey(declared->getLocation(), reader.context.getSourceManager());
    else if (declared)
      construct.promise.withheld = true;
    else if (combine)
      construct.reductions.push_back({reader.variableOf(*item, true), *combine, construct.binding});
    else
      reader.object("the operator of its reduction is not known");
}

void readLinear(const OMPLinearClause &clause, ClauseReader &reader) {
  Construct::Linear linear;
  if (const Expr *step = *clause.finals().end()) {
    if (const auto value = reader.valueOf(step))
      linear.step = *value;
    else
      linear.stepVariable = reader.variableOf(*step);
  }
  for (const Expr *item : clause.varlist()) {
    linear.variable = reader.variableOf(*item);
    reader.construct.linears.push_back(linear);
  }
}

void readDependence(const OMPDependClause &clause, ClauseReader &reader) {
  if (reader.construct.ordersThreads) return;
  const OpenMPDependClauseKind kind = clause.getDependencyKind();
  if (kind != OMPC_DEPEND_in && kind != OMPC_DEPEND_out && kind != OMPC_DEPEND_inout)
    return reader.object("only 'in', 'out' and 'inout' dependences can be waited for");
  llvm::raw_string_ostream stream(reader.construct.dependences);
  stream << ' ';
  // The printer changes nothing, but has no constant form.
  OMPClausePrinter(stream, reader.context.getPrintingPolicy(), FallbackVersion)
      .Visit(const_cast<OMPDependClause *>(&clause));
}

template <class List> void addRoots(const OMPClause &clause, SourceKeys &keys) {
  for (const Expr *item : cast<List>(clause).varlist())
    if (const ValueDecl *root = rootOf(*item)) keys.insert(sourceKey(*root));
}

void readClause(const OMPClause &clause, ClauseReader &reader) {
  Construct &construct = reader.construct;
  const auto readLoops = [&](const Expr *count) {
    construct.loops =
        std::max(construct.loops, static_cast<int>(reader.valueOf(count).value_or(1)));
  };
  switch (clause.getClauseKind()) {
  case OMPC_private:
    return reader.addVariables(cast<OMPPrivateClause>(clause).varlist(), construct.privates);
  case OMPC_firstprivate:
    return reader.addVariables(cast<OMPFirstprivateClause>(clause).varlist(),
                               construct.firstPrivates);
  case OMPC_lastprivate:
    return reader.addVariables(cast<OMPLastprivateClause>(clause).varlist(),
                               construct.lastPrivates);
  case OMPC_linear: return readLinear(cast<OMPLinearClause>(clause), reader);
  case OMPC_reduction: return readReduction(cast<OMPReductionClause>(clause), reader);
  case OMPC_if:
    if (cast<OMPIfClause>(clause).getNameModifier() != OMPD_simd)
      reader.requireCondition(*cast<OMPIfClause>(clause).getCondition());
    break;
  case OMPC_final:
    return reader.requireCondition(*cast<OMPFinalClause>(clause).getCondition(), true);
  case OMPC_num_threads:
    construct.threadCount = reader.requireSeveral(
        *cast<OMPNumThreadsClause>(clause).getNumThreads(), construct.promise);
    break;
  case OMPC_num_tasks:
    reader.requireSeveral(*cast<OMPNumTasksClause>(clause).getNumTasks(), construct.promise);
    break;
  case OMPC_thread_limit:
    construct.threadLimit = reader.requireSeveral(
        *cast<OMPThreadLimitClause>(clause).getThreadLimit().front(), construct.promise);
    break;
  case OMPC_num_teams:
    construct.teamCount = reader.requireSeveral(
        *cast<OMPNumTeamsClause>(clause).getNumTeams().front(), construct.teamsPromise);
    break;
  case OMPC_collapse: return readLoops(cast<OMPCollapseClause>(clause).getNumForLoops());
  case OMPC_ordered: readLoops(cast<OMPOrderedClause>(clause).getNumForLoops()); [[fallthrough]];
  case OMPC_compare:
  case OMPC_seq_cst:
  case OMPC_acq_rel:
  case OMPC_acquire:
  case OMPC_release: construct.ordersThreads = true; break;
  case OMPC_copyprivate: construct.broadcasts = true; break;
  case OMPC_copyin: construct.copiesIn = true; break;
  case OMPC_capture: construct.captures = true; break;
  case OMPC_schedule: {
    const auto &schedule = cast<OMPScheduleClause>(clause);
    construct.isStatic = schedule.getScheduleKind() == OMPC_SCHEDULE_static;
    construct.hasSchedule = true;
    construct.hasChunk = schedule.getChunkSize() != nullptr;
    if (schedule.getScheduleKind() == OMPC_SCHEDULE_runtime ||
        llvm::is_contained(
            {schedule.getFirstScheduleModifier(), schedule.getSecondScheduleModifier()},
            OMPC_SCHEDULE_MODIFIER_simd))
      construct.chunk.reset();
    else if (construct.isStatic && construct.hasChunk)
      construct.chunk = reader.textOf(*schedule.getChunkSize());
    break;
  }
  case OMPC_nowait:
    construct.nowait = true;
    construct.endsInBarrier = false;
    break;
  case OMPC_depend: return readDependence(cast<OMPDependClause>(clause), reader);
  case OMPC_detach: reader.file.hasDetachedTasks = true; break;
  case OMPC_is_device_ptr: return addRoots<OMPIsDevicePtrClause>(clause, construct.devicePointers);
  case OMPC_has_device_addr:
    return addRoots<OMPHasDeviceAddrClause>(clause, construct.devicePointers);
  case OMPC_use_device_ptr: return addRoots<OMPUseDevicePtrClause>(clause, construct.usedOnDevice);
  case OMPC_use_device_addr:
    return addRoots<OMPUseDeviceAddrClause>(clause, construct.usedOnDevice);
  default:
    if (treatmentOf(clause.getClauseKind()).kind == Treatment::Kind::Refused)
      reader.object("the clause '" + nameOf(clause.getClauseKind()) + "' is not supported");
  }
}

} // namespace

void readOpenMp(const OMPExecutableDirective &directive, llvm::ArrayRef<const Stmt *> around,
                ClauseReader &reader) {
  Construct &construct = reader.construct;
  const Directive kind = directive.getDirectiveKind();
  construct.name = "omp " + nameOf(kind);
  construct.treatment = treatmentOf(kind).kind;
  construct.standsAlone = directive.isStandaloneDirective();
  construct.loops = isa<OMPLoopBasedDirective>(directive) ? 1 : 0;
  const auto leaves = getLeafConstructsOrSelf(kind);
  for (const Directive leaf : leaves) readLeaf(leaf, construct);
  construct.runsOnce = llvm::is_contained({OMPD_single, OMPD_master, OMPD_masked}, kind) &&
                       llvm::all_of(directive.clauses(), llvm::IsaPred<OMPNowaitClause>);
  if (leaves.back() == OMPD_loop) readBinding(directive, around, construct);
  for (const OMPClause *clause : directive.clauses()) {
    readClause(*clause, reader);
    for (const Stmt *operand : clause->children())
      reader.checkExpression(operand, nameOf(clause->getClauseKind()));
  }
}

} // namespace looplift::frontend
