#include "Driver/Dialect.h"

#include "Driver/Error.h"
#include "Driver/Installation.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cstdlib>
#include <map>
#include <span>

namespace looplift::driver {
namespace {

struct HostFacts {
  std::map<std::string, std::string> macros;
  std::vector<Path> headerFolders;

  bool defines(const std::string &macro) const { return macros.contains(macro); }
  long number(const std::string &macro) const {
    return defines(macro) ? std::strtol(macros.at(macro).c_str(), nullptr, 10) : 0;
  }
};

/// Clang reads CPATH itself, and must not take those folders for the system's.
bool isInCpath(llvm::StringRef folder) {
  const char *cpath = std::getenv("CPATH");
  return cpath && llvm::any_of(llvm::split(cpath, ':'), [folder](llvm::StringRef entry) {
           return isSameFile(entry.str(), folder.str());
         });
}

HostFacts askCompiler(const std::string &compiler, const CompilerArguments &arguments,
                      Language language) {
  const TemporaryFolder folder;
  const Path macros = folder.path() / "macros";
  const Path log = folder.path() / "log";
  Words command = {compiler};
  append(command,
         arguments.matching({"-std=*", "--std=*", "-ansi", "-fopenmp*", "-fno-openmp*", "-fopenacc",
                             "-fno-openacc", "-fsanitize=*", "-fno-sanitize=*", "-m32", "-m64",
                             "-B*", "--sysroot*", "-isysroot*", "-nostdinc*", "-stdlib=*",
                             "--gcc-toolchain=*", "-target", "--target=*"}));
  append(command, {"-E", "-dM", "-x", languageName(language), "/dev/null", "-o", macros});
  Words verbose = command;
  verbose.emplace_back("-v");
  if (run(verbose, log) != 0) {
    // Once more, for its complaint without the noise of -v.
    run(command);
    throw Error(fmt::format("'{}' does not accept these flags", compiler));
  }

  HostFacts facts;
  const std::string definitions = readFile(macros);
  for (llvm::StringRef line : llvm::split(definitions, '\n')) {
    if (!line.consume_front("#define ")) continue;
    const auto [name, value] = line.split(' ');
    facts.macros[name.str()] = value.str();
  }
  // The headings around the search list are translated, so go by the shape of its lines.
  const std::string report = readFile(log);
  for (llvm::StringRef line : llvm::split(report, '\n')) {
    std::error_code ignored;
    if (line.consume_front(" ") && std::filesystem::is_directory(line.str(), ignored) &&
        !isInCpath(line))
      facts.headerFolders.emplace_back(line.str());
  }
  return facts;
}

std::string standardOf(const HostFacts &facts, Language language) {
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
        "macro-prefix-map=*", "file-prefix-map=*"});
  }
  return argument.matches({
      "-I*", "-D*", "-U*", "-Wp,-D*", "-Wp,-U*", "-Wp,-I*", "-include*", "-imacros*", "-isystem*",
      "-iquote*", "-idirafter*", "-iprefix*", "-iwithprefix*", "-O*", "-pthread", "-trigraphs",
      "-undef", "-m32", "-m64", "-march=*", "-mmmx", "-msse", "-msse2", "-msse3", "-mssse3",
      "-msse4*", "-mavx", "-mavx2", "-mavx512f", "-mavx512bw", "-mavx512cd", "-mavx512dq",
      "-mavx512vl", "-mavx512vbmi*", "-mavx512vnni", "-mfma", "-mf16c", "-mbmi*", "-mpopcnt",
      "-mlzcnt", "-maes", "-mpclmul", "-msha", "-mcx16", "-mcrc32", "-mrdrnd"});
  // clang-format on
}

void addHeaderFolders(const HostFacts &facts, Dialect &dialect) {
  dialect.clangFlags.emplace_back("-nostdinc");
  for (const Path &folder : facts.headerFolders) {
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

Dialect dialectOf(const std::string &hostCompiler, const CompilerArguments &arguments,
                  Language language) {
  const HostFacts facts = askCompiler(hostCompiler, arguments, language);
  Dialect dialect;
  dialect.openmp = facts.defines("_OPENMP");
  const Words common = arguments.matching({"-fcommon", "-fno-common"});
  const bool wasDefault = facts.defines("__clang__") ? facts.number("__clang_major__") < 11
                                                     : facts.number("__GNUC__") < 10;
  dialect.commonSymbols = common.empty() ? wasDefault : common.back() == "-fcommon";
  // GCC's own offloading would give the host path a memory of its own, which no mirror follows.
  if ((dialect.openmp || facts.defines("_OPENACC")) && !facts.defines("__clang__"))
    dialect.hostFlags = {"-foffload=disable"};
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
      flags.push_back(fmt::format("-D{}={}", macro, facts.macros.at(macro)));
  for (const Argument &argument : arguments.all())
    if (affectsParsing(argument)) append(flags, argument.words);
  addHeaderFolders(facts, dialect);
  return dialect;
}

} // namespace looplift::driver
