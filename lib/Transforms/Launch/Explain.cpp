#include "Transforms/Library/ProductNest.h"
#include "Transforms/Utils/Passes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace looplift::transforms {

using namespace ir;

namespace {

std::string quoted(const std::vector<Variable *> &variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const Variable *variable : variables) names.push_back("'" + variable->name + "'");
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string describeKernel(const Stmt &kernel) {
  std::string text = "this loop runs as a kernel with ";
  if (kernel.form == Stmt::Form::Tiles) return text + "tiles of " + quoted(kernel.counters);
  if (kernel.isSparse())
    return text + "warps over the sparse rows " + quoted({kernel.counters.front()}) +
           ", of which long ones are cut in parts";
  if (kernel.form == Stmt::Form::ScatteredRows)
    return text + "a thread for each run of " + quoted(kernel.counters) + "; it updates atomically";
  if (kernel.form == Stmt::Form::LongRows)
    return "rows of this loop that are far longer than the mean run in a kernel of their own";
  if (kernel.form == Stmt::Form::Map) {
    text += "a thread for each " + quoted(kernel.counters);
  } else {
    std::vector<Variable *> shared;
    visit(kernel.body, [&](const Stmt &loop) {
      if (loop.shared && (shared.empty() || shared.back()->name != loop.variable->name))
        shared.push_back(loop.variable);
    });
    text += fmt::format("a {} of threads for each {}, which share {}",
                        kernel.form == Stmt::Form::RowTeams ? "row" : "column",
                        quoted(kernel.counters), quoted(shared));
  }
  std::vector<Variable *> reduced;
  reduced.reserve(kernel.reductions.size());
  for (const Reduction &reduction : kernel.reductions) reduced.push_back(reduction.variable);
  if (!reduced.empty()) text += "; it reduces into " + quoted(reduced);
  if (contains(kernel.body, [](const Stmt &statement) { return statement.atomic; }))
    text += "; it updates atomically";
  if (!kernel.bins.empty())
    text += ", in shared memory if there is room for " + quoted(kernel.bins);
  return text;
}

/// The routine that the runtime picks for ordinary sizes and layouts.
std::string routineOf(const Stmt &contract, bool listed) {
  const Product product = Product::ofContract(contract);
  const bool isVector = product.loops.size() == 2;
  switch (contract.variant) {
  case Variant::Mirrored: return "cuBLAS syr2k";
  case Variant::Symmetric: return "cuBLAS symm";
  case Variant::Complex:
  case Variant::Conjugate: return "complex cuBLAS gemm";
  case Variant::Solve:
  case Variant::UnitSolve: return isVector ? "cuBLAS trsv" : "cuBLAS trsm";
  case Variant::Product: break;
  }
  if (!product.c->type.isReal()) return "a tiled integer product";
  if (listed) return "batched or grouped cuBLAS gemm";
  if (isVector) return "cuBLAS gemv, or a kernel if the matrix fits in the cache";
  for (Variable *counter : contract.counters)
    if (mentions(product.c, counter) && mentions(product.a, counter) &&
        mentions(product.b, counter))
      return "batched cuBLAS gemm";
  if (!product.triangle) return "cuBLAS gemm";
  const auto half = HalfSquare::of(product);
  const bool isHalf = half && product.loops.size() == 3 && !product.a->type.isHalf();
  if (isHalf && mentions(product.c, half->lesser) != mentions(product.c, half->greater))
    return "cuBLAS trmm";
  const bool isGram = isHalf && !half->strict &&
                      distanceOf(withCounters(product.a, {{half->lesser, half->greater},
                                                          {half->greater, half->lesser}}),
                                 product.b) == 0;
  return isGram ? "cuBLAS syrk" : "cuBLAS gemm on one triangle";
}

void explain(const Block &block, bool listed, Region &region) {
  for (const Stmt &statement : block) {
    if (statement.is(Kind::Contract))
      region.note("library-call", statement.location,
                  fmt::format("this product over {} runs as {}", quoted(statement.counters),
                              routineOf(statement, listed)));

    else if (!statement.is(Kind::Kernel))
      for (const Block *part : {&statement.body, &statement.otherwise})
        explain(*part, listed || statement.is(Kind::ContractionList), region);
    else if (region.alarm && mentions(statement, region.alarm))
      region.note("guard", statement.location,
                  "a first kernel checks that this loop needs nothing of the host, which otherwise "
                  "runs it all");
    else if (statement.form == Stmt::Form::Scan)
      region.note("kernel", statement.location,
                  fmt::format("this loop runs as a scan of '{}'",
                              statement.reductions.front().variable->name));
    else if (statement.form != Stmt::Form::Serial)
      region.note("kernel", statement.location, describeKernel(statement));
  }
}

} // namespace

void explain(Region &region) {
  Block usual = region.body;
  edit(usual, [](Stmt &statement) {
    if (statement.seldom) statement.body.clear();
  });
  visit(usual, [&](const Stmt &loop) {
    if (loop.isLoop() && contains(loop.body, [](const Stmt &s) {
          return s.is(Kind::Kernel) || s.is(Kind::Contract);
        }))
      region.note("launch-loop", loop.location,
                  "the host runs this loop, and launches what is inside it");
  });
  explain(usual, false, region);
}

} // namespace looplift::transforms
