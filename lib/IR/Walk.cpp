#include "IR/Walk.h"

#include "IR/Fields.h"

namespace looplift::ir {
namespace {

/// All that a block says, but for its locations.
struct Outline {
  explicit Outline(const Block &block) {
    visit(block, [&](const Stmt &statement) {
      numbers.push_back(static_cast<long>(statement.kind));
      forEachField(
          statement, [&](Expr &operand) { operands.push_back(operand); },
          [&](Written written) { operands.push_back(written.place); },
          [&](Declared each) {
            if (each.variable) declared.push_back(each.variable);
          },
          [&](Variable *variable) { operands.push_back(use(variable)); },
          [&](const std::string &name) { names.push_back(name); },
          [&](Block &inner) { numbers.push_back(std::ssize(inner)); },
          [&]<class T>(T value)
            requires std::is_integral_v<T> || std::is_enum_v<T>
          { numbers.push_back(static_cast<long>(value)); });
    });
  }

  std::vector<long> numbers;
  std::vector<std::string> names;
  std::vector<Expr> operands;
  std::vector<Variable *> declared;
};

} // namespace

void append(Block &block, Block more) { std::ranges::move(more, std::back_inserter(block)); }

bool anyStatement(const Stmt &statement, const Test &test) {
  bool found = test(statement);
  forEachField(statement, [&](Block &block) { found = found || anyStatement(block, test); });
  return found;
}

bool anyStatement(const Block &block, const Test &test) {
  return std::ranges::any_of(block, [&](const Stmt &part) { return anyStatement(part, test); });
}

std::span<const AnyStmt> earlyReadsOf(const Block &block) {
  return {block.begin(), std::ranges::find_if_not(block, [](const Stmt &statement) {
            return statement.is<Declare>() && statement.to<Declare>().isEarly();
          })};
}

Refs<const Block> likelyBlocksOf(const Stmt &statement) {
  return isUnlikely(statement) ? Refs<const Block>{statement.to<If>().otherwise}
                               : statement.blocks();
}

void editBlocks(Block &block, const std::function<void(Block &)> &editor) {
  if (block.empty()) return;
  for (Stmt &statement : block)
    for (Block &inner : statement.blocks()) editBlocks(inner, editor);
  editor(block);
}

void rebuild(Block &block, const std::function<void(AnyStmt &, Block &)> &editor) {
  editBlocks(block, [&](Block &inner) {
    Block result;
    for (AnyStmt &statement : inner) editor(statement, result);
    inner = std::move(result);
  });
}

void visitExprs(const Stmt &statement, const std::function<void(const Expr &)> &visitor) {
  visit(statement, [&](const Stmt &part) {
    for (const Expr &operand : part.operands()) visit(operand, visitor);
  });
}

bool assigns(const Stmt &statement, const Variable *variable) {
  return (statement.is<Store>() || statement.is<Update>()) &&
         (*statement.place())->variable == variable;
}

bool isAtomic(const Stmt &statement) {
  return statement.is<Store>() ? statement.to<Store>().atomic
                               : statement.is<Update>() ||
                                     (statement.is<Declare>() && statement.to<Declare>().captures);
}

bool names(const Stmt &statement, const Variable *variable) {
  const auto *candidate = statement.as<ArgUpdate>();
  const auto *jump = statement.as<Break>();
  bool found = (candidate && candidate->variable == variable) || (jump && jump->label == variable);
  const auto search = [&](Expr &expr) { found = found || (expr && mentions(expr, variable)); };
  forEachField(
      statement, search, [&](Written written) { search(written.place); },
      [&](Declared declared) { found = found || declared.variable == variable; });
  return found;
}

bool mentions(const Stmt &statement, const Variable *variable) {
  return contains(statement, [&](const Stmt &part) { return names(part, variable); });
}

bool mentions(const Block &block, const Variable *variable) {
  return contains(block, [&](const Stmt &part) { return names(part, variable); });
}

bool mentionsAny(const Expr &expr, const Variables &variables) {
  return contains(
      expr, [&](const Expr &part) { return part->variable && variables.contains(part->variable); });
}

void rewrite(Stmt &statement, const Rewriter &rewriter) {
  const auto change = [&](Expr &operand) {
    if (operand) operand = rewrite(operand, rewriter);
  };
  forEachField(
      statement, change, [&](Written written) { change(written.place); },
      [&](Block &block) { rewrite(block, rewriter); },
      // A scalar that is renamed must be renamed wherever it is written.
      [&](Variable *&variable) {
        if (variable->kind == Variable::Kind::Label || variable->isArray()) return;
        if (const Expr renamed = rewriter(use(variable)); renamed.is(Op::Variable))
          variable = renamed->variable;
      });
}

void rewrite(Block &block, const Rewriter &rewriter) {
  for (Stmt &statement : block) rewrite(statement, rewriter);
}

void rename(Block &block, const std::map<Variable *, Variable *> &names) {
  const auto replace = [&](Variable *&variable) {
    if (const auto found = names.find(variable); found != names.end()) variable = found->second;
  };
  const Rewriter rewriter = [&](const Expr &part) {
    if (!names.contains(part->variable)) return part;
    Node node = *part;
    replace(node.variable);
    return Expr(std::move(node));
  };
  edit(block, [&](Stmt &statement) {
    forEachField(statement, replace, [&](Declared declared) { replace(declared.variable); });
    for (Expr &operand : statement.operands()) operand = rewrite(operand, rewriter);
  });
}

bool areAlike(const Block &left, Block right) {
  const Outline model(left);
  const std::vector<Variable *> twins = Outline(right).declared;
  if (model.declared.size() != twins.size()) return false;
  std::map<Variable *, Variable *> originalOf;
  std::map<Variable *, Variable *> twinOf;
  for (std::size_t at = 0; at < twins.size(); ++at) {
    Variable *original = model.declared[at];
    Variable *twin = twins[at];
    if (originalOf.emplace(twin, original).first->second != original ||
        twinOf.emplace(original, twin).first->second != twin || original->kind != twin->kind ||
        original->type != twin->type || original->strides != twin->strides ||
        original->count != twin->count)
      return false;
  }
  rename(right, originalOf);
  const Outline renamed(right);
  return model.numbers == renamed.numbers && model.names == renamed.names &&
         model.operands == renamed.operands;
}

} // namespace looplift::ir
