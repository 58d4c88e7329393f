// A parallel region that is lowered as a whole, as a team of one thread would run it. That is right
// if, outside what they share out, its threads only work out values of their own.
#include "Frontend/Lowering/Lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace looplift::frontend {

using namespace clang;

bool Lowering::isPartOfWholeTeam(const Construct &construct) const {
  return request_.hasParts &&
         (construct.startsThreads
              ? construct.treatment == Treatment::Kind::Implemented && !construct.startsTeams &&
                    !construct.isMasked
              : surroundings_.isRedundant && (construct.isBarrier || construct.runsOnce));
}

/// False if the statement is no such region, and nothing that its team runs once.
bool Lowering::lowerInWholeTeam(const Stmt &statement, const Annotation &annotation) {
  if (!request_.hasParts || !annotation.binding) return false;
  const bool startsThreads = annotation.any(&Construct::startsThreads);
  const bool isOnce = annotation.coveredLoops > 0 ? annotation.sharing != Sharing::None
                                                  : annotation.any(&Construct::runsOnce);
  if (startsThreads && surroundings_.isRedundant)
    memory_.refuse("shared-by-threads", "it nests parallel regions");
  if (startsThreads ? annotation.coveredLoops > 0 : !surroundings_.isRedundant || !isOnce)
    return false;
  const llvm::SaveAndRestore redundant(surroundings_.isRedundant, startsThreads);
  ir::Block body = nested([&] { lowerWithCopies(statement, annotation); });
  if (!startsThreads) {
    ir::Variable *label = region_->addScalar("once", ir::boolType, ir::Variable::Kind::Label);
    (annotation.coveredLoops > 0 ? sharedLoops_ : singles_).insert(label);
    memory_.emit(ir::Scope{here(), label, std::move(body)});
    return true;
  }

  const ir::Variables own = ir::Effects(body).declared;
  const auto isOwn = [&](ir::Variable *variable) { return own.contains(variable); };
  bool threadsDiffer = false;
  ir::Block byAll = body;
  ir::rebuild(byAll, [&](ir::AnyStmt &part, ir::Block &result) {
    const auto *once = part.as<ir::Scope>();
    if (once && singles_.contains(once->label))
      threadsDiffer |= llvm::any_of(ir::Effects(*once).outputs(), isOwn);
    else if (!once || !sharedLoops_.contains(once->label))
      result.push_back(std::move(part));
  });
  if (threadsDiffer || !llvm::all_of(ir::Effects(byAll).written, isOwn))
    memory_.refuse("shared-by-threads", "each of its threads does more than steer");
  ir::append(*memory_.block, std::move(body));
  return true;
}

} // namespace looplift::frontend
