#include "Driver/Translation/Dialect.h"

#include "Driver/System/Installation.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cstring>
#include <span>

namespace looplift::driver {
namespace {

/// The same arguments, with those that are handed to an inner stage spelled out.
CompilerArguments unwrapped(const CompilerArguments &arguments) {
  Words words;
  for (const Argument &argument : arguments.all()) {
    if (argument.kind != Argument::Kind::Flag) continue;
    if (argument.matches({"-Wp,*"}))
      for (const llvm::StringRef word : llvm::drop_begin(llvm::split(argument.name(), ',')))
        words.push_back(word.str());
    else if (argument.matches({"-Xpreprocessor", "-Xclang"}))
      words.push_back(argument.words.back());
    else
      append(words, argument.words);
  }
  return {words, false};
}

/// Asks under every flag that can change what the compiler predefines, or where it looks.
HostMacros askCompiler(const std::string &compiler, const CompilerArguments &arguments,
                       Language language) {
  Words command = {compiler, "-w"};
  for (const Argument &argument : arguments.all())
    if (argument.matches({"-f*", "-m*", "-O*", "-std=*", "-ansi", "-pthread", "-undef", "-B*",
                          "--sysroot*", "-isysroot*", "-nostdinc*", "-stdlib=*", "-specs*",
                          "--gcc-toolchain=*", "-target", "--target=*"}) &&
        !argument.matches({"-fdump*", "-fplugin*", "-ftime*", "-fopt-info*", "-fprofile*",
                           "-fdirectives-only", "-fpreprocessed", "-fmodules*"}))
      append(command, argument.words);
  append(command, {"-x", languageName(language)});
  return HostMacros::of(command);
}

bool isOn(const CompilerArguments &arguments, const std::string &feature) {
  const Words given = arguments.matching({"-f" + feature, "-fno-" + feature});
  return !given.empty() && given.back() == "-f" + feature;
}

bool isOff(const CompilerArguments &arguments, const std::string &feature) {
  return arguments.has({"-fno-" + feature}) && !isOn(arguments, feature);
}

std::string unsupportedFlagIn(const CompilerArguments &arguments, const HostMacros &macros) {
  constexpr long halfPrecision = 16;
  if (const long method = macros.number("__FLT_EVAL_METHOD__");
      method != 0 && method != halfPrecision)
    return "the excess precision of -mfpmath=387";
  for (const char *feature : {"trapv", "non-call-exceptions"})
    if (isOn(arguments, feature)) return std::string("-f") + feature;
  for (const std::string &flag :
       arguments.matching({"-fsso-struct=big-endian", "-fexec-charset=*", "-finput-charset=*"}))
    if (!llvm::StringRef(flag).ends_with_insensitive("utf-8")) return flag;
  return {};
}

std::string standardOf(const HostMacros &facts, Language language) {
  using Edition = std::pair<long, const char *>;
  static constexpr Edition cEditions[] = {{199409, "89"}, {199901, "99"}, {201112, "11"},
                                          {201710, "17"}, {202311, "23"}, {0, "2y"}};
  static constexpr Edition cxxEditions[] = {{199711, "++98"}, {201103, "++11"}, {201402, "++14"},
                                            {201703, "++17"}, {202002, "++20"}, {202302, "++23"},
                                            {0, "++26"}};
  const bool isC = language == Language::C;
  const std::span<const Edition> editions = isC ? std::span<const Edition>(cEditions) : cxxEditions;
  const long version = facts.number(isC ? "__STDC_VERSION__" : "__cplusplus");
  const auto edition = std::find_if(editions.begin(), editions.end() - 1,
                                    [version](const Edition &e) { return version <= e.first; });
  return fmt::format("-std={}{}", facts.defines("__STRICT_ANSI__") ? "c" : "gnu", edition->second);
}

/// Later versions forbid spellings that older compilers accept.
std::string openMpVersionOf(const HostMacros &facts) {
  constexpr long version52 = 202111;
  const long date = facts.number("_OPENMP");
  return date < version52 ? "51" : date == version52 ? "52" : "60";
}

/// Whether a flag changes what the source means, and Clang spells it as GCC does.
bool affectsParsing(const Argument &argument) {
  if (argument.name().starts_with("-f")) {
    const std::size_t start = argument.name().starts_with("-fno-") ? 5 : 2;
    const Argument feature = {Argument::Kind::Flag, {argument.name().substr(start)}};
    // clang-format off
    return feature.matches({
        "signed-char", "unsigned-char", "short-enums", "short-wchar", "pack-struct*", "wrapv",
        "fast-math", "finite-math-only", "math-errno", "PIC", "pic", "PIE", "pie", "exceptions",
        "rtti", "ms-extensions", "gnu89-inline", "builtin*", "freestanding", "char8_t", "asm",
        "coroutines", "sized-deallocation", "aligned-new", "template-depth*", "constexpr-depth=*",
        "operator-names", "access-control", "gnu-keywords", "dollars-in-identifiers",
        "cx-limited-range", "cx-fortran-rules", "macro-prefix-map=*", "file-prefix-map=*"});
  }
  return argument.matches({
      "-I*", "-D*", "-U*", "-imacros*", "-isystem*",
      "-iquote*", "-idirafter*", "-iprefix*", "-iwithprefix*", "-O*", "-pthread", "-trigraphs",
      "-undef", "-m32", "-m64", "-mms-bitfields", "-march=*", "-mmmx", "-msse", "-msse2", "-msse3", "-mssse3",
      "-msse4*", "-mavx", "-mavx2", "-mavx512f", "-mavx512bw", "-mavx512cd", "-mavx512dq",
      "-mavx512vl", "-mavx512vbmi*", "-mavx512vnni", "-mfma", "-mf16c", "-mbmi*", "-mpopcnt",
      "-mlzcnt", "-maes", "-mpclmul", "-msha", "-mcx16", "-mcrc32", "-mrdrnd"});
  // clang-format on
}

void addHeaderFolders(const HostMacros &facts, Dialect &dialect) {
  dialect.clangFlags.emplace_back("-nostdinc");
  for (const Path &folder : facts.headerFolders()) {
    const bool isBuiltIn = std::filesystem::exists(folder / "stdarg.h");
    if (isBuiltIn) {
      append(dialect.clangFlags, {"-isystem", clangHeaders()});
      for (const char *header : {"stdatomic.h", "stdint.h", "unwind.h", "limits.h", "inttypes.h"})
        dialect.hiddenHeaders.push_back(folder / header);
    }
    // The compiler's own folders stay as a last resort, for omp.h and openacc.h.
    const bool isLast = isBuiltIn || folder.filename() == "include-fixed";
    append(dialect.clangFlags, {isLast ? "-idirafter" : "-isystem", folder});
  }
}

} // namespace

Dialect dialectOf(const std::string &hostCompiler, const CompilerArguments &given,
                  Language language) {
  const CompilerArguments arguments = unwrapped(given);
  Dialect dialect;
  dialect.macros = askCompiler(hostCompiler, given, language);
  const HostMacros &facts = dialect.macros;
  dialect.openmp = facts.defines("_OPENMP");
  dialect.openmpSimd = isOn(arguments, "openmp-simd");
  dialect.openacc = facts.defines("_OPENACC");
  dialect.strictAliasing = !isOff(arguments, "strict-aliasing");
  dialect.unsupportedFlag = unsupportedFlagIn(arguments, facts);
  dialect.directiveFlags = {"-fopenmp", "-fopenacc", "-U_OPENMP", "-U_OPENACC",
                            "-fopenmp-version=" + openMpVersionOf(facts)};
  const Words common = arguments.matching({"-fcommon", "-fno-common"});
  const bool wasDefault = facts.defines("__clang__") ? facts.number("__clang_major__") < 11
                                                     : facts.number("__GNUC__") < 10;
  dialect.commonSymbols = common.empty() ? wasDefault : common.back() == "-fcommon";
  Words &flags = dialect.clangFlags;
  // -Wno-everything also lifts the errors that GCC only warns of, such as implicit declarations.
  // GCC's omp.h gives the malloc attribute an argument that Clang rejects.
  flags = {"-x", languageName(language), standardOf(facts, language), "-Wno-everything",
           "-D__malloc__(...)=__malloc__"};
  // GCC lets a program name a variable after these functions, which ISO C lacks.
  append(flags, {"-fno-builtin-index", "-fno-builtin-rindex", "-fno-builtin-finite"});
  for (const char *macro :
       {"_OPENMP", "_OPENACC", "_REENTRANT", "__SANITIZE_ADDRESS__", "__SANITIZE_THREAD__"})
    if (facts.defines(macro))
      flags.push_back(fmt::format("-D{}={}", macro, facts.definition(macro)));
  for (const Argument &argument : arguments.all()) {
    if (affectsParsing(argument)) append(flags, argument.words);
    // Clang's own driver would take a precompiled header of the host's in its place.
    if (argument.matches({"-include*"}) && !argument.matches({"-include-pch"}))
      append(flags, {"-Xclang", "-include", "-Xclang",
                     argument.words.size() > 1 ? argument.words[1]
                                               : argument.name().substr(std::strlen("-include"))});
  }
  if (isOff(arguments, "strict-overflow")) flags.emplace_back("-fwrapv");
  if (isOn(arguments, "single-precision-constant") && !facts.defines("__clang__"))
    append(flags, {"-Xclang", "-cl-single-precision-constant"});
  addHeaderFolders(facts, dialect);
  return dialect;
}

} // namespace looplift::driver
