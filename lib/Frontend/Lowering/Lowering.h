// Clang's syntax trees to the IR. Callees are inlined, and structs are taken apart. A general
// region does so too where it can, and keeps addresses and calls for the rest.
#pragma once

#include "Frontend/Directives/Annotations.h"
#include "Frontend/Directives/Teams.h"
#include "Frontend/Lowering/LaunchArgument.h"
#include "Frontend/Memory/Memory.h"
#include "Frontend/Source/AlgorithmCalls.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>

namespace looplift::frontend {

struct Source {
  clang::ASTContext &context;
  const Annotations &annotations;
  /// Those that the file defines, outside system headers.
  llvm::ArrayRef<const clang::FunctionDecl *> functions;
  /// Those of DeclaredReductions.h.
  llvm::ArrayRef<const clang::FunctionDecl *> reductions;

  Location locate(clang::SourceLocation location) const;
};

/// Where a launcher's parameters and results are in the host code.
using HostNames = std::map<const ir::Variable *, LaunchArgument>;

struct Lowered {
  std::unique_ptr<ir::Region> region;
  HostNames hostNames;
  std::vector<const clang::FunctionDecl *> callees;
  /// It leaves the loop to the host where that prints and goes on.
  bool mayPrint = false;
  /// The counters of the host's teams and threads.
  ir::Variables threadNumbers;
};

/// Statements to lower, and how.
struct Request {
  const clang::FunctionDecl *function = nullptr;
  Statements statements;
  /// How many of the first statement's pragmas stay outside the region.
  std::size_t outerPragmas = 0;
  /// Several threads would run the first statement's parallel loop.
  bool promised = true;
  /// They have no annotation, and are left alone if they reach one.
  bool implicit = false;
  /// See ir::Region::hasParts.
  bool hasParts = false;
  /// The one statement is the body of this loop, and stands for all iterations that are left.
  const clang::ForStmt *timeLoop = nullptr;
  /// For a loop that the threads of an `omp parallel` share.
  std::optional<SharedLoop> shared;
  /// Each thread of the host's team keeps its number, its variables and its share of the work.
  bool byThread = false;
  /// That is tried next, if the code asks for it.
  bool mayBeByThread = false;
  /// Tables of pointers lead to rows of any length in one allocation, not to those of a matrix.
  bool raggedRows = false;
  /// See ir::Region::isGeneral.
  bool general = false;
  /// It may call functions of other files, since a link will finish it.
  bool linksLater = false;
  /// The IR of such a region. `function` is then added to it, and `statements` is its body.
  std::string caller = {};
  /// `function` is a model of this call, which stands in the function of this name.
  const AlgorithmCall *algorithm = nullptr;
  std::string callerName = {};
  /// If given, a statement that is refused adds to these, and is left out.
  std::vector<ir::Refusal> *causes = nullptr;
};

/// Throws ir::Refusal for code that cannot run on the device.
Lowered lower(const Source &source, const Request &request);
/// The refusal of each statement that has one of its own.
std::vector<ir::Refusal> causesAgainst(const Source &source, Request request);

std::string symbolOf(const clang::DeclaratorDecl &declaration);

/// Its values have a place, and are copied number by number: a struct, or one of GCC's vectors.
inline bool isObject(clang::QualType type) { return type->isRecordType() || type->isVectorType(); }

/// The math function of this name can fail, or overflow.
bool maySetErrno(llvm::StringRef function);

/// One attempt at lowering a region.
class Lowering {
public:
  Lowering(const Source &source, const Request &request, Lessons &lessons);
  Lowered run();
  /// Those that were being lowered when it was thrown.
  void addCalls(ir::Refusal &refusal) const;

private:
  using Expr = ir::Expr;
  using Action = std::function<void()>;
  using Arguments = llvm::ArrayRef<const clang::Expr *>;

  /// A number; or a pointer, an lvalue or a struct, as a place.
  struct Value {
    Expr number;
    Place place;
  };

  struct Jumps {
    ir::Variable *breaks = nullptr;
    ir::Variable *continues = nullptr;
    ir::Variable *returns = nullptr;
  };

  /// A jump there sets `state` to `segment`, and leaves `scope`.
  struct Label {
    ir::Variable *scope;
    ir::Variable *state;
    long segment;
  };

  struct Cleanup {
    Action action;
    /// It is of a temporary that outlives its expression.
    bool isExtended = false;
  };

  struct Outlined {
    std::string name;
    std::optional<ir::Refusal> refusal;
  };

  /// One function that is being inlined, or the one that holds the region.
  struct Frame {
    const clang::FunctionDecl *function = nullptr;
    clang::SourceLocation calledAt;
    /// `this` is under null. A member of it is here if a clause has made it private.
    std::map<const clang::ValueDecl *, Place> variables;
    Place result;
    /// The result is a reference to a number, which a copy stands for.
    bool returnsCopy = false;
    Jumps jumps;
    std::map<const clang::LabelDecl *, Label> labels;
  };

  struct Counting;

  /// What the directives around the code in hand mean for it.
  struct Surroundings {
    /// If a directive of the region starts threads or teams: whether those are several.
    std::optional<bool> hasThreads;
    bool inAccParallel = false;
    bool inAccSerial = false;
    bool usesSections = false;
    bool hasChunks = false;
    /// Those of blocks, which hold for the loops inside.
    std::vector<Annotation::Reduction> reductions;
    ListedVariables scratch;
    /// By thread: the numbers and counts that OpenMP's functions give, or null.
    Expr thread, threads, team, teams;
    /// Each thread runs all of the code, and so may wait for the others.
    bool isThreadsBlock = false;
    /// All threads of a team run the code in hand, and it is lowered once.
    bool isRedundant = false;
  };

  /// A number that stands in for one of several that a reference could name.
  struct Copy {
    ir::Variable *variable;
    ir::Variables sources;
    Location location;
  };

  // Causes.cpp
  void survey(const clang::Stmt &statement, const Action &lower);

  // Names.cpp
  Place variable(const clang::VarDecl &declaration);
  Place self();
  Place outer(const clang::VarDecl &declaration);
  Place outerVariable(const clang::VarDecl &declaration);
  Place outerBinding(const clang::BindingDecl &binding);
  Place constantText(llvm::StringRef text, clang::QualType letter);
  Expr extentOf(clang::QualType type);
  std::optional<Place> table(const clang::VarDecl &declaration);
  Place parameter(const std::string &name, const Layout &element, LaunchArgument argument,
                  Expr extent);
  Place addLocal(const std::string &name, const void *key, clang::QualType type, bool temporary);
  void declare(const clang::VarDecl &declaration);
  void bind(const clang::VarDecl &declaration, const clang::Expr &value, Frame &frame);
  void noteOuterRows(const clang::VarDecl &declaration);
  void noteRows(clang::QualType type);
  Expr elementsIn(clang::QualType type);
  bool isLive(const clang::VarDecl &declaration) const;
  void collectResults();

  // Expressions.cpp
  const clang::Expr &enter(const clang::Expr &expr);
  ir::Type numberType(clang::QualType type);
  const Layout &layoutOf(clang::QualType type) { return layouts_.elementOf(type); }
  Expr constant(const clang::Expr &expr);
  Value evaluate(const clang::Expr &expr);
  Value rvalue(const clang::Expr &expr);
  Expr number(const clang::Expr &expr) { return rvalue(expr).number; }
  Place pointer(const clang::Expr &expr) { return rvalue(expr).place; }
  Place lvalue(const clang::Expr &expr);
  Expr condition(const clang::Expr &expr);
  Value load(const Place &place, clang::QualType type, const std::string &name);
  void store(const Place &place, clang::QualType type, const Value &value);
  Place advance(const Place &place, const Expr &count, clang::QualType pointee);
  Value evaluateCast(const clang::CastExpr &cast);
  void noteCopy(const Place &copy, std::size_t first);
  void checkCopies(const ir::Block &block);
  Place toBase(Place place, const clang::CastExpr &cast);
  Value evaluateMember(const clang::MemberExpr &member);
  Place field(Place object, const clang::FieldDecl &declaration);
  /// The field, or what it names if it is a reference.
  Place member(const Place &object, const clang::FieldDecl &declaration);
  std::optional<Value> evaluateRare(const clang::Expr &expr);

  // BitFields.cpp
  Expr loadBits(const Place &place);
  void storeBits(const Place &place, const Expr &value);

  // Operators.cpp
  Value evaluateUnary(const clang::UnaryOperator &operation);
  Value increment(const clang::UnaryOperator &operation);
  Value evaluateBinary(const clang::BinaryOperator &operation);
  Value assignment(const clang::BinaryOperator &operation);
  Value pointerOperation(const clang::BinaryOperator &operation);
  Expr arithmetic(clang::BinaryOperatorKind kind, const Expr &left, const Expr &right);
  bool overflowWraps(ir::Type type) const;
  Value evaluateConditional(const clang::AbstractConditionalOperator &operation);
  Place choosePlace(const clang::AbstractConditionalOperator &operation, const Expr &test);
  Expr choose(const Expr &condition, const std::function<Expr()> &ifTrue,
              const std::function<Expr()> &ifFalse, ir::Type type);
  Expr withoutStatements(const std::function<Expr()> &evaluation);

  // Complex.cpp
  std::optional<Value> complexFunction(const clang::CallExpr &call, llvm::StringRef name);
  Value partOf(const clang::UnaryOperator &operation);
  Expr complexArithmetic(ir::Op op, const Expr &left, const Expr &right);

  // Vectors.cpp
  std::optional<Value> evaluateVector(const clang::Expr &expr);
  std::optional<Value> vectorOperator(const clang::BinaryOperator &operation);
  std::optional<Value> elementwise(const clang::CallExpr &call, llvm::StringRef name);
  std::function<Expr(long)> lanesOf(const clang::Expr &operand);
  Value makeVector(const clang::Expr &expr, const std::function<Expr(long)> &lane);

  // DynamicTypes.cpp
  Expr virtualTableOf(const clang::CXXRecordDecl &record);
  void setVirtualTable(const Place &object, const clang::CXXRecordDecl &record);
  void forDynamicType(const Place &object, const clang::CXXRecordDecl &declared,
                      const std::function<void(const clang::CXXRecordDecl &)> &action);
  Place castDynamically(const clang::CastExpr &cast);
  void destroyDynamically(const Place &object, const clang::CXXRecordDecl &declared);

  // Objects.cpp
  void initialise(const Place &place, clang::QualType type, const clang::Expr &value);
  void initialiseList(const Place &place, clang::QualType type, const clang::InitListExpr &list);
  void zero(const Place &place, clang::QualType type);
  void copy(const Place &to, const Place &from, clang::QualType type);
  bool assignChoice(const clang::Expr &target, const clang::Expr &value);
  void repeat(long count, const std::function<void(const Expr &)> &action);
  void construct(const Place &place, const clang::CXXConstructExpr &construction);
  void runConstructor(Frame callee, const Place &object);
  bool initialiseInPlace(const Place &place, clang::QualType type, const clang::Expr &value);
  Place materialise(const clang::Expr &value, bool isExtended = false);
  std::optional<Value> fillOrCopy(const clang::CallExpr &call);

  // Closures.cpp
  void capture(const Place &closure, const clang::LambdaExpr &lambda);
  bool isFromOutside(const Place &closure) const;
  Place capturedOutside(const Place &closure, const clang::FieldDecl &member);
  void bindCaptures(const clang::CXXRecordDecl &closure, const Place &object, Frame &frame);
  void copyClosure(const Place &to, const Place &from, const clang::CXXRecordDecl &closure);

  // Lifetimes.cpp
  /// Those from `depth` on, for a jump or the end of a scope.
  void runCleanups(std::size_t depth);
  void withCleanups(const Action &action);
  void fullExpression(const Action &action);
  Expr fullValue(const std::function<Expr()> &evaluation);
  void destroyLater(const Place &place, clang::QualType type, bool isExtended = false);
  void destroy(const Place &place, clang::QualType type);
  Place allocate(const Expr &bytes);
  void release(const Place &block);
  void forEachItem(const Expr &count, const std::function<void(const Expr &)> &action);
  Value evaluateNew(const clang::CXXNewExpr &expr);
  void evaluateDelete(const clang::CXXDeleteExpr &expr);
  std::optional<Value> memoryFunction(const clang::FunctionDecl &callee, llvm::StringRef name,
                                      const clang::CallExpr &call);

  // Printing.cpp
  void needHost(unsigned line);
  /// False if the action has been refused, and the host is to take over where it would run.
  bool orNeedHost(const Action &action);
  std::optional<Value> bailOut(const clang::Expr &expr);
  std::vector<Expr> printedValues(Arguments arguments);
  std::optional<Value> format(const clang::CallExpr &call, llvm::StringRef name);
  std::optional<Value> insert(const clang::CallExpr &call);
  bool print(const clang::CallExpr &call, llvm::StringRef name);

  // Functions.cpp. An object that a call returns is made in `destination`, if there is one.
  Expr addressOfSymbol(const std::string &name, const std::string &symbol);
  Expr addressOfFunction(const clang::FunctionDecl &function);
  Value callThroughPointer(const clang::CallExpr &call, const Place *destination);
  Value callVirtual(const clang::CXXMethodDecl &method, const clang::CallExpr &call,
                    const Place &object, Arguments arguments, const Place *destination);
  Value callOneOf(const Expr &address, llvm::ArrayRef<const clang::FunctionDecl *> candidates,
                  const clang::CallExpr &call, const Place *object, Arguments arguments,
                  const Place *destination);
  ir::Type passedType(clang::QualType type);
  bool isElsewhere(const clang::FunctionDecl &callee, std::size_t arguments) const;
  ir::Function signatureOf(const clang::FunctionDecl &callee, bool hasObject);
  std::string declareElsewhere(const clang::FunctionDecl &callee, bool hasObject);
  void provide();
  const std::string &outline(const clang::FunctionDecl &callee, bool hasObject);
  Value callOutlined(const clang::FunctionDecl &callee, const Place *object, Arguments arguments,
                     const Place *destination);

  // Parallel/AtomicBuiltins.cpp
  Expr updateAtomically(const Place &place, ir::Type type, bool acquires,
                        const std::function<Expr(const Expr &)> &update);
  Value atomicBuiltin(llvm::StringRef name, const clang::Expr &whole, const clang::Expr &address,
                      Arguments operands, bool acquires);
  Value evaluateAtomic(const clang::AtomicExpr &expr);

  // Calls.cpp
  Value evaluateCall(const clang::CallExpr &call, const Place *destination = nullptr);
  std::optional<Value> builtin(const clang::FunctionDecl &callee, const clang::CallExpr &call);
  /// That of device_libc.h, or null.
  const clang::FunctionDecl *ownLibraryFunction(llvm::StringRef name) const;
  const clang::FunctionDecl &definitionOf(const clang::FunctionDecl &callee, std::size_t arguments);
  Value invoke(const clang::FunctionDecl &callee, const Place *object, Arguments arguments,
               const Place *destination);
  Frame enterFunction(const clang::FunctionDecl &callee, Arguments arguments);
  void bindObject(Frame &frame, const Place &object);
  Value inlineBody(Frame frame, const Place *destination = nullptr);
  void lowerReturn(const clang::ReturnStmt &statement);

  // Statements.cpp
  ir::Block nested(const Action &action);
  ir::Block arm(const Action &action);
  void scope(ir::Variable *&label, const char *name, const Action &action);
  void leave(ir::Variable *label);
  void lowerStatement(const clang::Stmt *statement);
  void lowerPlainly(const clang::Stmt &statement, const Annotation &annotation);

  void lowerSequence(Statements statements);
  bool lowerForEachChoice(Statements statements);
  void lowerLabelled(Statements statements);
  void lowerIf(const clang::IfStmt &statement);
  void lowerSwitch(const clang::SwitchStmt &statement);
  /// The region has a loop that does nothing but wait for a volatile flag.
  bool hasWaits() const;
  void lowerRepeat(const clang::Expr *before, const Action &body, const clang::Expr *step,
                   const clang::Expr *after, const clang::Stmt *declaration = nullptr);

  // Parallel/Clauses.cpp
  void checkDirectives(const clang::Stmt &statement, const Annotation &annotation);
  void lowerAnnotated(const clang::Stmt &statement, Annotation annotation);
  void settlePromise(const clang::Stmt &statement, Annotation &annotation);
  void lowerWithCopies(const clang::Stmt &statement, const Annotation &annotation);
  Place privateCopy(const Listed &variable, bool binding);
  bool writes(const Listed &variable, const ir::Effects &effects);
  void checkFirstPrivate(const Listed &variable, const ir::Effects &effects);
  bool mayBeReadOutside(const Listed &variable) const;
  void stepLinears(const Annotation &annotation, const std::vector<Place> &values);
  ir::For iterate(const clang::Stmt &loop, const Annotation &annotation,
                  const clang::VarDecl *counter, ir::Variable *seen, const Action &body);
  std::vector<ir::Reduction> reductionsOf(const clang::Stmt &loop, const Annotation &annotation);

  // Parallel/WholeTeams.cpp
  bool isPartOfWholeTeam(const Construct &construct) const;
  bool lowerInWholeTeam(const clang::Stmt &statement, const Annotation &annotation);

  // Parallel/OwnVariables.cpp
  bool restsOnAgreement(const ir::For &loop, const ir::Effects &effects);
  bool isIndexedByIteration(const Place &copy, const ir::Block &body);
  void guardPrivates(const ir::Variables &copies, ir::Block &body, bool hasChunks);

  // Parallel/Threads.cpp
  [[noreturn]] void needThreads(const std::string &message) const;
  std::optional<Value> threadQuery(const clang::FunctionDecl &callee);
  void noteHiddenNumbers(clang::SourceRange code);
  bool isThreadLocal(const clang::VarDecl &declaration) const;
  Place threadLocal(const clang::VarDecl &declaration);
  Expr hostValue(const std::string &name, const std::optional<std::string> &text);
  Expr threadCount(const clang::Stmt &statement, const Annotation &annotation);
  Place ofThisThread(const clang::VarDecl &declaration, LaunchArgument::Kind kind);
  void forEachNumber(const char *name, const Expr &count, Expr &number, const Action &action);
  bool lowerByThread(const clang::Stmt &statement, const Annotation &annotation);
  void lowerShare(const clang::Stmt &loop, const Annotation &annotation,
                  const std::vector<Place> &originals);
  void lowerThreadsBlock(const clang::Stmt &block, const Annotation &annotation);

  // Parallel/ThreadReductions.cpp
  const clang::FunctionDecl &combinerOf(const Annotation::DeclaredReduction &reduction);
  std::vector<Place> originalsOf(const Annotation &annotation);
  Action copyToReduce(const Annotation::Reduction &reduction);
  Action copyToReduce(const Annotation::DeclaredReduction &reduction, const Place &start);

  // Parallel/Atomics.cpp
  void lowerAtomic(const clang::Stmt &statement, const Annotation &annotation);
  void lowerCritical(const clang::Stmt &statement, const Annotation &annotation);

  // Loops.cpp
  void lowerFor(const clang::ForStmt &loop, const Annotation &annotation);
  void lowerRangeFor(const clang::CXXForRangeStmt &loop, const Annotation &annotation);
  std::optional<Counting> countingOf(const clang::ForStmt &loop);
  bool readStep(const clang::Expr &step, Counting &counting);
  void lowerCounted(const clang::ForStmt &loop, const Annotation &annotation, Counting counting);
  bool staysInRange(const Counting &counting, ir::Type type, const Expr &end, const Expr &exit,
                    bool mayLeave);

  // Workspaces.cpp. The first three do nothing unless they can make one.
  std::optional<Place> addWorkspace(const std::string &name, const void *key, clang::QualType item,
                                    const std::function<Expr()> &count);
  std::optional<Place> allocateWorkspace(const clang::CastExpr &cast);
  bool constructWorkspace(const Place &vector, const clang::CXXConstructExpr &construction);
  void fillWorkspace(const Place &place, clang::QualType item, const Expr &value);
  void checkWorkspaces(const ir::Block &body);

  // TimeLoops.cpp
  void lowerRemainingSteps(const clang::ForStmt &loop);

  Frame &frame() { return frames_.back(); }
  Location here() const { return source_.locate(location_); }
  void at(clang::SourceLocation location);
  [[noreturn]] void unsupported(const clang::Stmt &statement);

  const Source &source_;
  clang::ASTContext &context_;
  const Request &request_;
  const clang::FunctionDecl &function_;
  Statements statements_;
  std::unique_ptr<ir::Region> region_;
  Layouts layouts_;
  Memory memory_;
  HostNames hostNames_;
  std::deque<Frame> frames_;
  std::map<const clang::ValueDecl *, Place> outer_;
  /// Declarations of the pointers from outside that the region assigns.
  ir::Block outerPointers_;
  /// The elements in a row of a VLA, by its size expression, and of other arrays, by their count.
  std::map<const clang::Expr *, Expr> variableRows_;
  std::map<long, ir::Variable *> fixedRows_;
  std::vector<const clang::FunctionDecl *> callees_;
  std::vector<Copy> copies_;
  std::vector<Cleanup> cleanups_;
  /// How many of those stay when a scope is left.
  std::map<const ir::Variable *, std::size_t> cleanupDepths_;
  std::map<const clang::OpaqueValueExpr *, Value> opaqueValues_;
  std::set<const clang::CXXRecordDecl *> madeClosures_;
  std::map<const clang::FunctionDecl *, Outlined> outlined_;
  /// The expressions that each callee's copies have taken so far.
  std::map<const clang::FunctionDecl *, long> inlinedSizes_;
  /// That of the function which the code in hand becomes part of.
  std::size_t firstFrame_ = 0;
  int functionNumber_ = 0;
  std::map<std::string, ir::Variable *> symbols_;
  std::map<std::pair<std::string, long>, Place> texts_;
  /// The expression whose value nothing uses.
  const clang::Expr *discarded_ = nullptr;
  /// Blocks that print and go on, and the last of them.
  int prints_ = 0;
  const ir::Block *printsIn_ = nullptr;
  /// Critical sections so far, and whether one has become atomic updates.
  int criticals_ = 0;
  bool splitsCritical_ = false;
  clang::SourceLocation location_;
  /// Inner loops that a `collapse` clause vouches for, and what they reduce.
  int collapsed_ = 0;
  std::vector<ir::Reduction> collapsedReductions_;
  ListedVariables collapsedPrivates_;
  /// Of the current loop, and of those that are collapsed with it.
  ir::Variables sharedCounters_;
  bool privatesBind_ = false;
  Surroundings surroundings_;
  /// A condition stands between the innermost loop and the code in hand.
  bool conditional_ = false;
  /// Statements seen so far that rely on an order among threads.
  int orderings_ = 0;
  /// Atomic statements seen so far that look at what other threads wrote.
  int observations_ = 0;
  /// Atomic exchanges seen so far, which a loop may repeat until another thread gives way.
  int retries_ = 0;
  long expressions_ = 0;
  std::set<const clang::Decl *> refusedVariables_;
  ir::Variables threadNumbers_;
  /// The Scopes around what a team runs once: its shared loops, and the blocks of one thread.
  ir::Variables sharedLoops_;
  ir::Variables singles_;
  /// Choices of pointers, for one arm of which the code in hand is lowered.
  std::map<const clang::AbstractConditionalOperator *, bool> chosenArms_;
};

/// A key for lessons about a syntax node.
std::string keyOf(const void *node);

} // namespace looplift::frontend
