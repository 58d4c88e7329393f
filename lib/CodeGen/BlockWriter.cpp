#include "CodeGen/BlockWriter.h"

#include <stdexcept>

namespace looplift::codegen {

using namespace ir;

namespace {

/// No loop in the block stands between it and a Leave of the label.
bool leavesDirectly(const Block &block, Variable *label) {
  return !contains(
      block, [&](const Stmt &loop) { return loop.isLoop() && Effects(loop).left.contains(label); });
}

/// `counter < end`, in the counter's own type where that is the same.
Expr isInside(const Stmt &loop) {
  const Expr counter = use(loop.variable);
  if (loop.end().is(Op::Cast) && loop.end()[0]->type == counter->type)
    return binary(Op::Less, counter, loop.end()[0]);
  return binary(Op::Less, toLong(counter), loop.end());
}

} // namespace

void BlockWriter::writeBlock(const Block &block) {
  const Names::Scope scope(names_);
  for (const Stmt &statement : block) write(statement);
}

std::string BlockWriter::elementOf(const std::string &array, const Expr &element) {
  std::string result = fmt::format("{}[{}]", array, converted(flatIndex(element)));
  if (!element->field) return result;
  result += "." + unit_.member(element->field);
  return element->field->count == 1
             ? result
             : fmt::format("{}[{}]", result, converted(element->operands.back()));
}

void BlockWriter::write(const Stmt &statement) {
  switch (statement.kind) {
  case Kind::Declare: writeDeclaration(statement); break;
  case Kind::Assign:
    code_.line("{};", printAssignment(assign(statement.target(), prepared(statement.value()), {}),
                                      speller_));
    break;
  case Kind::If: writeIf(statement); break;
  case Kind::For:
  case Kind::Repeat: writeLoop(statement); break;
  case Kind::Scope: writeScope(statement); break;
  case Kind::Leave: code_.line("{};", exits_.at(statement.variable)); break;
  default: throw std::logic_error("a statement is on the wrong side of a launch");
  }
}

void BlockWriter::writeDeclaration(const Stmt &declaration) {
  Variable *variable = declaration.variable;
  const std::string start =
      variable->isArray() ? "[" + converted(variable->count) + (declaration.cleared ? "]{}" : "]")
      : declaration.operands.empty() ? "{}"
                                     : " = " + converted(declaration.value());
  const bool isConstant =
      !declaration.operands.empty() && !unit_.effects.written.contains(variable);
  code_.line("{}{} {}{};", isConstant ? "const " : "", print(variable->type),
             names_.declare(variable), start);
}

void BlockWriter::writeIf(const Stmt &branch) {
  const Stmt *at = &branch;
  code_.open("if (" + text(at->condition()) + ")");
  writeBlock(at->body);
  while (at->otherwise.size() == 1 && at->otherwise.front().is(Kind::If)) {
    at = &at->otherwise.front();
    code_.reopen("else if (" + text(at->condition()) + ")");
    writeBlock(at->body);
  }
  if (!at->otherwise.empty()) {
    code_.reopen("else");
    writeBlock(at->otherwise);
  }
  code_.close();
}

std::string BlockWriter::headOf(const Stmt &loop) {
  if (loop.is(Kind::Repeat)) return "while (true)";
  const std::string first = converted(loop.first());
  const std::string &counter = names_.declare(loop.variable);
  const std::string start = fmt::format("{} {} = {}", print(loop.variable->type), counter, first);
  // The compiler would read memory again after each store.
  if (!readsMemory(loop.end()))
    return fmt::format("for ({}; {}; ++{})", start, text(isInside(loop)), counter);
  return fmt::format("for ({0}, {1} = {2}; {3} < {1}; ++{3})", start,
                     names_.fresh(counter + "_end"), converted(loop.end()), counter);
}

void BlockWriter::writeLoop(const Stmt &loop) {
  const Names::Scope scope(names_);
  code_.open(headOf(loop));
  const Stmt *only = loop.body.size() == 1 ? &loop.body.front() : nullptr;
  if (only && only->is(Kind::Scope) && leavesDirectly(only->body, only->variable)) {
    exits_[only->variable] = "continue";
    writeBlock(only->body);
  } else {
    writeBlock(loop.body);
  }
  code_.close();
}

void BlockWriter::writeScope(const Stmt &scope) {
  Variable *label = scope.variable;
  const Block &body = scope.body;
  if (body.size() == 1 && body.front().isLoop() && leavesDirectly(body.front().body, label)) {
    exits_[label] = "break";
    write(body.front());
    return;
  }
  const std::string name = names_.declareGlobal(label);
  exits_[label] = "goto " + name;
  code_.open("");
  writeBlock(body);
  code_.close();
  code_.line("{}:;", name);
}

} // namespace looplift::codegen
