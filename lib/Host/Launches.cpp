#include "Host/Launches.h"

#include "Host/Instances.h"
#include "Host/Spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

using namespace clang;

namespace looplift::host {
namespace {

using frontend::Launch;
using frontend::LaunchArgument;
using Text = std::optional<std::string>;

/// Writes one `if (launcher(...)) { ... } else `.
class LaunchWriter {
public:
  LaunchWriter(const Function &function, const Launch &launch, bool generic, const Source &source,
               Output &output)
      : body_(function.uses.body), launch_(launch), generic_(generic), source_(source),
        output_(output), first_(body_.find(launch.statements.front())),
        end_(body_.end(body_.find(launch.statements.back()))),
        isCxx_(body_.context().getLangOpts().CPlusPlus) {}

  Text write(const std::string &selector, bool settles) {
    std::vector<std::string> types;
    std::vector<std::string> values;
    std::string before;
    for (const LaunchArgument &argument : launch_.arguments) {
      const Text value = valueOf(argument);
      if (!value) return std::nullopt;
      types.push_back(argument.type);
      values.push_back(*value);
      if (argument.kind == LaunchArgument::Kind::Value) before += fetch("read", *argument.variable);
    }
    for (const frontend::StatedExtent &extent : launch_.extents) {
      types.insert(types.end(), {"looplift_address", "long"});
      const std::string first = extent.first.empty() ? "0" : extent.first;
      values.push_back(fmt::format("(looplift_address)(({}) + ({}))", extent.pointer, first));
      values.push_back(
          fmt::format("(long)({}) * (long)sizeof *({})", extent.count, extent.pointer));
    }
    std::string after;
    for (const auto [index, variable] : llvm::enumerate(launch_.results)) {
      const Text place = placeOf(*variable);
      if (!place) return std::nullopt;
      after += fmt::format("{}LOOPLIFT_RESULT({}, {}); ", fetch("write", *variable), *place, index);
      comparisons_.push_back(fmt::format("LOOPLIFT_COMPARE({}, {})", *place, index));
    }
    if (settles) after += "looplift_settle(); ";

    if (types.empty()) types.emplace_back("void");
    output_.prelude.insert(
        fmt::format("LOOPLIFT_C_LINKAGE int {}({});", launch_.launcher, fmt::join(types, ", ")));
    std::string call = fmt::format("{}({})", launch_.launcher, fmt::join(values, ", "));
    if (!before.empty()) call = fmt::format("({}{})", before, call);
    const std::string clause = launch_.condition.empty() ? "" : "(" + launch_.condition + ") && ";
    return fmt::format("if ({}{}{}{}) {{ {}}} else ", isCxx_ ? "looplift_is_enabled() && " : "",
                       selector, clause, call, after);
  }

  /// What LOOPLIFT_VERIFY compares after the host's loop, beside the arrays.
  std::string comparisons() const { return llvm::join(comparisons_, ", "); }

private:
  /// A scalar behind a reference may be part of an array.
  std::string fetch(const char *verb, const VarDecl &variable) {
    const Text name = nameOf(variable);
    if (!variable.getType()->isReferenceType() || !name) return "";
    return fmt::format("LOOPLIFT_HOST(looplift_{0}(LOOPLIFT_ADDRESS({1}), sizeof({1}))), ", verb,
                       *name);
  }

  /// The variable's name where the launch stands, if it is in scope there.
  Text nameOf(const VarDecl &variable) const {
    for (Node node = first_; node < end_; ++node) {
      const auto *reference = body_.as<DeclRefExpr>(node);
      if (!reference || reference->getDecl()->getCanonicalDecl() != variable.getCanonicalDecl() ||
          body_.isBorrowed(node))
        continue;
      const Node declaration = body_.declaration(cast<VarDecl>(reference->getDecl()));
      if (first_ <= declaration && declaration < end_) return std::nullopt;
      if (reference->hasQualifier() || reference->hasExplicitTemplateArgs())
        return source_.text(reference->getSourceRange());
      if (!variable.isFileVarDecl() || !globalName(variable)) break;
      return variable.getNameAsString();
    }
    if (variable.isFileVarDecl() && globalName(variable)) return std::nullopt;
    const bool visible = variable.getDeclContext()->Encloses(&body_.function());
    if (!visible || !variable.getIdentifier() || variable.isImplicit() || isPackElement(variable))
      return std::nullopt;
    return variable.getNameAsString();
  }

  /// A global that only a callee names may be declared later, or hidden, so a function at the end
  /// of the file gives its address.
  Text addressOfGlobal(const VarDecl &variable) {
    const Text name = globalName(variable);
    if (!name) return std::nullopt;
    const auto [entry, isNew] = output_.numbers.try_emplace(
        variable.getCanonicalDecl(), static_cast<int>(output_.numbers.size()) + 1);
    const std::string accessor = fmt::format("looplift_global_{}", entry->second);
    if (isNew) {
      const std::string head = fmt::format("static looplift_address {}(void)", accessor);
      output_.prelude.insert(head + ";");
      output_.epilogue.push_back(fmt::format("{} {{ return LOOPLIFT_ADDRESS({}); }}", head, *name));
    }
    return accessor + "()";
  }

  Text placeOf(const VarDecl &variable) {
    if (Text name = nameOf(variable)) return name;
    const QualType type = variable.getType().getNonReferenceType().getCanonicalType();
    const Text address = addressOfGlobal(variable);
    if (!address) return std::nullopt;
    if (type->isArrayType()) return fmt::format("*(char(*)[1]){}", *address);
    if (type->isPointerType()) return fmt::format("*(looplift_address *){}", *address);
    const EnumDecl *enumeration = type->getAsEnumDecl();
    const QualType scalar = enumeration ? enumeration->getIntegerType().getCanonicalType() : type;
    if (!scalar->isBuiltinType()) return std::nullopt;
    return fmt::format("*({} *){}", scalar.getAsString(body_.context().getPrintingPolicy()),
                       *address);
  }

  Text valueOf(const LaunchArgument &argument) {
    using Kind = LaunchArgument::Kind;
    if (!argument.variable) return "this";
    const VarDecl &variable = *argument.variable;
    if (argument.kind == Kind::Address && !nameOf(variable)) return addressOfGlobal(variable);
    if (argument.kind == Kind::Value && !nameOf(variable))
      if (const Text constant = constantIn(variable)) return constant;
    const Text place = placeOf(variable);
    if (!place) return std::nullopt;
    switch (argument.kind) {
    case Kind::Value:
      // Binding a reference to a constant would need its definition, or its capture.
      if (generic_ && !variable.isUsableInConstantExpressions(body_.context()))
        return fmt::format("::looplift::valueIn<{}>({}, 0)", argument.type, *place);
      return fmt::format("({}){}", argument.type, *place);
    case Kind::Pointer: return fmt::format("LOOPLIFT_POINTER({})", *place);
    case Kind::Address: return fmt::format("LOOPLIFT_ADDRESS({})", *place);
    case Kind::RowBytes:
      return fmt::format("(long)sizeof({}{})", std::string(argument.depth, '*'), *place);
    }
    return std::nullopt;
  }

  static Text constantIn(const VarDecl &variable) {
    if (!variable.isUsableInConstantExpressions(variable.getASTContext())) return std::nullopt;
    const APValue *value = variable.getInitializingDeclaration()->evaluateValue();
    if (!value || !value->isInt() || !value->getInt().isRepresentableByInt64()) return std::nullopt;
    return std::to_string(value->getInt().getExtValue());
  }

  const Body &body_;
  const Launch &launch_;
  /// Other instantiations compile the same text.
  bool generic_;
  const Source &source_;
  Output &output_;
  Node first_;
  Node end_;
  bool isCxx_;
  std::vector<std::string> comparisons_;
};

/// The launches that the instantiations of a function have for one piece of text.
struct Chain {
  std::string launches;
  std::set<std::string> comparisons;
  bool inTeam = false;
  bool implicit = false;

  /// The runtime may want to time the host's loop, or to compare its results.
  std::string opening() const {
    // An unannotated loop may be tiny and hot, so it just tests a flag.
    const char *begin = implicit ? "{ LOOPLIFT_CALLS(LOOPLIFT_BEGIN); " : "{ LOOPLIFT_BEGIN; ";
    return (inTeam ? "{ LOOPLIFT_FOR_TEAM(" + launches + ") " : launches) + begin;
  }
  std::string closing() const {
    const bool agree = comparisons.size() == 1 && !comparisons.begin()->empty();
    const std::string end =
        agree ? "LOOPLIFT_END_WITH(" + *comparisons.begin() + ")" : "LOOPLIFT_END";
    return " " + end + (inTeam ? "; } }" : "; }");
  }
};

/// The text that the statements fill, if nothing else is in it.
std::optional<std::pair<Position, Position>> extentOf(const Body &body, const Launch &launch,
                                                      const Source &source) {
  const Node first = body.find(launch.statements.front());
  const Node last = body.find(launch.statements.back());
  if (first == noNode || last == noNode || first == body.block()) return std::nullopt;
  const auto begin = source.beforeStatement(*body[first], true);
  const auto end = source.afterStatement(*body[last]);
  if (!begin || !end || begin->file != end->file) return std::nullopt;
  const auto isInside = [&](SourceLocation token) {
    const Position position = source.endOfExpansion(token);
    return position.file == end->file && begin->offset < position.offset &&
           position.offset <= end->offset;
  };
  // The macro in which the statements end may go on to hold more.
  if (body.end(last) < body.size() && isInside(body[body.end(last)]->getBeginLoc()))
    return std::nullopt;
  for (Node node = body.parent(last); node != noNode; node = body.parent(node))
    if (body.as<CompoundStmt>(node) && isInside(body[node]->getEndLoc())) return std::nullopt;
  return std::pair(*begin, *end);
}

} // namespace

void writeLaunches(const Program &program, llvm::ArrayRef<const Function *> instances, bool settles,
                   const Source &source, Output &output) {
  std::map<std::pair<Position, Position>, Chain> chains;
  for (const Function *instance : instances)
    for (const Launch *launch : instance->launches) {
      const auto refuse = [&](const char *name, const char *reason, const char *fix) {
        if (launch->implicit) return;
        output.remarks.push_back(
            {.kind = Remark::Kind::Host,
             .name = name,
             .location = source.locate(launch->statements.front()->getBeginLoc()),
             .message = reason,
             .fix = fix});
      };
      const auto extent = extentOf(instance->uses.body, *launch, source);
      if (!instance->isHooked || !extent) {
        refuse("inside-macro",
               "the loop is inside a macro or a forced include, where no launch can be written",
               "write the loop out, or let the macro hold just the loop and its pragma");
        continue;
      }
      const Text selector = selectInstance(program, *instance, instances, output);
      if (!selector) {
        refuse(
            "unnamed-instantiation",
            "the instantiations of this template differ only in types that have no name outside it",
            "declare those types at namespace scope");
        continue;
      }
      LaunchWriter writer(*instance, *launch, instances.size() > 1, source, output);
      if (const Text text = writer.write(*selector, settles)) {
        chains[*extent].launches += *text;
        chains[*extent].inTeam |= launch->inTeam;
        chains[*extent].implicit |= launch->implicit;
        chains[*extent].comparisons.insert(writer.comparisons());
      } else {
        refuse("hidden-variable",
               "a function that the loop calls uses a variable that is out of reach here",
               "declare the variable outside the function or class, or pass it as an argument");
      }
    }
  for (const auto &[extent, chain] : chains)
    output.insertions.push_back(
        {extent.first, extent.second, Layer::Launch, chain.opening(), chain.closing()});
}

} // namespace looplift::host
