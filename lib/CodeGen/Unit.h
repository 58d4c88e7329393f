// What the code of one region shares: its names, and the declarations ahead of its launcher.
#pragma once

#include "CodeGen/Code.h"
#include "CodeGen/Names.h"

namespace looplift::codegen {

class Unit {
public:
  Unit(const ir::Region &region, std::set<std::string> &globalNames);

  std::string typeOf(ir::Type type) const;
  /// The type of an array's elements, `const` if the region only reads them.
  std::string pointee(ir::Variable *array) const;
  /// `type name`, for a scalar or a pointer to an array.
  std::string declaration(ir::Variable *variable, const std::string &name) const;
  /// `.field`, for an element of an array of structs.
  const std::string &member(const ir::Field *field) const { return members_.at(field); }
  /// The values of a table, in braces.
  static std::string valuesOf(const ir::Variable *table);

  const ir::Region &region;
  /// Of both bodies, and the functions.
  ir::Effects effects;
  Names names;
  /// Structs, tables and kernels.
  Code declarations;
  /// Those that stand in no namespace.
  Code symbols;
  /// The scalars that kernels assign and others see, and the names of their `looplift::Scalar`s.
  std::map<const ir::Variable *, std::string> cells;

private:
  void defineRecord(const ir::Record &record);

  std::map<const ir::Record *, std::string> records_;
  std::map<const ir::Field *, std::string> members_;
};

/// The scalars from outside a kernel that it assigns.
ir::Variables assignedBy(const ir::Kernel &kernel);

} // namespace looplift::codegen
