// The variables that a region names, and how those from outside it reach the launcher.
#include "Analysis/Liveness.h"
#include "Frontend/Lowering/Lowering.h"
#include "IR/Text/Parse.h"

#include <clang/AST/Attr.h>
#include <fmt/format.h>

#include <cstring>

namespace looplift::frontend {

using namespace clang;
using ArgumentKind = LaunchArgument::Kind;

std::string keyOf(const void *node) { return fmt::format("{}", node); }

Location Source::locate(SourceLocation location) const {
  const SourceManager &sources = context.getSourceManager();
  const PresumedLoc place = sources.getPresumedLoc(sources.getFileLoc(location));
  if (place.isInvalid()) return {};
  return {place.getFilename(), place.getLine(), place.getColumn()};
}

Lowered lower(const Source &source, const Request &request) {
  for (Lessons lessons;;) {
    const std::size_t known = lessons.size();
    if (request.causes) request.causes->clear();
    Lowering attempt(source, request, lessons);
    try {
      return attempt.run();
    } catch (const Retry &) { // NOLINT(bugprone-empty-catch): each lesson is learnt once.
    } catch (ir::Refusal &refusal) {
      attempt.addCalls(refusal);
      // It may stem from a guess that has been given up.
      if (lessons.size() == known) throw;
    }
  }
}

Lowering::Lowering(const Source &source, const Request &request, Lessons &lessons)
    : source_(source), context_(source.context), request_(request), function_(*request.function),
      statements_(request.statements),
      region_(request.caller.empty() ? std::make_unique<ir::Region>()
                                     : std::move(ir::parse(request.caller).front().region)),
      layouts_(context_, *region_), memory_(*region_, lessons) {
  memory_.locate = [this] { return here(); };
  frames_.push_back({.function = &function_});
  region_->implicit = request.implicit || request.hasParts;
  region_->hasParts = request.hasParts;
  region_->isAlgorithm |= request.algorithm != nullptr;
  region_->isRestOfLoop = request.timeLoop != nullptr;
  memory_.raggedRows = request.raggedRows;
  memory_.followsSwaps = request.timeLoop != nullptr;
  memory_.addressOfFunction = [this](const FunctionDecl &function) {
    return addressOfFunction(function);
  };
  if (request.general) memory_.makeGeneral();
}

/// The statements step the pointer, and never set it.
static bool onlyAdvances(const VarDecl &pointer, const Statements &statements) {
  const std::function<bool(const Stmt *)> sets = [&](const Stmt *code) {
    const auto *binary = dyn_cast_or_null<BinaryOperator>(code);
    return (binary && binary->getOpcode() == BO_Assign &&
            variableOf(binary->getLHS()) == &pointer) ||
           (code && llvm::any_of(code->children(), sets));
  };
  return llvm::none_of(statements, sets);
}

static bool namesFunction(const Expr &pointer) {
  const Expr *named = pointer.IgnoreParenCasts();
  if (const auto *address = dyn_cast<UnaryOperator>(named);
      address && address->getOpcode() == UO_AddrOf)
    named = address->getSubExpr()->IgnoreParens();
  const auto *use = dyn_cast<DeclRefExpr>(named);
  return use && isa<FunctionDecl>(use->getDecl()) && pointer.getType()->isFunctionPointerType();
}

Lowered Lowering::run() {
  location_ = statements_.front()->getBeginLoc();
  noteHiddenNumbers({location_, statements_.back()->getEndLoc()});
  if (request_.algorithm) location_ = request_.algorithm->call->getBeginLoc();
  if (!request_.caller.empty()) {
    provide();
    return {std::move(region_)};
  }
  region_->function = request_.algorithm ? request_.callerName : function_.getNameAsString();
  region_->location = here();
  ir::Block body = nested([&] {
    if (request_.hasParts && request_.shared) {
      // Statements that all threads of a team reach are like the body of a team of their own.
      Construct team;
      team.binding = team.startsThreads = true;
      team.treatment = Treatment::Kind::Implemented;
      std::vector<Stmt *> parts;
      for (const Stmt *statement : statements_) parts.push_back(const_cast<Stmt *>(statement));
      return lowerAnnotated(*CompoundStmt::Create(context_, parts, {}, {}, {}),
                            {.constructs = {&team}, .binding = true});
    }
    // A function that an algorithm is given by name is called by name.
    for (unsigned index = 0; request_.algorithm && index < request_.algorithm->arguments.size();
         ++index)
      if (const clang::Expr &argument = *request_.algorithm->arguments[index];
          namesFunction(argument))
        bind(*function_.getParamDecl(index + 1), argument, frame());
    if (request_.timeLoop) return lowerRemainingSteps(*request_.timeLoop);
    for (const Stmt *statement : statements_) lowerStatement(statement);
    for (const auto &[variable, argument] : hostNames_) {
      if (variable->isArray() || argument.kind != ArgumentKind::Pointer || !variable->assigned)
        continue;
      const QualType type = argument.variable->getType().getNonReferenceType();
      const Place end = load(outer_.at(argument.variable->getCanonicalDecl()), type, "").place;
      if (!end.object || end.inMember || end.object->bytesOf || end.offset != 0)
        memory_.refuse("varying-pointer", "it leaves '" + variable->name + "' inside an element");
      const Expr address = ir::use(const_cast<ir::Variable *>(variable));
      memory_.emit(ir::assign(
          address, address + end.index * ir::integer(end.object->element->bytes), here()));
    }
  });
  memory_.finish();
  checkCopies(body);
  checkWorkspaces(body);
  for (const ir::Function &function : region_->functions) checkCopies(function.body);
  const ir::Variables exposed = analysis::exposedReads(body);
  const ir::Variables started = ir::Effects(outerPointers_).written;
  for (const ir::Stmt &cursor : outerPointers_)
    if (const auto *local = cursor.as<ir::Declare>();
        local && exposed.contains(local->variable) && !started.contains(local->variable))
      throw ir::Refusal{"varying-pointer", "it changes a pointer that is set outside it",
                        cursor.location, "declare the pointer inside the loop"};
  region_->body = outerPointers_;
  ir::append(region_->body, std::move(body));
  collectResults();
  return {std::move(region_), std::move(hostNames_), std::move(callees_), prints_ > 0,
          threadNumbers_};
}

bool Lowering::isLive(const VarDecl &declaration) const {
  return isLiveAfter(declaration, function_, statements_) ||
         source_.annotations.constructs.readByClauses.contains(sourceKey(declaration));
}

void Lowering::collectResults() {
  const ir::Effects effects(region_->body);
  const ir::Variables exposed = analysis::exposedReads(region_->body);
  for (const ir::Input &input : region_->inputs) {
    if (input.kind != ir::Input::Kind::Parameter || input.variable->isArray() ||
        !effects.written.contains(input.variable))
      continue;
    const VarDecl &declaration = *hostNames_.at(input.variable).variable;
    if (isLive(declaration) ||
        (exposed.contains(input.variable) && reachesNextRun(declaration, function_, statements_)))
      region_->results.push_back(input.variable);
  }
}

Place Lowering::variable(const VarDecl &declaration) {
  const VarDecl *canonical = declaration.getCanonicalDecl();
  const auto local = frame().variables.find(canonical);
  if (local != frame().variables.end()) return local->second;
  return outer(declaration);
}

Place Lowering::outer(const VarDecl &declaration) {
  if (isThreadLocal(declaration)) return threadLocal(declaration);
  if (request_.algorithm && request_.algorithm->scansInPlace() &&
      &declaration == function_.getParamDecl(3))
    return outer(*function_.getParamDecl(1));
  const VarDecl *canonical = declaration.getCanonicalDecl();
  if (!outer_.contains(canonical)) outer_[canonical] = outerVariable(declaration);
  return outer_.at(canonical);
}

Place Lowering::self() {
  if (const auto found = frame().variables.find(nullptr); found != frame().variables.end())
    return found->second;
  if (outer_.contains(nullptr)) return outer_.at(nullptr);
  const DeclContext *method = &function_;
  while (isa<CXXMethodDecl>(method) && cast<CXXMethodDecl>(method)->getParent()->isLambda())
    method = method->getParent()->getParent();
  if (!isa<CXXMethodDecl>(method))
    memory_.refuse("unsupported-code", "it uses 'this' outside a method");
  const Layout &layout = layoutOf(cast<CXXMethodDecl>(method)->getFunctionObjectParameterType());
  return outer_[nullptr] = parameter("this", layout, {ArgumentKind::Pointer}, {});
}

Place Lowering::parameter(const std::string &name, const Layout &element, LaunchArgument argument,
                          Expr extent) {
  std::string key = keyOf(argument.variable) + argument.symbol;
  for (const LaunchArgument::Capture &step : argument.captures) key += keyOf(step.field);
  const Place place =
      memory_.addMemory(name, std::move(key), element, {.extent = std::move(extent)});
  argument.type = "looplift_address";
  hostNames_[place.object->array] = std::move(argument);
  return place;
}

Place Lowering::outerVariable(const VarDecl &declaration) {
  std::string name;
  if (const auto *passed = dyn_cast<ParmVarDecl>(&declaration);
      passed && request_.algorithm && passed->getDeclContext() == &function_)
    name = request_.algorithm->nameFor(*passed);
  if (name.empty()) name = declaration.getNameAsString();
  const QualType type = declaration.getType().getNonReferenceType();
  if (const auto constants = table(declaration)) return *constants;
  if (declaration.isStaticLocal() && frames_.size() > 1)
    memory_.refuse("unsupported-code", "'" + name + "' is static in a callee");
  if (!request_.caller.empty()) {
    if (!declaration.isExternallyVisible() || declaration.isStaticLocal())
      memory_.refuse("hidden-variable",
                     "it uses the static '" + name + "', which only its own file can reach");
    const Place place = memory_.at(addressOfSymbol(name, symbolOf(declaration)));
    return declaration.getType()->isReferenceType() ? load(place, declaration.getType(), name).place
                                                    : place;
  }
  noteOuterRows(declaration);
  const Layout &layout = layoutOf(type);

  const bool isAddressed = memory_.learnt("addressed " + keyOf(&declaration));
  const auto isAliased = [&] {
    return isAddressed ||
           mayBeAliased(declaration, function_, isOnlyRead(declaration, statements_));
  };
  if (type->isPointerType() && !((memory_.isGeneral() || request_.timeLoop) && isAliased())) {
    ir::Block *const current = std::exchange(memory_.block, &outerPointers_);
    const Place holder = addLocal(name, &declaration, type, false);
    const bool moves = memory_.learnt("moves " + keyOf(&declaration));
    // The place of the next append goes back to the host as a number.
    const bool advances = moves && !memory_.isGeneral() && !region_->implicit && !isAliased() &&
                          onlyAdvances(declaration, statements_);
    if (advances) {
      ir::Variable *address =
          region_->addScalar(name + "_address", ir::longType, ir::Variable::Kind::Input);
      address->assigned = true;
      region_->inputs.push_back({.variable = address});
      hostNames_[address] = {ArgumentKind::Pointer, &declaration, "looplift_address"};
    }
    if (!moves || advances)
      memory_.storePointer(holder, parameter(name, layoutOf(type->getPointeeType()),
                                             {ArgumentKind::Pointer, &declaration}, {}));
    else if (isLive(declaration))
      memory_.refuse("varying-pointer",
                     "it changes the pointer '" + name + "', which is used later",
                     "move that change out of the annotated code");
    memory_.block = current;
    holder.object->isFromOutside = true;
    holder.object->isDeadLater = request_.timeLoop && !isLive(declaration);
    return holder;
  }
  if (layout.isNumber() && !type->isArrayType() && !layout.type.isHalf() &&
      !layout.type.isComplex() && !isAliased()) {
    ir::Variable *scalar = region_->addScalar(name, layout.type, ir::Variable::Kind::Input);
    region_->inputs.push_back({.variable = scalar});
    const bool cBool = layout.type == ir::boolType && !context_.getLangOpts().CPlusPlus;
    hostNames_[scalar] = {ArgumentKind::Value, &declaration, cBool ? "_Bool" : ""};
    return memory_.wrap(scalar, layout, keyOf(&declaration));
  }

  Place place = parameter(name, layout, {ArgumentKind::Address, &declaration}, extentOf(type));
  place.alone = !type->isArrayType();
  return place;
}

ir::Expr Lowering::extentOf(QualType type) {
  return type->isConstantArrayType() ? ir::integer(layouts_.countOf(type) * layoutOf(type).bytes)
                                     : Expr();
}

Place Lowering::outerBinding(const BindingDecl &binding) {
  const QualType type = binding.getType().getNonReferenceType();
  if (frames_.size() > 1 || binding.getBinding()->refersToBitField())
    memory_.refuse("unsupported-code",
                   "it uses the structured binding '" + binding.getNameAsString() + "'");
  Place place = parameter(binding.getNameAsString(), layoutOf(type),
                          {.kind = ArgumentKind::Address, .symbol = binding.getNameAsString()},
                          extentOf(type));
  place.alone = !type->isArrayType();
  return place;
}

Place Lowering::constantText(StringRef text, QualType letter) {
  const Layout &layout = layoutOf(letter);
  Place &place = texts_[{text.str(), layout.bytes}];
  if (place.object) return place;
  ir::Variable *array = region_->addArray("text", layout.type, ir::Variable::Kind::Table);
  for (std::size_t at = 0; at < text.size(); at += layout.bytes) {
    long unit = 0;
    std::memcpy(&unit, text.data() + at, layout.bytes);
    array->values.push_back(ir::integer(unit, layout.type));
  }
  array->values.push_back(ir::integer(0, layout.type));
  return place = memory_.wrap(array, layout);
}

std::optional<Place> Lowering::table(const VarDecl &declaration) {
  constexpr long mostEntries = 4096;
  const QualType type = declaration.getType();
  const Layout &layout = layoutOf(type);
  const VarDecl *definition = nullptr;
  const clang::Expr *start = declaration.getAnyInitializer(definition);
  if (!start || !context_.getBaseElementType(type).isConstQualified() || !layout.isNumber() ||
      declaration.isWeak() || layout.type.isHalf() || isa<ParmVarDecl>(declaration) ||
      start->isValueDependent() || layouts_.countOf(type) > mostEntries)
    return std::nullopt;
  std::vector<Expr> values;
  const std::function<bool(const clang::Expr &, QualType)> read = [&](const clang::Expr &part,
                                                                      QualType partType) {
    const std::size_t end = values.size() + layouts_.countOf(partType);
    const ArrayType *array = context_.getAsArrayType(partType);
    if (const auto *list = dyn_cast<InitListExpr>(&part); list && array) {
      for (const clang::Expr *item : list->inits())
        if (!read(*item, array->getElementType())) return false;
    } else if (const auto *text = dyn_cast<StringLiteral>(&part)) {
      for (unsigned at = 0; at < text->getLength(); ++at)
        values.push_back(ir::number(text->getCodeUnit(at), layout.type));
    } else if (!isa<ImplicitValueInitExpr>(part)) {
      values.push_back(array ? Expr() : constant(part));
      if (!values.back()) return false;
    }
    values.resize(end, ir::number(0, layout.type));
    return true;
  };
  if (!read(*start, definition->getType())) return std::nullopt;
  ir::Variable *array =
      region_->addArray(declaration.getNameAsString(), layout.type, ir::Variable::Kind::Table);
  array->values = std::move(values);
  return memory_.wrap(array, layout);
}

Place Lowering::addLocal(const std::string &name, const void *key, QualType type, bool temporary) {
  // CUDA sets a thread's private bytes aside for all the threads that the card can hold.
  constexpr long mostOnStack = 8 << 10;
  // In C, a size that is a const variable makes an array's length variable in name only.
  Expr count = ir::integer(1);
  QualType item = type;
  for (; context_.getAsVariableArrayType(item);
       item = context_.getAsArrayType(item)->getElementType()) {
    const Expr size = constant(*context_.getAsVariableArrayType(item)->getSizeExpr());
    count = size && count ? count * ir::toLong(size) : Expr();
  }
  if (const auto workspace = count ? std::nullopt
                                   : addWorkspace(name, key, context_.getBaseElementType(type),
                                                  [&] { return elementsIn(type); }))
    return *workspace;
  const Layout &layout = layoutOf(type);
  if (!count && !memory_.isGeneral()) {
    // The pass `untile` refuses it, unless it only holds a tile.
    const Place place = memory_.addLocal(name, keyOf(key), layout, 2, temporary);
    for (const auto &[offset, array] : place.object->numbers)
      array->count = ir::call("variable", ir::longType, {});
    return place;
  }
  count = count ? count * ir::integer(layouts_.countOf(item)) : elementsIn(type);
  if (!memory_.isGeneral() ||
      count.constant().value_or(mostOnStack + 1) * layout.bytes <= mostOnStack)
    return memory_.addLocal(name, keyOf(key), layout, count->integer, temporary);
  const Place block = allocate(count * ir::integer(layout.bytes));
  cleanups_.push_back({[this, block] { release(block); }, !temporary});
  return block;
}

void Lowering::declare(const VarDecl &declaration) {
  at(declaration.getLocation());
  if (declaration.hasExternalStorage()) return;
  if (declaration.isStaticLocal() || declaration.getType()->isArrayType())
    if (const auto constants = table(declaration)) {
      frame().variables[&declaration] = *constants;
      return;
    }
  const bool isConstant = context_.getBaseElementType(declaration.getType()).isConstQualified() &&
                          declaration.hasInit() &&
                          declaration.getInit()->isConstantInitializer(context_, false);
  if (declaration.isStaticLocal() && !isConstant)
    memory_.refuse("unsupported-code", "it declares a static variable");
  if (declaration.hasAttr<CleanupAttr>())
    memory_.refuse("unsupported-type",
                   "'" + declaration.getNameAsString() + "' has a cleanup function");
  noteRows(declaration.getType());
  fullExpression([&] {
    if (declaration.hasInit())
      bind(declaration, *declaration.getInit(), frame());
    else
      frame().variables[&declaration] =
          addLocal(declaration.getNameAsString(), &declaration, declaration.getType(), false);
  });
  if (const auto *decomposition = dyn_cast<DecompositionDecl>(&declaration))
    for (const BindingDecl *binding : decomposition->flat_bindings())
      if (const VarDecl *holder = binding->getHoldingVar()) declare(*holder);
}

void Lowering::bind(const VarDecl &declaration, const clang::Expr &value, Frame &frame) {
  if (declaration.getType()->isReferenceType()) {
    frame.variables[&declaration] = memory_.freeze(lvalue(value));
    return;
  }
  const std::size_t depth = cleanups_.size();
  const bool inLibrary = context_.getSourceManager().isInSystemHeader(declaration.getLocation());
  const Place place = addLocal(declaration.getNameAsString(), &declaration, declaration.getType(),
                               inLibrary || isa<ParmVarDecl>(declaration));
  // The value of a variable may name it, but that of a parameter names the caller's.
  const bool isParameter = isa<ParmVarDecl>(declaration);
  if (!isParameter && cleanups_.size() > depth) cleanups_.back().isExtended = true;
  if (!isParameter) frame.variables[&declaration] = place;
  initialise(place, declaration.getType(), value);
  frame.variables[&declaration] = place;
  destroyLater(place, declaration.getType(), !isParameter);
}

/// A VLA keeps the sizes that it had when it was declared, so only `sizeof` knows them.
void Lowering::noteOuterRows(const VarDecl &declaration) {
  QualType type = declaration.getType().getNonReferenceType();
  for (int depth = 1; type->isVariablyModifiedType(); ++depth) {
    type = type->isPointerType() ? type->getPointeeType()
                                 : context_.getAsArrayType(type)->getElementType();
    const VariableArrayType *row = context_.getAsVariableArrayType(type);
    if (!row || variableRows_.contains(row->getSizeExpr())) continue;
    const std::string name =
        declaration.getNameAsString() + (depth == 1 ? "_row" : "_row" + std::to_string(depth));
    ir::Variable *bytes =
        region_->addScalar(name + "_bytes", ir::longType, ir::Variable::Kind::Input);
    region_->inputs.push_back({.variable = bytes});
    hostNames_[bytes] = {ArgumentKind::RowBytes, &declaration, "long", depth};
    ir::Variable *length = region_->addComputed(
        name, ir::binary(ir::Op::Divide, ir::use(bytes), ir::integer(layoutOf(type).bytes)));
    length->isRow = true;
    variableRows_[row->getSizeExpr()] = ir::use(length);
  }
}

void Lowering::noteRows(QualType type) {
  if (!type->isVariablyModifiedType() || type->getAs<TypedefType>()) return;
  const ArrayType *array = context_.getAsArrayType(type);
  const QualType inner = array ? array->getElementType() : type->getPointeeType();
  noteRows(inner);
  if (const auto *row = dyn_cast_or_null<VariableArrayType>(array))
    variableRows_[row->getSizeExpr()] =
        memory_.freeze(ir::toLong(number(*row->getSizeExpr())) * elementsIn(inner), "row");
}

ir::Expr Lowering::elementsIn(QualType type) {
  if (const VariableArrayType *row = context_.getAsVariableArrayType(type)) {
    if (!variableRows_.contains(row->getSizeExpr()))
      memory_.refuse("unsupported-type", "the length of an array's rows is not known here");
    return variableRows_.at(row->getSizeExpr());
  }
  const long count = layouts_.countOf(type);
  if (count <= 1) return ir::integer(count);
  ir::Variable *&row = fixedRows_[count];
  if (!row) {
    row =
        region_->addScalar("row" + std::to_string(count), ir::longType, ir::Variable::Kind::Input);
    row->isRow = true;
    row->rowLength = count;
  }
  return ir::use(row);
}

} // namespace looplift::frontend
