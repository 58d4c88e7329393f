#include "Host/Hooks.h"

#include "Host/Origins.h"

#include <clang/AST/Attr.h>
#include <clang/AST/VTableBuilder.h>
#include <fmt/format.h>

using namespace clang;

namespace looplift::host {
namespace {

using Extent = Access::Extent;
using Reach = Hook::Reach;
using Text = std::optional<std::string>;

const char *verb(bool writes) { return writes ? "write" : "read"; }

const VarDecl *variableIn(const Expr *expression) {
  const auto *reference = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

/// `for (counter = first; counter < bound; ++counter)`
struct CountedLoop {
  const VarDecl *counter = nullptr;
  const Expr *first = nullptr;
  const Expr *bound = nullptr;
  bool inclusive = false;
};

std::optional<CountedLoop> asCountedLoop(const Stretch &stretch) {
  const auto *loop = stretch.body().as<ForStmt>(stretch.first());
  if (!loop || !loop->getInit() || !loop->getCond() || !loop->getInc()) return std::nullopt;
  const auto *step = dyn_cast<UnaryOperator>(loop->getInc());
  const auto *test = dyn_cast<BinaryOperator>(loop->getCond());
  if (!step || !step->isIncrementOp() || !test ||
      (test->getOpcode() != BO_LT && test->getOpcode() != BO_LE))
    return std::nullopt;
  const VarDecl *counter = variableIn(step->getSubExpr());
  if (!counter || counter != variableIn(test->getLHS()) || stretch.body().escapes(counter) ||
      !counter->getType()->isIntegerType() || !test->getRHS()->getType()->isIntegerType())
    return std::nullopt;
  const auto stores = stretch.storesTo(counter);
  const Expr *first = nullptr;
  if (stretch.declares(counter) && stores.size() == 1)
    first = counter->getInit();
  else if (stores.size() == 2 && stretch.body()[stores.front()->at] == loop->getInit())
    first = stores.front()->value;
  if (!first) return std::nullopt;
  return CountedLoop{counter, first, test->getRHS(), test->getOpcode() == BO_LE};
}

/// The array and the index of the element that a place is part of.
std::optional<std::tuple<const Expr *, const Expr *, QualType>> asElement(const Expr *place) {
  place = place->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<MemberExpr>(place))
    if (!member->isArrow() && isa<FieldDecl>(member->getMemberDecl()) &&
        !member->getMemberDecl()->getType()->isReferenceType())
      return asElement(member->getBase());
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(place))
    return std::tuple(element->getBase(), element->getIdx(), element->getType());
  const auto *call = dyn_cast<CXXOperatorCallExpr>(place);
  if (call && call->getOperator() == OO_Subscript &&
      llvm::is_contained({"vector", "span", "unique_ptr"},
                         libraryClass(call->getArg(0)->getType())))
    return std::tuple(call->getArg(0), call->getArg(1), call->getType());
  return std::nullopt;
}

bool hasPlainAddress(const Expr *place) {
  const CXXRecordDecl *record = place->getType()->getAsCXXRecordDecl();
  if (!record) return place->isLValue();
  const auto overloads = [](const CXXRecordDecl *each) {
    return !each->lookup(each->getASTContext().DeclarationNames.getCXXOperatorName(OO_Amp)).empty();
  };
  return place->isLValue() && record->hasDefinition() && !overloads(record) &&
         record->forallBases([&](const CXXRecordDecl *base) { return !overloads(base); });
}

class Chooser {
public:
  Chooser(const Access &access, const Stretch &stretch, Evaluation evaluation)
      : access_(access), stretch_(stretch), context_(stretch.body().context()),
        certain_(evaluation == Evaluation::Certain), verb_(verb(access.writes)),
        origins_(originsOf(access.base, access.isPointer, access.loads, stretch)) {}

  std::optional<Hooks> choose() const {
    if (origins_ && origins_->empty()) return Hooks{};
    if (const auto hook = narrowest()) return Hooks{*hook};
    if (!origins_) return std::nullopt;
    Hooks hooks;
    for (const Origin &origin : *origins_)
      hooks.push_back({Reach::Allocation, wholeAllocation(origin), portableHooks()});
    return hooks;
  }

private:
  std::string wholeAllocation(const Origin &origin) const {
    return fmt::format("looplift_{}_all({})", verb_, origin.text);
  }

  std::vector<std::string> portableHooks() const {
    if (!origins_ || !std::ranges::all_of(*origins_, &Origin::portable))
      return hookEverything(access_.writes).portable;
    std::vector<std::string> texts;
    for (const Origin &origin : *origins_) texts.push_back(wholeAllocation(origin));
    return texts;
  }

  std::optional<Hook> narrowest() const {
    const auto make = [&](Reach reach, const Text &text) {
      return text ? std::optional(Hook{reach, *text, portableHooks()}) : std::nullopt;
    };
    if (access_.extent == Extent::Object) {
      if (auto hook = make(Reach::Element, spelledObject())) return hook;
      if (const Text text = exactObject())
        return Hook{Reach::Element, *text,
                    origins_->front().portable ? std::vector{*text} : portableHooks()};
      if (auto hook = make(Reach::Range, loopRange())) return hook;
    }
    if (access_.extent == Extent::Bytes)
      if (auto hook = make(Reach::Range, spelledBytes())) return hook;
    return origins_ ? std::nullopt : make(Reach::Allocation, spelledAllocation());
  }

  Text certain(const Expr *expression) const {
    return certain_ ? spell(expression, stretch_, Evaluation::Certain) : std::nullopt;
  }

  /// The address that `base` gives, which for a conversion to a base class is the whole object's.
  Text spelledBase() const {
    const Expr *written = access_.base->IgnoreParenImpCasts();
    const Text text = certain(access_.base);
    if (!text) return std::nullopt;
    if (!access_.isPointer)
      return hasPlainAddress(written) ? Text(fmt::format("&({})", *text)) : std::nullopt;
    const bool raw = written->getType()->isPointerType() || written->getType()->isArrayType();
    return raw ? Text(fmt::format("(looplift_address)({})", *text)) : std::nullopt;
  }

  Text spelledObject() const {
    const Expr *written = access_.base->IgnoreParenImpCasts();
    if (!spelledBase()) return std::nullopt;
    const QualType type =
        access_.isPointer ? written->getType()->getPointeeType() : written->getType();
    if (type.isNull() || !sizeOf(type, context_)) return std::nullopt;
    return fmt::format(fmt::runtime(access_.isPointer ? "LOOPLIFT_{}(*({}))" : "LOOPLIFT_{}({})"),
                       StringRef(verb_).upper(), *certain(access_.base));
  }

  Text exactObject() const {
    const QualType type = access_.base->getType();
    const auto bytes = sizeOf(access_.isPointer ? type->getPointeeType() : type, context_);
    if (!bytes || !origins_ || origins_->size() != 1 || !origins_->front().exact)
      return std::nullopt;
    return fmt::format("looplift_{}({}, {})", verb_, origins_->front().text, *bytes);
  }

  Text spelledBytes() const {
    const Text base = spelledBase();
    if (!base) return std::nullopt;
    std::string bytes = access_.size.unit == 1 ? "" : std::to_string(access_.size.unit);
    for (const Expr *factor : access_.size.factors) {
      const Text text = certain(factor);
      if (!text) return std::nullopt;
      bytes += fmt::format("{}(long)({})", bytes.empty() ? "" : " * ", *text);
    }
    return fmt::format("looplift_{}({}, {})", verb_, *base, bytes);
  }

  Text spelledAllocation() const {
    Text address = spelledBase();
    const Expr *written = access_.base->IgnoreParenImpCasts();
    if (!access_.loads.empty() &&
        !context_.hasSameUnqualifiedType(written->getType(), access_.base->getType()))
      return std::nullopt;
    if (!address) return std::nullopt;
    if (!access_.loads.empty() && !stretch_.keepsMemory(Pointers)) return std::nullopt;
    for (const long offset : access_.loads)
      address = fmt::format("looplift_peek({}, {})", *address, offset);
    return fmt::format("looplift_{}_all({})", verb_, *address);
  }

  /// What an index adds to the counter, such as " + (long)(k)".
  Text shiftOf(const Expr *index, const VarDecl *counter) const {
    if (variableIn(index) == counter) return "";
    const auto *sum = dyn_cast<BinaryOperator>(index->IgnoreParenImpCasts());
    // Narrow unsigned sums may wrap round.
    if (!sum || !sum->isAdditiveOp() ||
        (sum->getType()->isUnsignedIntegerType() && sizeOf(sum->getType(), context_) < 8))
      return std::nullopt;
    const auto combine = [&](const Expr *inner, const Expr *term) -> Text {
      const Text rest = shiftOf(inner, counter);
      const Text text = rest ? spellFreely(term, stretch_) : rest;
      if (!text) return std::nullopt;
      return fmt::format("{} {} (long)({})", *rest, sum->getOpcodeStr().str(), *text);
    };
    if (Text shift = combine(sum->getLHS(), sum->getRHS())) return shift;
    return sum->getOpcode() == BO_Add ? combine(sum->getRHS(), sum->getLHS()) : std::nullopt;
  }

  /// The hooks for what the head of the loop reads can stand before the loop too.
  bool canHoistHead() const {
    const Node loop = stretch_.first();
    return llvm::all_of(
        within(stretch_.function().uses.accesses, loop, stretch_.body().loopBody(loop)),
        [&](const Access &access) {
          return access.base && originsOf(access.base, access.isPointer, access.loads, stretch_);
        });
  }

  Text loopRange() const {
    const auto loop = asCountedLoop(stretch_);
    const auto element = access_.isPointer ? std::nullopt : asElement(access_.base);
    const Body &body = stretch_.body();
    if (!loop || !element || !body.contains(body.loopBody(stretch_.first()), access_.at))
      return std::nullopt;
    const auto [array, index, type] = *element;
    const auto origins = originsOf(array, true, {}, stretch_);
    const auto unit = sizeOf(type, context_);
    const Text shift = shiftOf(index, loop->counter);
    // The loop evaluates both once at least, and the hooks for what they read come first.
    const Text first = spell(loop->first, stretch_, Evaluation::Certain);
    const Text bound = spell(loop->bound, stretch_, Evaluation::Certain);
    if (!origins || origins->size() != 1 || !origins->front().exact || !unit || !shift || !first ||
        !canHoistHead() || !bound || !loop->first->IgnoreImpCasts()->getType()->isIntegerType())
      return std::nullopt;
    return fmt::format("looplift_{}_range({}, {}, (long)({}){}, (long)({}){}{})", verb_,
                       origins->front().text, *unit, *first, *shift, *bound, *shift,
                       loop->inclusive ? " + 1" : "");
  }

  const Access &access_;
  const Stretch &stretch_;
  ASTContext &context_;
  bool certain_;
  const char *verb_;
  std::optional<std::vector<Origin>> origins_;
};

Text virtualObject(const CallSite &call, const Stretch &stretch, Evaluation evaluation) {
  const bool isPointer = call.object->getType()->isPointerType();
  const auto origins = originsOf(call.object, isPointer, {}, stretch);
  if (origins && origins->size() == 1 && origins->front().exact) return origins->front().text;
  // The table of a base class may not be the first one in the object.
  const Expr *written = call.object->IgnoreParenImpCasts();
  const auto recordOf = [&](const Expr *object) {
    return isPointer ? object->getType()->getPointeeCXXRecordDecl()
                     : object->getType()->getAsCXXRecordDecl();
  };
  if (evaluation != Evaluation::Certain || recordOf(written) != recordOf(call.object))
    return std::nullopt;
  const auto *arrow = dyn_cast<CXXOperatorCallExpr>(written);
  const bool smart = arrow && arrow->getOperator() == OO_Arrow;
  if (smart && !isPointerLike(arrow->getArg(0)->IgnoreImpCasts()->getType())) return std::nullopt;
  const Text text = spell(smart ? arrow->getArg(0) : written, stretch, evaluation);
  if (!text || (!isPointer && !written->isLValue())) return std::nullopt;
  return fmt::format("LOOPLIFT_ADDRESS({}({}))", isPointer ? "*" : "", *text);
}

} // namespace

Hook hookEverything(bool writes) {
  const std::string text = fmt::format("looplift_{}_everything()", verb(writes));
  return {Reach::Everything, text, {text}};
}

Hook callHook(std::string text) { return {Reach::Calls, text, {text}}; }

std::optional<Hooks> hooksFor(const Access &access, const Stretch &stretch, Evaluation evaluation) {
  if (access.extent == Extent::Everything) return std::nullopt;
  return Chooser(access, stretch, evaluation).choose();
}

std::optional<Hook> messageHook(const CallSite &call, const Stretch &stretch,
                                Evaluation evaluation) {
  StringRef name = call.name();
  if (!name.consume_front("MPI_") || call.arguments.empty()) return std::nullopt;
  const auto text = [&](const Expr *argument) { return spell(argument, stretch, evaluation); };
  const QualType last = call.arguments.back()->getType();
  if (name.starts_with("Wait") || (name.starts_with("Test") && !name.contains('_'))) {
    Hook hook = callHook("looplift_complete(0, 0)");
    if (name != "Wait" && (name != "Waitall" || call.arguments.size() < 2)) return hook;
    const Text requests = text(call.arguments[name == "Wait" ? 0 : 1]);
    const Text count = name == "Wait" ? "1" : text(call.arguments[0]);
    if (requests && count)
      hook.text = fmt::format("looplift_complete({0}, (long)({1}) * (long)sizeof *({0}))",
                              *requests, *count);
    return hook;
  }
  if (!name.starts_with("I") || name.ends_with("send") || name == "Ibarrier" ||
      !StringRef(last.getAsString()).contains("MPI_Request"))
    return std::nullopt;
  Hook hook = callHook("looplift_receive(0, 0, 0)");
  const auto size = bufferSize(call, 0, stretch.body().context());
  const Text buffer = name == "Irecv" ? text(call.arguments[0]) : std::nullopt;
  const Text count = size ? text(size->factors.front()) : std::nullopt;
  hook.text =
      fmt::format("looplift_receive({}, {}, {})", buffer.value_or("0"),
                  buffer && count ? fmt::format("{} * (long)({})", size->unit, *count) : "-1",
                  text(call.arguments.back()).value_or("0"));
  return hook;
}

Hook indirectCallHook(const CallSite &call, const Stretch &stretch, Evaluation evaluation) {
  Hook hook = callHook("looplift_foreign()");
  if (!call.object) return hook;
  if (call.isVirtual) {
    const Text object = virtualObject(call, stretch, evaluation);
    const auto *destructor = dyn_cast<CXXDestructorDecl>(call.callee);
    auto *tables = cast<ItaniumVTableContext>(call.callee->getASTContext().getVTableContext());
    const auto slot = tables->getMethodVTableIndex(
        destructor ? GlobalDecl(destructor, Dtor_Deleting) : GlobalDecl(call.callee));
    if (object) hook.text = fmt::format("looplift_call_virtual({}, {})", *object, slot);
    return hook;
  }
  const QualType type = call.object->IgnoreParenImpCasts()->getType();
  const bool stored = libraryClass(type) == "function";
  if (!stored && !type->isFunctionPointerType() && !type->isFunctionType()) return hook;
  if (const Text pointer = spell(call.object, stretch, evaluation))
    hook.text = (stored ? "LOOPLIFT_CALL_STORED(" : "looplift_call((looplift_function)(") +
                *pointer + (stored ? ")" : "))");
  return hook;
}

} // namespace looplift::host
