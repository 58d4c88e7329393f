#include "Analysis/Strides.h"
#include "CodeGen/KernelWriter.h"
#include "CodeGen/LauncherWriter.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace looplift::codegen {

using namespace ir;

namespace {

/// A function object that takes `parameters`, and `results` by reference.
std::string writePart(Unit &unit, const Stmt &kernel, const char *suffix,
                      std::vector<Variable *> parameters, const std::vector<Variable *> &results,
                      Block body) {
  for (Stmt &statement : body)
    if (Variable *result = statement.variable;
        statement.is(Kind::Declare) && std::ranges::count(results, result) > 0)
      statement = assign(use(result),
                         statement.operands.empty() ? number(0, result->type) : statement.value(),
                         statement.location);
  Stmt part = compound(Kind::Kernel, std::move(body), kernel.location);
  part.counters = std::move(parameters);
  for (Variable *result : results) part.reductions.push_back({result});
  return writeKernel(unit, part, part.body, suffix);
}

bool runsAlong(const Expr &operand, Variable *counter) {
  return contains(operand, [&](const Expr &part) {
    const Expr stride = part.is(Op::Element) ? analysis::strideOf(part, counter) : Expr();
    return stride && stride.constant() == 1;
  });
}

} // namespace

void LauncherWriter::writeTiles(const Stmt &kernel) {
  const Names::Scope scope(names_);
  const auto loop = std::ranges::find(kernel.body, Kind::For, &Stmt::kind);
  const Stmt &left = loop->body[0];
  const Stmt &right = loop->body[1];
  Variable *total = kernel.variable;
  const auto operand = [&](const Stmt &declaration, const char *suffix, long fromEnd) {
    const Names::Scope own(names_);
    names_.declare(declaration.variable);
    std::vector<Variable *> parameters(kernel.counters.begin(), kernel.counters.end() - 2);
    parameters.insert(parameters.end(), {*(kernel.counters.end() - fromEnd), loop->variable});
    return writePart(unit_, kernel, suffix, parameters, {declaration.variable}, {declaration});
  };
  names_.declare(total);
  const std::vector parts = {
      writePart(unit_, kernel, "_start", kernel.counters, {total}, {kernel.body.begin(), loop}),
      operand(left, "_left", 2), operand(right, "_right", 1),
      writePart(unit_, kernel, "_step", {left.variable, right.variable}, {total},
                {loop->body.begin() + 2, loop->body.end()}),
      writePart(unit_, kernel, "_finish", kernel.counters, {total}, {loop + 1, kernel.body.end()})};
  code_.line("looplift::tiles<{}, {}, {}>(region, {}, {}, {{{{{}, {}}}, {}, {}}});",
             print(left.variable->type), print(right.variable->type), print(total->type),
             fmt::join(parts, ", "), gridOf(kernel), converted(loop->first()),
             converted(loop->end()), runsAlong(left.value(), loop->variable),
             runsAlong(right.value(), loop->variable));
}

void LauncherWriter::writeLongRows(const Stmt &kernel) {
  const Names::Scope scope(names_);
  Variable *isLong = kernel.otherwise.front().variable;
  names_.declare(isLong);
  const std::string pick =
      writePart(unit_, kernel, "_is_long", {kernel.counters.front()}, {isLong}, kernel.otherwise);
  Stmt teams = kernel;
  teams.form = Stmt::Form::RowTeams;
  const std::string body = writeKernel(unit_, teams, teams.body, "_long");
  code_.line("looplift::longRows(region, {}, {}, {});", pick, body, gridOf(kernel));
}

void LauncherWriter::writeScatteredRows(const Stmt &kernel) {
  const Names::Scope scope(names_);
  const auto update = kernel.body.end() - 1;
  const std::vector results = {update[-2].variable, update[-1].variable};
  for (Variable *result : results) names_.declare(result);
  code_.line("looplift::scatteredRows(region, {}, {}, {});",
             writePart(unit_, kernel, "", kernel.counters, results, {kernel.body.begin(), update}),
             names_.of(update->target()->variable), gridOf(kernel));
}

void LauncherWriter::writeSparseRows(const Stmt &kernel) {
  const Names::Scope scope(names_);
  Variable *count = kernel.otherwise.front().variable;
  names_.declare(count);
  const std::string length =
      writePart(unit_, kernel, "_length", {kernel.counters.front()}, {count}, kernel.otherwise);
  const std::string body = writeKernel(unit_, kernel, kernel.body);
  const bool nests = kernel.form == Stmt::Form::SparseNests;
  code_.line("looplift::sparseRows<looplift::Entries::{}>(region, {}, {}, {}, {{{}, {}{}}});",
             nests                                    ? "Nested"
             : kernel.form == Stmt::Form::SparseTerms ? "Terms"
                                                      : "Any",
             length, body, gridOf(kernel), text(kernel.operands.back()),
             std::ranges::find_if(kernel.body, &Stmt::shared)->reductions.size(),
             nests ? ", " + text(*(kernel.operands.end() - 2)) : "");
}

} // namespace looplift::codegen
