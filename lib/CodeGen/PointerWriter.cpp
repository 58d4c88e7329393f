#include "CodeGen/PointerWriter.h"

#include "Analysis/Polynomial.h"

#include <fmt/ranges.h>

#include <utility>

namespace looplift::codegen {

using namespace ir;

namespace {

Expr baseOf(const Expr &address) {
  return address.is(Op::Add) || address.is(Op::Subtract) ? baseOf(address[0]) : address;
}

/// The offset of an element in the private array or table that it is known to lie in. Else null.
Expr offsetInOwnObject(const Expr &element) {
  const Expr base = baseOf(element[0]);
  if (!base.is(Op::Address)) return {};
  const Expr offset = rewrite(element[0], replacing(base, integer(0)));
  const analysis::Polynomial terms(offset);
  const auto isAligned = [&](const auto &term) {
    return term.second % element->type.part().bytes == 0;
  };
  return std::ranges::all_of(terms.terms(), isAligned) &&
                 !contains(offset, [](const Expr &part) { return part.is(Op::Address); }) &&
                 base->variable->type.bytes >= element->type.part().bytes
             ? offset
             : Expr();
}

} // namespace

std::string PointerWriter::windowFor(const Expr &address, bool writes) {
  // Each takes six registers.
  constexpr std::size_t mostWindows = 12;
  Expr base = baseOf(address);
  if (base.is(Op::Element)) base = baseOf(base[0]) + integer(1);
  const auto [entry, isNew] = windowNumbers_.try_emplace({base, writes}, 0);
  if (!isNew) return windows_[entry->second];
  // A window that was found for a read does not allow a write.
  const auto alike = std::ranges::count(windowNumbers_, writes,
                                        [](const auto &each) { return each.first.second; });
  if (static_cast<std::size_t>(alike) > mostWindows / 2) {
    std::set<std::size_t> numbers;
    for (const auto &[key, number] : windowNumbers_)
      if (key.second == writes && &key != &entry->first) numbers.insert(number);
    return windows_[entry->second = *std::next(numbers.begin(), alike % std::ssize(numbers))];
  }
  entry->second = windows_.size();
  return windows_.emplace_back(
      names_.freshGlobal((base->variable ? base->variable->name : "next") + "_window"));
}

std::string PointerWriter::spellByAddress(const Expr &element, bool writes) {
  if (const Expr offset = offsetInOwnObject(element))
    return fmt::format("looplift::inside<{}>({}, {})", print(element->type),
                       names_.of(baseOf(element[0])->variable), converted(offset));
  return fmt::format("iteration.{}<{}>({}, {})", writes ? "write" : "read", print(element->type),
                     windowFor(element[0], writes), converted(element[0]));
}

void PointerWriter::writeStoreByAddress(const Store &store) {
  const Expr &target = store.target;
  const bool mayBePointer = target->type.isInteger() && target->type.bytes == longType.bytes &&
                            !store.value.constant() && !offsetInOwnObject(target);
  code_.line("{} = {};", spellByAddress(target, true),
             mayBePointer ? fmt::format("iteration.storable({}, {})", converted(target[0]),
                                        text(store.value))
                          : converted(store.value));
}

void PointerWriter::writeCall(const Call &call) {
  const auto own = functions_.find(call.function);
  std::vector<std::string> arguments;
  if (own != functions_.end()) arguments.emplace_back("iteration");
  for (const Expr &argument : call.arguments) arguments.push_back(text(argument));
  code_.line("{}{}({});",
             call.result ? unit_.declaration(call.result, names_.declare(call.result)) + " = " : "",
             own != functions_.end() ? own->second : "iteration." + call.function,
             fmt::join(arguments, ", "));
}

Code PointerWriter::takeBody() {
  Code body(2);
  if (!windows_.empty())
    body.line("looplift::Window {};", fmt::join(std::exchange(windows_, {}), ", "));
  windowNumbers_.clear();
  body.append(std::exchange(code_, Code(2)));
  return body;
}

Code PointerWriter::writeFunctions() {
  for (const Function &function : unit_.region.functions)
    functions_[function.name] =
        names_.freshGlobal(function.name.substr(0, function.name.rfind('.')));
  Code members(1);
  for (const Function &function : unit_.region.functions) {
    const Names::Scope scope(names_);
    std::string parameters = "looplift::Iteration &iteration";
    for (Variable *parameter : function.parameters)
      parameters += ", " + unit_.declaration(parameter, names_.declare(parameter));
    code_.line("iteration.checkStack();");
    if (function.result)
      code_.line("{}{{}};", unit_.declaration(function.result, names_.declare(function.result)));
    writeBlock(function.body);
    if (function.result) code_.line("return {};", names_.of(function.result));
    members.open(fmt::format("LOOPLIFT_OUTLINED {} {}({}) const",
                             function.result ? print(function.result->type) : "void",
                             functions_.at(function.name), parameters));
    members.append(takeBody());
    members.close();
  }
  return members;
}

} // namespace looplift::codegen
