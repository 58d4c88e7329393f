// Finds the nests that library routines can stand for.
#pragma once

#include "Analysis/Accesses.h"
#include "IR/Region.h"

namespace looplift::transforms {

/// The nest as library calls and the loops that remain. Null if it holds no product.
std::optional<ir::Block> withProducts(const ir::Stmt &loop, const analysis::Nest &context,
                                      ir::Region &region);
/// A Contract or a ContractionList, for a perfect nest around one update. Else it says why not.
std::optional<ir::Stmt> asContraction(const ir::Stmt &loop, const analysis::Nest &context,
                                      ir::Region &region, std::string &obstacle);
std::optional<ir::Stmt> asMatrixVector(const ir::Stmt &loop, const analysis::Nest &context,
                                       const ir::Region &region);
/// A Contract for forward or backward substitution.
std::optional<ir::Stmt> asSolve(const ir::Stmt &loop, const ir::Region &region);
/// Joins Contracts that one routine can do, and drops kernels that only clear or scale the output
/// of the next Contract.
void fuseContracts(ir::Block &block);

} // namespace looplift::transforms
