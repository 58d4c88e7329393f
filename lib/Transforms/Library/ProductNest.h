// A perfect nest around one product, in the form in which Contracts are matched and compared.
#pragma once

#include "Analysis/Accesses.h"
#include "IR/Region.h"

namespace looplift::transforms {

/// `c += alpha * a * b` at each point of `loops` that the triangle keeps.
struct Product {
  analysis::Nest loops;
  ir::Expr c;
  ir::Expr alpha;
  ir::Expr a;
  ir::Expr b;
  std::optional<ir::Triangle> triangle;
  /// Of the update.
  Location location;
  bool recovers = false;

  /// Null if the nest is not perfect or adds anything else. `obstacle` then says what it adds.
  static std::optional<Product> ofNest(const ir::Stmt &loop, std::string &obstacle);
  static Product ofContract(const ir::Stmt &contract);
  ir::Stmt contract(const Location &where, ir::Variant variant = ir::Variant::Product) const;

  bool varies(const ir::Expr &expr) const;
  const analysis::Level &loopOf(const ir::Variable *counter) const;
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

  static std::optional<HalfSquare> of(const Product &product);
  /// Makes both loops run over the whole side.
  void applyTo(Product &product) const;
};

/// Replaces several counters at once.
ir::Expr withCounters(const ir::Expr &expr, const std::map<ir::Variable *, ir::Variable *> &twins);
/// How many elements `later` lies after `earlier` in one array, if that is a constant.
std::optional<long> distanceOf(const ir::Expr &later, const ir::Expr &earlier);
bool haveSameBounds(const analysis::Level &left, const analysis::Level &right);
/// One perfect nest for each statement of a nest.
ir::Block pathsOf(const ir::Stmt &nest);

} // namespace looplift::transforms
