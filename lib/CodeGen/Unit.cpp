#include "CodeGen/Unit.h"

#include "CodeGen/Cxx.h"

#include <fmt/ranges.h>

namespace looplift::codegen {

using namespace ir;

Variables assignedBy(const Kernel &kernel) {
  const Effects effects(kernel);
  Variables assigned;
  for (Variable *variable : effects.written)
    if (!variable->isArray() && !effects.declared.contains(variable)) assigned.insert(variable);
  for (const Reduction &reduction : kernel.reductions) assigned.insert(reduction.variable);
  return assigned;
}

Unit::Unit(const Region &region, std::set<std::string> &globalNames)
    : region(region), names(globalNames) {

  std::set<std::string> functions;
  for (const Block *block : region.allCode())
    for (const Stmt &top : *block) {
      effects.add(top);
      visitExprs(top, [&](const Expr &expr) {
        if (expr.is(Op::Call)) functions.insert(expr->function);
      });
      visit<Kernel>(top, [&](const Kernel &kernel) {
        for (const Variable *variable : assignedBy(kernel)) cells[variable];
      });
    }
  // No variable may hide a function that is called.
  for (const std::string &function : functions) names.fresh(function);

  for (const Footprint &footprint : region.footprints)
    if (const Record *record = footprint.array->type.record; record && !records_.contains(record))
      defineRecord(*record);
  for (const Variable *table : effects.read)
    if (table->kind == Variable::Kind::Table) {
      declarations.line("__device__ const {} {}[] = {};", print(table->type),
                        names.declareGlobal(table), valuesOf(table));
      declarations.blank();
    }
}

void Unit::defineRecord(const Record &record) {
  std::set<std::string> none;
  Names fields(none);
  // CUDA's headers declare types of their own at file scope, such as float3.
  const std::string &name = records_[&record] = names.freshGlobal(record.name + "_layout");
  fields.fresh(name);
  declarations.open("struct " + name);
  long end = 0;
  const auto padTo = [&](long offset) {
    if (offset > end) declarations.line("char {}[{}];", fields.fresh("padding"), offset - end);
  };
  for (const Field &field : record.fields) {
    padTo(field.offset);
    declarations.line("{} {}{};", print(field.type), members_[&field] = fields.fresh(field.name),
                      field.count == 1 ? "" : fmt::format("[{}]", field.count));
    end = field.offset + field.count * field.type.bytes;
  }
  padTo(record.bytes);
  declarations.close(";");
  declarations.blank();
}

std::string Unit::typeOf(Type type) const {
  if (!type.record) return print(type);
  return records_.contains(type.record) ? records_.at(type.record) : "void";
}

std::string Unit::pointee(Variable *array) const {
  return (effects.written.contains(array) || array->kind == Variable::Kind::Scratch ? ""
                                                                                    : "const ") +
         typeOf(array->type);
}

std::string Unit::declaration(Variable *variable, const std::string &name) const {
  return variable->isArray() ? pointee(variable) + " *" + name
                             : typeOf(variable->type) + " " + name;
}

std::string Unit::valuesOf(const Variable *table) {
  std::vector<std::string> values;
  values.reserve(table->values.size());
  for (const Expr &value : table->values) values.push_back(print(cast(value, table->type), {}));
  return fmt::format("{{{}}}", fmt::join(values, ", "));
}

} // namespace looplift::codegen
