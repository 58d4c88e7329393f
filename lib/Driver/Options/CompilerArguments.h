// A command line of `cc`, sorted by what each argument is for.
#pragma once

#include "Driver/System/Process.h"

#include <initializer_list>
#include <string_view>

namespace looplift::driver {

enum class Language { C, Cxx, Other };

/// The value of `-x` for C or C++.
inline std::string languageName(Language language) { return language == Language::C ? "c" : "c++"; }

struct Argument {
  enum class Kind {
    Input,
    Output,
    /// `-c`, `-E`, `-S` and the like.
    Stage,
    /// `-MD`, `-MF` and the like, also within `-Wp,` or after `-Xpreprocessor`.
    Dependency,
    Link,
    /// Anything else, which both the compiler and the linker get.
    Flag,
  };

  Kind kind = Kind::Flag;
  /// The option and, if it is a word of its own, its value.
  Words words;
  /// Of an input.
  Language language = Language::Other;
  /// The `-x` in force at an input, or empty.
  std::string statedLanguage;

  const std::string &name() const { return words.front(); }
  bool isSource() const { return language != Language::Other; }
  /// A `.i` or `.ii` file, or the like by `-x`.
  bool isPreprocessed() const;
  /// A pattern that ends in `*` matches any ending.
  bool matches(std::initializer_list<std::string_view> patterns) const;
};

class CompilerArguments {
public:
  /// A C++ compiler takes `.c` files as C++. Long options get their short spelling.
  CompilerArguments(const Words &words, bool cxxCompiler);

  const std::vector<Argument> &all() const { return arguments_; }
  Words ofKind(Argument::Kind kind) const;
  /// The options that match, with their values.
  Words matching(std::initializer_list<std::string_view> patterns) const;
  bool has(std::initializer_list<std::string_view> patterns) const {
    return !matching(patterns).empty();
  }
  /// The value of `-o`, or empty.
  const std::string &output() const { return output_; }

private:
  void addOption(Words words);
  Argument::Kind kindOfPreprocessorWord(std::string_view word);

  std::vector<Argument> arguments_;
  std::string output_;
  /// The preprocessor's next word is the value of a dependency option.
  bool awaitsDependencyValue_ = false;
};

} // namespace looplift::driver
