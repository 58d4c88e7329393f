#include "Host/Rewrite.h"

#include "Host/Launches.h"
#include "Host/Plan.h"
#include "Host/Registration.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/Sequence.h>

using namespace clang;

namespace looplift::host {
namespace {

using Form = Anchor::Form;
using Texts = llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>;
using Instances = std::vector<const Function *>;

/// The hooks of all instantiations at one place in their text.
struct Site {
  Anchor anchor;
  SourceLocation start;
  std::vector<Hook> hooks;
  /// The instantiations that asked for each hook.
  std::map<std::string, std::set<const Function *>> askers;
};

bool hasStatementAt(const Function &function, SourceLocation start) {
  const Body &body = function.uses.body;
  return llvm::any_of(llvm::seq(body.size()),
                      [&](Node node) { return body[node]->getBeginLoc() == start; });
}

/// A hook for a write fetches the data too, so it takes the place of the same one for a read.
Texts withoutNeedlessReads(const Texts &hooks) {
  Texts kept;
  for (const std::string &hook : hooks) {
    StringRef rest = hook;
    std::string write = hook;
    if (rest.consume_front("LOOPLIFT_READ"))
      write = "LOOPLIFT_WRITE" + rest.str();
    else if (rest.consume_front("looplift_read"))
      write = "looplift_write" + rest.str();
    kept.insert(hooks.contains(write) ? write : hook);
  }
  return kept;
}

/// One expression of type void that runs the hooks in order.
std::string print(const Site &site, const Instances &instances) {
  const auto present = instances.size() == 1 ? 1 : llvm::count_if(instances, [&](auto *instance) {
    return hasStatementAt(*instance, site.start);
  });
  Texts accesses;
  Texts calls;
  for (const Hook &hook : site.hooks) {
    Texts &texts = hook.reach == Hook::Reach::Calls ? calls : accesses;
    if (std::ssize(site.askers.at(hook.text)) >= present)
      texts.insert(hook.text);
    else
      texts.insert_range(hook.portable);
  }
  std::vector<std::string> groups;
  accesses = withoutNeedlessReads(accesses);
  if (!accesses.empty()) groups.push_back("LOOPLIFT_HOST(" + llvm::join(accesses, ", ") + ")");
  // Whichever instantiation asked for it, being lazy must not undo another hook.
  const std::string lazy =
      calls.remove(beLazy) ? beLazy + std::string(calls.empty() ? "" : ", ") : "";
  if (!lazy.empty() || !calls.empty())
    groups.push_back("LOOPLIFT_CALLS(" + lazy + llvm::join(calls, ", ") + ")");
  return llvm::join(groups, ", ");
}

Insertion insertionFor(const Anchor &anchor, const std::string &hooks) {
  const auto make = [&](Layer layer, std::string opening, std::string closing = "") {
    return Insertion{anchor.begin, anchor.finish, layer, std::move(opening), std::move(closing)};
  };
  switch (anchor.form) {
  case Form::Statement: return make(Layer::Statement, hooks + "; ");
  case Form::Block: return make(Layer::Statement, "{ " + hooks + "; ", " }");
  case Form::Substatement: return make(Layer::Statement, " LOOPLIFT_BEFORE(" + hooks + ") ");
  case Form::Expression: return make(Layer::Expression, "(" + hooks + ", ", ")");
  case Form::AfterCall: return make(Layer::Call, " LOOPLIFT_THEN((", "), " + hooks + ")");
  case Form::Operand: return make(Layer::Operand, " " + hooks + "((", "))");
  case Form::AfterIteration: return make(Layer::Iteration, "{ ", " " + hooks + "; }");
  }
  llvm_unreachable("unknown form");
}

/// Adds the hooks, the frame and the launches of one function's text.
void rewriteFunction(const Program &program, const Instances &instances, const Source &source,
                     Output &output) {
  std::vector<Plan> plans;
  for (const Function *instance : instances) plans.push_back(planHooks(program, *instance, source));
  const bool eager = llvm::any_of(plans, [](const Plan &plan) { return plan.eager; });
  const bool framed =
      !eager && llvm::any_of(plans, [](const Plan &plan) { return plan.wantsFrame; });

  std::map<std::tuple<Position, Position, Form>, Site> sites;
  std::set<std::pair<unsigned, unsigned>> remarked;
  for (const auto [instance, plan] : llvm::zip(instances, plans)) {
    for (const auto &[anchor, hook] : plan.hooks) {
      if (eager && hook.text == beLazy) continue;
      Site &site = sites[{anchor.begin, anchor.finish, anchor.form}];
      site.anchor = anchor;
      site.start = instance->uses.body[anchor.first]->getBeginLoc();
      site.hooks.push_back(hook);
      site.askers[hook.text].insert(instance);
    }
    for (const FunctionDecl *external : plan.externals) output.declareMarker(*external);
    for (const Remark &remark : plan.remarks)
      if (remarked.insert({remark.location.line, remark.location.column}).second)
        output.remarks.push_back(remark);
  }
  for (const auto &[place, site] : sites)
    if (site.anchor.form != Form::Operand)
      output.insertions.push_back(insertionFor(site.anchor, print(site, instances)));
    else
      for (const auto &[hook, askers] : site.askers)
        output.insertions.push_back(insertionFor(site.anchor, hook));

  const FunctionDecl &definition = instances.front()->definition();
  const Stmt *block = definition.getBody();
  if (const auto *attempt = dyn_cast<CXXTryStmt>(block)) block = attempt->getTryBlock();
  const Position entry = *source.after(block->getBeginLoc());
  const char *opening =
      definition.isMain() ? " LOOPLIFT_CALLS(looplift_be_lazy());" : " LOOPLIFT_FRAME;";
  if (eager) opening = " LOOPLIFT_CALLS(looplift_be_eager());";
  if (eager || framed) output.insertions.push_back({entry, entry, Layer::Declaration, opening});
  registerLocals(program, instances, source, output);
  writeLaunches(program, instances, !framed, source, output);
}

/// The inserted code sets off these warnings, and the user's flags may make errors of them.
std::string silence(std::initializer_list<const char *> warnings) {
  std::string text;
  for (const char *warning : warnings)
    text += fmt::format("#pragma GCC diagnostic ignored \"-W{}\"\n", warning);
  return text;
}

std::string printPrelude(const Output &output, bool isCxx) {
  std::string text = "#include <looplift/host.h>\n";
  text +=
      silence({"pragmas", "unknown-warning-option", "dangling-else", "misleading-indentation",
               "maybe-uninitialized", "conditional-uninitialized", "uninitialized-const-pointer",
               "reserved-identifier", "cast-qual", "comma", "unreachable-code"});
  text += isCxx ? silence({"old-style-cast", "useless-cast"})
                : silence({"declaration-after-statement", "bad-function-cast"});
  for (const std::string &line : output.prelude) text += line + "\n";
  return text;
}

std::string printEpilogue(const Output &output) {
  if (output.epilogue.empty() && output.atStart.empty()) return "";
  std::string text = "#line 1 \"<looplift>\"\n";
  text += silence({"deprecated-declarations", "attribute-alias", "missing-attributes", "address",
                   "cast-function-type", "global-constructors"});
  for (const std::string &line : output.epilogue) text += line + "\n";
  if (output.atStart.empty()) return text;
  return text + "LOOPLIFT_AT_START {\n  if (!looplift_is_enabled()) return;\n  " +
         llvm::join(output.atStart, "\n  ") + "\n}\n";
}

} // namespace

std::string rewrite(ASTContext &context, const Includes &includes,
                    const frontend::Directives &directives,
                    const std::vector<frontend::Launch> &launches, Remarks &remarks) {
  const Source source(context, includes, directives);
  const Program program(context, source, launches);
  Output output;
  output.insertions = program.redirections();
  llvm::MapVector<SourceLocation, Instances> byText;
  for (const Function &function : program.functions()) {
    if (function.isHooked)
      byText[function.definition().getBody()->getBeginLoc()].push_back(&function);
    else
      writeLaunches(program, {&function}, true, source, output);
  }
  for (const auto &[text, instances] : byText) rewriteFunction(program, instances, source, output);
  registerFile(program, output);
  llvm::append_range(remarks, output.remarks);

  return printPrelude(output, context.getLangOpts().CPlusPlus) + source.write(output.insertions) +
         printEpilogue(output);
}

} // namespace looplift::host
