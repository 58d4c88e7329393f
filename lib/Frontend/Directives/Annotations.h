// What the pragmas before a statement say of it, in terms of the plain syntax tree.
#pragma once

#include "Frontend/Directives/Constructs.h"
#include "Frontend/Directives/Pragmas.h"

#include <clang/AST/Expr.h>

namespace looplift::frontend {

/// A variable from outside a statement, or a member of `this`, that a clause names.
struct Listed {
  clang::QualType type() const { return declaration->getType().getNonReferenceType(); }
  std::string name() const { return declaration->getNameAsString(); }
  bool operator==(const Listed &other) const { return declaration == other.declaration; }

  const clang::ValueDecl *declaration = nullptr;
  /// Where the statement first names it.
  const clang::Expr *use = nullptr;
};
using ListedVariables = std::vector<Listed>;

/// All that a statement names and does not declare.
ListedVariables outerVariablesOf(const clang::Stmt &statement);
bool holds(const ListedVariables &list, const clang::ValueDecl *declaration);

struct Annotation {
  struct Reduction {
    Listed variable;
    ir::Combine combine;
    bool binding;
  };
  struct DeclaredReduction {
    Listed variable;
    SourceKey declaration;
  };
  struct Linear {
    Listed variable;
    long step;
    std::optional<Listed> stepVariable;
  };

  /// The user wants it on the device.
  bool asks() const { return analyse || parallelLoops > 0 || !objection.empty(); }

  /// Offload what analysis shows to be safe.
  bool analyse = false;
  bool startsScop = false;
  /// The scop ends before this statement.
  bool endsScop = false;
  bool off = false;
  std::vector<StatedExtent> extents;

  /// The rest sums up these, the outermost first.
  std::vector<const Construct *> constructs;
  bool binding = false;
  std::string objection;
  /// The iterations of this many nested loops are independent, if the promise holds.
  int parallelLoops = 0;
  Promise promise;
  Sharing sharing = Sharing::None;
  /// An `acc loop`, which is independent inside `acc parallel` only.
  int accLoops = 0;
  /// The nested loops that no launch may part.
  int coveredLoops = 0;

  ListedVariables privates;
  ListedVariables firstPrivates;
  ListedVariables lastPrivates;
  /// The statement uses an array of which a clause makes a section private.
  bool usesSections = false;
  /// The statement works on copies of these, and the originals keep their values.
  ListedVariables discarded;
  std::vector<Linear> linears;
  std::vector<Reduction> reductions;
  std::vector<DeclaredReduction> declaredReductions;
  ListedVariables devicePointers;

  bool any(bool Construct::*trait) const {
    return llvm::any_of(constructs, [trait](const Construct *each) { return each->*trait; });
  }
};

class Annotations {
public:
  Annotations(const clang::ASTContext &context, const Pragmas &pragmas,
              const Constructs &constructs, Honoured honoured)
      : pragmas(pragmas), constructs(constructs), honoured(honoured), context_(context) {}

  /// Leaves out the directives among the first `outer` pragmas.
  Annotation of(const clang::Stmt &statement, const clang::FunctionDecl &function,
                std::size_t outer = 0) const;
  /// The directives between a block's last statement and its brace.
  Annotation atEndOf(const clang::CompoundStmt &block, const clang::FunctionDecl &function) const;
  /// How many of a statement's pragmas stay in front of a launch that stands in for it.
  std::size_t outerPragmas(const clang::Stmt &statement, const clang::FunctionDecl &function) const;
  /// The same for the first of several statements.
  std::size_t standalonePragmas(const clang::Stmt &statement,
                                const clang::FunctionDecl &function) const;
  /// One for each pragma before a token. Null for those that are no directives, or only declare.
  std::vector<const Construct *> constructsBefore(clang::SourceLocation token,
                                                  const clang::FunctionDecl &function) const;
  /// A block of nothing but loops that threads or teams share, and of their variables.
  bool onlySharesLoops(const clang::Stmt &block, const clang::FunctionDecl &function) const;
  /// Why no loop of the file can be lifted, or empty.
  std::string objectionToFile() const;

  const Pragmas &pragmas;
  const Constructs &constructs;
  const Honoured honoured;

private:
  const Construct *constructOf(const Pragma &pragma, clang::SourceLocation next,
                               const clang::FunctionDecl &function) const;
  /// The first from the pragma on and, if it is valid, before `next`.
  const Complaint *complaintAbout(const Pragma &pragma, clang::SourceLocation next) const;
  bool startsWithTeams(const clang::Stmt &block, const clang::FunctionDecl &function) const;

  const clang::ASTContext &context_;
  mutable std::map<std::pair<const Pragma *, const clang::FunctionDecl *>, std::optional<Construct>>
      known_;
};

} // namespace looplift::frontend
