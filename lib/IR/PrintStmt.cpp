#include "IR/Print.h"

#include <fmt/format.h>

#include <array>

namespace looplift::ir {
namespace {

std::string spellPlainly(const Expr &expr) {
  std::string text = expr->variable->name;
  const auto bracket = [&](const Expr &subscript) {
    text += "[" + printConverted(subscript, spellPlainly) + "]";
  };
  for (std::size_t axis = 0; axis < expr->variable->strides.size(); ++axis) bracket(expr[axis]);
  if (expr->field) text += "." + expr->field->name;
  if (expr->field && expr->field->count > 1) bracket(expr->operands.back());
  return text;
}

std::string printRange(const Expr &first, const Expr &end) {
  return printConverted(first, spellPlainly) + " .. " + printConverted(end, spellPlainly);
}

std::string printGrid(const Stmt &statement) {
  std::string text;
  for (std::size_t axis = 0; axis < statement.counters.size(); ++axis)
    text += fmt::format(" ({} in {})", statement.counters[axis]->name,
                        printRange(statement.first(axis), statement.end(axis)));
  if (const auto &triangle = statement.triangle)
    text += fmt::format(" triangle({}, {}, {})", statement.counters[triangle->lesser]->name,
                        statement.counters[triangle->greater]->name, print(triangle->offset));
  return text;
}

std::string printHead(const Stmt &statement) {
  static constexpr std::array forms = {
      "map",       "row-teams",   "column-teams", "scan",         "serial",        "tiles",
      "long-rows", "sparse-rows", "sparse-terms", "sparse-nests", "scattered-rows"};
  const Variable *variable = statement.variable;
  switch (statement.kind) {
  case Kind::Declare:
    return fmt::format("{}{} {}{}",
                       statement.leads   ? "leading "
                       : statement.early ? "early "
                                         : "",
                       print(variable->type), variable->name,
                       variable->isArray()          ? "[" + print(variable->count) + "]"
                       : statement.operands.empty() ? ""
                                                    : " = " + print(statement.value()));
  case Kind::Assign:
    return (statement.atomic ? "atomic " : "") + printAssignment(statement, spellPlainly);
  case Kind::If: return "if " + print(statement.condition());
  case Kind::For:
    return fmt::format("{}for {} in {}",
                       statement.shared    ? "shared "
                       : statement.trusted ? "trusted "
                                           : "",
                       variable->name, printRange(statement.first(), statement.end()));
  case Kind::Repeat: return "repeat";
  case Kind::Scope: return "scope " + variable->name;
  case Kind::Leave: return "leave " + variable->name;
  case Kind::Offer:
    return fmt::format("offer {} to {} with key {}", print(statement.value()), variable->name,
                       print(statement.operands[0]));
  case Kind::Once: return "once";
  case Kind::Kernel:
    return std::string(statement.crossed ? "crossed " : "") +
           forms.at(static_cast<int>(statement.form)) + printGrid(statement);
  case Kind::Contract:
    return (statement.replaces ? "contract replacing" : "contract") +
           (statement.variant == Variant::Product ? "" : " " + print(statement.variant)) +
           printGrid(statement);
  case Kind::ContractionList: break;
  }
  return "contraction-list";
}

void printBlock(const Block &block, std::size_t indent, std::string &text) {
  for (const Stmt &statement : block) {
    text += std::string(indent, ' ') + printHead(statement);
    for (const Reduction &reduction : statement.reductions)
      text += fmt::format(" {}({})", print(reduction.combine), reduction.variable->name);
    for (const Variable *array : statement.bins) text += " bins(" + array->name + ")";
    text += '\n';
    printBlock(statement.body, indent + 2, text);
    if (statement.otherwise.empty()) continue;
    text += std::string(indent, ' ') + (statement.is(Kind::If)               ? "else\n"
                                        : statement.form == Stmt::Form::Scan ? "step\n"
                                                                             : "pick\n");
    printBlock(statement.otherwise, indent + 2, text);
  }
}

std::string printFootprint(const Footprint &footprint) {
  std::string text = footprint.overwrites ? "overwrites"
                     : !footprint.writes  ? "reads"
                     : footprint.reads    ? "updates"
                                          : "writes";
  text += (footprint.perhaps ? " perhaps " : " ") + footprint.array->name;
  for (const Span &span : footprint.spans)
    text += span.first ? "[" + printRange(span.first, span.end) + "]" : "[?]";
  return text;
}

} // namespace

std::string print(Combine combine) {
  static constexpr std::array names = {"Sum",  "Product", "Min",    "Max",      "FMin",
                                       "FMax", "BitAnd",  "BitOr",  "BitXor",   "And",
                                       "Or",   "ArgMax",  "ArgMin", "MinOrNan", "MaxOrNan"};
  return names.at(static_cast<int>(combine));
}

std::string print(Variant variant) {
  static constexpr std::array names = {"Product",   "Mirrored", "Symmetric", "Complex",
                                       "Conjugate", "Solve",    "UnitSolve"};
  return names.at(static_cast<int>(variant));
}

std::string print(const Expr &expr) { return printConverted(expr, spellPlainly); }

std::string print(const Block &block) {
  std::string text;
  printBlock(block, 2, text);
  return text;
}

std::string print(const Region &region) {
  std::string text = fmt::format("region {} at line {}\n", region.function, region.location.line);
  for (const Footprint &footprint : region.footprints)
    text += "  " + printFootprint(footprint) + '\n';
  text += print(region.body);
  if (!region.trustedBody.empty()) text += "if arrays overlap\n" + print(region.trustedBody);
  return text;
}

} // namespace looplift::ir
