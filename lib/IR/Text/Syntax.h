// What the printer and the parser share: the fields of a region's own tables, and the words of
// expressions. docs/ir.md describes the text.
#pragma once

#include "IR/Fields.h"
#include "IR/Region.h"

#include <string_view>

namespace looplift::ir {

/// A list with a line for each item, which starts with the keyword.
template <class T> struct Lines {
  std::vector<T> &items;
};
template <class T> Lines(std::vector<T> &) -> Lines<T>;

template <class F> void fields(Field &item, F &&f) {
  f("", item.name), f("", item.type), f("at", item.offset), f("count", item.count);
}
/// Those after its kind, its name and its type.
template <class F> void fields(Variable &item, F &&f) {
  f("temporary", item.temporary), f("assigned", item.assigned), f("row", item.isRow);
  f("of-table", item.isTableRow), f("length", item.rowLength);
}
template <class F> void shapeOf(Variable &array, F &&f) {
  f("strides", array.strides), f("count", array.count), f("values", array.values);
}
template <class F> void fields(Input &item, F &&f) {
  f("", item.variable), f("", item.kind), f("base", item.base), f("value", item.value);
  f("origin", item.origin), f("extent", item.extent), f("pitch", item.pitch),
      f("named", item.symbol);
}
template <class F> void fields(Span &item, F &&f) { f("from", item.first), f("to", item.end); }
template <class F> void fields(Pick &item, F &&f) {
  f("", item.axis), f("", item.indices), fields(item.span, f), f("least", item.leastAdded);
  f("most", item.mostAdded);
}
template <class F> void fields(Footprint &item, F &&f) {
  f("", item.array), f("reads", item.reads), f("writes", item.writes), f("fills", item.fills);
  f("overwrites", item.overwrites), f("perhaps", item.perhaps), f("in-place", item.inPlace);
  f("", item.spans), f("picks", item.picks);
}
template <class F> void fields(Function &item, F &&f) {
  f("", item.name), f("", item.parameters), f("gives", item.result), f("symbol", item.symbol);
  f("missing", item.isMissing), f("certain", item.isCertain), f("", item.body);
}
/// Those on its first line, after its function and its location.
template <class F> void headOf(Region &region, F &&f) {
  f("", region.stage), f("implicit", region.implicit), f("speculates", region.speculates);
  f("has-parts", region.hasParts), f("annotated-parts", region.hasAnnotatedParts),
      f("rest-of-loop", region.isRestOfLoop), f("keeps-order", region.keepsOrder),
      f("sets-errno", region.maySetErrno);
  f("overlap-matters", region.overlapMatters), f("overlap-is-safe", region.overlapIsSafe);
  f("algorithm", region.isAlgorithm), f("has-alternative", region.hasAlternative),
      f("extents", region.statedExtents), f("fused", region.fusedLoops);
}
/// Those after its variables, each on a line of its own.
template <class F> void fields(Region &region, F &&f) {
  f("bind", Lines{region.inputs}), f("results", region.results), f("needs-host", region.needsHost);
  f("assume", Lines{region.assumptions}), f("footprint", Lines{region.footprints});
  f("work", region.work), f("launches", region.launches), f("address-space", region.addressSpace);
  f("function", Lines{region.functions}), f("body", region.body);
  f("if-arrays-overlap", region.trustedBody);
}

constexpr auto namesOf(Variable::Kind /*tag*/) {
  return std::array{"local",   "counter", "input",   "memory", "addresses",
                    "private", "shared",  "scratch", "table",  "label"};
}
constexpr auto namesOf(Input::Kind /*tag*/) {
  return std::array{"parameter",        "load",           "offset", "distance", "computed", "rows",
                    "allocation-start", "allocation-end", "symbol"};
}

inline constexpr std::array<std::pair<std::string_view, Type>, 16> typeNames = {
    {{"bool", boolType},
     {"i8", {Type::Kind::Signed, 1}},
     {"i16", {Type::Kind::Signed, 2}},
     {"i32", intType},
     {"i64", longType},
     {"u8", {Type::Kind::Unsigned, 1}},
     {"u16", {Type::Kind::Unsigned, 2}},
     {"u32", {Type::Kind::Unsigned, 4}},
     {"u64", {Type::Kind::Unsigned, 8}},
     {"f16", float16Type},
     {"bf16", bfloat16Type},
     {"f32", floatType},
     {"f64", doubleType},
     {"c32", {Type::Kind::Complex, 8}},
     {"c64", {Type::Kind::Complex, 16}},
     {"opaque", opaqueType}}};

/// The operations that are written as calls.
inline constexpr std::array<std::pair<std::string_view, Op>, 10> prefixes = {
    {{"-", Op::Negate},
     {"!", Op::Not},
     {"~", Op::Complement},
     {"real", Op::RealPart},
     {"imaginary", Op::ImaginaryPart},
     {"complex", Op::Complex},
     {"min", Op::Min},
     {"max", Op::Max},
     {"floordiv", Op::FloorDivide},
     {"select", Op::Select}}};

} // namespace looplift::ir
