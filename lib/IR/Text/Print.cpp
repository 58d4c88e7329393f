#include "IR/Text/Print.h"

#include "IR/Text/Syntax.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace looplift::ir {
namespace {

bool isWordLetter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

std::string quoted(const std::string &text) {
  std::string result = "\"";
  for (const unsigned char letter : text)
    result += letter < ' ' || letter == '"' || letter == '\\'
                  ? fmt::format("\\{:02x}", letter)
                  : std::string(1, static_cast<char>(letter));
  return result + '"';
}

/// Gives namesakes the suffixes `.2`, `.3` and so on.
class UniqueNames {
public:
  void add(const void *owner, const std::string &name) {
    const int count = ++counts_[name];
    names_[owner] = plain(name) + (count > 1 ? fmt::format(".{}", count) : "");
  }
  std::string of(const void *owner, const std::string &name) const {
    return names_.contains(owner) ? names_.at(owner) : plain(name);
  }

private:
  static std::string plain(const std::string &name) {
    return !name.empty() && std::ranges::all_of(name, isWordLetter) ? name : quoted(name);
  }

  std::map<const void *, std::string> names_;
  std::map<std::string, int> counts_;
};

class Printer {
public:
  std::string run(Region &region) {
    file_ = region.location.file;
    // The first time only finds the variables and records in use.
    writeTables(region);
    for (std::size_t known = 0; known != variables_.size();) {
      known = variables_.size();
      for (Variable *variable : Variables(variables_)) shapeOf(*variable, *this);
    }
    for (Variable *variable : variables_) {
      names_.add(variable, variable->name);
      const Record *record = variable->type.record;
      if (record && std::ranges::count(records_, record) == 0) {
        records_.push_back(record);
        recordNames_.add(record, record->name);
      }
    }
    text_ = fmt::format("region {} @{}:{}:{}", quoted(region.function), quoted(file_),
                        region.location.line, region.location.column);
    headOf(region, *this);
    text_ += " {";
    ++depth_;
    writeDeclarations();
    writeTables(region);
    return text_ + "\n}\n";
  }

  template <class T> void operator()(std::string_view keyword, T &&field) {
    if (!keyword.empty() && !isSet(field)) return;
    if constexpr (std::is_same_v<T, Block &>) writeLocation();
    if (!keyword.empty()) word(keyword);
    write(field);
  }

  template <class T> void operator()(std::string_view keyword, Lines<T> lines) {
    for (T &item : lines.items) newLine(), word(keyword), write(item);
  }

  std::string spell(Type type) const {
    if (type.record) return "$" + recordNames_.of(type.record, type.record->name);
    const auto found =
        std::ranges::find(typeNames, type, [](const auto &each) { return each.second; });
    return found == typeNames.end() ? "opaque" : std::string(found->first);
  }

  std::string spell(const Expr &expr, int level = 0) {
    const Type type = expr->type;
    const std::string suffix = type == longType || type == doubleType ? "" : ":" + spell(type);
    if (const auto infix = infixOf(expr->op)) {
      const std::string left = spell(expr[0], infix->level);
      return fmt::format(fmt::runtime(infix->level < level ? "({} {} {})" : "{} {} {}"), left,
                         infix->symbol, spell(expr[1], infix->level + 1));
    }
    if (expr.is(Op::Integer))
      return type == boolType ? fmt::format("{}", expr->integer != 0)
                              : std::to_string(expr->integer) + suffix;
    if (expr.is(Op::Real)) {
      const std::string digits = fmt::format("{}", expr->real);
      return digits + (digits.find_first_of(".en") == std::string::npos ? ".0" : "") + suffix;
    }
    if (expr.is(Op::Address)) return "address(" + spell(expr->variable) + ")";
    if (expr->variable) return spellPlace(expr);
    const auto prefix =
        std::ranges::find(prefixes, expr->op, [](const auto &each) { return each.second; });
    std::string text = prefix != prefixes.end() ? std::string(prefix->first)
                       : expr.is(Op::Call)      ? quoted(expr->function) + ":" + spell(type)
                                                : (expr->wraps ? "wrap:" : "") + spell(type);
    text += '(';
    for (const Expr &operand : expr->operands)
      text += (&operand == expr->operands.data() ? "" : ", ") + spell(operand);
    return text + ')';
  }

private:
  std::string spell(Variable *variable) {
    variables_.insert(variable);
    return "%" + names_.of(variable, variable->name);
  }

  std::string spellPlace(const Expr &expr) {
    std::string text = spell(expr->variable);
    for (const Expr &subscript : expr->operands) {
      if (const Field *field = expr->field; field && &subscript == &expr->operands.back())
        text += fmt::format(" field {}", field - expr->variable->type.record->fields.data());
      text += "[" + spell(subscript) + "]";
    }
    return text;
  }

  void newLine() { text_ += '\n' + std::string(2 * depth_, ' '); }
  void word(std::string_view text) {
    if (!text_.empty() && text_.back() != ' ' && text_.back() != '(') text_ += ' ';
    text_ += text;
  }

  template <class T> static bool isSet(const T &field) {
    if constexpr (requires { field.empty(); })
      return !field.empty();
    else if constexpr (requires { field.variable; })
      return field.variable;
    else if constexpr (std::is_same_v<T, Written> || std::is_same_v<T, Type>)
      return true;
    else
      return static_cast<bool>(field);
  }

  void write(bool /*flag*/) {}
  void write(const std::string &text) { word(quoted(text)); }
  void write(Type type) { word(spell(type)); }
  void write(const Expr &expr) { word(expr ? spell(expr) : "?"); }
  void write(Variable *variable) { word(spell(variable)); }
  void write(Written written) { write(written.place); }
  void write(Declared declared) { write(declared.variable); }
  template <class T> void write(std::optional<T> &item) { write(*item); }

  template <class T> void write(std::vector<T> &items) {
    word("(");
    for (T &item : items) text_ += &item == items.data() ? "" : ",", write(item);
    text_ += ')';
  }

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void write(T value) {
    if constexpr (std::is_enum_v<T>)
      word(nameOf(value));
    else
      word(std::to_string(value));
  }

  template <class T>
    requires requires(T item) { fields(item, nullptr); }
  void write(T &item) {
    fields(item, *this);
  }

  void write(Block &block) {
    word("{");
    ++depth_;
    for (Stmt &statement : block) {
      newLine();
      write(statement.kind);
      pending_ = &statement.location;
      dispatch(statement, [&](auto &node) { fields(node, *this); });
      writeLocation();
    }
    --depth_;
    if (!block.empty()) newLine();
    text_ += '}';
  }

  void writeLocation() {
    const Location *location = std::exchange(pending_, nullptr);
    if (!location || location->line == 0) return;
    word(fmt::format("@{}{}:{}", location->file == file_ ? "" : quoted(location->file) + ":",
                     location->line, location->column));
  }

  void writeDeclarations() {
    for (const Record *record : records_) {
      Record copy = *record;
      newLine(), word("record"), write(Type{.record = record}), write(copy.bytes),
          write(copy.fields);
    }
    for (Variable *variable : variables_)
      newLine(), write(variable->kind), write(variable), write(variable->type), write(*variable);
    for (Variable *array : variables_) {
      const bool isFlat = array->strides == std::vector{integer(1)};
      if (!array->isArray() || (isFlat && !array->count && array->values.empty())) continue;
      newLine(), word("shape"), write(array);
      shapeOf(*array, [&](std::string_view keyword, auto &field) {
        if (!isFlat || keyword != "strides") (*this)(keyword, field);
      });
    }
  }

  void writeTables(Region &region) {
    fields(region, [&]<class T>(std::string_view keyword, T &&field) {
      if constexpr (!requires { field.items; })
        if (isSet(field)) newLine();
      (*this)(keyword, std::forward<T>(field));
    });
  }

  std::string text_;
  std::size_t depth_ = 0;
  std::string file_;
  /// Of the statement in hand, until it is written before the first block or at the end.
  const Location *pending_ = nullptr;
  Variables variables_;
  std::vector<const Record *> records_;
  UniqueNames names_;
  UniqueNames recordNames_;
};

} // namespace

std::string print(const Region &region) { return Printer().run(const_cast<Region &>(region)); }
std::string print(const Expr &expr) { return Printer().spell(expr); }
std::string print(Type type) { return Printer().spell(type); }

} // namespace looplift::ir
