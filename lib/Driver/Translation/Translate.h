// Runs Clang, the front end and the host rewrite on one source.
#pragma once

#include "Driver/Options/Options.h"
#include "Driver/Translation/Dialect.h"
#include "IR/Remark.h"
#include "Regions/Complete.h"

namespace looplift::driver {

struct Translation {
  enum class Outcome {
    Translated,
    /// Clang found errors. Another compiler may still accept the source.
    NotParsed,
    /// A `looplift` pragma is wrong.
    BadDirective,
    /// The translator itself failed.
    InternalError,
  };

  Outcome outcome = Outcome::Translated;
  /// What to print for any other outcome.
  std::string diagnostics;

  std::string hostCode;
  std::string deviceCode;
  bool hasLaunches = false;
  /// See regions::LiftedFile.
  std::map<std::string, std::string> unfinished;
  Remarks remarks;
  /// The source and the headers that it includes, but for the system's.
  Words dependencies;
};

Translation translate(const Path &source, const Dialect &dialect,
                      const TranslationOptions &options);

/// Gives regions of other files the functions that they want of this one, if it can be parsed.
void provide(const Path &source, const Dialect &dialect,
             const std::vector<regions::Completion *> &completions);

/// `.host.c` or `.host.cpp`.
inline std::string hostExtension(Language language) {
  return language == Language::C ? ".host.c" : ".host.cpp";
}

} // namespace looplift::driver
