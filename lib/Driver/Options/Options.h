// looplift's own options, for the translator and for the compiler drivers.
#pragma once

#include "Driver/Options/CompilerArguments.h"

namespace looplift::driver {

struct TranslationOptions {
  /// Empty, "text" or "json".
  std::string explain;
  bool requireOffload = false;
  /// Floating-point sums keep their order, and kernels fuse no multiplies and adds.
  bool exactArithmetic = false;
  bool noTransitions = false;
  bool asWritten = false;
  /// The drivers finish kernels when they link.
  bool linksLater = false;
  bool injectsFault = false;
  std::string printAfter;
  /// Empty for the default of the source's language.
  std::string hostCompiler;

  std::string hostCompilerFor(Language language) const;
};

struct TranslatorOptions : TranslationOptions {
  Words sources;
  std::string output;
  std::string buildFolder;
  std::string depfile;
  Words compilerFlags;
};

struct CompilerOptions : TranslationOptions {
  std::string device = "cuda";
  Words architectures;
  std::string nvcc;
  bool noFma = false;
  bool checksSetUp = false;
  bool summarises = false;
  std::string keepFolder;
  /// If there are any, the other sources are compiled as they are.
  Words onlySources;
  /// The words that are meant for the host compiler.
  Words compilerWords;

  bool fuses() const { return !noFma && !exactArithmetic; }
  bool isEmulated() const { return device == "emulated"; }
};

struct ReportOptions {
  Words profiles;
  std::string output;
  Words sourceFolders;
};

/// These give nothing once they have answered a request for help or for the version.
std::optional<TranslatorOptions> parseTranslatorOptions(const Words &words);
std::optional<CompilerOptions> parseCompilerOptions(const std::string &program, const Words &words);
std::optional<ReportOptions> parseReportOptions(const Words &words);

} // namespace looplift::driver
