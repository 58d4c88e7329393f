// Statements that read alike in a kernel and in a launcher.
#pragma once

#include "CodeGen/Cxx.h"
#include "CodeGen/Unit.h"

namespace looplift::codegen {

class BlockWriter {
public:
  BlockWriter(Unit &unit, int depth) : unit_(unit), names_(unit.names), code_(depth) {}
  BlockWriter(const BlockWriter &) = delete;
  BlockWriter &operator=(const BlockWriter &) = delete;
  virtual ~BlockWriter() = default;

protected:
  void writeBlock(const ir::Block &block);
  virtual void write(const ir::Stmt &statement);
  /// The text of a variable or an element.
  virtual std::string spell(const ir::Expr &expr) = 0;
  virtual ir::Expr prepared(const ir::Expr &expr) const { return expr; }

  std::string text(const ir::Expr &expr) { return print(prepared(expr), speller_); }
  /// For a place that converts to the expression's type anyway.
  std::string converted(const ir::Expr &expr) { return printConverted(prepared(expr), speller_); }
  std::string elementOf(const std::string &array, const ir::Expr &element);

  Unit &unit_;
  Names &names_;
  Code code_;
  const Speller speller_ = [this](const ir::Expr &expr) { return spell(expr); };

private:
  void writeDeclaration(const ir::Declare &declaration);
  void writeIf(const ir::If &branch);
  std::string headOf(const ir::CountedLoop &loop);
  void writeLoop(const ir::Repetition &loop);
  void writeScope(const ir::Scope &scope);

  /// The statement that leaves each scope.
  std::map<const ir::Variable *, std::string> exits_;
};

} // namespace looplift::codegen
