#include "Driver/Translation/Translate.h"

#include "Driver/System/Installation.h"
#include "Driver/System/Memory.h"
#include "Driver/Translation/Parse.h"
#include "Host/Rewrite.h"
#include "Regions/LibraryCalls.h"
#include "Regions/Lift.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace looplift::driver {
namespace {

using Outcome = Translation::Outcome;

/// What one run of Clang reads and fills.
struct Job {
  Path source;
  const Dialect &dialect;
  regions::LiftOptions options;
  host::RewriteOptions rewriting;
  frontend::Pragmas pragmas;
  host::Includes includes;
  clang::DependencyCollector dependencies;
  Translation result;
  /// If there are any, nothing is translated.
  std::vector<regions::Completion *> completions;
};

std::string readHeaders(std::initializer_list<const char *> names) {
  std::string text;
  for (const char *name : names) text += readFile(runtimeHeaders() / "looplift" / name);
  return text;
}

/// They are defined before the first line, and what looplift puts there uses their names.
Words clashingMacros(clang::Preprocessor &preprocessor) {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  const std::string header = readHeaders(
      {"host.h", "algorithms.hpp", "detail/algorithm_support.hpp", "detail/device_algorithms.hpp"});
  std::set<std::string> macros;
  const auto isLetter = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
  for (llvm::StringRef rest = header; !(rest = rest.drop_until(isLetter)).empty();) {
    const llvm::StringRef word = rest.take_while(isLetter);
    rest = rest.drop_front(word.size());
    if (!word.starts_with("_") && !word.starts_with("LOOPLIFT") &&
        preprocessor.getMacroDefinitionAtLoc(preprocessor.getIdentifierInfo(word),
                                             sources.getLocForStartOfFile(sources.getMainFileID())))
      macros.insert(word.str());
  }
  return {macros.begin(), macros.end()};
}

class Consumer : public clang::ASTConsumer {
public:
  Consumer(Job &job, clang::CompilerInstance &compiler) : job_(job), compiler_(compiler) {}

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (context.getDiagnostics().getClient()->getNumErrors() != 0) return;
    Translation &result = job_.result;
    // Clang is built without exceptions, so none may pass through it.
    try {
      if (context.getLangOpts().SinglePrecisionConstants) roundConstantsToFloat(context);
      const frontend::Constructs constructs =
          job_.pragmas.hasFamily("omp") || job_.pragmas.hasFamily("acc")
              ? parseDirectives(job_.source, job_.dialect, job_.options.honoured)
              : frontend::Constructs();
      if (!job_.completions.empty())
        return regions::complete(context, job_.pragmas, constructs, job_.options.honoured,
                                 job_.completions);
      regions::LiftedFile lifted =
          regions::lift(context, compiler_.getSema(), job_.pragmas, constructs, job_.options);
      job_.rewriting.clashingMacros = clashingMacros(compiler_.getPreprocessor());
      host::HostFile host =
          host::rewrite(context, job_.includes, job_.pragmas, constructs, lifted, job_.rewriting);
      result.hostCode = std::move(host.text);
      result.deviceCode = std::move(lifted.deviceCode);
      result.unfinished = std::move(lifted.unfinished);
      result.hasLaunches = host.hasLaunches;
      result.remarks = std::move(lifted.remarks);
      result.hostCode += regions::explainLibraryCalls(context, job_.pragmas, result.remarks);
    } catch (const std::exception &error) {
      result.outcome = Outcome::InternalError;
      result.diagnostics += fmt::format("looplift: internal error: {}\n", error.what());
    }
  }

private:
  Job &job_;
  clang::CompilerInstance &compiler_;
};

class Action : public clang::ASTFrontendAction {
public:
  explicit Action(Job &job) : job_(job) {}

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef /*file*/) override {
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    job_.dialect.macros.install(preprocessor);
    // Ahead of the user's macros, and as a system header.
    std::string models = readHeaders({"detail/device_libc.h", "detail/device_sse.h"});
    if (compiler.getLangOpts().CPlusPlus14)
      models += readHeaders({"detail/algorithm_support.hpp", "detail/device_loops.hpp",
                             "detail/device_algorithms.hpp"});
    preprocessor.setPredefines("# 1 \"<looplift>\" 3\n" + models + preprocessor.getPredefines());
    frontend::recordPragmas(preprocessor, job_.pragmas, job_.options.honoured.openmp);
    preprocessor.addPPCallbacks(instantiateStrings(preprocessor));
    host::recordIncludes(preprocessor, job_.includes);
    job_.dependencies.attachToPreprocessor(preprocessor);
    return std::make_unique<Consumer>(job_, compiler);
  }

private:
  Job &job_;
};

/// In C++, only GCC converts between two pointers to rows of variable length. Clang keeps the
/// operands of the conversion, which is all that the front end needs.
bool mixesVariableRows(const clang::Diagnostic &diagnostic) {
  if (diagnostic.getID() != clang::diag::err_init_conversion_failed &&
      diagnostic.getID() != clang::diag::err_typecheck_convert_incompatible)
    return false;
  int count = 0;
  for (unsigned index = 0; index < diagnostic.getNumArgs(); ++index)
    if (diagnostic.getArgKind(index) == clang::DiagnosticsEngine::ak_qualtype) {
      const auto type =
          clang::QualType::getFromOpaquePtr(std::bit_cast<void *>(diagnostic.getRawArg(index)));
      count += type->isPointerType() && type->isVariablyModifiedType() ? 1 : 0;
    }
  return count == 2;
}

/// Prints Clang's errors, and tells them from those that the front end defines.
class ErrorPrinter : public clang::TextDiagnosticPrinter {
public:
  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    constexpr unsigned mostErrors = 20;
    if (level != clang::DiagnosticsEngine::Note)
      isIgnored_ = mixesVariableRows(diagnostic) || getNumErrors() >= mostErrors;
    if (isIgnored_) return;
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
    sawBadDirective_ |= level >= clang::DiagnosticsEngine::Error &&
                        diagnostic.getID() >= clang::diag::DIAG_UPPER_LIMIT;
  }

  bool sawBadDirective() const { return sawBadDirective_; }

private:
  bool sawBadDirective_ = false;
  bool isIgnored_ = false;
};

void runJob(Job &job) {
  Translation &result = job.result;
  llvm::raw_string_ostream stream(result.diagnostics);
  clang::DiagnosticOptions style;
  style.ShowPresumedLoc = true;
  ErrorPrinter printer(stream, style);
  if (!runClang(job.source, job.dialect, {}, std::make_unique<Action>(job), printer) ||
      printer.getNumErrors() != 0)
    result.outcome = printer.sawBadDirective() ? Outcome::BadDirective : Outcome::NotParsed;
  result.dependencies = job.dependencies.getDependencies().vec();
}

} // namespace

void provide(const Path &source, const Dialect &dialect,
             const std::vector<regions::Completion *> &completions) {
  if (!dialect.unsupportedFlag.empty()) return;
  auto job = std::make_unique<Job>(source, dialect);
  job->options.honoured = {dialect.openmp, dialect.openmpSimd, dialect.openacc};
  job->completions = completions;
  if (!runOnDeepStack([&] { runJob(*job); })) llvm::BuryPointer(std::move(job));
}

Translation translate(const Path &source, const Dialect &dialect,
                      const TranslationOptions &options) {
  auto job = std::make_unique<Job>(source, dialect);
  job->options = {.honoured = {dialect.openmp, dialect.openmpSimd, dialect.openacc},
                  .unsupportedFlag = dialect.unsupportedFlag,
                  .strictAliasing = dialect.strictAliasing,
                  .printAfter = options.printAfter,
                  .injectsFault = options.injectsFault,
                  .keepsOrder = options.exactArithmetic,
                  .prefersGeneral = options.asWritten,
                  .linksLater = options.linksLater};
  job->rewriting = {.transitions = !options.noTransitions, .commonSymbols = dialect.commonSymbols};
  const bool survived = runOnDeepStack([&] { runJob(*job); });
  // A failed write of the IR is no fault of the translator's.
  flushStandardOutput();
  if (survived) return std::move(job->result);
  llvm::BuryPointer(std::move(job));
  return {.outcome = Outcome::InternalError,
          .diagnostics = fmt::format("looplift: internal error: the translator crashed on '{}'\n",
                                     source.string())};
}

} // namespace looplift::driver
