#include "Analysis/Strides.h"
#include "CodeGen/KernelWriter.h"
#include "CodeGen/LauncherWriter.h"
#include "IR/Fields.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace looplift::codegen {

using namespace ir;

namespace {

/// A function object that takes `parameters`, and `results` by reference.
std::string writePart(Unit &unit, const Kernel &kernel, const char *suffix,
                      const std::vector<Variable *> &parameters,
                      const std::vector<Variable *> &results, Block body) {
  for (AnyStmt &statement : body)
    if (const auto *local = statement.as<Declare>();
        local && std::ranges::count(results, local->variable) > 0)
      statement =
          assign(use(local->variable),
                 local->value ? local->value : number(0, local->variable->type), local->location);
  auto part = withBody(Map{kernel.location}, std::move(body));
  for (Variable *parameter : parameters) part.grid.push_back({parameter});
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

void LauncherWriter::writeTiles(const Tiles &kernel) {
  const Names::Scope scope(names_);
  const auto place = findFirst<For>(kernel.body);
  const auto *loop = place->as<For>();
  const auto &left = loop->body[0].to<Declare>();
  const auto &right = loop->body[1].to<Declare>();
  const std::vector<Variable *> counters = kernel.bound();
  Variable *total = kernel.total;
  const auto operand = [&](const Declare &declaration, const char *suffix, long fromEnd) {
    const Names::Scope own(names_);
    names_.declare(declaration.variable);
    std::vector<Variable *> parameters(counters.begin(), counters.end() - 2);
    parameters.insert(parameters.end(), {*(counters.end() - fromEnd), loop->counter});
    return writePart(unit_, kernel, suffix, parameters, {declaration.variable}, {declaration});
  };
  names_.declare(total);
  const std::vector parts = {
      writePart(unit_, kernel, "_start", counters, {total}, {kernel.body.begin(), place}),
      operand(left, "_left", 2), operand(right, "_right", 1),
      writePart(unit_, kernel, "_step", {left.variable, right.variable}, {total},
                {loop->body.begin() + 2, loop->body.end()}),
      writePart(unit_, kernel, "_finish", counters, {total}, {place + 1, kernel.body.end()})};
  code_.line("looplift::tiles<{}, {}, {}>(region, {}, {}, {{{{{}, {}}}, {}, {}}});",
             print(left.variable->type), print(right.variable->type), print(total->type),
             fmt::join(parts, ", "), gridOf(kernel), converted(loop->first), converted(loop->end),
             runsAlong(left.value, loop->counter), runsAlong(right.value, loop->counter));
}

void LauncherWriter::writeLongRows(const LongRows &kernel) {
  const Names::Scope scope(names_);
  Variable *isLong = kernel.isLong.front().to<Declare>().variable;
  names_.declare(isLong);
  const std::string pick =
      writePart(unit_, kernel, "_is_long", {kernel.grid.front().counter}, {isLong}, kernel.isLong);

  const std::string body = writeKernel(unit_, kernel, kernel.body, "_long");
  code_.line("looplift::longRows(region, {}, {}, {});", pick, body, gridOf(kernel));
}

void LauncherWriter::writeScatteredRows(const ScatteredRows &kernel) {
  const Names::Scope scope(names_);
  const auto update = kernel.body.end() - 1;
  const std::vector results = {update[-2].to<Declare>().variable,
                               update[-1].to<Declare>().variable};
  for (Variable *result : results) names_.declare(result);
  code_.line("looplift::scatteredRows(region, {}, {}, {});",
             writePart(unit_, kernel, "", kernel.bound(), results, {kernel.body.begin(), update}),
             names_.of(update->to<Update>().target->variable), gridOf(kernel));
}

void LauncherWriter::writeSparseRows(const SparseRows &kernel) {
  const Names::Scope scope(names_);
  Variable *count = kernel.length.front().to<Declare>().variable;
  names_.declare(count);
  const std::string length =
      writePart(unit_, kernel, "_length", {kernel.grid.front().counter}, {count}, kernel.length);
  const std::string body = writeKernel(unit_, kernel, kernel.body);

  code_.line("looplift::sparseRows<looplift::Entries::{}>(region, {}, {}, {}, {{{}, {}{}}});",
             nameOf(kernel.entries), length, body, gridOf(kernel), text(kernel.entryCount),
             findFirst<TeamFor>(kernel.body)->to<TeamFor>().reductions.size(),
             kernel.width ? ", " + text(kernel.width) : "");
}

} // namespace looplift::codegen
