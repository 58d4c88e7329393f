// Small edits of loops that several passes share.
#pragma once

#include "Analysis/Affine.h"
#include "IR/Region.h"

namespace looplift::transforms {

/// The condition that a loop has an iteration.
ir::Expr runs(const ir::Axis &loop);
/// `lesser < greater`, decided now if their difference is a constant.
ir::Expr isBelow(const ir::Expr &lesser, const ir::Expr &greater);
/// Replaces a counter by a `long`, and tidies the subscripts and bounds.
void substitute(ir::Block &block, ir::Variable *counter, const ir::Expr &value);
ir::Expr substituted(const ir::Expr &expr, ir::Variable *counter, const ir::Expr &value);

/// A copy with variables of its own, which may stand in one block with the original.
ir::Block refreshed(ir::Block block, ir::Region &region);
/// One iteration of a loop.
ir::Block iterationAt(const ir::For &loop, const ir::Expr &value, ir::Region &region);
/// Writes out loops of a few steps, as in a filter. False if a loop remains, or the code grows past
/// a size, as codeSizeOf counts it.
bool unrollShortLoops(ir::Block &body, long mostCode, ir::Region &region);
/// The block under a condition, unless that is known.
ir::Block onlyIf(const ir::Expr &condition, ir::Block block);
/// An If for unusual values.
ir::If unlikelyIf(const ir::Expr &condition, ir::Block body);

/// The counted loop that ends a block, with the declarations and the condition ahead of it moved
/// in.
std::optional<ir::For> asInnerLoop(const ir::Block &block);
/// Exchanges a loop with the one that is all of its body. The caller answers for dependences.
std::optional<ir::For> interchanged(const ir::For &outer, const ir::For &inner);
/// Widens a loop to bounds that hold for all of `outer`, with a test around its body.
std::optional<ir::For> boxed(const ir::For &loop, const analysis::Nest &outer);

/// Replaces the statements for which the editor returns a block. The block stays whole meanwhile,
/// since editors may look at all of the region.
void replaceEach(ir::Block &block,
                 const std::function<std::optional<ir::Block>(ir::Stmt &)> &editor);
/// Distributes every loop of a nest as far as it goes.
ir::Block distributeFully(const ir::Stmt &statement, const analysis::Nest &context,
                          analysis::Solver &solver);
/// Edits each loop, inner ones first. The editor returns what stands in its place.
void replaceLoops(ir::Block &block, const analysis::Nest &context,
                  const std::function<ir::Block(ir::For &, const analysis::Nest &)> &editor);

/// An array on the device with an element for each iteration of some loops, whose bounds are fixed.
/// Returns the element of the current iteration.
ir::Expr addScratch(ir::Region &region, const std::string &name, ir::Type type,
                    const std::vector<ir::Span> &spans, const std::vector<ir::Expr> &subscripts);

} // namespace looplift::transforms
