// A size that is kept in an array, as in `i < dims[1]`, would hide the shape of a nest.
#include "Transforms/Utils/Passes.h"

#include <utility>

namespace looplift::transforms {

using namespace ir;

namespace {

/// The variables and elements from which the bounds of loops are worked out.
std::set<Expr> sourcesOfBounds(const Block &body) {
  std::multimap<const Variable *, Expr> values;
  std::vector<Expr> pending;
  visit(body, [&](const Stmt &statement) {
    if (const auto *loop = statement.as<For>())
      pending.insert(pending.end(), {loop->first, loop->end});
    if (const auto *local = statement.as<Declare>(); local && local->value)
      values.emplace(local->variable, local->value);
    if (const auto *store = statement.as<Store>(); store && store->target.is(Op::Variable))
      values.emplace(store->target->variable, store->value);
  });
  std::set<Expr> sources;
  while (!pending.empty()) {
    const Expr next = std::move(pending.back());
    pending.pop_back();
    visit(next, [&](const Expr &part) {
      if (!part->variable || !part->type.isInteger() || !sources.insert(part).second) return;
      for (auto [value, end] = values.equal_range(part->variable); value != end; ++value)
        pending.push_back(value->second);
    });
  }
  return sources;
}

} // namespace

void loadBounds(Region &region) {
  const Effects effects(region.body);
  std::map<Expr, Expr> sizes;
  for (const Expr &source : sourcesOfBounds(region.body)) {
    Variable *array = source->variable;
    if (array->kind != Variable::Kind::Memory || source->field || !(source[0].constant() >= 0) ||
        effects.written.contains(array) ||
        std::ranges::find(region.inputs, array, &Input::variable)->kind == Input::Kind::Rows)
      continue;
    Variable *size = region.addScalar(array->name + "_" + std::to_string(source[0]->integer),
                                      array->type, Variable::Kind::Input);
    region.inputs.push_back(
        {Input::Kind::Load, size, array, source[0] * integer(array->type.bytes)});
    sizes[source] = use(size);
  }
  if (sizes.empty()) return;
  rewrite(region.body, [&](const Expr &part) {
    const auto size = part.is(Op::Element) ? sizes.find(part) : sizes.end();
    return size == sizes.end() ? part : size->second;
  });
}

} // namespace looplift::transforms
