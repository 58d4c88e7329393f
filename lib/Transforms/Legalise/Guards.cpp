// Kernels cannot print, throw or end the program. Where a region might, a first pass over its loops
// looks only at the conditions. If one holds, nothing has changed yet, and the host runs it all.
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>
#include <utility>

namespace looplift::transforms {

using namespace ir;

namespace {

/// Keeps what decides the variables in `needed`, and adds to those what it reads.
void slice(Block &block, Variables &needed) {
  for (Stmt &statement : block) {
    slice(statement.body, needed);
    slice(statement.otherwise, needed);
  }
  std::erase_if(block, [&](const Stmt &statement) {
    if (statement.is(Kind::Assign)) return !needed.contains(statement.target()->variable);
    if (statement.is(Kind::Declare) || statement.is(Kind::Leave))
      return !needed.contains(statement.variable);
    return statement.body.empty() && statement.otherwise.empty();
  });
  for (Stmt &statement : block) {
    std::erase_if(statement.reductions,
                  [&](const Reduction &reduction) { return !needed.contains(reduction.variable); });
    if (statement.is(Kind::Scope)) needed.insert(statement.variable);
    for (const Expr &operand : statement.operands)
      visit(operand, [&](const Expr &part) {
        if (part->variable) needed.insert(part->variable);
      });
  }
}

/// What follows an alarm may be unsafe to evaluate, so the iteration ends there.
void stopAtAlarms(Block &block, Variable *label, Region &region) {
  for (std::size_t at = 0; at < block.size(); ++at) {
    Stmt &statement = block[at];
    if (assigns(statement, region.alarm)) {
      block.resize(at + 1);
      block.push_back({.kind = Kind::Leave, .location = block.back().location, .variable = label});
      return;
    }
    Variable *inner = statement.is(Kind::For)
                          ? region.addScalar("checked", boolType, Variable::Kind::Label)
                          : label;
    stopAtAlarms(statement.body, inner, region);
    stopAtAlarms(statement.otherwise, inner, region);
    if (inner != label)
      statement.body = {
          compound(Kind::Scope, std::move(statement.body), statement.location, inner)};
  }
}

} // namespace

void checkGuardsFirst(Region &region) {
  Variable *alarm = region.alarm;
  if (!alarm) return;
  const auto isAlarm = [&](const Stmt &statement) { return assigns(statement, alarm); };
  Location cause;
  visit(region.body, [&](const Stmt &statement) {
    if (isAlarm(statement)) cause = statement.location;
  });
  if (!contains(region.body, isAlarm)) return;
  Block guards;
  Variables needed = {alarm};
  for (std::size_t known = 0; known != needed.size();) {
    known = needed.size();
    slice(guards = region.body, needed);
  }
  const Effects effects(guards);
  for (Variable *variable : effects.written)
    if (variable != alarm && !effects.declared.contains(variable))
      throw Refusal{"input-output",
                    "whether it prints, throws or ends the program depends on what it writes to '" +
                        variable->name + "'",
                    cause, "make that check in a loop of its own"};

  editBlocks(region.body, [&](Block &block) {
    block.erase(std::ranges::find_if(block, isAlarm), block.end());
    std::erase_if(block, [](const Stmt &test) {
      return test.is(Kind::If) && test.body.empty() && test.otherwise.empty();
    });
  });
  Variable *checked = region.addScalar("checked", boolType, Variable::Kind::Label);
  guards = refreshed(std::move(guards), region);
  stopAtAlarms(guards, checked, region);
  Block rest =
      std::exchange(region.body, {compound(Kind::Scope, std::move(guards), cause, checked)});
  structure(region);
  region.abandoned = region.addScalar("abandoned", boolType, Variable::Kind::Label);
  region.body.push_back(
      branch(use(alarm), {{.kind = Kind::Leave, .location = cause, .variable = region.abandoned}},
             {}, cause));
  append(region.body, std::move(rest));
}

} // namespace looplift::transforms
