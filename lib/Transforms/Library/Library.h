// Finds the nests that library routines can stand for.
#pragma once

#include "Transforms/Utils/Passes.h"

namespace looplift::transforms {

/// The nest as library calls and the loops that remain. Null if it holds no product.
std::optional<ir::Block> withProducts(const ir::For &loop, const analysis::Nest &context,
                                      PassState &state);
/// A Contraction or a Batch, for a perfect nest around one update. Else it says why not.
std::optional<ir::AnyStmt> asContraction(const ir::Stmt &nest, const analysis::Nest &context,
                                         PassState &state, std::string &obstacle);
std::optional<ir::AnyStmt> asMatrixVector(const ir::Stmt &nest, const analysis::Nest &context,
                                          PassState &state);
/// A TriangularSolve for forward or backward substitution.
std::optional<ir::AnyStmt> asSolve(const ir::Stmt &nest, const ir::Region &region);

} // namespace looplift::transforms
