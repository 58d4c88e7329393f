// Identifiers for generated code, as close to the user's as C++ and CUDA's headers allow.
#pragma once

#include "IR/Region.h"

namespace looplift::codegen {

/// The name itself, or one like it that is no keyword and no macro.
std::string identifier(const std::string &name);

class Names {
public:
  /// `global` holds the names at file scope, and takes new ones.
  explicit Names(std::set<std::string> &global) : global_(global) {}

  /// A name that nothing in scope has. It stays taken until its Scope ends.
  std::string fresh(const std::string &wanted);
  std::string freshGlobal(const std::string &wanted);
  const std::string &declare(const ir::Variable *variable);
  const std::string &of(const ir::Variable *variable) const { return names_.at(variable); }
  /// For a table or a label, which no scope frees.
  const std::string &declareGlobal(const ir::Variable *variable);

  class Scope {
  public:
    explicit Scope(Names &names) : names_(names), mark_(names.stack_.size()) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    Names &names_;
    std::size_t mark_;
  };

private:
  std::string unused(const std::string &wanted) const;

  std::set<std::string> &global_;
  std::set<std::string> taken_;
  std::vector<std::string> stack_;
  std::map<const ir::Variable *, std::string> names_;
};

} // namespace looplift::codegen
