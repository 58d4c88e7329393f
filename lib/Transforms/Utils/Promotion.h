// Holds an element in a nearer memory, a register or a private array, for a stretch of code. The
// passes differ in what they promote and where; they answer for the element being left alone.
#pragma once

#include "IR/Region.h"

namespace looplift::transforms {

struct Promotion {
  /// The names end in `suffix`.
  static Promotion toRegister(ir::Expr element, const std::string &suffix, ir::Region &region);
  static Promotion toSlot(ir::Expr element, const std::string &suffix, long slots,
                          ir::Variable *slot, ir::Region &region);

  /// Declares the register with the element's value. That is not read unless `guard` holds.
  ir::Declare load(const Location &location, const ir::Expr &guard = ir::boolean(true)) const;
  ir::Store fill(const Location &location) const { return ir::assign(home, element, location); }
  ir::Block writeBack(const Location &location, const ir::Expr &guard = ir::boolean(true)) const;
  /// Makes code use the home in place of the element.
  void redirect(auto &code) const { ir::rewrite(code, ir::replacing(element, home)); }
  /// The same, but stores still go to the element.
  void redirectReads(ir::Block &block) const;

  /// It may also be a value that is worked out from elements.
  ir::Expr element;
  ir::Expr home;
};

} // namespace looplift::transforms
