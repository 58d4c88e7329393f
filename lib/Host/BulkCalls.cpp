#include "Host/BulkCalls.h"

#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

using namespace clang;

namespace looplift::host {
namespace {

/// The host's copy of a pointer must stay current, and bytes of no type may hold pointers.
bool isPlainData(QualType type, const ASTContext &context) {
  if (type.isNull()) return false;
  type = context.getBaseElementType(type);
  return !type->isVoidType() && !type->isCharType() && !type->isStdByteType() &&
         !type.isVolatileQualified() && !holdsPointers(type) && !isHostOnly(type) &&
         type.isTriviallyCopyableType(context);
}

QualType templateArgument(QualType type, unsigned index) {
  return cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl())
      ->getTemplateArgs()[index]
      .getAsType();
}

/// What a pointer, or an iterator over contiguous memory, leads to. Null for other types.
QualType elementOf(const Expr *handle) {
  const QualType type = handle->getType();
  const StringRef name = libraryClass(type);
  const bool wraps = name == "__normal_iterator" || name == "__wrap_iter";
  return (wraps ? templateArgument(type, 0) : type)->getPointeeType();
}

class Matcher {
public:
  Matcher(const Program &program, const Function &function, const CallSite &call)
      : program_(program), function_(function), body_(function.uses.body),
        context_(body_.context()), call_(call) {}

  std::optional<Insertion> match() const {
    if (!call_.modelled || call_.destroys || call_.arguments.empty() ||
        body_.isBorrowed(call_.at) || !standsAlone())
      return std::nullopt;
    if (copiesVector())
      return call_.object ? around(call_.object, " LOOPLIFT_ASSIGNED(")
                          : around(call_.arguments[0], " LOOPLIFT_COPY_OF(");
    const auto *call = body_.as<CallExpr>(call_.at);
    if (!call || call_.object || call_.arguments.size() != 3 || !(movesBytes() || movesElements()))
      return std::nullopt;
    return around(call->getCallee(),
                  fmt::format(" LOOPLIFT_INSTEAD(looplift_{}, ", call_.name().str()));
  }

private:
  /// Hooks cannot leave a loop that may launch, which would cost a host loop more than it gains.
  bool standsAlone() const {
    Node node = body_.parent(call_.at);
    if (body_.as<ExprWithCleanups>(node)) node = body_.parent(node);
    if (node == noNode || body_.as<Expr>(node) || body_.as<ReturnStmt>(node)) return false;
    while (node != noNode && !body_.isLoop(node)) node = body_.parent(node);
    if (node == noNode) return true;
    const auto isInside = [&](Node inner) { return node < inner && inner < body_.end(node); };
    return llvm::any_of(function_.launches,
                        [&](const frontend::Launch *launch) {
                          return isInside(body_.find(launch->statements.front()));
                        }) ||
           llvm::any_of(function_.uses.calls, [&](const CallSite &call) {
             return isInside(call.at) && program_.summarise(call).mayLaunch;
           });
  }

  bool pointsToPlainData(unsigned argument) const {
    const QualType type = call_.arguments[argument]->IgnoreParenCasts()->getType();
    return (type->isPointerType() || type->isArrayType()) &&
           isPlainData(QualType(type->getPointeeOrArrayElementType(), 0), context_);
  }

  bool movesBytes() const {
    const StringRef name = call_.name();
    if (name != "memset" && name != "memcpy" && name != "memmove") return false;
    const auto bytes = call_.arguments[2]->getIntegerConstantExpr(context_);
    return (!bytes || *bytes >= smallestResident) &&
           (pointsToPlainData(0) || (name != "memset" && pointsToPlainData(1)));
  }

  bool movesElements() const {
    const StringRef name = call_.name();
    const bool fills = name == "fill" || name == "fill_n";
    if (!call_.callee->isInStdNamespace() || (!fills && name != "copy" && name != "copy_n"))
      return false;
    const QualType element = elementOf(call_.arguments[0]);
    const QualType other = fills ? call_.arguments[2]->getType() : elementOf(call_.arguments[2]);
    if (!isPlainData(element, context_) || !isPlainData(other, context_) ||
        (name.ends_with("_n") && !call_.arguments[1]->getType()->isIntegerType()))
      return false;
    return context_.hasSameUnqualifiedType(element, other) ||
           (fills && element->isBuiltinType() && other->isBuiltinType());
  }

  bool copiesVector() const {
    const auto *method = dyn_cast<CXXMethodDecl>(call_.callee);
    const auto *constructor = dyn_cast<CXXConstructorDecl>(call_.callee);
    const bool assigns =
        method && method->isCopyAssignmentOperator() && body_.as<CXXOperatorCallExpr>(call_.at);
    const bool constructs = constructor && constructor->isCopyConstructor() &&
                            body_.as<DeclStmt>(body_.parent(call_.at));
    const auto isVector = [&](const Expr *operand) {
      operand = operand->IgnoreParenImpCasts();
      const QualType type = operand->getType();
      return operand->isLValue() && libraryClass(type) == "vector" && !isHostOnly(type) &&
             libraryClass(templateArgument(type, 1)) == "allocator" &&
             isPlainData(templateArgument(type, 0), context_);
    };
    return (constructs || (assigns && isVector(call_.object))) && isVector(call_.arguments[0]);
  }

  std::optional<Insertion> around(const Expr *part, std::string opening) const {
    if (part->getBeginLoc().isMacroID() || part->getEndLoc().isMacroID()) return std::nullopt;
    const auto begin = program_.source().before(part->getBeginLoc());
    const auto end = program_.source().after(part->getEndLoc());
    if (!begin || !end || program_.source().hasConditional(*begin, *end)) return std::nullopt;
    return Insertion{*begin, *end, Layer::Expression, std::move(opening), ")"};
  }

  const Program &program_;
  const Function &function_;
  const Body &body_;
  const ASTContext &context_;
  const CallSite &call_;
};

/// One piece of text, and the call that it is in each instantiation that matches.
struct Candidate {
  Insertion insertion;
  llvm::MapVector<Function *, CallSite *> calls;
};

} // namespace

std::vector<Insertion> redirectBulkCalls(const Program &program, std::deque<Function> &functions) {
  const auto textOf = [](const Function &function) {
    return function.definition().getBody()->getBeginLoc();
  };
  llvm::DenseMap<SourceLocation, std::size_t> instances;
  std::map<std::pair<Position, std::string>, Candidate> candidates;
  for (Function &function : functions) {
    ++instances[textOf(function)];
    if (!function.isHooked || function.definition().isConstexprSpecified()) continue;
    for (CallSite &call : function.uses.calls)
      if (const auto insertion = Matcher(program, function, call).match()) {
        Candidate &candidate = candidates[{insertion->begin, insertion->opening}];
        candidate.insertion = *insertion;
        candidate.calls[&function] = &call;
      }
  }
  std::vector<Insertion> insertions;
  for (const auto &[place, candidate] : candidates) {
    if (candidate.calls.size() != instances[textOf(*candidate.calls.front().first)]) continue;
    insertions.push_back(candidate.insertion);
    for (const auto &[function, call] : candidate.calls) {
      call->redirected = true;
      const Node node = call->at;
      std::erase_if(function->uses.accesses, [&](const Access &each) { return each.at == node; });
    }
  }
  return insertions;
}

} // namespace looplift::host
