#include "IR/Text/Lexer.h"
#include "IR/Text/Syntax.h"
#include "IR/Verify.h"

#include <charconv>
#include <utility>

namespace looplift::ir {
namespace {

/// Of blocks and expressions, since whatever walks them recurses.
constexpr int deepest = 20000;

class Parser {
public:
  explicit Parser(Lexer &lexer) : lexer_(lexer) {}

  ParsedRegion run() {
    const Token start = lexer_.peek();
    lexer_.expect("region");
    read(region_->function);
    readLocation(region_->location);
    headOf(*region_, *this);
    lexer_.expect("{");
    readDeclarations();
    fields(*region_, *this);
    lexer_.expect("}");
    try {
      verify(*region_);
    } catch (const BrokenRule &fault) {
      (fault.statement ? starts_.at(fault.statement) : start).fail(fault.what());
    }
    return {std::move(region_), start.line};
  }

  template <class T> void operator()(std::string_view keyword, T &&field) {
    if constexpr (std::is_same_v<T, Block &>) readPendingLocation();
    if (keyword.empty() || lexer_.accept(keyword))
      read(field);
    else if constexpr (std::is_same_v<T, Written> || std::is_same_v<T, Type &>)
      lexer_.expect(keyword);
  }

  template <class T> void operator()(std::string_view keyword, Lines<T> lines) {
    while (lexer_.accept(keyword)) read(lines.items.emplace_back());
  }

private:
  template <class T> static std::optional<T> numberIn(std::string_view text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                    : std::nullopt;
  }

  template <class T> bool acceptName(T &value) {
    const auto names = namesOf(value);
    const auto found = std::ranges::find(names, lexer_.peek().text);
    if (found != names.end()) value = static_cast<T>(found - names.begin()), lexer_.take();
    return found != names.end();
  }

  static void read(bool &flag) { flag = true; }
  void read(Written written) { read(written.place); }
  void read(Declared declared) { read(declared.variable); }
  void read(Expr &expr) { expr = readExpr(0); }
  template <class T> void read(std::optional<T> &item) { read(item.emplace()); }

  template <class T> void read(T &value) {
    if constexpr (std::is_enum_v<T>) {
      if (!acceptName(value)) lexer_.expected(std::string("a word such as '") + nameOf(T{}) + "'");
    } else if constexpr (std::is_integral_v<T>) {
      if (!numberIn<T>(lexer_.peek().text)) lexer_.expected("a whole number");
      value = *numberIn<T>(lexer_.take().text);
    } else {
      fields(value, *this);
    }
  }

  void read(std::string &text) {
    if (!lexer_.peek().text.starts_with('"')) lexer_.expected("a string");
    text = lexer_.take().decoded();
  }

  template <class T> void read(std::vector<T> &items) {
    items.clear();
    lexer_.expect("(");
    if (!std::is_same_v<T, Span> && lexer_.accept(")")) return;
    do read(items.emplace_back());
    while (lexer_.accept(","));
    lexer_.expect(")");
  }

  void read(Type &type) {
    const std::string_view name = lexer_.peek().text;
    const auto found =
        std::ranges::find(typeNames, name, [](const auto &each) { return each.first; });
    if (found == typeNames.end() && !records_.contains(name)) lexer_.expected("a type");
    type = found != typeNames.end()
               ? found->second
               : Type{Type::Kind::Record, records_[name]->bytes, records_[name]};
    lexer_.take();
  }

  void read(Variable *&variable) {
    if (!variables_.contains(lexer_.peek().text)) lexer_.expected("a variable of the region");
    variable = variables_[lexer_.take().text];
  }

  void read(Block &block) {
    const int depth = descend();
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      const Token start = lexer_.peek();
      Kind kind{};
      if (!acceptName(kind)) lexer_.expected("a statement");
      Stmt &statement = block.emplace_back(ofKind(kind));
      starts_[&statement] = start;
      pending_ = &statement.location;
      dispatch(statement, [&](auto &node) { fields(node, *this); });
      readPendingLocation();
    }
    depth_ = depth;
  }

  static AnyStmt ofKind(Kind kind) {
    return withType(kind, []<class T>(std::type_identity<T>) { return AnyStmt(T{}); });
  }

  /// Returns the depth before.
  int descend() {
    if (depth_ >= deepest) lexer_.peek().fail("this is nested too deeply");
    return depth_++;
  }

  void readLocation(Location &location) {
    lexer_.expect("@");
    location.file = region_->location.file;
    if (lexer_.peek().text.starts_with('"')) read(location.file), lexer_.expect(":");
    read(location.line), lexer_.expect(":"), read(location.column);
  }

  void readPendingLocation() {
    Location *location = std::exchange(pending_, nullptr);
    if (location && lexer_.peek().text == "@") readLocation(*location);
  }

  /// Returns the name without its sigil and its suffix.
  template <class T>
  std::string define(char sigil, std::map<std::string_view, T *> &known, T *value) {
    if (!lexer_.peek().text.starts_with(sigil))
      lexer_.expected(std::string("a name with '") + sigil + "'");
    Token name = lexer_.take();
    if (!known.emplace(name.text, value).second) name.fail("this name is taken");
    const std::size_t quote = name.text.rfind('"');
    name.text =
        name.text.substr(0, quote != std::string_view::npos ? quote + 1 : name.text.find('.'))
            .substr(1);
    return name.decoded();
  }

  void readDeclarations() {
    while (lexer_.accept("record")) {
      Record *record = region_->addRecord();
      record->name = define('$', records_, record);
      read(record->bytes), read(record->fields);
    }
    for (Variable::Kind kind{}; acceptName(kind);) {
      const bool isArray = kind >= Variable::Kind::Memory && kind <= Variable::Kind::Table;
      Variable *variable =
          isArray ? region_->addArray("", {}, kind) : region_->addScalar("", {}, kind);
      variable->name = define('%', variables_, variable);
      read(variable->type), read(*variable);
    }
    while (lexer_.accept("shape")) {
      const Token name = lexer_.peek();
      Variable *array = nullptr;
      read(array);
      if (!array->isArray()) name.fail("a scalar has no shape");
      shapeOf(*array, *this);
    }
  }

  // Nothing folds, so that the text reads back as it stands.
  Expr readExpr(int level) {
    const int depth = descend();
    Expr left = readOperand();
    for (std::optional<Infix> infix;
         (infix = infixOf(lexer_.peek().text)) && infix->level >= level;) {
      descend();
      lexer_.take();
      const Expr right = readExpr(infix->level + 1);
      left = Expr({.op = infix->op,
                   .type = typeOf(infix->op, left->type, right->type),
                   .operands = {left, right}});
    }
    depth_ = depth;
    return left;
  }

  Expr readOperand() {
    const Token token = lexer_.peek();
    if (lexer_.accept("(")) {
      const Expr inner = readExpr(0);
      return lexer_.expect(")"), inner;
    }
    if (token.text.starts_with('%')) return readPlace();
    if (lexer_.accept("true") || lexer_.accept("false")) return boolean(token.text == "true");
    if (numberIn<double>(token.text)) return readNumber();
    if (lexer_.accept("address")) {
      Variable *array = nullptr;
      lexer_.expect("("), read(array), lexer_.expect(")");
      return addressOf(array);
    }
    Node node{.op = Op::Cast};
    const auto prefix =
        std::ranges::find(prefixes, token.text, [](const auto &each) { return each.first; });
    if (prefix != prefixes.end()) {
      node.op = prefix->second, lexer_.take();
    } else {
      if (token.text.starts_with('"'))
        node.op = Op::Call, read(node.function), lexer_.expect(":");
      else if ((node.wraps = lexer_.accept("wrap")))
        lexer_.expect(":");
      else if (std::ranges::count(typeNames, token.text,
                                  [](const auto &each) { return each.first; }) == 0)
        lexer_.expected("an expression");
      read(node.type);
    }
    read(node.operands);
    const std::size_t count = node.op == Op::Select ? 3 : node.op <= Op::ImaginaryPart ? 1 : 2;
    if (node.op != Op::Call && node.operands.size() != count)
      token.fail("this takes " + std::to_string(count) + " operands");
    if (prefix != prefixes.end()) node.type = node.operands.back()->type;
    if (node.op == Op::RealPart || node.op == Op::ImaginaryPart) node.type = node.type.part();
    if (node.op == Op::Complex) node.type = node.type.complex();
    return Expr(std::move(node));
  }

  Expr readNumber() {
    const Token token = lexer_.take();
    const auto whole = numberIn<long>(token.text);
    Type type = whole ? longType : doubleType;
    if (lexer_.accept(":")) read(type);
    if (whole ? !type.isInteger() || integer(*whole, type)->integer != *whole
              : !type.isReal() || token.text.find_first_of(".en") == std::string_view::npos)
      token.fail("this number does not fit its type");
    return whole ? integer(*whole, type) : real(*numberIn<double>(token.text), type);
  }

  Expr readPlace() {
    Variable *variable = nullptr;
    read(variable);
    std::vector<Expr> subscripts;
    const auto readSubscript = [&] { subscripts.push_back(readExpr(0)), lexer_.expect("]"); };
    while (lexer_.accept("[")) readSubscript();
    if (subscripts.empty()) return use(variable);
    if (!lexer_.accept("field")) return element(variable, std::move(subscripts));
    const Token number = lexer_.peek();
    std::size_t index = 0;
    read(index);
    const Record *record = variable->type.record;
    if (!record || index >= record->fields.size()) number.fail("the element has no such field");
    lexer_.expect("["), readSubscript();
    return element(variable, std::move(subscripts), &record->fields[index]);
  }

  Lexer &lexer_;
  std::unique_ptr<Region> region_ = std::make_unique<Region>();
  std::map<std::string_view, Variable *> variables_;
  std::map<std::string_view, Record *> records_;
  std::map<const Stmt *, Token> starts_;
  /// Of the statement in hand, which gives it before its first block or at its end.
  Location *pending_ = nullptr;
  int depth_ = 0;
};

} // namespace

std::vector<ParsedRegion> parse(std::string_view text) {
  std::vector<ParsedRegion> regions;
  for (Lexer lexer(text); !lexer.peek().text.empty();) regions.push_back(Parser(lexer).run());
  return regions;
}

} // namespace looplift::ir
