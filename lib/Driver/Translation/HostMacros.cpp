#include "Driver/Translation/HostMacros.h"

#include "Driver/System/Error.h"
#include "Driver/System/Installation.h"

#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <cstdlib>
#include <set>

namespace looplift::driver {

using namespace clang;

namespace {

/// The host's definitions are parsed under other names.
const std::string aliasPrefix = "__looplift_host_";

/// A compiler has these built in, so it does not list them among its macros.
constexpr std::array featureTests{
    "__has_attribute",          "__has_builtin",   "__has_c_attribute", "__has_cpp_attribute",
    "__has_declspec_attribute", "__has_extension", "__has_feature",     "__has_warning",
    "__is_identifier"};

/// Clang reads CPATH itself, and must not take those folders for the system's.
bool isInCpath(StringRef folder) {
  const char *cpath = std::getenv("CPATH");
  return cpath && llvm::any_of(llvm::split(cpath, ':'), [folder](StringRef entry) {
           return isSameFile(entry.str(), folder.str());
         });
}

/// The macros of Clang's own headers, such as <limits.h>, expand to these in the user's files.
bool servesClangsHeaders(StringRef macro) {
  static const llvm::Regex names(
      "^__CLANG_ATOMIC|WIDTH__$|_FMT.__$|_C(_SUFFIX__)?$|^__(FLT|L?DBL)");
  return names.match(macro);
}

} // namespace

class HostMacros::Switcher : public PPCallbacks {
public:
  Switcher(const HostMacros &host, Preprocessor &preprocessor)
      : host_(host), preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()) {}

  void LexedFileChanged(FileID file, LexedFileChangeReason, SrcMgr::CharacteristicKind, FileID,
                        SourceLocation) override {
    const OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
    // The main file is entered ahead of the predefined macros, and resumed after them.
    if (!std::exchange(hasStarted_, true)) return;
    const bool isUsers = entry && !isSystems(entry->getName(), file);
    if (std::exchange(inUsersFile_, isUsers) == isUsers) return;
    if (others_.empty()) findDifferences();
    const SourceLocation place = sources_.getLocForStartOfFile(preprocessor_.getPredefinesFileID());
    for (auto &[name, other] : others_) {
      MacroInfo *current = preprocessor_.getMacroInfo(name);
      if (other) {
        preprocessor_.appendDefMacroDirective(name, other, place);
      } else if (current) {
        auto *room = preprocessor_.getPreprocessorAllocator().Allocate<UndefMacroDirective>();
        preprocessor_.appendMacroDirective(name, std::construct_at(room, place));
      }
      other = current;
    }
  }

  /// Puts the host's answer into the body of a feature test, just before it is expanded.
  void MacroExpands(const Token &name, const MacroDefinition &definition, SourceRange,
                    const MacroArgs *arguments) override {
    if (!tests_.contains(definition.getMacroInfo())) return;
    std::string test = name.getIdentifierInfo()->getName().str() + "(";
    for (const Token *token = arguments->getUnexpArgument(0); token->isNot(tok::eof); ++token)
      test += preprocessor_.getSpelling(*token);
    const std::string &answer = host_.answer(test + ")");
    auto &result = const_cast<Token &>(definition.getMacroInfo()->getReplacementToken(0));
    result.setLiteralData(answer.c_str());
    result.setLength(answer.size());
  }

private:
  bool isSystems(StringRef path, FileID file) const {
    const auto holds = [path](const Path &folder) { return path.starts_with(folder.native()); };
    return sources_.isInSystemHeader(sources_.getLocForStartOfFile(file)) &&
           (holds(clangHeaders()) || llvm::any_of(host_.headerFolders_, holds));
  }

  void findDifferences() {
    const auto isPredefined = [&](const MacroDirective *directive) {
      return sources_.isWrittenInBuiltinFile(directive->getLocation());
    };
    for (const auto &[name, state] : preprocessor_.macros())
      if (const MacroDirective *latest = preprocessor_.getLocalMacroDirective(name);
          latest && isPredefined(latest) && !servesClangsHeaders(name->getName()) &&
          !name->getName().starts_with(aliasPrefix))
        others_[preprocessor_.getIdentifierInfo(name->getName())] = nullptr;
    for (const char *test : featureTests) others_[preprocessor_.getIdentifierInfo(test)] = nullptr;

    for (const auto &[macro, text] : host_.definitions_) {
      IdentifierInfo *name = preprocessor_.getIdentifierInfo(macro);
      MacroInfo *hosts =
          preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(aliasPrefix + macro));
      const MacroDirective *latest = preprocessor_.getLocalMacroDirectiveHistory(name);
      const MacroInfo *clangs = preprocessor_.getMacroInfo(name);
      if (llvm::is_contained(featureTests, macro))
        tests_.insert(others_[name] = hosts);
      else if ((latest && !isPredefined(latest)) ||
               (clangs && clangs->isIdenticalTo(*hosts, preprocessor_, true)))
        others_.erase(name);
      else
        others_[name] = hosts;
    }
  }

  const HostMacros &host_;
  Preprocessor &preprocessor_;
  const SourceManager &sources_;
  /// The definitions, or null, that the other kind of file would see.
  std::map<IdentifierInfo *, MacroInfo *> others_;
  std::set<const MacroInfo *> tests_;
  bool hasStarted_ = false;
  bool inUsersFile_ = false;
};

HostMacros HostMacros::of(Words command) {
  HostMacros host;
  host.command_ = command;
  std::string probe;
  for (const char *test : featureTests)
    probe += fmt::format("#ifdef {0}\n#define {1}{0}(...) 0\n#endif\n", test, aliasPrefix);
  const TemporaryFolder folder;
  const Path source = folder.path() / "probe";
  const Path macros = folder.path() / "macros";
  writeFiles({{source, probe}});
  const MemoryFile log;
  append(command, {"-E", "-dM", source, "-o", macros});
  Words verbose = command;
  verbose.emplace_back("-v");
  if (run(verbose, log.path()) != 0) {
    // Once more, for its complaint without the noise of -v.
    run(command);
    throw Error(fmt::format("'{}' failed with these flags", command.front()));
  }

  const std::string definitions = readFile(macros);
  for (StringRef line : llvm::split(definitions, '\n')) {
    if (!line.consume_front("#define ")) continue;
    line.consume_front(aliasPrefix);
    const std::size_t end = std::min(line.find_first_of("( "), line.size());
    host.definitions_[line.take_front(end).str()] = line.drop_front(end).str();
  }
  // The headings around the search list are translated, so go by the shape of its lines.
  const std::string report = log.text();
  for (StringRef line : llvm::split(report, '\n')) {
    std::error_code ignored;
    if (line.consume_front(" ") && std::filesystem::is_directory(line.str(), ignored) &&
        !isInCpath(line))
      host.headerFolders_.emplace_back(line.str());
  }
  return host;
}

long HostMacros::number(const std::string &macro) const {
  return defines(macro) ? std::strtol(definition(macro).c_str(), nullptr, 10) : 0;
}

const std::string &HostMacros::answer(const std::string &test) const {
  const auto [entry, isNew] = answers_.try_emplace(test, "0");
  if (!isNew) return entry->second;
  // Clang is built without exceptions. A compiler that fails here will fail on the source too.
  try {
    const TemporaryFolder folder;
    writeFiles({{folder.path() / "test", test + "\n"}});
    const MemoryFile result;
    Words command = command_;
    append(command, {"-E", "-P", folder.path() / "test"});
    if (run(command, result.path()) == 0)
      entry->second = std::to_string(std::strtol(result.text().c_str(), nullptr, 10));
  } catch (const Error &error) {
    fmt::print(stderr, "looplift: warning: {}\n", error.what());
  }
  return entry->second;
}

void HostMacros::install(Preprocessor &preprocessor) const {
  std::string aliases;
  for (const auto &[macro, text] : definitions_)
    aliases += fmt::format("#define {}{}{}\n", aliasPrefix, macro, text);
  preprocessor.setPredefines(aliases + preprocessor.getPredefines());
  preprocessor.addPPCallbacks(std::make_unique<Switcher>(*this, preprocessor));
}

} // namespace looplift::driver
