// However an atomic update is spelt, the passes after this one see the same node.
#include "Analysis/Updates.h"
#include "Transforms/Utils/Passes.h"

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

void formUpdates(Region &region) {
  for (Block *body : {&region.body, &region.trustedBody})
    rebuild(*body, [](AnyStmt &statement, Block &result) {
      const auto match = isAtomic(statement) ? updateOf(statement) : std::nullopt;
      if (match && match->target.is(Op::Element) && match->usesOnlyTarget() &&
          match->target->variable->kind != Variable::Kind::Private) {
        const Type type = match->target->type;
        const bool hasOperator =
            match->combine <= Combine::Product ||
            (match->combine >= Combine::BitAnd && match->combine <= Combine::BitXor);
        // Integers wrap alike in any width, but a real term must not be rounded early.
        if (hasOperator && (match->term->type == type || !type.isReal()))
          statement = Update{statement->location, match->target, match->combine,
                             convert(match->term, type)};
      }
      if (isAtomic(statement) && !statement.is<Update>() &&
          std::ranges::any_of(statement->operands(),
                              [](const Expr &each) { return each->type.isComplex(); }))
        throw Refusal{"unsupported-type",
                      "it changes a complex number atomically, and not by a sum",
                      statement->location};
      result.push_back(std::move(statement));
    });
}

} // namespace looplift::transforms
