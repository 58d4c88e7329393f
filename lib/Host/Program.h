// The functions of a file, and what each may do together with all that it calls.
#pragma once

#include "Frontend/Launch.h"
#include "Host/Source.h"
#include "Host/Uses.h"

#include <llvm/ADT/SetVector.h>

#include <deque>

namespace looplift::host {

struct Summary {
  /// Data may be on the device afterwards that was not before.
  bool mayLaunch = false;
  /// It reaches a launch in this file, rather than just code that is out of sight.
  bool reachesLaunch = false;
  /// It may wait for other threads, which may launch.
  bool synchronises = false;
  /// It may touch arrays, itself or through its callees.
  bool touchesMemory = false;
  /// The Kinds of value that it may store outside its own variables.
  unsigned stores = NoKinds;
  /// Code without hooks calls code that needs them, so all data must be home before it starts.
  bool needsAllData = false;
  /// The functions of other files that it calls with no test of their markers.
  llvm::SmallSetVector<const clang::FunctionDecl *, 2> externals;
};

struct Function {
  explicit Function(const clang::FunctionDecl &definition) : uses(definition) {}

  const clang::FunctionDecl &definition() const { return uses.body.function(); }

  Uses uses;
  Summary summary;
  /// Its text can take hooks. Otherwise its callers stand in for it.
  bool isHooked = false;
  bool isModelled = false;
  std::vector<const frontend::Launch *> launches;
};

class Program {
public:
  Program(clang::ASTContext &context, const Source &source,
          const std::vector<frontend::Launch> &launches);

  const Source &source() const { return source_; }
  bool hasLaunches() const { return hasLaunches_; }
  /// In a fixed order. It includes the library functions that the user's code reaches.
  const std::deque<Function> &functions() const { return functions_; }
  /// Null if the file has no body for it.
  const Function *find(const clang::FunctionDecl *function) const;
  /// The text of a lambda in a function, if a call can be written around it.
  std::optional<Insertion> findLambda(const clang::CXXRecordDecl &closure) const;
  /// What a call does, beyond the accesses and stores that Uses lists for it.
  Summary summarise(const CallSite &call) const;

  /// The variables outside functions that the user's files define.
  const std::vector<const clang::VarDecl *> &globals() const { return globals_; }
  /// Functions that may be called through a pointer or a virtual table.
  const llvm::SetVector<const clang::FunctionDecl *> &indirect() const { return indirect_; }
  /// The text that sends fills and copies to the runtime.
  const std::vector<Insertion> &redirections() const { return redirections_; }

private:
  class Finder;

  Function *add(const clang::FunctionDecl *function);
  void addCallee(const clang::FunctionDecl *callee, Summary &into) const;
  Summary summariseCallee(const CallSite &call) const;
  bool update(Function &function);
  void updateAll();

  const Source &source_;
  bool hasLaunches_;
  std::deque<Function> functions_;
  llvm::DenseMap<const clang::FunctionDecl *, Function *> byDefinition_;
  std::vector<const clang::VarDecl *> globals_;
  llvm::SetVector<const clang::FunctionDecl *> indirect_;
  std::vector<Insertion> redirections_;
};

/// The name by which the linker knows a function.
std::string symbolOf(const clang::FunctionDecl &function, bool deleting = false);
/// The same in the characters of an identifier, for the function's marker.
std::string markerOf(const clang::FunctionDecl &function);

} // namespace looplift::host
