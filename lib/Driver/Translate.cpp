#include "Driver/Translate.h"

#include "Driver/Memory.h"
#include "Frontend/Lift.h"
#include "Host/Rewrite.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Tooling/Tooling.h>
#include <fmt/core.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace looplift::driver {
namespace {

using Outcome = Translation::Outcome;

/// What one run of Clang reads and fills.
struct Job {
  frontend::LiftOptions options;
  host::RewriteOptions rewriting;
  frontend::Directives directives;
  host::Includes includes;
  clang::DependencyCollector dependencies;
  Translation result;
};

class Consumer : public clang::ASTConsumer {
public:
  explicit Consumer(Job &job) : job_(job) {}

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    Translation &result = job_.result;
    // Clang is built without exceptions, so none may pass through it.
    try {
      frontend::LiftedFile lifted = frontend::lift(context, job_.directives, job_.options);
      host::HostFile host = host::rewrite(context, job_.includes, job_.directives, lifted.launches,
                                          job_.rewriting, lifted.remarks);
      result.hostCode = std::move(host.text);
      result.deviceCode = std::move(lifted.deviceCode);
      result.hasLaunches = host.hasLaunches;
      result.remarks = std::move(lifted.remarks);
    } catch (const std::exception &error) {
      result.outcome = Outcome::InternalError;
      result.diagnostics += fmt::format("looplift: internal error: {}\n", error.what());
    }
  }

private:
  Job &job_;
};

class Action : public clang::ASTFrontendAction {
public:
  explicit Action(Job &job) : job_(job) {}

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef /*file*/) override {
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    frontend::recordDirectives(preprocessor, job_.directives);
    host::recordIncludes(preprocessor, job_.includes);
    job_.dependencies.attachToPreprocessor(preprocessor);
    return std::make_unique<Consumer>(job_);
  }

private:
  Job &job_;
};

/// Prints Clang's errors, and tells them from those that the front end defines.
class ErrorPrinter : public clang::TextDiagnosticPrinter {
public:
  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
    sawBadDirective_ |= level >= clang::DiagnosticsEngine::Error &&
                        diagnostic.getID() >= clang::diag::DIAG_UPPER_LIMIT;
  }

  bool sawBadDirective() const { return sawBadDirective_; }

private:
  bool sawBadDirective_ = false;
};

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

void runClang(const Path &source, const Dialect &dialect, Job &job) {
  // Without carets in its own options, Clang does not print a count of errors behind our back.
  Words command = {"clang", "-fsyntax-only", "-fno-caret-diagnostics"};
  append(command, dialect.clangFlags);
  append(command, {"--", source});

  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(
      clang::FileSystemOptions(),
      llvm::makeIntrusiveRefCnt<HidingFileSystem>(dialect.hiddenHeaders));
  Translation &result = job.result;
  llvm::raw_string_ostream stream(result.diagnostics);
  clang::DiagnosticOptions style;
  style.ShowPresumedLoc = true;
  ErrorPrinter printer(stream, style);
  clang::tooling::ToolInvocation invocation(command, std::make_unique<Action>(job), files.get());
  invocation.setDiagnosticConsumer(&printer);
  if (!invocation.run() || printer.getNumErrors() != 0)
    result.outcome = printer.sawBadDirective() ? Outcome::BadDirective : Outcome::NotParsed;
  result.dependencies = job.dependencies.getDependencies().vec();
}

} // namespace

Translation translate(const Path &source, const Dialect &dialect,
                      const TranslationOptions &options) {
  auto job = std::make_unique<Job>();
  job->options = {.openmp = dialect.openmp,
                  .printAfter = options.printAfter,
                  .keepsOrder = options.exactArithmetic};
  job->rewriting = {.transitions = !options.noTransitions, .commonSymbols = dialect.commonSymbols};
  const bool survived = runOnDeepStack([&] { runClang(source, dialect, *job); });
  // A failed write of the IR is no fault of the translator's.
  flushStandardOutput();
  if (survived) return std::move(job->result);
  llvm::BuryPointer(std::move(job));
  return {.outcome = Outcome::InternalError,
          .diagnostics = fmt::format("looplift: internal error: the translator crashed on '{}'\n",
                                     source.string())};
}

Words passNames() { return frontend::passNames(); }

std::string clangVersion() { return clang::getClangFullVersion(); }

} // namespace looplift::driver
