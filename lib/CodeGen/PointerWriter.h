// What a general body has beyond others: accesses by address, and calls.
#pragma once

#include "CodeGen/BlockWriter.h"

namespace looplift::codegen {

class PointerWriter : public BlockWriter {
public:
  using BlockWriter::BlockWriter;

protected:
  std::string spellByAddress(const ir::Expr &element, bool writes);

  void writeStoreByAddress(const ir::Store &store);
  void writeCall(const ir::Call &call);
  /// The region's functions, as members of the kernel.
  Code writeFunctions();
  /// Takes what has been written, with the declarations of its windows in front.
  Code takeBody();

private:
  std::string windowFor(const ir::Expr &address, bool writes);

  std::map<std::string, std::string> functions_;
  /// By the pointer that an address starts from, and whether it is written.
  std::map<std::pair<ir::Expr, bool>, std::size_t> windowNumbers_;
  std::vector<std::string> windows_;
};

} // namespace looplift::codegen
