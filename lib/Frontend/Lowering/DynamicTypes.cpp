// An object's own class, as its virtual table tells. Only the classes of this file are known.
#include "Frontend/Lowering/Lowering.h"

#include <clang/AST/Mangle.h>
#include <clang/AST/VTableBuilder.h>
#include <llvm/ADT/SetVector.h>

namespace looplift::frontend {

using namespace clang;

namespace {

/// All its bases with virtual functions then start where it does.
bool hasOneTable(const CXXRecordDecl &record) {
  auto &tables = *cast<ItaniumVTableContext>(record.getASTContext().getVTableContext());
  return record.getNumVBases() == 0 && tables.getVTableLayout(&record).getNumVTables() == 1;
}

bool isOrDerives(const CXXRecordDecl &record, const CXXRecordDecl &base) {
  return declaresSameEntity(&record, &base) || record.isDerivedFrom(&base);
}

bool derivesOnlyPublicly(const CXXRecordDecl &record) {
  return llvm::all_of(record.bases(), [](const CXXBaseSpecifier &base) {
    const CXXRecordDecl &next = *base.getType()->getAsCXXRecordDecl();
    return !next.isDynamicClass() ||
           (base.getAccessSpecifier() == AS_public && derivesOnlyPublicly(next));
  });
}

} // namespace

ir::Expr Lowering::virtualTableOf(const CXXRecordDecl &record) {
  if (!hasOneTable(record) || (!request_.caller.empty() && !record.isExternallyVisible()))
    memory_.refuse("unsupported-type", "it makes an object whose virtual tables it cannot reach");
  const std::unique_ptr<MangleContext> mangler(context_.createMangleContext());
  std::string symbol;
  llvm::raw_string_ostream stream(symbol);
  mangler->mangleCXXVTable(&record, stream);
  // Its offset to the top and its type come first.
  return addressOfSymbol(record.getNameAsString(), symbol) + ir::integer(2 * sizeof(void *));
}

void Lowering::setVirtualTable(const Place &object, const CXXRecordDecl &record) {
  if (record.isDynamicClass() && (!object.object || object.object->array))
    memory_.storePointer(object, memory_.at(virtualTableOf(record)));
}

void Lowering::forDynamicType(const Place &object, const CXXRecordDecl &declared,
                              const std::function<void(const CXXRecordDecl &)> &action) {
  llvm::SetVector<const CXXRecordDecl *> classes;
  for (const FunctionDecl *function : source_.functions)
    if (const auto *method = dyn_cast<CXXMethodDecl>(function))
      if (const CXXRecordDecl *each = method->getParent();
          isOrDerives(*each, declared) && !each->isAbstract() && hasOneTable(*each) &&
          derivesOnlyPublicly(*each))
        classes.insert(each);
  if (!memory_.isGeneral() || classes.empty())
    memory_.refuse("unknown-call",
                   "it needs the class of an object, and this file defines none that it may have");
  const Expr table = memory_.freeze(memory_.byAddress(object, ir::longType), "table");
  const Location location = here();
  ir::Block rest = nested([&] { needHost(location.line); });
  for (const CXXRecordDecl *each : llvm::reverse(classes)) {
    const Expr matches = ir::binary(ir::Op::Equal, table, virtualTableOf(*each));
    rest = {ir::branch(matches, arm([&] { action(*each); }), std::move(rest), location)};
  }
  ir::append(*memory_.block, std::move(rest));
}

Place Lowering::castDynamically(const CastExpr &cast) {
  const bool isPointer = cast.getType()->isPointerType();
  const auto classOf = [&](QualType type) {
    return isPointer ? type->getPointeeCXXRecordDecl() : type->getAsCXXRecordDecl();
  };
  const CXXRecordDecl *wanted = classOf(cast.getType());
  if (!memory_.isGeneral() || !wanted || !wanted->isDynamicClass()) unsupported(cast);
  const Expr address =
      memory_.freeze(memory_.addressOf(evaluate(*cast.getSubExpr()).place), "object");
  ir::Variable *result = region_->addScalar("cast", ir::longType);
  result->assigned = true;
  memory_.emit(ir::declare(result, address, here()));
  ir::Block test = nested([&] {
    forDynamicType(memory_.at(address), *classOf(cast.getSubExpr()->getType()),
                   [&](const CXXRecordDecl &own) {
                     if (isOrDerives(own, *wanted)) return;
                     isPointer ? memory_.emit(ir::assign(ir::use(result), ir::integer(0), here()))
                               : needHost(0);
                   });
  });
  memory_.emit(ir::branch(ir::cast(address, ir::boolType), std::move(test), {}, here()));
  return memory_.at(ir::use(result));
}

void Lowering::destroyDynamically(const Place &object, const CXXRecordDecl &declared) {
  forDynamicType(object, declared, [&](const CXXRecordDecl &own) {
    if (!own.lookup(context_.DeclarationNames.getCXXOperatorName(OO_Delete)).empty())
      memory_.refuse("unsupported-code",
                     "it deletes an object whose class frees it in its own way");
    destroy(object, context_.getCanonicalTagType(&own));
  });
}

} // namespace looplift::frontend
