#include "CodeGen/LauncherWriter.h"

#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "CodeGen/KernelWriter.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace looplift::codegen {

using namespace ir;

namespace {

std::string typesOf(const Stmt &contract) {
  return print(contract.factor(0)->type) + ", " + print(contract.body.front().target()->type);
}

} // namespace

/// The launcher works out sizes that the program may never reach, so no division may trap.
Expr LauncherWriter::prepared(const Expr &expr) const {
  return rewrite(expr, [](const Expr &part) {
    const bool divides = part.is(Op::Divide) || part.is(Op::Remainder) || part.is(Op::FloorDivide);
    if (!divides || !part->type.isInteger() || part[1].constant() > 0) return part;
    if (part.is(Op::FloorDivide))
      return withOperands(part, {part[0], binary(Op::Max, part[1], integer(1))});
    return call(part.is(Op::Divide) ? "looplift::quotient" : "looplift::remainder", part->type,
                part->operands);
  });
}

std::string LauncherWriter::spell(const Expr &expr) {
  Variable *variable = expr->variable;
  if (!variable->isArray())
    return seenByList(variable, started_ && unit_.cells.contains(variable)
                                    ? unit_.cells.at(variable) + ".get()"
                                    : names_.of(variable));
  if (variable->kind == Variable::Kind::Table) return elementOf(onHost_.at(variable), expr);
  if (independent_ && onHost_.contains(variable))
    return fmt::format("region.load<{}>(&{})", print(expr->type),
                       elementOf(seenByList(variable, onHost_.at(variable)), expr));
  if (list_) list_->fetches = true;
  return fmt::format("region.fetch(&{})", elementOf(names_.of(variable), expr));
}

std::string LauncherWriter::seenByList(Variable *variable, std::string text) {
  if (list_ && !list_->effects.declared.contains(variable)) list_->arguments.insert(text);
  return text;
}

void LauncherWriter::declareCell(Variable *variable, const std::string &value) {
  const std::string &cell = unit_.cells.at(variable) = names_.fresh(names_.of(variable) + "_cell");
  code_.line("looplift::Scalar<{}> {}(region{}{});", print(variable->type), cell,
             value.empty() ? "" : ", ", value);
}

void LauncherWriter::write(const Stmt &statement) {
  if (statement.is(Kind::Declare) && unit_.cells.contains(statement.variable)) {
    const std::string value = statement.operands.empty() ? "" : converted(statement.value());
    names_.declare(statement.variable);
    declareCell(statement.variable, value);
  } else if (statement.is(Kind::Assign) && unit_.cells.contains(statement.target()->variable)) {
    code_.line("{}.set({});", unit_.cells.at(statement.target()->variable),
               converted(statement.value()));
  } else if (statement.is(Kind::Leave) && statement.variable == region_.abandoned) {
    code_.line("return region.abandon();");
  } else if (statement.is(Kind::Kernel)) {
    writeLaunch(statement);
  } else if (statement.is(Kind::Contract)) {
    writeContract(statement);
  } else if (statement.is(Kind::ContractionList)) {
    writeList(statement);
  } else {
    BlockWriter::write(statement);
  }
}

std::string LauncherWriter::gridOf(const Stmt &kernel) {
  std::vector<std::string> ranges;
  ranges.reserve(kernel.counters.size());
  for (std::size_t axis = 0; axis < kernel.counters.size(); ++axis)
    ranges.push_back(
        fmt::format("{{{}, {}}}", converted(kernel.first(axis)), converted(kernel.end(axis))));
  return fmt::format("looplift::grid({{{}}})", fmt::join(ranges, ", "));
}

void LauncherWriter::writeLaunch(const Stmt &kernel) {
  using Form = Stmt::Form;
  if (kernel.form == Form::Tiles) return writeTiles(kernel);
  if (kernel.form == Form::LongRows) return writeLongRows(kernel);
  if (kernel.form == Form::ScatteredRows) return writeScatteredRows(kernel);
  if (kernel.isSparse()) return writeSparseRows(kernel);
  std::vector<std::string> arguments;
  if (kernel.form == Form::Scan) arguments.push_back(writeKernel(unit_, kernel, kernel.otherwise));
  arguments.push_back(writeKernel(unit_, kernel, kernel.body));
  if (!kernel.counters.empty()) arguments.push_back(gridOf(kernel));
  const bool inTeams = kernel.form == Form::RowTeams || kernel.form == Form::ColumnTeams;
  if (inTeams)
    arguments.push_back(fmt::format("{{looplift::Layout::{}, {}}}",
                                    kernel.form == Form::RowTeams ? "Rows" : "Columns",
                                    text(kernel.operands.back())));
  for (const Reduction &reduction : kernel.reductions)
    arguments.push_back(fmt::format("looplift::Into<{}>{{{}.inOut()}}", operationOf(reduction),
                                    unit_.cells.at(reduction.variable)));
  const char *skeleton = inTeams                       ? "teams"
                         : kernel.form == Form::Scan   ? "scan"
                         : kernel.form == Form::Serial ? "serial"
                         : kernel.reductions.empty()   ? "map"
                                                       : "reduce";
  const std::string type = arguments.front().substr(0, arguments.front().find('{'));
  std::vector<std::string> bins;
  bins.reserve(kernel.bins.size());
  for (const Variable *array : kernel.bins)
    bins.push_back(fmt::format("&{}::{}", type, names_.of(array)));
  code_.line("looplift::{}(region, {});",
             bins.empty() ? skeleton : fmt::format("tally<{}>", fmt::join(bins, ", ")),
             fmt::join(arguments, ", "));
}

void LauncherWriter::writeContract(const Stmt &contract) {
  const Stmt &update = contract.body.front();
  const auto startOf = [&](Expr element) {
    for (std::size_t axis = 0; axis < contract.counters.size(); ++axis) {
      const Expr counter = use(contract.counters[axis]);
      element = rewrite(rewrite(element, replacing(toLong(counter), contract.first(axis))),
                        replacing(counter, cast(contract.first(axis), counter->type)));
    }
    const Expr offset = analysis::simplify(flatIndex(element));
    const std::string array = seenByList(element->variable, names_.of(element->variable));
    return offset.constant() == 0 ? array : fmt::format("&{}[{}]", array, converted(offset));
  };
  const Expr &a = contract.factor(0);
  const Expr &b = contract.factor(1);
  std::vector<std::string> indices;
  indices.reserve(contract.counters.size());
  for (std::size_t axis = 0; axis < contract.counters.size(); ++axis) {
    const auto stride = [&](const Expr &element) {
      return converted(analysis::strideOf(element, contract.counters[axis]));
    };
    indices.push_back(
        fmt::format("{{{}, {}, {}, {}}}",
                    converted(analysis::simplify(contract.end(axis) - contract.first(axis))),
                    stride(a), stride(b), stride(update.target())));
  }
  const Expr &old = update.value()[0];
  const bool isVariant = contract.variant != Variant::Product;
  const bool scales = old.is(Op::Multiply);
  std::string rest = scales || isVariant ? ", {}" : "";
  if (const auto &kept = contract.triangle)
    rest = fmt::format(", {{{}, {}, {}}}", kept->lesser, kept->greater, converted(kept->offset));
  if (scales || isVariant) rest += ", " + (scales ? text(old[0]) : "1");
  if (isVariant) rest += ", looplift::Variant::" + print(contract.variant);
  const bool hasComplexAlpha = contract.operands.size() > 2 * contract.counters.size();
  if (hasComplexAlpha) rest += ", " + text(contract.operands.back());
  if (isVariant && contract.recovers) rest += hasComplexAlpha ? ", true" : ", 0, true";
  code_.line("{}{{{}, looplift::Output::{}, {}, {}, {}, {{{}}}{}}});",
             list_ ? list_->name + ".add("
                   : "looplift::contract<" + typesOf(contract) + ">(region, ",
             startOf(update.target()), contract.replaces ? "Replace" : "Add",
             text(update.value()[1][0]), startOf(a), startOf(b), fmt::join(indices, ", "), rest);
}

void LauncherWriter::writeList(const Stmt &list) {
  const Stmt *contract = &list;
  while (!contract->is(Kind::Contract)) contract = &contract->body.back();
  const std::string name = names_.fresh("products");
  const std::string fill = names_.fresh("list_products");
  list_ = {name, Effects(list)};
  code_.line("looplift::ContractionList<{}> {}(region);", typesOf(*contract), name);
  code_.open("const auto " + fill + " = [&]");
  writeBlock(list.body);
  code_.close(";");
  const bool onlyLists = std::ranges::all_of(list_->effects.written, [&](Variable *variable) {
    return variable->isArray() || list_->effects.declared.contains(variable);
  });
  if (onlyLists && !list_->fetches && !contains(list, Kind::Kernel)) {
    const std::string id = names_.fresh("list_id");
    code_.line("static long {};", id);
    code_.line("if (!{}.recall({}, {})) {}();", name, id, fmt::join(list_->arguments, ", "), fill);
  } else {
    code_.line("{}();", fill);
  }
  code_.line("{}.run();", name);
  list_.reset();
}

} // namespace looplift::codegen
