// The user's files see the macros of the host's compiler. The system's headers see Clang's, since
// they would otherwise use extensions that Clang lacks.
#pragma once

#include "Driver/System/Process.h"

#include <map>

namespace clang {
class Preprocessor;
} // namespace clang

namespace looplift::driver {

class HostMacros {
public:
  /// `command` runs the host's compiler with its flags and language, and no input yet. Throws if
  /// that fails.
  static HostMacros of(Words command);

  bool defines(const std::string &macro) const { return definitions_.contains(macro); }
  /// The text after the name.
  const std::string &definition(const std::string &macro) const { return definitions_.at(macro); }
  long number(const std::string &macro) const;
  /// The compiler's own search path.
  const std::vector<Path> &headerFolders() const { return headerFolders_; }

  /// From now on, the preprocessor has these macros outside the system's headers.
  void install(clang::Preprocessor &preprocessor) const;

private:
  class Switcher;
  /// The value of a test such as `__has_builtin(name)`.
  const std::string &answer(const std::string &test) const;

  Words command_;
  std::map<std::string, std::string> definitions_;
  std::vector<Path> headerFolders_;
  mutable std::map<std::string, std::string> answers_;
};

} // namespace looplift::driver
