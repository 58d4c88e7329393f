#include "Driver/Options/CompilerArguments.h"

#include "Driver/Options/LongOptions.h"
#include "Driver/System/Error.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace looplift::driver {
namespace {

using Kind = Argument::Kind;

bool matchesAny(std::string_view word, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [word](std::string_view pattern) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : word == pattern;
  });
}

bool takesNextWord(std::string_view option) {
  // clang-format off
  return isLongOptionBeforeValue(option) || matchesAny(option, {
      "-o", "-x", "-A", "-B", "-D", "-I", "-L", "-T", "-U", "-e", "-l", "-u", "-z", "-MF", "-MJ",
      "-MQ", "-MT", "-Xassembler", "-Xclang", "-Xlinker", "-Xpreprocessor", "-aux-info",
      "-dumpbase", "-dumpbase-ext", "-dumpdir", "-idirafter", "-imacros", "-imultilib", "-include",
      "-include-pch", "-iprefix", "-iquote", "-isysroot", "-isystem", "-iwithprefix",
      "-iwithprefixbefore", "-mllvm", "-specs", "-target", "-wrapper", "--param", "--sysroot"});
  // clang-format on
}

Kind kindOf(std::string_view option) {
  if (matchesAny(option, {"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only", "-###"}))
    return Kind::Stage;
  if (matchesAny(option, {"-MD", "-MMD", "-MP", "-MG", "-MF*", "-MJ*", "-MT*", "-MQ*"}))
    return Kind::Dependency;
  if (option.starts_with("-o")) return Kind::Output;
  if (matchesAny(option, {"-l*", "-L*", "-Wl,*", "-Xlinker", "-T*", "-e", "-u", "-z", "-r", "-s",
                          "-shared*", "-static*", "-rdynamic", "-pie", "-no-pie", "-nostdlib*",
                          "-nodefaultlibs", "-nostartfiles", "-fuse-ld=*"}))
    return Kind::Link;
  return Kind::Flag;
}

Language languageOf(const Path &file, const std::string &stated, bool cxxCompiler) {
  if (stated == "c") return Language::C;
  if (stated == "c++") return Language::Cxx;
  if (!stated.empty()) return Language::Other;
  const std::string extension = file.extension().string();
  if (extension == ".c") return cxxCompiler ? Language::Cxx : Language::C;
  return matchesAny(extension, {".cc", ".cp", ".cxx", ".cpp", ".CPP", ".c++", ".C"})
             ? Language::Cxx
             : Language::Other;
}

Words splitAtCommas(const std::string &text) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, ',');) words.push_back(word);
  return words;
}

} // namespace

bool Argument::matches(std::initializer_list<std::string_view> patterns) const {
  return kind != Kind::Input && matchesAny(name(), patterns);
}

bool Argument::isPreprocessed() const {
  if (kind != Kind::Input) return false;
  return statedLanguage.empty() ? matchesAny(Path(name()).extension().string(), {".i", ".ii"})
                                : matchesAny(statedLanguage, {"cpp-output", "c++-cpp-output"});
}

CompilerArguments::CompilerArguments(const Words &words, bool cxxCompiler) {
  std::string stated;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "-" || !word->starts_with('-')) {
      arguments_.push_back({Kind::Input, {*word}, languageOf(*word, stated, cxxCompiler), stated});
      continue;
    }
    Words option = {*word};
    if (takesNextWord(*word)) {
      if (++word == words.end()) throw Error(fmt::format("missing argument to '{}'", option[0]));
      option.push_back(*word);
    }
    option = withShortSpelling(option);
    const auto value = [&option] { return option.size() > 1 ? option[1] : option[0].substr(2); };
    if (option[0].starts_with("-x")) {
      stated = value() == "none" ? "" : value();
      continue;
    }
    if (option[0].starts_with("-o")) output_ = value();
    addOption(std::move(option));
  }
}

void CompilerArguments::addOption(Words words) {
  if (!words[0].starts_with("-Wp,")) {
    const Kind kind =
        words[0] == "-Xpreprocessor" ? kindOfPreprocessorWord(words[1]) : kindOf(words[0]);
    arguments_.push_back({kind, std::move(words)});
    return;
  }
  // One list may mix dependency options with others.
  const std::size_t first = arguments_.size();
  for (const std::string &word : splitAtCommas(words[0].substr(4))) {
    const Kind kind = kindOfPreprocessorWord(word);
    if (arguments_.size() == first || arguments_.back().kind != kind)
      arguments_.push_back({kind, {"-Wp"}});
    arguments_.back().words[0] += ',' + word;
  }
}

Kind CompilerArguments::kindOfPreprocessorWord(std::string_view word) {
  if (std::exchange(awaitsDependencyValue_, false)) return Kind::Dependency;
  // The preprocessor's own -MD names the file.
  awaitsDependencyValue_ = matchesAny(word, {"-MD", "-MMD", "-MF", "-MT", "-MQ"});
  return word.starts_with("-M") ? Kind::Dependency : Kind::Flag;
}

Words CompilerArguments::ofKind(Kind kind) const {
  Words words;
  for (const Argument &argument : arguments_)
    if (argument.kind == kind) append(words, argument.words);
  return words;
}

Words CompilerArguments::matching(std::initializer_list<std::string_view> patterns) const {
  Words words;
  for (const Argument &argument : arguments_)
    if (argument.matches(patterns)) append(words, argument.words);
  return words;
}

} // namespace looplift::driver
