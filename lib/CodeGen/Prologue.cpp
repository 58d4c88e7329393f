// How a launcher comes by its inputs, starts its region, and hands back the results.
#include "CodeGen/LauncherWriter.h"

#include "Analysis/Polynomial.h"
#include "Analysis/Work.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace looplift::codegen {

using namespace ir;

namespace {

/// The arrays that the statements between launches read.
void findHostReads(const Block &block, Variables &arrays) {
  const auto note = [&](const Expr &expr) {
    visit(expr, [&](const Expr &part) {
      if (part.is(Op::Element)) arrays.insert(part->variable);
    });
  };
  for (const Stmt &statement : block) {
    const auto *call = statement.as<LibraryCall>();
    for (const Expr &operand : statement.operands())
      if (call && (&operand == &call->c || &operand == &call->a || &operand == &call->b))
        std::ranges::for_each(operand->operands, note);
      else
        note(operand);
    if (!statement.is<Kernel>())
      for (const Block &inner : statement.blocks()) findHostReads(inner, arrays);
  }
}

/// A small loop turns back as soon as it has these.
Variables inputsOfCost(const Region &region) {
  Variables needed;
  const auto note = [&](const Expr &expr) {
    if (!expr) return;
    visit(expr, [&](const Expr &part) {
      if (part->variable) needed.insert(part->variable);
    });
  };
  note(region.work);
  note(region.launches);
  for (const Input &input : std::views::reverse(region.inputs)) {
    if (!needed.contains(input.variable)) continue;
    note(input.value);
    note(input.extent);
    for (Variable *source : {input.base, input.origin})
      if (source) needed.insert(source);
  }
  return needed;
}

/// The sizes of an array's written fields by their offsets, if the launcher reads from an element.
std::map<long, long> fieldsWrittenBesideLoads(Variable *array, const Region &region) {
  const auto isLoad = [&](const Input &input) {
    return input.kind == Input::Kind::Load && input.base == array;
  };
  if (std::ranges::none_of(region.inputs, isLoad)) return {};
  std::map<long, long> fields;
  const auto mayWriteAll = [&](const Stmt &statement) {
    const Expr *place = statement.place();
    if (!place) return isHollow(statement) && Effects(statement).written.contains(array);
    if ((*place)->variable != array) return false;
    const Field *field = (*place)->field;
    if (field)
      fields[field->offset] = std::max(fields[field->offset], field->count * field->type.bytes);
    return !field;
  };
  for (const Block *code : region.allCode())
    if (contains(*code, mayWriteAll)) return {};
  return fields;
}

} // namespace

std::vector<std::string> LauncherWriter::declareParameters() {
  std::vector<std::string> parameters;
  for (const Input &input : region_.inputs)
    if (const std::string &name = names_.declare(input.variable);
        input.kind == Input::Kind::Parameter)
      parameters.push_back(unit_.declaration(input.variable, name));
  for (int index = 0; index < region_.statedExtents; ++index) {
    const std::string first = names_.fresh("extent");
    const std::string bytes = names_.fresh("extent_bytes");
    parameters.insert(parameters.end(), {"const void *" + first, "long " + bytes});
    code_.line("region.extent({}, {});", first, bytes);
  }
  return parameters;
}

void LauncherWriter::writeInput(const Input &input) {
  Variable *variable = input.variable;
  const std::string &name = names_.of(variable);
  const std::string head = unit_.declaration(variable, name);
  const auto place = [&] { return names_.of(input.base) + ", " + converted(input.value); };
  switch (input.kind) {
  case Input::Kind::Parameter:
  case Input::Kind::Rows: break;
  case Input::Kind::AllocationStart:
  case Input::Kind::AllocationEnd:
    code_.line("{} = looplift::allocationOf({}).{};", head, names_.of(input.base),
               input.kind == Input::Kind::AllocationEnd ? "end" : "first");
    break;
  case Input::Kind::Load:
    code_.line("{} = region.load<{}>({});", head,
               variable->isArray() ? unit_.pointee(variable) + " *" : print(variable->type),
               place());
    if (!variable->isArray() && unit_.effects.written.contains(variable))
      code_.line("auto *{} = region.assigns<{}>({});",
                 homes_[variable] = names_.fresh(name + "_home"), print(variable->type), place());
    break;
  case Input::Kind::Offset:
    code_.line("{} = looplift::at<{}>({});", head, unit_.pointee(variable), place());
    break;
  case Input::Kind::Distance:
    code_.line("{} = looplift::distance({}, {});", head,
               input.origin ? names_.of(input.origin) : "nullptr", names_.of(input.base));
    break;
  case Input::Kind::Symbol: {
    const std::string holder = names_.freshGlobal("looplift_address_of_" + name);
    unit_.symbols.line("LOOPLIFT_SYMBOL({}, {});", holder, literal(input.symbol));
    code_.line("{} = {}[0];", head, holder);
    break;
  }
  case Input::Kind::Computed: code_.line("{} = {};", head, converted(input.value)); break;
  }
  if (input.extent) code_.line("region.extent({}, {});", name, converted(input.extent));
}

void LauncherWriter::writeRows(const Input &input) {
  Span rows;
  Span columns;
  const auto widen = [](Span &span, const Span &other) {
    span = span.first ? Span{binary(Op::Min, span.first, other.first),
                             binary(Op::Max, span.end, other.end)}
                      : other;
  };
  for (const Footprint &footprint : region_.footprints) {
    if (footprint.array != input.variable) continue;
    Span inRow{integer(0), integer(1)};
    for (std::size_t axis = 1; axis < footprint.spans.size(); ++axis) {
      const Expr &stride = input.variable->strides[axis];
      const Expr first = footprint.spans[axis].first * stride;
      const Expr last = (footprint.spans[axis].end - integer(1)) * stride;
      const bool ascends = stride.constant() > 0;
      inRow = {inRow.first + (ascends ? first : binary(Op::Min, first, last)),
               inRow.end + (ascends ? last : binary(Op::Max, first, last))};
    }
    widen(rows, footprint.spans.front());
    widen(columns, {analysis::simplify(inRow.first), analysis::simplify(inRow.end)});
  }
  const std::string &base = names_.of(input.base);
  code_.line("{} = tables.matrix<{}>(region, {}, {}, {{1, {}, {}}}, {{1, {}, {}}}, {}, {});",
             unit_.declaration(input.variable, names_.of(input.variable)),
             unit_.pointee(input.variable),
             input.value.constant() == 0
                 ? base
                 : fmt::format("looplift::at<const void>({}, {})", base, converted(input.value)),
             input.pitch, converted(rows.first), converted(rows.end), converted(columns.first),
             converted(columns.end), unit_.effects.written.contains(input.variable),
             names_.of(input.origin));
}

void LauncherWriter::writeFootprint(const Footprint &footprint) {
  std::vector<std::string> flags;
  const auto flag = [&](bool holds, const char *name) {
    if (holds) flags.push_back(std::string("looplift::") + name);
  };
  flag(footprint.overwrites, "Overwrites");
  flag(footprint.reads && !footprint.overwrites, "Reads");
  flag(footprint.writes && !footprint.overwrites, "Writes");
  flag(footprint.fills && !footprint.overwrites, "Fills");
  flag(footprint.perhaps, "Perhaps");
  flag(footprint.inPlace, "InPlace");
  flag(region_.speculates, "Whole");
  std::vector<std::string> dimensions;
  dimensions.reserve(footprint.spans.size());
  for (std::size_t axis = 0; axis < footprint.spans.size(); ++axis) {
    const Span &span = footprint.spans[axis];
    dimensions.push_back(
        fmt::format("{{{}{}}}", converted(footprint.array->strides[axis]),
                    span.first ? ", " + converted(span.first) + ", " + converted(span.end) : ""));
  }
  code_.line("region.uses({}, {}, {}, {{{}}});", names_.of(footprint.array),
             literal(footprint.array->name), fmt::join(flags, " | "), fmt::join(dimensions, ", "));
  if (footprint.writes)
    for (const auto &[offset, bytes] : fieldsWrittenBesideLoads(footprint.array, region_))
      code_.line("region.writesField({}, {});", offset, bytes);
  if (region_.overlapIsSafe || !region_.trustedBody.empty() || region_.hasRowTables()) return;
  for (const Pick &pick : footprint.picks)
    code_.line("region.picks({}, {}, {}, {}, {}, {});", pick.axis, names_.of(pick.indices),
               converted(pick.span.first), converted(pick.span.end), converted(pick.leastAdded),
               converted(pick.mostAdded));
}

void LauncherWriter::writeCost() {
  std::vector<std::string> traits;
  if (region_.implicit && !region_.hasAnnotatedParts)
    traits.emplace_back("looplift::Cost::Unannotated");
  const auto needsMatrices = [](const LibraryCall &call) {
    return call.grid.size() > 2 || call.is<TriangularSolve>();
  };
  if (callsLibrary() && !contains<LibraryCall>(region_.body, needsMatrices))
    traits.emplace_back("looplift::Cost::OnlyVectors");
  if (region_.isAlgorithm && !region_.implicit) traits.emplace_back("looplift::Cost::Algorithm");
  if (region_.hasParts) traits.emplace_back("looplift::Cost::Sequence");
  code_.line("const looplift::Cost cost{{{}, {}{}}};", text(region_.work), text(region_.launches),
             !traits.empty()  ? fmt::format(", {}, {}", callsLibrary(), fmt::join(traits, " | "))
             : callsLibrary() ? ", true"
                              : "");
  code_.line("if (region.skips(cost)) return 0;");
}

void LauncherWriter::writeStart() {
  Variables hostReads;
  findHostReads(region_.body, hostReads);
  findHostReads(region_.trustedBody, hostReads);
  for (Variable *array : hostReads) {
    const bool isTable = array->kind == Variable::Kind::Table;
    if (!isTable &&
        (array->kind != Variable::Kind::Memory || unit_.effects.written.contains(array)))
      continue;
    const std::string &name = onHost_[array] = names_.fresh(array->name + "_on_host");
    if (isTable)
      code_.line("static const {} {}[] = {};", print(array->type), name, Unit::valuesOf(array));
    else
      code_.line("{} = {};", unit_.declaration(array, name), names_.of(array));
  }
  Variables arrays = unit_.effects.read;
  arrays.insert(unit_.effects.written.begin(), unit_.effects.written.end());
  for (Variable *array : arrays)
    if (array->kind == Variable::Kind::Scratch && !unit_.effects.declared.contains(array)) {
      code_.line("{} = nullptr;", unit_.declaration(array, names_.declare(array)));
      code_.line("region.scratch({}, {});", names_.of(array), converted(array->count));
    }
  if (region_.maySetErrno) code_.line("region.maySetErrno();");
  // Only this test lets a small time loop skip the others.
  if (region_.hasParts && !region_.assumptions.empty())
    code_.line("if (!region.promising(cost)) return 0;");
  for (const Expr &assumption : region_.assumptions)
    code_.line("if ({}) return region.decline({});", text(unary(Op::Not, assumption)),
               literal("it needs " + describe(assumption)));

  if (!region_.trustedBody.empty()) {
    code_.line("if (!region.promising(cost)) return 0;");
    code_.line("const bool independent = region.independent();");
  }
  std::string start = "region.start(cost)";
  if (region_.isGeneral()) {
    Expr iterations = real(1, doubleType);
    for (const Axis &axis : findFirst<Map>(region_.body)->to<Map>().grid)
      iterations = iterations *
                   (isFixed(axis.trips()) ? cast(axis.trips(), doubleType) : real(1e5, doubleType));
    code_.line("looplift::AddressSpace space(region);");
    start =
        fmt::format("space.start(cost, {{{}, {}}})", text(iterations), !region_.functions.empty());
  }
  code_.line("if ({}{}!{}) return 0;",
             !region_.overlapIsSafe && region_.trustedBody.empty()
                 ? "!region.promising(cost) || !region.independent() || "
                 : "",
             region_.hasRowTables() ? "!tables.pack(region, cost) || " : "", start);
  started_ = true;
}

void LauncherWriter::writeResults() {
  for (std::size_t index = 0; index < region_.results.size(); ++index)
    code_.line("region.result({}, {});", index, text(use(region_.results[index])));
  for (const auto &[variable, home] : homes_)
    code_.line("region.store({}, {});", home, text(use(variable)));
}

std::string LauncherWriter::runStandIn() {
  code_.line("static looplift::Site site{{{}, {}}};", literal(region_.location.file),
             region_.location.line);
  code_.line("return looplift::Region(site).decline(\"the link has not found the functions that it "
             "calls\");");
  return "() {\n" + code_.text() + "}\n";
}

std::string LauncherWriter::run() {
  const long privateBytes = analysis::privateBytesOf(region_);
  code_.line("static looplift::Site site{{{}, {}, looplift::detail::loadKernels{}}};",
             literal(region_.location.file), region_.location.line,
             privateBytes > 0 ? fmt::format(", {}", privateBytes) : "");
  // Each attempt starts from the parameters as they came.
  if (region_.isGeneral()) code_.open("return looplift::untilSettled([=]() mutable -> int");
  if (region_.hasRowTables()) code_.line("looplift::RowTables tables;");
  code_.line("looplift::Region region(site);");
  if (region_.hasAlternative) code_.line("region.hasAlternative();");
  const std::vector<std::string> parameters = declareParameters();
  const Variables ofCost = inputsOfCost(region_);
  const auto writeInputs = [&](bool areOfCost) {
    for (const Input &input : region_.inputs)
      if (ofCost.contains(input.variable) == areOfCost) writeInput(input);
  };
  writeInputs(true);
  const bool costsRows = std::ranges::any_of(ofCost, &Variable::isTableRow);
  if (!costsRows) writeCost();
  writeInputs(false);
  for (const Input &input : region_.inputs)
    if (input.kind == Input::Kind::Rows) writeRows(input);
  if (costsRows) writeCost();
  for (const Footprint &footprint : region_.footprints) writeFootprint(footprint);
  writeStart();
  for (const Input &input : region_.inputs)
    if (unit_.cells.contains(input.variable))
      declareCell(input.variable, names_.of(input.variable));

  const bool chooses = !region_.trustedBody.empty();
  if (chooses) code_.open("if (independent)");
  independent_ = !region_.overlapIsSafe;
  writeBlock(region_.body);
  if (chooses) {
    code_.reopen("else");
    independent_ = false;
    writeBlock(region_.trustedBody);
    code_.close();
  }
  writeResults();
  code_.line("return region.finish();");
  if (region_.isGeneral()) code_.close(");");
  Code head(2);
  head.line("{}) {{", fmt::join(parameters, ", "));
  return "(\n" + head.text() + code_.text() + "}\n";
}

} // namespace looplift::codegen
