// Variables of which each thread of a team has its own. A shared loop is as good as a combined one
// if all threads bring the same values to it, which they check before the launch.
#include "Analysis/Liveness.h"
#include "Analysis/Updates.h"
#include "Frontend/Lowering/Lowering.h"
#include "Frontend/Lowering/Parallel/CarriedPrivates.h"

namespace looplift::frontend {

using namespace clang;
using ir::Op;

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
bool Lowering::isIndexedByIteration(const Place &copy, const ir::Block &body) {
  if (memory_.isByAddress(copy)) return true;
  const ir::Variables derived = derivedFrom(sharedCounters_, body);
  bool found = false;
  for (const ir::Stmt &statement : body)
    ir::visitExprs(statement, [&](const Expr &part) {
      const auto isOfCopy = [&](const auto &each) { return each.second == part->variable; };
      found |= part.is(Op::Element) && llvm::any_of(copy.object->numbers, isOfCopy) &&
               mentionsAny(part, derived);
    });
  return found;
}

/// Each iteration gets a fresh copy of a private variable, where the host has one for each thread.
/// So the host runs the loop if one reads what it has not set.
void Lowering::guardPrivates(const ir::Variables &copies, ir::Block &body, bool hasChunks) {
  const std::vector<DoubtfulRead> reads = doubtfulReads(body, copies, sharedCounters_, hasChunks);
  if (reads.empty()) return;
  ir::Block declarations;
  std::map<const ir::Variable *, SetElements> tracked;
  std::map<const ir::Stmt *, ir::Block> checks;
  for (const auto &[statement, place, condition] : reads) {
    const Location &location = statement->location;
    if (!tracked.contains(place->variable))
      region_->note("guard", location,
                    "the host runs the whole loop if an iteration reads the private '" +
                        place->variable->name + "' here before it has set it");
    const SetElements &set =
        tracked.try_emplace(place->variable, *place->variable, *region_, declarations, location)
            .first->second;
    ir::Block leave =
        nested([&] { memory_.isGeneral() ? needHost(location.line) : memory_.bailOut(); });
    checks[statement].push_back(ir::branch(ir::binary(Op::And, condition, set.lacks(place)),
                                           std::move(leave), {}, location));
  }
  ir::rebuild(body, [&](ir::AnyStmt &statement, ir::Block &before) {
    ir::Block added = std::move(checks[&*statement]);
    const Expr *target = statement->place();
    if (const auto set = tracked.find(target ? (*target)->variable : nullptr); set != tracked.end())
      ir::append(added, set->second.add(*target, statement->location));
    const bool isPaired = !before.empty() && before.back().is<ir::Declare>() &&
                          before.back().to<ir::Declare>().captures;
    before.insert(before.end() - (isPaired ? 1 : 0), added.begin(), added.end());
    before.push_back(std::move(statement));
  });
  body.insert(body.begin(), declarations.begin(), declarations.end());
}

} // namespace looplift::frontend
