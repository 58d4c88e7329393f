// Lambdas. One that the region makes is a struct like any other. Compilers lay closures out as they
// like, so the captures of one from outside are reached by their names.
#include "Frontend/Lowering/Lowering.h"

namespace looplift::frontend {

using namespace clang;

namespace {

const LambdaCapture &captureOf(const FieldDecl &member) {
  return cast<CXXRecordDecl>(member.getParent())->captures_begin()[member.getFieldIndex()];
}

} // namespace

void Lowering::capture(const Place &closure, const LambdaExpr &lambda) {
  madeClosures_.insert(lambda.getLambdaClass());
  for (const auto [member, start] :
       llvm::zip(lambda.getLambdaClass()->fields(), lambda.capture_inits())) {
    if (!start) unsupported(lambda);
    initialise(field(closure, *member), member->getType(), *start);
  }
}

bool Lowering::isFromOutside(const Place &closure) const {
  return closure.object && closure.object->array && !memory_.isByAddress(closure);
}

Place Lowering::capturedOutside(const Place &closure, const FieldDecl &member) {
  const LambdaCapture &captured = captureOf(member);
  const auto *named =
      captured.capturesVariable() ? dyn_cast<VarDecl>(captured.getCapturedVar()) : nullptr;
  const bool isReference = member.getType()->isReferenceType();
  if (named && isReference && !named->isInitCapture() &&
      member.getParent()->getDeclContext() == &function_)
    return outer(*named);
  const auto host = hostNames_.find(closure.object->array);
  if (host == hostNames_.end() || host->second.kind != LaunchArgument::Kind::Address ||
      closure.inMember || closure.index.constant() != 0 || (!named && !captured.capturesThis()))
    memory_.refuse("unknown-call", "it calls a lambda whose captures cannot be reached",
                   "pass the lambda itself, by value or by reference");
  const std::string name = named ? named->getNameAsString() : "this";
  if (const IdentifierInfo &spelling = context_.Idents.get("__" + name);
      spelling.getTokenID() != tok::identifier || spelling.hadMacroDefinition())
    memory_.refuse("unknown-call",
                   "it calls a lambda whose capture '" + name + "' has a name that GCC hides",
                   "rename the variable");
  LaunchArgument argument = host->second;
  argument.captures.push_back({&member, "__" + name, layouts_.offsetOf(member), isReference});
  const QualType type = member.getType().getNonReferenceType();
  Place place = parameter(name, layoutOf(type), std::move(argument), extentOf(type));
  region_->assume(memory_.isNotNull(place));
  place.alone = !type->isArrayType();
  return place;
}

void Lowering::bindCaptures(const CXXRecordDecl &closure, const Place &object, Frame &frame) {
  for (const FieldDecl *each : closure.fields()) {
    const LambdaCapture &captured = captureOf(*each);
    if (captured.capturesVLAType()) continue;
    if (captured.getCaptureKind() == LCK_This && isFromOutside(object) &&
        closure.getDeclContext() == &function_)
      continue;
    Place place = member(object, *each);
    if (captured.getCaptureKind() == LCK_This) place = load(place, each->getType(), "").place;
    frame.variables[captured.capturesThis() ? nullptr : captured.getCapturedVar()] = place;
  }
}

void Lowering::copyClosure(const Place &to, const Place &from, const CXXRecordDecl &closure) {
  madeClosures_.insert(&closure);
  for (const FieldDecl *each : closure.fields()) {
    const QualType type = each->getType();
    const Place source = member(from, *each);
    if (type->isReferenceType())
      memory_.storePointer(field(to, *each), source);
    else
      copy(field(to, *each), source, type);
  }
}

} // namespace looplift::frontend
