#include "Host/Rewrite.h"

#include "Host/Passes.h"

using namespace clang;

namespace looplift::host {

HostFile rewrite(ASTContext &context, const Includes &includes,
                 const frontend::Directives &directives,
                 const std::vector<frontend::Launch> &launches, const RewriteOptions &options,
                 Remarks &remarks) {
  const Source source(context, includes, directives);
  if (launches.empty()) return {source.write({})};
  const Program program(context, source, launches);
  Output output{.remarks = remarks};
  if (!writeLaunches(program, output)) return {source.write({})};
  registerExtents(program, directives, options.commonSymbols, output);
  if (options.transitions) {
    writeTransitions(program, output);
    redirectBulkCalls(program, output);
  }

  std::string text = "#define LOOPLIFT_ABI 2\n#include <looplift/host.h>\n";
  for (const std::string &line : output.prelude) text += line + "\n";
  text += source.write(output.insertions) + "#line 1 \"<looplift>\"\n";
  for (const std::string &line : output.epilogue) text += line + "\n";
  if (!output.atStart.empty())
    text += "LOOPLIFT_AT_START {\n  if (!looplift_is_enabled()) return;\n  " +
            llvm::join(output.atStart, "\n  ") + "\n}\n";
  return {text, true};
}

} // namespace looplift::host
