#include "Regions/Complete.h"

#include "Frontend/Lowering/Lowering.h"
#include "IR/Text/Print.h"
#include "IR/Verify.h"
#include "Regions/Functions.h"
#include "Transforms/Pipeline.h"

#include <fmt/format.h>

namespace looplift::regions {

using namespace frontend;

void complete(clang::ASTContext &context, const Pragmas &pragmas, const Constructs &constructs,
              Honoured honoured, const std::vector<Completion *> &completions) {
  const Annotations annotations(context, pragmas, constructs, honoured);
  std::vector functions = definedFunctions(context, pragmas);
  const std::vector reductions = takeReductions(functions);
  const Source source{context, annotations, functions, reductions};
  std::map<std::string, const clang::FunctionDecl *> bySymbol;
  for (const clang::FunctionDecl *function : functions)
    if (function->isExternallyVisible() &&
        !isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function))
      bySymbol[symbolOf(*function)] = function;
  for (Completion *completion : completions)
    std::erase_if(completion->wanted, [&](const std::string &symbol) {
      if (!bySymbol.contains(symbol) || !annotations.objectionToFile().empty()) return false;
      const clang::Stmt *const body = bySymbol.at(symbol)->getBody();
      try {
        const Lowered lowered = lower(source, {.function = bySymbol.at(symbol),
                                               .statements = {&body, 1},
                                               .general = true,
                                               .linksLater = true,
                                               .caller = completion->text});
        transforms::simplifyFunctions(*lowered.region);
        ir::verify(*lowered.region);
        completion->text = ir::print(*lowered.region);
      } catch (const ir::Refusal &refusal) {
        completion->failures.emplace(symbol, fmt::format("at {}:{}, {}", refusal.cause.file,
                                                         refusal.cause.line, refusal.message));
      }
      return true;
    });
}

} // namespace looplift::regions
