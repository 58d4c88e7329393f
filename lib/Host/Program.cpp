#include "Host/Program.h"

#include "Host/BulkCalls.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Mangle.h>

using namespace clang;

namespace looplift::host {
namespace {

const FunctionDecl *definitionOf(const FunctionDecl *function) {
  const FunctionDecl *definition = nullptr;
  return function && function->getBody(definition) ? definition : nullptr;
}

/// The function that an argument names, if it names one.
const FunctionDecl *namedFunction(const Expr *argument) {
  argument = argument->IgnoreParenCasts();
  if (const auto *address = dyn_cast<UnaryOperator>(argument))
    argument = address->getSubExpr()->IgnoreParenCasts();
  const auto *reference = dyn_cast<DeclRefExpr>(argument);
  return reference ? dyn_cast<FunctionDecl>(reference->getDecl()) : nullptr;
}

bool isCallback(const Expr *argument) {
  const QualType type = argument->getType();
  return type->isFunctionPointerType() || type->isFunctionType() ||
         type->isMemberFunctionPointerType();
}

/// The destructors that run after a destructor's body.
std::vector<const FunctionDecl *> partDestructors(const FunctionDecl *function) {
  const auto *destructor = dyn_cast_or_null<CXXDestructorDecl>(function);
  if (!destructor) return {};
  std::vector<const FunctionDecl *> parts;
  const auto add = [&](QualType type) {
    const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record && !record->hasTrivialDestructor() && record->getDestructor())
      parts.push_back(record->getDestructor());
  };
  for (const FieldDecl *field : destructor->getParent()->fields()) add(field->getType());
  for (const CXXBaseSpecifier &base : destructor->getParent()->bases()) add(base.getType());
  return parts;
}

void merge(Summary &into, const Summary &from) {
  into.mayLaunch |= from.mayLaunch;
  into.reachesLaunch |= from.reachesLaunch;
  into.synchronises |= from.synchronises;
  into.touchesMemory |= from.touchesMemory;
  into.stores |= from.stores;
  into.needsAllData |= from.needsAllData;
  into.externals.insert_range(from.externals);
}

auto asTuple(const Summary &summary) {
  return std::tuple(summary.mayLaunch, summary.reachesLaunch, summary.synchronises,
                    summary.touchesMemory, summary.stores, summary.needsAllData,
                    summary.externals.size());
}

const Summary unknownCode{.mayLaunch = true, .touchesMemory = true, .stores = AllKinds};

bool canTakeHooks(const FunctionDecl &function, const Source &source) {
  const Stmt *body = function.getBody();
  if (isModelled(function) || isGetter(function) ||
      (function.isImplicit() && !isLambdaCallOperator(&function)) || isa<CoroutineBodyStmt>(body) ||
      function.hasAttr<NakedAttr>())
    return false;
  if (const auto *attempt = dyn_cast<CXXTryStmt>(body)) body = attempt->getTryBlock();
  return source.after(body->getBeginLoc()).has_value();
}

} // namespace

/// Finds the definitions in the user's files, with every instantiation.
class Program::Finder : public ConstDynamicRecursiveASTVisitor {
public:
  Finder(Program &program, const SourceManager &sources) : program_(program), sources_(sources) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  bool TraverseDecl(const Decl *declaration) override {
    if (!declaration ||
        sources_.isInSystemHeader(sources_.getExpansionLoc(declaration->getLocation())))
      return true;
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitFunctionDecl(const FunctionDecl *function) override {
    if (!function->doesThisDeclarationHaveABody() || function->isDependentContext()) return true;
    program_.add(function);
    if (const auto *method = dyn_cast<CXXMethodDecl>(function); method && method->isVirtual())
      program_.indirect_.insert(function);
    return true;
  }

  bool VisitVarDecl(const VarDecl *variable) override {
    if (variable->isFileVarDecl() && !variable->isTemplated() &&
        variable->isThisDeclarationADefinition() != VarDecl::DeclarationOnly)
      program_.globals_.push_back(variable);
    return true;
  }

  bool VisitCallExpr(const CallExpr *call) override {
    called_.insert(call->getCallee()->IgnoreParenImpCasts());
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr *reference) override {
    const auto *function = dyn_cast<FunctionDecl>(reference->getDecl());
    if (function && !called_.contains(reference) && !function->isTemplated() &&
        reference->isNonOdrUse() == NOUR_None)
      program_.indirect_.insert(function->getCanonicalDecl());
    return true;
  }

private:
  Program &program_;
  const SourceManager &sources_;
  llvm::DenseSet<const Expr *> called_;
};

Program::Program(ASTContext &context, const Source &source,
                 const std::vector<frontend::Launch> &launches)
    : source_(source), hasLaunches_(!launches.empty()) {
  Finder(*this, context.getSourceManager()).TraverseDecl(context.getTranslationUnitDecl());
  for (const frontend::Launch &launch : launches) add(launch.function)->launches.push_back(&launch);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (std::size_t index = 0; index < functions_.size(); ++index) {
    const Function &function = functions_[index];
    for (const CallSite &call : function.uses.calls) add(call.callee);
    for (const FunctionDecl *part : partDestructors(&function.definition())) add(part);
  }
  updateAll();
  redirections_ = redirectBulkCalls(*this, functions_);
  if (!redirections_.empty()) updateAll();
}

void Program::updateAll() {
  for (bool changed = true; changed;) {
    changed = false;
    for (Function &function : llvm::reverse(functions_)) changed |= update(function);
  }
}

/// Default member initialisers are part of a constructor, but have no text in it to take hooks.
static bool defaultsTouchMemory(const Uses &uses) {
  const Body &body = uses.body;
  return isa<CXXConstructorDecl>(body.function()) &&
         llvm::any_of(uses.accesses, [&](const Access &access) {
           bool inDefault = false;
           Node node = access.at;
           for (; node != noNode && node != body.block(); node = body.parent(node))
             inDefault |= body.as<CXXDefaultInitExpr>(node) != nullptr;
           return inDefault && node == noNode;
         });
}

Function *Program::add(const FunctionDecl *function) {
  const FunctionDecl *definition = definitionOf(function);
  if (!definition || definition->isDependentContext()) return nullptr;
  Function *&known = byDefinition_[definition];
  if (!known) {
    known = &functions_.emplace_back(*definition);
    known->isHooked = canTakeHooks(*definition, source_) && !defaultsTouchMemory(known->uses);
    known->isModelled = isModelled(*definition);
  }
  return known;
}

const Function *Program::find(const FunctionDecl *function) const {
  return byDefinition_.lookup(definitionOf(function));
}

std::optional<Insertion> Program::findLambda(const CXXRecordDecl &closure) const {
  const Function *owner = find(dyn_cast<FunctionDecl>(closure.getDeclContext()));
  if (!owner || !owner->isHooked || owner->definition().isConstexprSpecified()) return std::nullopt;
  const Body &body = owner->uses.body;
  for (Node node = 0; node < body.size(); ++node) {
    const auto *lambda = body.as<LambdaExpr>(node);
    if (!lambda || lambda->getLambdaClass() != &closure || body.isBorrowed(node)) continue;
    const auto begin = source_.before(lambda->getBeginLoc());
    const auto end = source_.after(lambda->getEndLoc());
    if (begin && end) return Insertion{*begin, *end, Layer::Call};
  }
  return std::nullopt;
}

void Program::addCallee(const FunctionDecl *callee, Summary &into) const {
  if (const Function *known = find(callee)) return merge(into, known->summary);
  if (isModelled(*callee) || callee->hasAttr<ConstAttr>()) return;
  merge(into, unknownCode);
  into.externals.insert(callee->getCanonicalDecl());
}

Summary Program::summariseCallee(const CallSite &call) const {
  Summary summary;
  if (call.servesGetter) return summary;
  if (call.redirected) return {.mayLaunch = true, .touchesMemory = true};
  if (!call.callee || (call.isVirtual && !call.modelled)) return unknownCode;
  addCallee(call.callee, summary);
  if (!call.modelled) return summary;
  summary.synchronises |= synchronises(call);
  // What a std::function holds is out of sight.
  const bool callsUnknown = callsStored(call);
  if (callsUnknown) merge(summary, unknownCode);
  summary.needsAllData |= callsUnknown;
  return summary;
}

Summary Program::summarise(const CallSite &call) const {
  Summary summary = summariseCallee(call);
  if (!call.modelled || isShallow(call) || call.name() == "atexit") return summary;
  for (const Expr *argument : call.arguments) {
    if (!isCallback(argument) ||
        argument->isNullPointerConstant(call.callee->getASTContext(),
                                        Expr::NPC_NeverValueDependent) != Expr::NPCK_NotNull)
      continue;
    if (const FunctionDecl *callback = namedFunction(argument)) {
      addCallee(callback, summary);
    } else {
      merge(summary, unknownCode);
      summary.needsAllData = true;
    }
  }
  return summary;
}

bool Program::update(Function &function) {
  const Uses &uses = function.uses;
  Summary summary;
  summary.synchronises = !uses.fences.empty();
  summary.mayLaunch = summary.reachesLaunch = function.isHooked && !function.launches.empty();
  for (const CallSite &call : uses.calls) {
    if (!function.isModelled) {
      merge(summary, summarise(call));
    } else if (call.callee) {
      // The user's call of the library accounts for the function pointers that it passes.
      merge(summary, summariseCallee(call));
    }
  }
  // The model of a library function covers its own accesses and stores.
  if (!function.isModelled) {
    summary.touchesMemory |= !uses.accesses.empty();
    for (const Store &store : uses.stores)
      if (!store.variable || !store.variable->hasLocalStorage() ||
          store.variable->getDeclContext() != &function.definition())
        summary.stores |= store.kinds;
    const bool callsUnknown = llvm::any_of(uses.calls, [](const CallSite &call) {
      return !call.modelled && (!call.callee || call.isVirtual);
    });
    summary.needsAllData |= !uses.accesses.empty() || callsUnknown;
  }
  if (function.isHooked) {
    summary.needsAllData = false;
    summary.externals.clear();
  }
  for (const FunctionDecl *part : partDestructors(&function.definition())) addCallee(part, summary);

  const bool changed = asTuple(summary) != asTuple(function.summary);
  function.summary = std::move(summary);
  return changed;
}

std::string symbolOf(const FunctionDecl &function, bool deleting) {
  const std::unique_ptr<MangleContext> mangler(function.getASTContext().createMangleContext());
  if (!mangler->shouldMangleDeclName(&function)) return function.getNameAsString();
  GlobalDecl which;
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function))
    which = GlobalDecl(constructor, Ctor_Complete);
  else if (const auto *destructor = dyn_cast<CXXDestructorDecl>(&function))
    which = GlobalDecl(destructor, deleting ? Dtor_Deleting : Dtor_Complete);
  else
    which = GlobalDecl(&function);
  std::string symbol;
  llvm::raw_string_ostream stream(symbol);
  mangler->mangleName(which, stream);
  return StringRef(symbol).ltrim('\1').str();
}

std::string markerOf(const FunctionDecl &function) {
  std::string marker;
  for (const char letter : symbolOf(*function.getMostRecentDecl()))
    marker += llvm::isAlnum(letter) || letter == '_' ? std::string(1, letter)
                                                     : "_x" + llvm::toHex(StringRef(&letter, 1));
  return marker;
}

} // namespace looplift::host
