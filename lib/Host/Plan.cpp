#include "Host/Plan.h"

#include <fmt/format.h>
#include <llvm/ADT/Sequence.h>

using namespace clang;

namespace looplift::host {
namespace {

using Reach = Hook::Reach;

class Planner {
public:
  Planner(const Program &program, const Function &function, const Source &source)
      : program_(program), function_(function), uses_(function.uses), body_(uses_.body),
        source_(source), anchors_(program, function, source) {}

  Plan run() {
    std::vector<Access> accesses = uses_.accesses;
    for (const CallSite &call : uses_.calls)
      if (!call.destroys) planCall(call, accesses);
    // A hook may read what the hooks for the operands of its access have fetched.
    std::ranges::stable_sort(accesses, {}, [&](const Access &access) {
      return std::pair(body_.end(access.at), -access.at);
    });
    for (const Access &access : accesses)
      for (const Anchor &anchor : anchors_.nearest(access.at)) planAccess(access, anchor);
    planFrame();
    return std::move(plan_);
  }

private:
  void place(const Anchor &anchor, const Hook &hook) { plan_.hooks.push_back({anchor, hook}); }

  Evaluation evaluationAt(const Anchor &anchor, Node node) const {
    return body_.alwaysReaches(anchor.first, node) ? Evaluation::Certain : Evaluation::Speculative;
  }

  Stretch stretchTo(const Anchor &anchor, Node node, llvm::ArrayRef<Node> ignored = {}) const {
    return {program_, function_, anchor.first, anchor.end, node, ignored};
  }

  const Stretch &wholeLoop(const Anchor &loop) {
    return loops_.try_emplace(loop.first, program_, function_, loop.first, loop.end).first->second;
  }

  void planCall(const CallSite &call, std::vector<Access> &accesses) {
    const Summary summary = program_.summarise(call);
    const Function *callee = program_.find(call.callee);
    if (call.modelled && call.name() == "malloc" && program_.hasLaunches())
      if (const auto after = anchors_.afterCall(call.at))
        place(*after, {Reach::Element, "looplift_fresh()", {"looplift_fresh()"}});
    const bool indirect = !call.callee || (call.isVirtual && !call.modelled);
    // Library code may touch arrays after the user's code that it calls has launched.
    const bool unhooked = call.modelled ? !onlyForwards(call) || summary.needsAllData
                                        : callee && !callee->isHooked && !indirect;
    if (summary.needsAllData && !indirect)
      accesses.push_back({.at = call.at, .writes = summary.stores != NoKinds});

    for (const Anchor &anchor : anchors_.nearest(call.at)) {
      if (indirect)
        place(anchor,
              indirectCallHook(call, stretchTo(anchor, call.at), evaluationAt(anchor, call.at)));
      else if (unhooked && summary.mayLaunch)
        beEager(anchor);
      for (const FunctionDecl *external : summary.externals) {
        plan_.externals.insert(external);
        place(anchor, callHook(fmt::format("LOOPLIFT_EXTERNAL({})", markerOf(*external))));
      }
      if (call.name().starts_with("MPI_"))
        if (const auto hook =
                messageHook(call, stretchTo(anchor, call.at), evaluationAt(anchor, call.at)))
          place(anchor, *hook);
      if (call.modelled && jumps(call)) place(anchor, callHook("looplift_jump()"));
      if (call.modelled && readsClock(call))
        place(anchor, {Reach::Element, "looplift_wait()", {"looplift_wait()"}});
      // The hooks stand outside a macro's loop, or ahead of its other statements.
      if (indirect || !summary.externals.empty()) plan_.eager |= resumesBefore(anchor, call.at);
    }
  }

  /// Between the anchor and the node, a launch or a statement may make calls lazy again.
  bool resumesBefore(const Anchor &anchor, Node node) const {
    return llvm::any_of(anchors_.launchPoints(anchor.first + 1, anchor.end), [&](Node point) {
      const auto statement = anchors_.ownStatement(point);
      return statement && statement->first > anchor.first &&
             !body_.precedes(node, point, anchor.first);
    });
  }

  void beEager(const Anchor &anchor) { place(anchor, callHook("looplift_be_eager()")); }

  void planAccess(const Access &access, const Anchor &anchor) {
    if (hoist(access, anchor)) return;
    std::vector<Node> earlier;
    for (const Node point : anchors_.launchPoints(anchor.first, anchor.end))
      if (!isPast(point, anchor) && !body_.precedes(access.at, point, anchor.first))
        earlier.push_back(point);
    const Evaluation evaluation = evaluationAt(anchor, access.at);
    const Stretch stretch = stretchTo(anchor, access.at);
    Hooks hooks = choose(access, stretch, evaluation);
    const bool coarse = !hooks.empty() && hooks.front().reach > Reach::Element;
    if (coarse && hookInPlace(access, earlier, hooks.front().reach)) return;
    if (!earlier.empty() && !hooks.empty()) return planAfter(earlier, access, anchor, hooks);
    placeAll(anchor, hooks, access);
  }

  /// An address that cannot be worked out ahead is hooked where the program works it out.
  bool hookInPlace(const Access &access, const std::vector<Node> &earlier, Reach otherwise) {
    const bool isPlace =
        access.extent == Access::Extent::Object && !access.isPointer && access.base->isLValue();
    const bool isPointer = access.base && access.isPointer && access.loads.empty() &&
                           access.base->IgnoreImpCasts()->getType()->isPointerType() &&
                           otherwise == Reach::Everything;
    const auto anchor = isPlace || isPointer ? anchors_.aroundOperand(access.base) : std::nullopt;
    if (!anchor ||
        !llvm::all_of(earlier, [&](Node point) { return body_.contains(anchor->first, point); }))
      return false;
    place(*anchor, callHook(fmt::format("LOOPLIFT_{}{}", access.writes ? "WRITING" : "READING",
                                        isPointer ? "_ALL" : "")));
    return true;
  }

  /// A launch or a barrier comes before the hooks of its own statement.
  bool isPast(Node point, const Anchor &anchor) const {
    return point == anchor.first && !isa<Expr, DeclStmt>(body_[point]);
  }

  Hooks choose(const Access &access, const Stretch &stretch, Evaluation evaluation) const {
    return hooksFor(access, stretch, evaluation).value_or(Hooks{hookEverything(access.writes)});
  }

  bool hoist(const Access &access, const Anchor &anchor) {
    // A message costs far more than a hook, and moves just the bytes that it names.
    const auto *call = body_.as<CallExpr>(access.at);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    if (callee && callee->getNameAsString().starts_with("MPI_")) return false;
    const std::vector<Anchor> loops = anchors_.outsideLoops(anchor);
    for (const Anchor &loop : loops) {
      const Stretch &stretch = wholeLoop(loop);
      const auto hooks = access.extent == Access::Extent::Everything
                             ? Hooks{hookEverything(access.writes)}
                             : hooksFor(access, stretch, Evaluation::Speculative);
      if (!hooks) continue;
      placeAll(loop, *hooks, access);
      return true;
    }
    // A nest this deep costs more in hooks than all arrays cost to fetch.
    constexpr std::size_t deepNest = 3;
    if (loops.size() >= deepNest) placeAll(loops.front(), {hookEverything(access.writes)}, access);
    return loops.size() >= deepNest;
  }

  /// The points may launch between the anchor and the access, so hooks must follow them too.
  void planAfter(const std::vector<Node> &points, const Access &access, const Anchor &anchor,
                 const Hooks &steady) {
    std::vector<Anchor> after;
    bool needsEager = false;
    bool inStatements = false;
    for (const Node point : points) {
      if (const Node loop = loopAround(access.at, point, anchor); loop != noNode) {
        const auto repeats = anchors_.beforeRepeat(loop);
        if (repeats) llvm::append_range(after, *repeats);
        plan_.eager |= !repeats;
        inStatements = true;
      } else if (const auto call = anchors_.afterCall(point); call && canCapture(access)) {
        after.push_back(*call);
      } else {
        needsEager = true;
        plan_.eager |= !isa<Expr, DeclStmt>(body_[point]) || resumesBefore(anchor, access.at);
      }
    }
    if (needsEager) beEager(anchor);

    // Hooks that follow a call see its effects, but only such text as cannot crash may precede it.
    Hooks early = steady;
    Hooks late = steady;
    const Evaluation evaluation = evaluationAt(anchor, access.at);
    if (!inStatements && steady.front().reach != Reach::Element) {
      const Stretch rest = stretchTo(anchor, access.at, points);
      early = choose(access, rest, Evaluation::Speculative);
      late = points.size() == 1 ? choose(access, rest, evaluation) : early;
    } else if (inStatements) {
      early = late = choose(access, stretchTo(anchor, access.at, headerOnly(points, access)),
                            Evaluation::Speculative);
    }
    const bool followsOperand =
        !needsEager && !inStatements &&
        llvm::any_of(points, [&](Node point) { return body_.alwaysReaches(access.at, point); });
    if (!followsOperand) placeAll(anchor, early, access);
    for (const Anchor &each : after) placeAll(each, late, access);
  }

  /// The hooks for a loop's head run again after each pass, so the body's stores do not matter,
  /// except to the hidden iterators of a range-based loop, which keep their first values.
  std::vector<Node> headerOnly(const std::vector<Node> &points, const Access &access) const {
    std::vector<Node> ignored = points;
    Node loop = access.at;
    while (!body_.isLoop(loop)) loop = body_.parent(loop);
    const Node repeated = body_.loopBody(loop);
    for (const Store &store : within(uses_.stores, repeated, body_.end(repeated)))
      if (!store.variable) ignored.push_back(store.at);
    return ignored;
  }

  /// The loop within the anchor whose head holds the access, and whose body holds the point.
  Node loopAround(Node access, Node point, const Anchor &anchor) const {
    for (Node node = access; node > anchor.first; node = body_.parent(node)) {
      const Node loop = body_.parent(node);
      if (loop >= anchor.first && body_.isLoop(loop))
        return node != body_.loopBody(loop) && body_.contains(body_.loopBody(loop), point) ? loop
                                                                                           : noNode;
    }
    return noNode;
  }

  /// In C++ the hooks after a call are in a lambda, which cannot capture everything.
  bool canCapture(const Access &access) const {
    if (!body_.context().getLangOpts().CPlusPlus) return true;
    return llvm::none_of(llvm::seq(access.at, body_.end(access.at)), [&](Node node) {
      const auto *reference = body_.as<DeclRefExpr>(node);
      return reference && (isa<BindingDecl>(reference->getDecl()) ||
                           reference->getType()->isVariablyModifiedType());
    });
  }

  void placeAll(const Anchor &anchor, const Hooks &hooks, const Access &access) {
    for (const Hook &hook : hooks) {
      place(anchor, hook);
      if (hook.reach >= Reach::Range) remarkOnCopy(anchor, hook, access);
    }
  }

  bool reachesLaunch(Node tree) const {
    const Node end = body_.end(tree);
    return llvm::any_of(function_.launches,
                        [&](const frontend::Launch *launch) {
                          const Node node = body_.find(launch->statements.front());
                          return tree < node && node < end;
                        }) ||
           llvm::any_of(within(uses_.calls, tree, end),
                        [&](auto &call) { return program_.summarise(call).reachesLaunch; });
  }

  bool isInLaunch(Node node) const {
    return llvm::any_of(function_.launches, [&](const frontend::Launch *launch) {
      return body_.find(launch->statements.front()) <= node &&
             node < body_.end(body_.find(launch->statements.back()));
    });
  }

  void remarkOnCopy(const Anchor &anchor, const Hook &hook, const Access &access) {
    if (!function_.summary.reachesLaunch || isInLaunch(anchor.first)) return;
    if (access.base && access.base->getType()->getPointeeOrArrayElementType()->isCharType()) return;
    Node loop = body_.parent(anchor.first);
    while (loop != noNode && !(body_.isLoop(loop) && reachesLaunch(loop)))
      loop = body_.parent(loop);
    if (loop == noNode || !remarked_.insert(anchor.first).second) return;
    const bool everything = hook.reach == Reach::Everything;
    plan_.remarks.push_back(
        {.name = "copy-in-loop",
         .location = source_.locate(body_[anchor.first]->getBeginLoc()),
         .message =
             fmt::format("this runs on the host inside a loop that launches kernels, and "
                         "each time it may copy {} from the device{}",
                         everything ? "all arrays" : "an array", access.writes ? " and back" : ""),
         .cause = source_.locate(body_[access.at]->getBeginLoc()),
         .fix = "move it out of the loop, run it less often, or write it as an annotated loop"});
  }

  void planFrame() {
    const FunctionDecl &definition = function_.definition();
    std::vector<PlacedHook> resumes;
    plan_.wantsFrame = !function_.launches.empty() || definition.isMain();
    for (const CallSite &call : uses_.calls) {
      if (!program_.summarise(call).mayLaunch) continue;
      for (Node node = call.at; node != noNode; node = body_.parent(node))
        plan_.wantsFrame |= body_.isLoop(node);
      if (const auto statement = anchors_.ownStatement(call.at); statement && !call.destroys)
        resumes.push_back({*statement, callHook(beLazy)});
    }
    plan_.wantsFrame &= canHaveFrame(definition);
    // A foreign call leaves later calls eager, but a frame knows that it need not.
    if (plan_.wantsFrame) plan_.hooks.insert(plan_.hooks.begin(), resumes.begin(), resumes.end());
  }

  const Program &program_;
  const Function &function_;
  const Uses &uses_;
  const Body &body_;
  const Source &source_;
  const Anchors anchors_;
  std::map<Node, Stretch> loops_;
  std::set<Node> remarked_;
  Plan plan_;
};

} // namespace

bool canHaveFrame(const FunctionDecl &function) {
  return isa<CompoundStmt>(function.getBody()) && !function.isConstexprSpecified();
}

Plan planHooks(const Program &program, const Function &function, const Source &source) {
  return Planner(program, function, source).run();
}

} // namespace looplift::host
