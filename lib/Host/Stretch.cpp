#include "Host/Stretch.h"

using namespace clang;

namespace looplift::host {

Stretch::Stretch(const Program &program, const Function &function, Node first, Node end,
                 Node access, llvm::ArrayRef<Node> ignored)
    : program_(program), function_(function), first_(first), end_(end) {
  const auto counts = [&](Node node) {
    return access == noNode || !body().precedes(access, node, first);
  };
  for (const Store &store : within(function.uses.stores, first, end)) {
    if (!counts(store.at) || llvm::is_contained(ignored, store.at)) continue;
    if (!store.variable) {
      anywhere_ |= store.kinds;
      continue;
    }
    named_[store.variable].push_back(&store);
    // Only code in the stretch can point to a variable that is declared in it.
    if (body().escapes(store.variable) && !(store.steps && declares(store.variable)))
      inEscaped_ |= store.kinds;
  }
  for (const CallSite &call : within(function.uses.calls, first, end)) {
    if (!counts(call.at)) continue;
    const Summary summary = program.summarise(call);
    if (!llvm::is_contained(ignored, call.at)) anywhere_ |= summary.stores;
    mayLaunch_ |= summary.mayLaunch;
  }
  for (const frontend::Launch *launch : function.launches) {
    const Node node = body().find(launch->statements.front());
    mayLaunch_ |= first < node && node < end;
  }
}

bool Stretch::declares(const VarDecl *variable) const {
  const Node declaration = body().declaration(variable);
  return first_ <= declaration && declaration < end_;
}

llvm::ArrayRef<const Store *> Stretch::storesTo(const VarDecl *variable) const {
  const auto found = named_.find(variable);
  if (found == named_.end()) return {};
  return found->second;
}

bool Stretch::keepsUnaliased(const VarDecl *variable, unsigned kinds) const {
  return (anywhere_ & kinds) == 0 || !body().escapes(variable) ||
         variable->getType().isConstant(body().context());
}

bool Stretch::keeps(const VarDecl *variable, unsigned kinds) const {
  return keepsUnaliased(variable, kinds) && llvm::none_of(storesTo(variable), [&](auto *store) {
           return (store->kinds & kinds) != 0;
         });
}

} // namespace looplift::host
