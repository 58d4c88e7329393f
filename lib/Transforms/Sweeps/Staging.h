// What the passes that bring boxes of an array onto the chip have in common.
#pragma once

#include "Transforms/Sweeps/Conditions.h"
#include "Transforms/Utils/Passes.h"

namespace looplift::transforms {

/// Values for counters and locals, which are put in all at once.
struct Values : std::map<ir::Variable *, ir::Expr, ir::ById> {
  using map::map;
  ir::Expr in(const ir::Expr &expr) const;
  std::vector<ir::Expr> in(std::vector<ir::Expr> exprs) const;
  ir::Block in(ir::Block block) const;
};

/// Two counters in terms of the two subscripts that they give an element. Null unless each element
/// has one pair.
std::optional<Values> solved(const std::array<ir::Variable *, 2> &counters, const ir::Expr &element,
                             const std::array<ir::Variable *, 2> &subscripts);

/// The subscripts of an array that a kernel may read ahead, whether the program does or not.
struct Extent {
  /// Around accesses of one array, whose nests are complete. Null if that has no fixed bounds.
  static std::optional<Extent> of(const std::vector<analysis::Access> &accesses, PassState &state);

  ir::Expr holds(const ir::Expr &element) const;
  /// Has the launcher bring all of it to the device.
  void reserve(ir::Region &region);

  ir::Variable *array = nullptr;
  std::vector<ir::Span> spans;
  /// A condition may be all that keeps the program inside its allocation.
  bool isDoubtful = false;
};

/// The least span that holds two, of which the first may be unset.
ir::Span hull(const ir::Span &left, const ir::Span &right);
/// The values that an expression takes in a nest. Unset unless they have fixed bounds.
ir::Span spanOf(const ir::Expr &value, const analysis::Nest &nest);
/// A fixed value, which the launcher works out once if it is long.
ir::Expr named(const std::string &name, const ir::Expr &value, ir::Region &region);

/// Declares a local at the end of a block.
ir::Expr addLocal(ir::Block &block, const std::string &name, const ir::Expr &value,
                  const Location &location, ir::Region &region);

/// The total of two parts of a reduction, and that of no terms.
ir::Expr joined(ir::Combine combine, const ir::Expr &earlier, const ir::Expr &later);
ir::Expr startOf(ir::Combine combine, ir::Type type);
/// The operation by which a block reduces into a scalar, if its terms may be taken in parts.
std::optional<ir::Combine> reductionInParts(const ir::Block &block, ir::Variable *total,
                                            const ir::Region &region);
bool dividesIntegers(const ir::Expr &expr);
/// It must not run on made-up values: it divides integers, or reaches memory.
bool mayTrap(const ir::Block &block);

using NestTiler = std::function<std::optional<ir::Block>(const ir::For &, const analysis::Nest &)>;
/// Replaces the outermost nests that the tiler takes, unless a parallel loop is around them.
void replaceSequentialNests(PassState &state, const NestTiler &tiler);

} // namespace looplift::transforms
