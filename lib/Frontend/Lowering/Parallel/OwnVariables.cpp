// Variables of which each thread of a team has its own. A shared loop is as good as a combined one
// if all threads bring the same values to it, which they check before the launch.
#include "Analysis/Liveness.h"
#include "Analysis/Updates.h"
#include "Frontend/Lowering/Lowering.h"
#include "Frontend/Lowering/Parallel/CarriedPrivates.h"

namespace looplift::frontend {

using namespace clang;

namespace {

/// How many of an array's first bytes hold all that the region reads of it, if they are few and it
/// does nothing else with the array. Otherwise zero.
long bytesRead(ir::Variable *array, const ir::Region &region, const ir::For &loop,
               const ir::Effects &effects) {
  constexpr long mostBytes = 512;
  long end = effects.written.contains(array) ? mostBytes + 1 : 0;
  const auto reach = [&](const ir::Expr &offset, long bytes) {
    end = std::max(end, offset && offset.constant() >= 0 ? offset->integer + bytes : mostBytes + 1);
  };
  for (const ir::Input &input : region.inputs)
    if (input.base == array || input.origin == array) {
      const bool isRead = input.kind == ir::Input::Kind::Load &&
                          (input.variable->isArray() || !effects.written.contains(input.variable));
      reach(isRead ? input.value : ir::Expr(),
            input.variable->isArray() ? ir::longType.bytes : input.variable->type.bytes);
    }
  ir::visitExprs(loop, [&](const ir::Expr &part) {
    if (part->variable == array) reach(part[0] * ir::integer(array->type.bytes), array->type.bytes);
  });
  return end <= mostBytes ? end : 0;
}

} // namespace

/// Marks the arguments that must agree. False if an iteration may see what an earlier one has left.
bool Lowering::restsOnAgreement(const ir::For &loop, const ir::Effects &effects) {
  const ir::Variables exposed = analysis::exposedReads(loop.body);
  const auto carries = [&](ir::Variable *scalar) {
    return effects.written.contains(scalar) && exposed.contains(scalar) &&
           !analysis::commonUpdate(loop.body, scalar);
  };
  const ListedVariables &own = request_.shared->own;
  if (!request_.shared->isCompared)
    return llvm::all_of(own, [](const Listed &named) { return isa<FieldDecl>(named.declaration); });
  for (auto &[input, argument] : hostNames_) {
    auto *variable = const_cast<ir::Variable *>(input);
    const auto named = llvm::find_if(own, [&, declaration = argument.variable](const Listed &each) {
      return declaration && each.declaration == declaration->getCanonicalDecl();
    });
    const bool isSelf = !argument.variable && argument.kind == LaunchArgument::Kind::Pointer &&
                        request_.shared->isOrphaned;
    if ((named == own.end() && !isSelf) || argument.ofThreads) continue;
    if (!variable->isArray() && carries(variable)) return false;
    argument.mustAgree = variable->isArray() || !effects.written.contains(variable);
    if (isSelf || argument.kind != LaunchArgument::Kind::Address ||
        argument.variable->getType()->isReferenceType()) {
      if (variable->isArray() && argument.captures.empty())
        argument.pointeeBytes = bytesRead(variable, *region_, loop, effects);
      continue;
    }
    // Each thread's object lies elsewhere, so its bytes count.
    const QualType type = named->type();
    const auto isHoisted = [&](const ir::Input &each) {
      return each.base == variable && effects.written.contains(each.variable);
    };
    const auto scalar = type->isArithmeticType() ? llvm::find_if(region_->inputs, isHoisted)
                                                 : region_->inputs.end();
    if (scalar != region_->inputs.end() && !carries(scalar->variable))
      argument.mustAgree = false;
    else if (type->isVariableArrayType() || !argument.captures.empty() || writes(*named, effects))
      return false;
    else
      argument.ownBytes = context_.getTypeSizeInChars(type).getQuantity();
  }
  return true;
}

/// Then a later loop with the same schedule may read what this one leaves there.
bool Lowering::isIndexedByIteration(const Place &copy, const ir::Block &body,
                                    const VarDecl *counter) {
  if (memory_.isByAddress(copy) || !counter) return true;
  ir::Variables derived;
  const auto isDerived = [&](const Expr &expr) {
    return ir::contains(expr, [&](const Expr &part) {
      return part->variable &&
             (derived.contains(part->variable) || part->variable->name == counter->getName());
    });
  };
  for (std::size_t known = SIZE_MAX; std::exchange(known, derived.size()) != derived.size();)
    ir::visit(body, [&](const ir::Stmt &statement) {
      if (llvm::none_of(statement.operands(), isDerived) ||
          (statement.place() && !statement.place()->is(ir::Op::Variable)))
        return;
      if (statement.place()) derived.insert((*statement.place())->variable);
      if (const auto *local = statement.as<ir::Declare>()) derived.insert(local->variable);
      // A loop from the counter up to a limit is common in scratch, and one within a chunk is not.
      if (const auto *loop = statement.as<ir::For>();
          loop && isDerived(loop->first) && isDerived(loop->end))
        derived.insert(loop->counter);
    });
  bool found = false;
  for (const ir::Stmt &statement : body)
    ir::visitExprs(statement, [&](const Expr &part) {
      const auto isOfCopy = [&](const auto &each) { return each.second == part->variable; };
      found |= part.is(ir::Op::Element) && llvm::any_of(copy.object->numbers, isOfCopy) &&
               llvm::any_of(part->operands, isDerived);
    });
  return found;
}

/// Each iteration gets a fresh copy of a private variable, where the host has one for each thread.
void Lowering::checkUncarried(const ir::Variables &copies, const ir::Block &body,
                              const VarDecl *counter, bool isCollapsed) {
  if (copies.empty()) return;
  const auto isCounter = [&](const ir::Variable &scalar) {
    return (counter && scalar.name == counter->getName()) ||
           (isCollapsed && scalar.kind == ir::Variable::Kind::Counter);
  };
  if (const ir::Variable *carried = carriedPrivate(body, copies, isCounter))
    memory_.refuse("shared-by-threads",
                   "an iteration may read what an earlier one left in the private '" +
                       carried->name + "'",
                   "set it in every iteration");
}

} // namespace looplift::frontend
