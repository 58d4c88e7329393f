#include "Host/Registration.h"

#include "Host/Spelling.h"

#include <clang/AST/Attr.h>
#include <fmt/format.h>

using namespace clang;

namespace looplift::host {
namespace {

bool holdsArray(QualType type) {
  if (type->isArrayType()) return true;
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || !record->getDefinition() || isHostOnly(type) || ownsBlock(type)) return false;
  if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
    for (const CXXBaseSpecifier &base : derived->bases())
      if (holdsArray(base.getType())) return true;
  return llvm::any_of(record->getDefinition()->fields(),
                      [](const FieldDecl *field) { return holdsArray(field->getType()); });
}

bool isArrayStorage(const VarDecl &variable) {
  return holdsArray(variable.getType()) && !variable.getType()->isIncompleteType() &&
         variable.getTLSKind() == VarDecl::TLS_None && variable.getStorageClass() != SC_Register &&
         !variable.hasAttr<OMPThreadPrivateDeclAttr>();
}

bool hasPlainName(const VarDecl &variable) {
  return variable.getIdentifier() && !variable.getIdentifier()->hadMacroDefinition() &&
         !variable.isImplicit();
}

bool isUsedByLaunch(const VarDecl &variable, const Function &function) {
  return llvm::any_of(function.launches, [&](const frontend::Launch *launch) {
    return llvm::any_of(launch->arguments, [&](auto &each) { return each.variable == &variable; });
  });
}

bool isInLaunch(Node node, const Function &function) {
  const Body &body = function.uses.body;
  return llvm::any_of(function.launches, [&](const frontend::Launch *launch) {
    return body.find(launch->statements.front()) <= node &&
           node < body.end(body.find(launch->statements.back()));
  });
}

/// The gap after a declaration, if another declaration there would live as long as the first.
std::optional<Position> afterDeclaration(const Body &body, Node node, const Source &source) {
  if (!body.as<CompoundStmt>(body.parent(node)) || body.canBeSkipped(node) ||
      body.function().isConstexprSpecified())
    return std::nullopt;
  return source.after(body[node]->getEndLoc());
}

bool runsAtExit(const Program &program, const Function &function) {
  if (function.isModelled) return false;
  return function.definition().hasAttr<DestructorAttr>() ||
         llvm::any_of(function.uses.calls, [&](const CallSite &call) {
           if (call.destroys)
             return !call.destroys->hasLocalStorage() && program.summarise(call).touchesMemory;
           return call.name() == "atexit" || call.name() == "on_exit";
         });
}

bool runsAtExit(const Program &program, const VarDecl &global) {
  const CXXRecordDecl *record = global.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor()) return false;
  CallSite call;
  call.callee = record->getDestructor();
  return call.callee && program.summarise(call).touchesMemory;
}

void registerIndirect(const Program &program, const FunctionDecl &function, Output &output) {
  const Function *known = program.find(&function);
  if (known ? !known->isHooked : isModelled(function)) return;
  const std::string alias = fmt::format("looplift_function_{}", output.epilogue.size());
  const bool isCxx = function.getASTContext().getLangOpts().CPlusPlus;
  // In C a name does as well, and keeps the compiler from dropping a static function.
  const bool byName = !isCxx && known && !function.isExternallyVisible();
  if (!byName)
    output.epilogue.push_back(
        fmt::format("LOOPLIFT_ALIAS({}, \"{}\");", alias, symbolOf(function, true)));
  const std::string test =
      known ? "" : fmt::format("if (&looplift_translated_{}) ", output.declareMarker(function));
  output.atStart.push_back(fmt::format("{}looplift_add_function((looplift_function){});", test,
                                       byName ? function.getNameAsString() : alias));
}

/// A call of a std::function tells a translated lambda from foreign code by its type.
void registerStoredLambdas(const Program &program, Output &output) {
  std::set<Position> announced;
  for (const Function &function : program.functions())
    for (const CallSite &call : function.uses.calls) {
      const auto *constructor = dyn_cast_or_null<CXXConstructorDecl>(call.callee);
      if (!constructor || !call.modelled || call.arguments.size() != 1 ||
          constructor->getParent()->getName() != "function")
        continue;
      const CXXRecordDecl *closure = call.arguments[0]->getType()->getAsCXXRecordDecl();
      auto place = closure && closure->isLambda() ? program.findLambda(*closure) : std::nullopt;
      if (!place ||
          !program.source().after(closure->getLambdaCallOperator()->getBody()->getBeginLoc()) ||
          !announced.insert(place->begin).second)
        continue;
      place->opening = " ::looplift::announced(";
      place->closing = ")";
      output.insertions.push_back(*place);
    }
  if (!announced.empty()) output.epilogue.emplace_back("LOOPLIFT_DEFINE_ANNOUNCE");
}

} // namespace

void registerLocals(const Program &program, llvm::ArrayRef<const Function *> instances,
                    const Source &source, Output &output) {
  // Each declaration must compile in every instantiation, and registers whatever it finds there.
  std::map<Position, llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>>
      lines;
  for (const Function *function : instances) {
    const Body &body = function->uses.body;
    for (Node node = 0; node < body.size() && function->summary.mayLaunch; ++node) {
      const auto *declarations = body.as<DeclStmt>(node);
      if (!declarations || isInLaunch(node, *function)) continue;
      for (const Decl *declared : declarations->decls()) {
        const auto *variable = dyn_cast<VarDecl>(declared);
        if (!variable || !isArrayStorage(*variable) || !hasPlainName(*variable) ||
            variable->hasExternalStorage() ||
            !(body.escapes(variable) || isUsedByLaunch(*variable, *function)))
          continue;
        if (const auto place = afterDeclaration(body, node, source))
          lines[*place].insert(fmt::format(" LOOPLIFT_{}({});",
                                           variable->isStaticLocal() ? "GLOBAL" : "STACK",
                                           variable->getNameAsString()));
      }
    }
    for (const CallSite &call : function->uses.calls) {
      if (!call.destroys || !call.destroys->hasLocalStorage() || !hasPlainName(*call.destroys))
        continue;
      const auto place = afterDeclaration(body, call.at, source);
      if (!place) continue;
      for (const FunctionDecl *external : program.summarise(call).externals)
        lines[*place].insert(fmt::format(" LOOPLIFT_DESTRUCTOR({}, {});",
                                         call.destroys->getNameAsString(),
                                         output.declareMarker(*external)));
    }
  }
  for (const auto &[place, texts] : lines)
    output.insertions.push_back({place, place, Layer::Declaration, llvm::join(texts, "")});
}

void registerFile(const Program &program, Output &output) {
  registerStoredLambdas(program, output);
  bool hasExitCode = false;
  std::set<std::string> registered;
  for (const VarDecl *global : program.globals()) {
    hasExitCode |= runsAtExit(program, *global);
    const auto name = globalName(*global);
    if (name && isArrayStorage(*global) &&
        (global->isReferenced() || global->isExternallyVisible()) &&
        registered.insert(*name).second)
      output.atStart.push_back(fmt::format("LOOPLIFT_GLOBAL({});", *name));
  }
  for (const FunctionDecl *function : program.indirect())
    registerIndirect(program, *function, output);
  for (const Function &function : program.functions()) {
    const FunctionDecl &definition = function.definition();
    hasExitCode |= runsAtExit(program, function);
    const GVALinkage linkage = definition.getASTContext().GetGVALinkageForFunction(&definition);
    // Files that call an inline function or an implicit instantiation have its body.
    if (function.isHooked && !definition.isMain() &&
        (linkage == GVA_StrongExternal || linkage == GVA_StrongODR) &&
        registered.insert(markerOf(definition)).second)
      output.epilogue.push_back(
          fmt::format("LOOPLIFT_DEFINE({})", output.declareMarker(definition)));
  }
  if (hasExitCode) output.atStart.emplace_back("looplift_add_exit_code();");
}

} // namespace looplift::host
