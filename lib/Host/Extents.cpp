// Tells the runtime where a file's global, static and automatic arrays lie.
#include "Host/Declarations.h"
#include "Host/Passes.h"

#include <clang/AST/Attr.h>
#include <fmt/format.h>

using namespace clang;

namespace looplift::host {
namespace {

/// One declaration in a function's text, over all instantiations.
struct Local {
  const VarDecl *variable = nullptr;
  bool wanted = false;
  bool possible = true;
  bool hasDestructor = false;
};

/// By the gap after the declaration, and the name.
using Locals = std::map<std::pair<Position, std::string>, Local>;

bool holdsArray(QualType type) {
  return type->isArrayType() || (llvm::is_contained({"", "array", "pair"}, libraryClass(type)) &&
                                 llvm::any_of(partsOf(type), holdsArray));
}

bool isArrayStorage(const VarDecl &variable) {
  return holdsArray(variable.getType()) && !variable.getType()->isIncompleteType() &&
         variable.getTLSKind() == VarDecl::TLS_None && variable.getStorageClass() != SC_Register &&
         !variable.isDeprecated();
}

bool canRegister(const VarDecl &variable, const FunctionDecl &function) {
  if (variable.getType()->isReferenceType() || function.isConstexprSpecified()) return false;
  // C forbids the flag of a static local in an inline function that is not static.
  if (variable.isStaticLocal())
    return variable.getLangOpts().CPlusPlus || !function.isInlined() || function.isStatic();
  // A coroutine's variables, and one that is built in the caller's place, may not be on the stack.
  return variable.hasLocalStorage() && !isa<CoroutineBodyStmt>(function.getBody()) &&
         !ASTContext::hasSameUnqualifiedType(variable.getType(), function.getReturnType());
}

void findLocals(const Function &function, const Source &source, Locals &locals) {
  const Body &body = function.body;
  const bool mayLaunch = function.launching != Launching::No;
  std::set<const VarDecl *> launched;
  for (const regions::Launch *launch : function.launches)
    for (const auto &argument : launch->arguments) launched.insert(argument.variable);
  // The user's clean-ups for earlier variables of a block run after ours, and may read the array.
  std::set<Node> blocksWithCleanUps;
  for (Node node = 0; node < body.size(); ++node) {
    const Node block = body.parent(node);
    if (!body.as<DeclStmt>(node) || !body.as<CompoundStmt>(block)) continue;
    const auto place = source.after(body[node]->getEndLoc());
    for (const Decl *declared : body.as<DeclStmt>(node)->decls()) {
      const auto *variable = dyn_cast<VarDecl>(declared);
      if (!variable || !variable->getIdentifier()) continue;
      const bool isDestroyed = variable->needsDestruction(body.context());
      if (variable->hasAttr<CleanupAttr>() ||
          (isDestroyed && libraryClass(variable->getType()).empty()))
        blocksWithCleanUps.insert(block);
      if (!place || variable->getIdentifier()->hadMacroDefinition()) continue;
      const bool escapes = body.isAddressTaken(variable) || launched.contains(variable);
      Local &local = locals[{*place, variable->getNameAsString()}];
      local.variable = variable;
      local.possible &= canRegister(*variable, function.definition()) && !function.isLifted(node);
      local.wanted |= isArrayStorage(*variable) &&
                      (variable->isStaticLocal() ? escapes || mayLaunch : escapes && mayLaunch) &&
                      !body.canBeEntered(body.end(node), body.end(block));
      local.hasDestructor |= isDestroyed || blocksWithCleanUps.contains(block);
    }
  }
}

} // namespace

void registerExtents(const Program &program, const frontend::SourceKeys &threadPrivates,
                     bool commonSymbols, Output &output) {
  Locals locals;
  for (const auto &[text, instances] : program.texts())
    for (const Function *function : instances) findLocals(*function, program.source(), locals);
  std::erase_if(locals, [&](const auto &each) {
    const auto &[key, local] = each;
    return !local.wanted || !local.possible ||
           threadPrivates.contains(frontend::sourceKey(*local.variable));
  });

  std::map<std::string, const VarDecl *> globals;
  std::vector<const VarDecl *> statics;
  for (const VarDecl *global : program.globals())
    if (const auto name = globalName(*global);
        name && isArrayStorage(*global) && !threadPrivates.contains(frontend::sourceKey(*global)) &&
        (global->isReferenced() || global->isExternallyVisible()) &&
        globals.emplace(*name, global).second)
      statics.push_back(global);
  for (const auto &[key, local] : locals)
    if (local.variable->isStaticLocal()) statics.push_back(local.variable);
  const auto paged = giveOwnPages(statics, commonSymbols, program.source(), output);
  const auto paging = [&](const VarDecl *each) {
    const bool isExported =
        each->hasExternalFormalLinkage() && each->getVisibility() != HiddenVisibility;
    return !paged.contains(each) ? "0"
           : isExported          ? "LOOPLIFT_PAGED_UNLESS_PIC"
                                 : "LOOPLIFT_PAGED";
  };

  for (const auto &[name, global] : globals)
    output.atStart.push_back(fmt::format("LOOPLIFT_GLOBAL({}, {});", name, paging(global)));
  for (const auto &[key, local] : locals) {
    const char *traits = local.hasDestructor ? "LOOPLIFT_HAS_DESTRUCTOR" : "0";
    const std::string text =
        local.variable->isStaticLocal()
            ? fmt::format(" LOOPLIFT_STATIC({}, {});", key.second, paging(local.variable))
            : fmt::format(" LOOPLIFT_STACK({}, {});", key.second, traits);
    output.insertions.push_back({key.first, key.first, Layer::Declaration, text});
  }
}

} // namespace looplift::host
