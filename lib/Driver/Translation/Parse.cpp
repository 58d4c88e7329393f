#include "Driver/Translation/Parse.h"

#include "Frontend/Directives/Pragmas.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace looplift::driver {
namespace {

class HidingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  explicit HidingFileSystem(std::vector<Path> hidden)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), hidden_(std::move(hidden)) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    if (hides(path)) return std::errc::no_such_file_or_directory;
    return ProxyFileSystem::openFileForRead(path);
  }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override {
    if (hides(path)) return std::errc::no_such_file_or_directory;
    return ProxyFileSystem::status(path);
  }

private:
  bool hides(const llvm::Twine &path) const {
    return llvm::is_contained(hidden_, Path(path.str()));
  }

  std::vector<Path> hidden_;
};

class ComplaintRecorder : public clang::DiagnosticConsumer {
public:
  explicit ComplaintRecorder(frontend::Constructs &constructs) : constructs_(constructs) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error || diagnostic.getLocation().isInvalid()) return;
    repeats_ = diagnostic.getLocation() == last_ ? repeats_ + 1 : 0;
    last_ = diagnostic.getLocation();
    // A macro or an attribute can still spell a clause that the parser never gets past.
    if (repeats_ > maxRepeats) llvm::report_fatal_error("Clang cannot parse a directive");
    const clang::SourceManager &sources = diagnostic.getSourceManager();
    const clang::SourceLocation place = sources.getExpansionLoc(diagnostic.getLocation());
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    constructs_.complaints.push_back(
        {sources.getFilename(place).str(), sources.getFileOffset(place), message.str().str()});
  }

private:
  static constexpr int maxRepeats = 10'000;

  frontend::Constructs &constructs_;
  clang::SourceLocation last_;
  int repeats_ = 0;
};

class DirectiveAction : public clang::ASTFrontendAction {
public:
  DirectiveAction(const Dialect &dialect, frontend::Honoured honoured,
                  frontend::Constructs &constructs)
      : dialect_(dialect), honoured_(honoured), constructs_(constructs) {}

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef /*file*/) override {
    dialect_.macros.install(compiler.getPreprocessor());
    frontend::skipUnparsableDirectives(compiler.getPreprocessor());
    // Clang drops a clause that it does not know, with only a warning.
    compiler.getDiagnostics().setSeverity(clang::diag::warn_omp_extra_tokens_at_eol,
                                          clang::diag::Severity::Error, {});
    return std::make_unique<clang::ASTConsumer>();
  }

  void EndSourceFileAction() override {
    frontend::readConstructs(getCompilerInstance().getASTContext(), honoured_, constructs_);
  }

private:
  const Dialect &dialect_;
  frontend::Honoured honoured_;
  frontend::Constructs &constructs_;
};

/// libstdc++ declares no `extern template` of its strings if this macro is not positive.
class StringInstantiator : public clang::PPCallbacks {
public:
  explicit StringInstantiator(clang::Preprocessor &preprocessor) : preprocessor_(preprocessor) {}

  void MacroDefined(const clang::Token &name, const clang::MacroDirective *directive) override {
    const clang::MacroInfo &macro = *directive->getMacroInfo();
    if (name.getIdentifierInfo()->getName() != "_GLIBCXX_EXTERN_TEMPLATE" ||
        macro.getNumTokens() != 1)
      return;
    std::array<clang::Token, 2> negated{clang::Token{}, macro.tokens().front()};
    negated.front().startToken();
    negated.front().setKind(clang::tok::minus);
    negated.front().setLocation(negated.back().getLocation());
    clang::MacroInfo *replacement = preprocessor_.AllocateMacroInfo(macro.getDefinitionLoc());
    replacement->setTokens(negated, preprocessor_.getPreprocessorAllocator());
    replacement->setDefinitionEndLoc(macro.getDefinitionEndLoc());
    preprocessor_.appendDefMacroDirective(name.getIdentifierInfo(), replacement);
  }

private:
  clang::Preprocessor &preprocessor_;
};

struct ConstantRounder : clang::DynamicRecursiveASTVisitor {
  explicit ConstantRounder(clang::ASTContext &context) : context(context) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool VisitFloatingLiteral(clang::FloatingLiteral *literal) override {
    if (context.hasSameType(literal->getType(), context.DoubleTy))
      literal->setValue(context, llvm::APFloat(double{
                                     static_cast<float>(literal->getValue().convertToDouble())}));
    return true;
  }

  bool VisitVarDecl(clang::VarDecl *variable) override {
    if (clang::EvaluatedStmt *value = variable->getEvaluatedStmt();
        value && variable->getType()->isFloatingType())
      value->WasEvaluated = false;
    return true;
  }

  clang::ASTContext &context;
};

} // namespace

std::unique_ptr<clang::PPCallbacks> instantiateStrings(clang::Preprocessor &preprocessor) {
  return std::make_unique<StringInstantiator>(preprocessor);
}

void roundConstantsToFloat(clang::ASTContext &context) {
  ConstantRounder(context).TraverseAST(context);
}

bool runClang(const Path &source, const Dialect &dialect, const Words &flags,
              std::unique_ptr<clang::FrontendAction> action,
              clang::DiagnosticConsumer &diagnostics) {
  // Without carets in its own options, Clang does not print a count of errors behind our back.
  Words command = {"clang", "-fsyntax-only", "-fno-caret-diagnostics", "-ferror-limit=0"};
  append(command, flags);
  append(command, dialect.clangFlags);
  append(command, {"--", source});
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(
      clang::FileSystemOptions(),
      llvm::makeIntrusiveRefCnt<HidingFileSystem>(dialect.hiddenHeaders));
  clang::tooling::ToolInvocation invocation(command, std::move(action), files.get());
  invocation.setDiagnosticConsumer(&diagnostics);
  return invocation.run();
}

frontend::Constructs parseDirectives(const Path &source, const Dialect &dialect,
                                     frontend::Honoured honoured) {
  frontend::Constructs constructs;
  ComplaintRecorder recorder(constructs);
  runClang(source, dialect, dialect.directiveFlags,
           std::make_unique<DirectiveAction>(dialect, honoured, constructs), recorder);
  return constructs;
}

} // namespace looplift::driver
