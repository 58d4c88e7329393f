// Counted loops, which all become ascending loops in steps of one, and their clauses.
#include "Frontend/Lowering/Counting.h"

namespace looplift::frontend {

using namespace clang;
using ir::Op;

namespace {

void splitAtCommas(const Expr &expr, std::vector<const Expr *> &parts) {
  const auto *comma = dyn_cast<BinaryOperator>(expr.IgnoreParens());
  if (!comma || !comma->isCommaOp()) {
    parts.push_back(expr.IgnoreParens());
    return;
  }
  splitAtCommas(*comma->getLHS(), parts);
  splitAtCommas(*comma->getRHS(), parts);
}

void splitAtAnds(const Expr &expr, std::vector<const Expr *> &parts) {
  const auto *both = dyn_cast<BinaryOperator>(expr.IgnoreParenImpCasts());
  if (!both || both->getOpcode() != BO_LAnd) return parts.push_back(&expr);
  splitAtAnds(*both->getLHS(), parts);
  splitAtAnds(*both->getRHS(), parts);
}

/// It only works with integer variables, so it may be evaluated once more or once less.
bool isArithmetic(const Stmt *code) {
  if (const auto *binary = dyn_cast<BinaryOperator>(code); binary && !binary->isAdditiveOp() &&
                                                           !binary->isRelationalOp() &&
                                                           binary->getOpcode() != BO_Mul)
    return false;
  return isa<BinaryOperator, ParenExpr, CastExpr, DeclRefExpr, IntegerLiteral>(code) &&
         cast<Expr>(code)->getType()->isIntegerType() &&
         llvm::all_of(code->children(), isArithmetic);
}

/// The iterators of vectors and spans wrap one pointer, and count as it does.
QualType unwrapped(QualType type) {
  const RecordDecl *iterator = type->getAsRecordDecl();
  return iterator && iterator->getName() == "__normal_iterator" ? iterator->field_begin()->getType()
                                                                : type;
}

/// A built-in operator, or an iterator's own.
struct Operation {
  OverloadedOperatorKind kind = OO_None;
  const Expr *left = nullptr;
  const Expr *right = nullptr;
};

Operation operationOf(const Expr &written) {
  const Expr *expr = written.IgnoreUnlessSpelledInSource()->IgnoreParens();
  if (const auto *binary = dyn_cast<BinaryOperator>(expr))
    return {BinaryOperator::getOverloadedOperator(binary->getOpcode()), binary->getLHS(),
            binary->getRHS()};
  if (const auto *unary = dyn_cast<UnaryOperator>(expr))
    return {UnaryOperator::getOverloadedOperator(unary->getOpcode()), unary->getSubExpr()};
  Operation overloaded;
  if (const auto *rewritten = dyn_cast<CXXRewrittenBinaryOperator>(expr))
    overloaded = {BinaryOperator::getOverloadedOperator(rewritten->getOpcode()),
                  rewritten->getLHS(), rewritten->getRHS()};
  if (const auto *call = dyn_cast<CXXOperatorCallExpr>(expr))
    overloaded = {call->getOperator(), call->getArg(0),
                  call->getNumArgs() > 1 ? call->getArg(1) : nullptr};
  return overloaded.left && unwrapped(overloaded.left->getType())->isPointerType() ? overloaded
                                                                                   : Operation{};
}

/// As far as its form shows. Counters of the unsigned loops around it count as not negative.
bool isNeverNegative(const ir::Expr &value) {
  if (value.constant()) return value->integer >= 0;
  if (value.is(Op::Variable) || value.is(Op::Element)) return value->type.isUnsigned();
  if (value.is(Op::Cast) && value[0]->type.isUnsigned() && value[0]->type.bytes < 8) return true;
  return llvm::is_contained({Op::Cast, Op::Add, Op::Multiply, Op::Divide, Op::Min, Op::Max},
                            value->op) &&
         llvm::all_of(value->operands, isNeverNegative);
}

/// The value that the last statements of a block gave to a variable, or else the variable.
ir::Expr latestValue(const ir::Block &block, const ir::Expr &variable) {
  ir::Effects later;
  for (const ir::Stmt &statement : llvm::reverse(block)) {
    later.add(statement);
    if (!later.written.contains(variable->variable)) continue;
    const auto *store = statement.as<ir::Store>();
    return store && later.leavesAlone(store->value) ? store->value : variable;
  }
  return variable;
}

} // namespace

bool Lowering::readStep(const clang::Expr &step, Counting &counting) {
  const auto isCounter = [&](const clang::Expr *expr) {
    return variableOf(expr) == counting.counter;
  };
  Operation operation = operationOf(step);
  if (!operation.left || !isCounter(operation.left)) return false;
  if (operation.kind == OO_PlusPlus || operation.kind == OO_MinusMinus) {
    counting.step = ir::integer(1);
    counting.descends = operation.kind == OO_MinusMinus;
    return true;
  }
  const bool assigns = operation.kind == OO_Equal;
  if (assigns) operation = operationOf(*operation.right);
  counting.descends = operation.kind == (assigns ? OO_Minus : OO_MinusEqual);
  if (!operation.right ||
      (!counting.descends && operation.kind != (assigns ? OO_Plus : OO_PlusEqual)))
    return false;
  if (operation.kind == OO_Plus && isCounter(operation.right))
    std::swap(operation.left, operation.right);
  if (!isCounter(operation.left) || !operation.right->getType()->isIntegerType()) return false;
  counting.step = withoutStatements([&] { return ir::toLong(number(*operation.right)); });
  return static_cast<bool>(counting.step);
}

std::optional<Lowering::Counting> Lowering::countingOf(const ForStmt &loop) {
  static const std::map<OverloadedOperatorKind, Op> comparisons = {
      {OO_Less, Op::Less},
      {OO_LessEqual, Op::LessEqual},
      {OO_Greater, Op::Greater},
      {OO_GreaterEqual, Op::GreaterEqual},
      {OO_ExclaimEqual, Op::NotEqual}};
  std::vector<const clang::Expr *> tests;
  if (loop.getCond()) splitAtAnds(*loop.getCond(), tests);
  if (tests.empty() || (tests.size() > 1 && !llvm::all_of(tests, isArithmetic)))
    return std::nullopt;
  // One that compares a variable itself comes first.
  std::ranges::stable_partition(tests, [](const clang::Expr *each) {
    const Operation comparison = operationOf(*each);
    return comparison.left && variableOf(comparison.left);
  });
  const Operation test = operationOf(*tests.front());
  if (!loop.getInc() || !comparisons.contains(test.kind) ||
      memory_.learnt("uncounted " + keyOf(&loop)))
    return std::nullopt;
  const QualType compared = unwrapped(test.left->getType());
  if (!compared->isIntegerType() && !compared->isPointerType()) return std::nullopt;
  std::vector<const clang::Expr *> steps;
  splitAtCommas(*loop.getInc(), steps);
  for (const bool mirror : {false, true}) {
    const Op written = comparisons.at(test.kind);
    Counting counting{variableOf(mirror ? test.right : test.left),
                      mirror ? ir::mirrored(written) : written, mirror ? test.left : test.right};
    if (const Operation sum = operationOf(*(mirror ? test.right : test.left));
        sum.kind == OO_Plus && sum.right && compared->isIntegerType()) {
      const Expr lead = constant(*sum.right);
      counting.lead = lead ? lead.constant().value_or(0) : 0;
      if (counting.lead > 0) counting.counter = variableOf(sum.left);
    }
    if (!counting.counter || counting.counter->getType()->isReferenceType()) continue;
    const auto own =
        llvm::find_if(steps, [&](const clang::Expr *step) { return readStep(*step, counting); });
    if (own == steps.end()) continue;
    counting.otherSteps.assign(steps.begin(), own);
    bool usedLater = false;
    for (const clang::Expr *step : llvm::make_range(own + 1, steps.end())) {
      counting.otherSteps.push_back(step);
      usedLater |= holds(outerVariablesOf(*step), counting.counter);
    }
    // The comparison tells the direction; a step against it would never end.
    const bool descends =
        counting.comparison == Op::NotEqual
            ? counting.descends != (counting.step.constant() == -1)
            : counting.comparison == Op::Greater || counting.comparison == Op::GreaterEqual;
    if (descends != counting.descends) counting.step = ir::unary(Op::Negate, counting.step);
    counting.descends = descends;
    for (const clang::Expr *each : llvm::drop_begin(tests)) {
      const Operation other = operationOf(*each);
      if (!mirror && other.kind == test.kind && counting.lead == 0 &&
          variableOf(other.left) == counting.counter &&
          other.left->getType() == test.left->getType())
        counting.otherBounds.push_back(other.right);
      else
        counting.otherTests.push_back(each);
    }
    const bool wraps = descends && compared->isUnsignedIntegerType() &&
                       counting.counter->getType()->isSignedIntegerType();
    if (usedLater || wraps || (counting.lead != 0 && descends) ||
        counting.step.constant().value_or(1) <= 0 ||
        (counting.comparison == Op::NotEqual && counting.step.constant() != 1))
      return std::nullopt;
    return counting;
  }
  return std::nullopt;
}

void Lowering::lowerFor(const ForStmt &loop, const Annotation &annotation) {
  if (loop.getConditionVariable()) unsupported(loop);
  const int collapsed = std::exchange(collapsed_, 0);
  lowerStatement(loop.getInit());
  if (const auto counting = countingOf(loop)) {
    collapsed_ = collapsed;
    lowerCounted(loop, annotation, *counting);
    return;
  }
  at(loop.getBeginLoc());
  if (annotation.parallelLoops > 0)
    memory_.refuse("uncounted-loop", "the number of iterations is not known when the loop starts");
  lowerRepeat(loop.getCond(), [&] { lowerStatement(loop.getBody()); }, loop.getInc(), nullptr);
}

/// A counter that wraps as it passes its bound would go on. `exit` is its last value if it does
/// not.
bool Lowering::staysInRange(const Counting &counting, ir::Type type, const Expr &end,
                            const Expr &exit, bool mayLeave) {
  // In steps of one it would never meet the bound, and only a jump could end the loop.
  if (counting.step.constant() == 1) {
    const bool isStrict =
        !llvm::is_contained({Op::LessEqual, Op::GreaterEqual}, counting.comparison);
    const auto boundType = layouts_.numberType(counting.bound->IgnoreParenImpCasts()->getType());
    if (!mayLeave || (isStrict && boundType == type)) return true;
  }
  const int bits = static_cast<int>(8 * type.bytes) - (type.isUnsigned() ? 0 : 1);
  if (!counting.descends && bits > 62) return true;
  const auto fits = [&](const Expr &value) {
    const Expr fixed = memory_.invariant(value);
    if (!fixed) return Expr();
    return counting.descends ? ir::binary(Op::GreaterEqual, fixed,
                                          ir::integer(type.isUnsigned() ? 0 : -(1L << bits)))
                             : ir::binary(Op::Less, fixed, ir::integer(1L << bits));
  };
  const Expr slack = counting.step - ir::integer(1);
  Expr holds = fits(counting.descends ? end - slack : end + slack);
  if (!holds || holds.constant() != 1)
    if (const Expr exactly = fits(exit)) holds = exactly;
  if (holds && !holds.constant()) region_->assumptions.push_back(holds);
  return holds && holds.constant() != 0;
}

void Lowering::lowerCounted(const ForStmt &loop, const Annotation &annotation, Counting counting) {
  const std::string uncounted = "uncounted " + keyOf(&loop);
  const VarDecl &declaration = *counting.counter;
  const QualType type = unwrapped(declaration.getType());
  const Place place = variable(declaration);
  const Value start = load(place, type, "");
  const bool isParallel = annotation.parallelLoops > 0 || collapsed_ > 0;
  if (start.number && !start.number.is(Op::Variable) && !isParallel) memory_.learn(uncounted);
  const Place base = start.number ? Place{} : memory_.freeze(start.place);
  Expr first = !start.number ? ir::integer(0)
                             : ir::toLong(start.number.is(Op::Variable)
                                              ? latestValue(*memory_.block, start.number)
                                              : memory_.freeze(start.number, "first"));
  const auto evaluateBound = [&] {
    Value value = rvalue(*counting.bound);
    if (counting.bound->getType()->isRecordType()) value = load(value.place, type, "");
    for (const clang::Expr *other : counting.otherBounds)
      value.number =
          ir::binary(counting.descends ? Op::Max : Op::Min, value.number, number(*other));
    if (value.number) return ir::toLong(value.number) - ir::integer(counting.lead);
    const QualType pointee = type->getPointeeType();
    return ir::binary(Op::Divide, memory_.difference(value.place, base, layoutOf(pointee)),
                      elementsIn(pointee));
  };
  Expr bound = withoutStatements(evaluateBound);
  // Its directive has the bound worked out once.
  if (isParallel &&
      (memory_.isGeneral() ? !bound || ir::readsMemory(bound) : !bound && annotation.binding))
    bound = memory_.freeze(fullValue(evaluateBound), "end");
  if (!bound) memory_.learn(uncounted);

  // The body sees a variable of its own, which gets its value once the body is known.
  const std::string name = declaration.getNameAsString();
  ir::Variable *seen = region_->addScalar(name, start.number ? start.number->type : ir::longType);
  at(loop.getBeginLoc());
  const Location location = here();
  ir::For lowered;
  scope(frame().jumps.breaks, "done", [&] {
    const auto names = frame().variables;
    lowered = iterate(loop, annotation, &declaration, seen, [&] {
      const bool isCopied =
          !start.number || (isParallel && memory_.learnt("addressed " + keyOf(&loop)));
      const Place own = isCopied ? addLocal(name, &loop, declaration.getType(), true)
                                 : memory_.wrap(seen, layoutOf(type), keyOf(&loop));
      if (isCopied && start.number) store(own, type, {ir::use(seen)});
      if (!start.number)
        memory_.storePointer(own, advance(base, ir::use(seen), type->getPointeeType()));
      frame().variables[declaration.getCanonicalDecl()] = own;
      for (const clang::Expr *test : counting.otherTests) {
        const Expr fails = ir::unary(Op::Not, condition(*test));
        memory_.emit(ir::branch(fails, nested([&] { leave(frame().jumps.breaks); }), {}, location));
      }
      scope(frame().jumps.continues, "next", [&] { lowerStatement(loop.getBody()); });
      for (const clang::Expr *step : counting.otherSteps) evaluate(*step);
    });
    frame().variables = names;
    const ir::Effects effects(lowered.body);
    const bool isUnsigned = counting.bound->getType()->isUnsignedIntegerType();
    const auto usesCounter = [&](const Expr &expr) {
      return start.number && start.number.is(Op::Variable) &&
             ir::mentions(expr, start.number->variable);
    };
    if (effects.written.contains(seen) || !effects.leavesAlone(bound) ||
        !effects.leavesAlone(counting.step) || usesCounter(bound) || usesCounter(counting.step) ||
        memory_.learnt("moves " + keyOf(&loop)) ||
        (!isParallel && memory_.learnt("addressed " + keyOf(&loop))) ||
        (start.number && start.number.is(Op::Variable) &&
         ir::mentions(lowered.body, start.number->variable)) ||
        (isUnsigned && counting.comparison != Op::NotEqual &&
         bound.constant().value_or(effects.escapes() ? -1 : 0) < 0))
      memory_.note(uncounted);
    if (!effects.leavesAlone(first) || usesCounter(first))
      first = memory_.freeze(first, name + "_first");

    const bool inclusive =
        counting.comparison == Op::LessEqual || counting.comparison == Op::GreaterEqual;
    const Expr extra = ir::integer(inclusive ? 1 : 0);
    Expr end = counting.descends ? bound - extra : bound + extra;
    const bool mayWrap = start.number && seen->type.bytes < ir::longType.bytes &&
                         (seen->type != ir::intType || overflowWraps(seen->type));
    // It may have to pass the end of its range to meet the bound.
    const bool wraps = mayWrap && counting.comparison == Op::NotEqual &&
                       (counting.descends ? bound : first).constant() != 0;
    if (wraps) {
      const Expr distance =
          ir::toLong(ir::convert(counting.descends ? first - bound : bound - first,
                                 {ir::Type::Kind::Unsigned, seen->type.bytes}));
      end = counting.descends ? first - distance : first + distance;
    }
    // An unsigned comparison takes a negative start for a huge one.
    if (isUnsigned && !counting.descends && counting.comparison != Op::NotEqual &&
        !isNeverNegative(first))
      end = ir::select(ir::binary(Op::Less, first, ir::integer(0)), first, end);
    const bool plain = !counting.descends && counting.step.constant() == 1;
    const bool keepsType =
        plain && !wraps && (seen->type == ir::intType || seen->type == ir::longType);
    ir::Variable *counter =
        region_->addScalar(plain ? name : name + "_step", keepsType ? seen->type : ir::longType,
                           ir::Variable::Kind::Counter);
    const Expr step = ir::binary(Op::Max, counting.step, ir::integer(1));
    const Expr trips =
        ir::binary(Op::FloorDivide,
                   (counting.descends ? first - end : end - first) + (step - ir::integer(1)), step);
    const auto valueAt = [&](const Expr &trip) {
      return counting.descends ? first - trip * counting.step : first + trip * counting.step;
    };
    const Expr exit = plain ? ir::binary(Op::Max, first, end)
                            : valueAt(ir::binary(Op::Max, trips, ir::integer(0)));
    if (start.number && (mayWrap || seen->type.isUnsigned()) &&
        !staysInRange(counting, seen->type, end, exit, effects.escapes()))
      memory_.learn(uncounted);
    const auto setCounter = [&](const Expr &value) {
      store(place, type,
            start.number ? Value{value}
                         : Value{.place = advance(base, value, type->getPointeeType())});
    };
    seen->temporary = true;
    const bool outlivesLoop =
        !isa_and_nonnull<DeclStmt>(loop.getInit()) ||
        !llvm::is_contained(cast<DeclStmt>(loop.getInit())->decls(), &declaration);
    ir::Block body = nested([&] {
      const Expr value = plain ? ir::use(counter) : valueAt(ir::use(counter));
      memory_.emit(
          ir::declare(seen, (wraps ? ir::convert : ir::cast)(value, seen->type), location));
      if (outlivesLoop && effects.escapes()) setCounter(ir::use(seen));
    });
    ir::append(body, std::move(lowered.body));
    lowered.body = std::move(body);
    lowered.counter = counter;
    lowered.first = plain ? first : ir::integer(0);
    lowered.end = plain ? end : trips;
    memory_.emit(std::move(lowered));
    if (outlivesLoop) setCounter(exit);
  });
}

void Lowering::lowerRangeFor(const CXXForRangeStmt &loop, const Annotation &annotation) {
  const int collapsed = std::exchange(collapsed_, 0);
  const std::initializer_list<const Stmt *> preamble = {loop.getInit(), loop.getRangeStmt(),
                                                        loop.getBeginStmt(), loop.getEndStmt()};
  for (const Stmt *statement : preamble)
    if (statement) lowerPlainly(*statement, {});
  const auto body = [&] {
    declare(*loop.getLoopVariable());
    lowerStatement(loop.getBody());
  };
  const auto &begin = *cast<VarDecl>(loop.getBeginStmt()->getSingleDecl());
  const auto &end = *cast<VarDecl>(loop.getEndStmt()->getSingleDecl());
  const QualType pointerType = unwrapped(begin.getType());
  if (!pointerType->isPointerType()) {
    lowerRepeat(loop.getCond(), body, loop.getInc(), nullptr);
    return;
  }
  const QualType item = pointerType->getPointeeType();
  const Place first = load(variable(begin), pointerType, "").place;
  const Expr count = ir::binary(
      Op::Divide,
      memory_.difference(load(variable(end), pointerType, "").place, first, layoutOf(item)),
      elementsIn(item));
  ir::Variable *counter = region_->addScalar("item", ir::longType, ir::Variable::Kind::Counter);
  collapsed_ = collapsed;
  at(loop.getBeginLoc());
  scope(frame().jumps.breaks, "done", [&] {
    ir::For lowered = iterate(loop, annotation, nullptr, counter, [&] {
      const Place iterator = frame().variables[&begin] =
          addLocal("item", &loop, begin.getType(), true);
      memory_.storePointer(iterator, advance(first, ir::use(counter), item));
      scope(frame().jumps.continues, "next", body);
    });
    lowered.counter = counter;
    lowered.first = ir::integer(0);
    lowered.end = count;
    memory_.emit(std::move(lowered));
  });
}

} // namespace looplift::frontend
