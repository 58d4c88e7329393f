// The names of the directives and clauses that Clang knows, and the manual's table of them.
#include "Frontend/Directives/Treatments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Frontend/OpenMP/OMP.h>

#include <map>
#include <set>

namespace looplift::frontend {
namespace {

using clang::OpenACCClauseKind;
using clang::OpenACCDirectiveKind;
namespace omp = llvm::omp;

template <class Kind> std::vector<Kind> firstOf(std::size_t count) {
  std::vector<Kind> kinds;
  kinds.reserve(count);
  for (std::size_t value = 0; value < count; ++value) kinds.push_back(static_cast<Kind>(value));
  return kinds;
}

std::vector<omp::Directive> openMpDirectives() {
  auto all = firstOf<omp::Directive>(omp::Directive_enumSize);
  std::erase_if(all, [](omp::Directive directive) {
    return directive == omp::OMPD_unknown || (omp::getDirectiveLanguages(directive) &
                                              omp::SourceLanguage::C) != omp::SourceLanguage::C;
  });
  return all;
}

std::vector<omp::Clause> openMpClauses() {
  auto all = firstOf<omp::Clause>(omp::Clause_enumSize);
  std::erase(all, omp::OMPC_unknown);
  return all;
}

template <class Kind> std::vector<Kind> openAccKinds() {
  return firstOf<Kind>(static_cast<std::size_t>(Kind::Invalid));
}

template <class Kind> std::string printed(Kind kind) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  stream << kind;
  return name;
}

/// The directive with the longest name that the words begin with.
template <class Kind>
std::optional<Kind> longestMatch(const std::vector<Kind> &kinds,
                                 const std::vector<std::string> &words) {
  const std::string text = fmt::format("{} ", fmt::join(words, " "));
  std::optional<Kind> best;
  for (const Kind kind : kinds)
    if (text.starts_with(nameOf(kind) + " ") &&
        (!best || nameOf(kind).size() > nameOf(*best).size()))
      best = kind;
  return best;
}

template <class Kind> std::string tableOf(const char *title, const std::vector<Kind> &kinds) {
  static constexpr std::array headings{"Implemented", "Hint", "Left to the host", "Refused"};
  std::map<std::pair<Treatment::Kind, std::string>, std::set<std::string>> rows;
  for (const Kind kind : kinds) {
    const Treatment treatment = treatmentOf(kind);
    rows[{treatment.kind, treatment.reason}].insert("`" + nameOf(kind) + "`");
  }
  std::string text =
      fmt::format("\n## {}\n\n| Names | Treatment | How, or why |\n|---|---|---|\n", title);
  for (const auto &[treatment, names] : rows)
    text += fmt::format("| {} | {} | {} |\n", fmt::join(names, ", "),
                        headings.at(static_cast<std::size_t>(treatment.first)), treatment.second);
  return text;
}

} // namespace

std::string nameOf(omp::Directive directive) {
  return omp::getOpenMPDirectiveName(directive, omp::FallbackVersion).str();
}
std::string nameOf(omp::Clause clause) {
  return omp::getOpenMPClauseName(clause, omp::FallbackVersion).str();
}
std::string nameOf(OpenACCDirectiveKind directive) { return printed(directive); }
std::string nameOf(OpenACCClauseKind clause) {
  // Clang's printer aborts on this one.
  return clause == OpenACCClauseKind::Shortloop ? "shortloop" : printed(clause);
}

SpelledDirective spelledDirective(const std::string &family,
                                  const std::vector<std::string> &words) {
  if (family == "omp") {
    if (const auto kind = longestMatch(openMpDirectives(), words)) {
      const omp::Category category = omp::getDirectiveCategory(*kind);
      const bool declares = category == omp::Category::Declarative || *kind == omp::OMPD_nothing ||
                            (category == omp::Category::Informational && *kind != omp::OMPD_assume);
      const bool takesStatement = omp::getDirectiveAssociation(*kind) != omp::Association::None ||
                                  category == omp::Category::Meta || *kind == omp::OMPD_ordered;
      return {"omp " + nameOf(*kind), treatmentOf(*kind).kind, declares || !takesStatement,
              declares};
    }
  } else if (const auto kind = longestMatch(openAccKinds<OpenACCDirectiveKind>(), words)) {
    using enum OpenACCDirectiveKind;
    const bool takesStatement = *kind == Data || treatmentOf(*kind).kind != Treatment::Kind::Hint;
    return {"acc " + nameOf(*kind), treatmentOf(*kind).kind, !takesStatement,
            *kind == Declare || *kind == Routine};
  }
  return {family + (words.empty() ? "" : " " + words.front())};
}

bool isSafeToParse(const std::vector<std::string> &words) {
  const auto directive = longestMatch(openMpDirectives(), words);
  // What a declaration declares must be read, to refuse the loops that use it.
  if (!directive || omp::getDirectiveCategory(*directive) == omp::Category::Declarative)
    return true;
  if (treatmentOf(*directive).kind == Treatment::Kind::Refused) return false;
  const auto clauses = llvm::drop_begin(words, std::ranges::count(nameOf(*directive), ' ') + 1);
  return llvm::none_of(clauses, [&](const std::string &word) {
    const omp::Clause clause = omp::getOpenMPClauseKind(word);
    return clause != omp::OMPC_unknown && treatmentOf(clause).kind == Treatment::Kind::Refused &&
           !omp::isAllowedClauseForDirective(*directive, clause, omp::FallbackVersion);
  });
}

std::string describeTreatments() {
  return "# Directives and clauses\n\nThese are all that Clang knows, as `looplift "
         "--list-directives` prints them. One that Clang does not accept keeps its loop on the "
         "host. So does a clause whose expression may have side effects.\n" +
         tableOf("OpenMP directives", openMpDirectives()) +
         tableOf("OpenMP clauses", openMpClauses()) +
         tableOf("OpenACC directives", openAccKinds<OpenACCDirectiveKind>()) +
         tableOf("OpenACC clauses", openAccKinds<OpenACCClauseKind>());
}

} // namespace looplift::frontend
