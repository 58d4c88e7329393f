#include "CodeGen/DeviceFile.h"

#include "CodeGen/LauncherWriter.h"

namespace looplift::codegen {
namespace {

struct RegionText {
  std::string declarations;
  /// What follows the launcher's name.
  std::string launcher;
  std::string symbols;
};

RegionText write(const ir::Region &region, std::set<std::string> &globalNames) {
  Unit unit(region, globalNames);
  std::string launcher = LauncherWriter(unit).run();
  return {unit.declarations.text(), std::move(launcher), unit.symbols.text()};
}

} // namespace

std::string DeviceFile::add(const ir::Region &region) {
  // A launcher is weak and named after its code, so every file that includes one inline function
  // calls the same launcher, and files that differ never share a name.
  std::set<std::string> none;
  const RegionText alone = write(region, none);
  std::string symbols;
  for (const ir::Function &function : region.functions) symbols += function.symbol;
  std::string name =
      fmt::format("looplift_{}_{:012x}",
                  identifier(region.function + "_line") + std::to_string(region.location.line),
                  std::hash<std::string>()(alone.declarations + alone.launcher + symbols) >> 16);
  if (!launchers_.insert(name).second) return name;
  if (region.lacksFunctions()) {
    Unit unit(region, none);
    regions_ += fmt::format("\nextern \"C\" [[gnu::weak]] int {}{}", name,
                            LauncherWriter(unit).runStandIn());
    return name;
  }
  const RegionText text = write(region, names_);
  regions_ +=
      fmt::format("\nnamespace {{\n\n{}}} // namespace\n\nextern \"C\" [[gnu::weak]] int {}{}",
                  text.declarations, name, text.launcher);
  callsLibrary_ |= ir::contains<ir::LibraryCall>(region.body);
  return name;
}

void DeviceFile::addFinished(const ir::Region &region, const std::string &launcher) {
  const RegionText text = write(region, names_);
  regions_ += fmt::format("\n{}namespace {{\n\n{}}} // namespace\n\nextern \"C\" int {}{}",
                          text.symbols, text.declarations, launcher, text.launcher);
}

std::string DeviceFile::text(const std::string &source, bool needsRuntime) const {
  std::string heading =
      fmt::format("// Kernels that looplift generated from {}.\n", literal(source));
  if (regions_.empty() && !needsRuntime) return heading;
  return heading + "#define LOOPLIFT_ABI 5\n" +
         (callsLibrary_ ? "#include <looplift/contract.hpp>\n" : "") +
         "#include <looplift/kernels.hpp>\n" + regions_;
}

} // namespace looplift::codegen
