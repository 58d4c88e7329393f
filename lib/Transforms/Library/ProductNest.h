// A perfect nest around one product, in the form in which library calls are matched and compared.
#pragma once

#include "Analysis/Accesses.h"
#include "IR/Region.h"

namespace looplift::transforms {

struct ProductNest : ir::Product {
  /// Null if the nest is not perfect or adds anything else. `obstacle` then says what it adds.
  static std::optional<ProductNest> of(const ir::Stmt &nest, std::string &obstacle);

  template <class Call = ir::Contraction> Call call(const Location &where) const {
    Call result{where};
    static_cast<Product &>(result) = *this;
    return result;
  }
  ir::Contraction call(const Location &where, ir::Contraction::Variant variant) const;

  bool varies(const ir::Expr &expr) const;
  const ir::Axis &loopOf(const ir::Variable *counter) const;
  /// Gives every loop bounds of its own. One bound may follow another counter, and makes the
  /// triangle.
  bool squareOff();
  /// Distinct values of the output's counters name distinct elements.
  bool isOneToOne() const;
  /// The host works out all but the three elements, and must not wait for the device to do so.
  bool hostCanPrepare(const ir::Region &region) const;
};

/// A triangle that is half of a square: `first <= lesser <= greater < end`.
struct HalfSquare {
  ir::Variable *lesser;
  ir::Variable *greater;
  ir::Expr first;
  ir::Expr end;
  /// Without the diagonal.
  bool strict;

  static std::optional<HalfSquare> of(const ProductNest &product);
  /// Makes both loops run over the whole side.
  void applyTo(ProductNest &product) const;
};

/// Replaces several counters at once.
ir::Expr withCounters(const ir::Expr &expr, const std::map<ir::Variable *, ir::Variable *> &twins);
/// How many elements `later` lies after `earlier` in one array, if that is a constant.
std::optional<long> distanceOf(const ir::Expr &later, const ir::Expr &earlier);
bool haveSameBounds(const ir::Axis &left, const ir::Axis &right);
/// One perfect nest for each statement of a nest.
ir::Block pathsOf(const ir::Stmt &nest);

} // namespace looplift::transforms
