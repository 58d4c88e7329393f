#include "Frontend/Annotations.h"

#include <clang/AST/Stmt.h>

namespace looplift::frontend {
namespace {

/// The variables of a list, without modifiers and array sections.
void addNames(std::string_view list, std::vector<std::string> &names) {
  for (const std::string &item : splitOutsideBrackets(splitOutsideBrackets(list, ':').back(), ','))
    names.push_back(llvm::StringRef(item).split('[').first.trim().str());
}

void readDataClauses(const Directive &directive, Annotation &annotation) {
  for (const Clause &clause : directive.clauses) {
    if (clause.name == "private") addNames(clause.argument, annotation.privates);
    if (clause.name == "firstprivate") addNames(clause.argument, annotation.firstPrivates);
    annotation.hasPrivateSection |=
        clause.name.ends_with("private") && clause.argument.find('[') != std::string::npos;
    if (clause.name == "lastprivate" || clause.name == "linear")
      addNames(clause.argument, annotation.lastPrivates);
    if (clause.name == "linear" || clause.name == "ordered") annotation.ordersThreads = true;
    if (clause.name == "if") {
      const auto [modifier, rest] = llvm::StringRef(clause.argument).split(':');
      const bool modified = llvm::is_contained({"parallel", "target", "simd"}, modifier.trim());
      annotation.condition = modified ? rest.trim().str() : clause.argument;
    }
    if (clause.name == "reduction") {
      const std::string head = splitOutsideBrackets(clause.argument, ':').front();
      annotation.ordersThreads |= head.starts_with("inscan");
      std::vector<std::string> names;
      addNames(clause.argument, names);
      for (const std::string &name : names)
        annotation.reductions.push_back({splitOutsideBrackets(head, ',').back(), name});
    }
  }
}

int collapsedLoops(const Directive &directive) {
  const Clause *collapse = directive.find("collapse");
  int count = 1;
  // A count that is a macro leaves the inner loops to analysis.
  return collapse && !llvm::StringRef(collapse->argument).getAsInteger(10, count) ? count : 1;
}

bool hasAny(const Directive &directive, std::initializer_list<const char *> names) {
  return std::ranges::any_of(names, [&](const char *name) { return directive.has(name); });
}

void readOpenMp(const Directive &directive, Annotation &annotation) {
  if (directive.has("declare")) return;
  annotation.atomic |= directive.has("atomic");
  annotation.ordersThreads |= hasAny(directive, {"critical", "barrier", "single", "master",
                                                 "masked", "task", "flush", "scan", "compare"});
  annotation.captures |= directive.has("capture");
  const bool loop = hasAny(directive, {"for", "loop", "distribute", "taskloop"});
  const bool threads = hasAny(directive, {"parallel", "teams"});
  if (!loop && !threads && !directive.has("ordered")) return;
  annotation.isOpenMp = true;
  annotation.startsThreads |= threads;
  if (loop) {
    annotation.independentLoops = collapsedLoops(directive);
    annotation.sharesWork = !annotation.startsThreads && !hasAny(directive, {"target", "taskloop"});
  }
  readDataClauses(directive, annotation);
}

void readOpenAcc(const Directive &directive, Annotation &annotation) {
  annotation.atomic |= directive.has("atomic");
  annotation.captures |= directive.has("capture");
  if (!hasAny(directive, {"parallel", "kernels", "serial", "loop"})) return;
  annotation.analyse |= hasAny(directive, {"parallel", "kernels", "serial"});
  annotation.accSerial |= directive.has("serial");
  annotation.accParallel |= directive.has("parallel");
  if (directive.has("loop") && !hasAny(directive, {"seq", "auto"})) {
    annotation.accLoops = collapsedLoops(directive);
    if (annotation.accParallel || directive.has("independent"))
      annotation.independentLoops = annotation.accLoops;
  }
  readDataClauses(directive, annotation);
}

void readOwn(const Directive &directive, Annotation &annotation) {
  annotation.off |= directive.has("off");
  annotation.analyse |= !directive.has("off");
  for (const Clause &clause : directive.clauses)
    if (const auto extents = parseExtents(clause.argument))
      annotation.extents.insert(annotation.extents.end(), extents->begin(), extents->end());
}

} // namespace

std::vector<std::string> threadPrivatesIn(const Directives &directives) {
  std::vector<std::string> names;
  for (const auto &[location, list] : directives)
    for (const Directive &directive : list)
      if (const Clause *clause = directive.find("threadprivate")) addNames(clause->argument, names);
  return names;
}

Annotation annotationOf(const Directives &directives, const clang::Stmt &statement) {
  Annotation annotation;
  const auto found = directives.find(statement.getBeginLoc());
  if (found == directives.end()) return annotation;
  for (const Directive &directive : found->second) {
    if (directive.family == "omp") readOpenMp(directive, annotation);
    if (directive.family == "acc") readOpenAcc(directive, annotation);
    if (directive.family == "looplift") readOwn(directive, annotation);
    if (directive.family == "scop") annotation.startsScop = true;
    if (directive.family == "endscop") {
      annotation.endsScop = true;
      annotation.startsScop = false;
    }
  }
  return annotation;
}

} // namespace looplift::frontend
