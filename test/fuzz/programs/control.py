"""Steps that hold other steps: loops, threads, handlers, processes, jumps and foreign code."""

from . import (
    bodies,
    clauses,
    dialects,
    directives,
    host,
    integers,
    kernels,
    names,
    privates,
    sequences,
    storage,
    threads,
    workspaces,
)
from .model import SHORTEST, Lines, Scope, Span, Step, braced, draw


def varied_loop(scope: Scope) -> Lines:
    """Its arrays may all be too short for one."""
    family = scope.random.choices(
        [directives.STEPS, clauses.STEPS, integers.STEPS, names.STEPS, dialects.STEPS,
         bodies.STEPS, threads.STEPS, sequences.STEPS, workspaces.STEPS, privates.STEPS],
        [27, 30, 21, 11, 11, 20, 20, 20, 12, 12])[0]
    chosen = scope.weighted(family)
    return chosen(scope) or chosen(scope) or chosen(scope)


def step(scope: Scope) -> Lines:
    # Each is a new loop to translate and compile, so they are few.
    if scope.is_varied and scope.chance(0.12) and (lines := varied_loop(scope)):
        return lines
    families = [kernels.STEPS, host.STEPS, storage.STEPS | {kernels.whole_array: 1}, STEPS]
    weights = [40, 32, 10, (18, 8, 0)[scope.depth]]
    return draw(scope, scope.random.choices(families, weights)[0])


def steps(scope: Scope) -> Lines:
    return [line for _ in range(scope.random.randint(1, 4)) for line in step(scope)]


def block(scope: Scope) -> Lines:
    """All of a scope."""
    return steps(scope) + storage.leave(scope)


def task(lines: Lines, before: str, after: str) -> Lines:
    return braced(f"{before}[&]", lines, after)


def flag(scope: Scope) -> str:
    return scope.pick("true", "false")


def repeat(scope: Scope) -> Lines:
    count = scope.pick(2, 3, 4) if scope.depth else scope.pick(2, 3, 4, 12)
    return braced(f"for (int again = 0; again < {count}; again++)", block(scope.inner()))


def time_loop(scope: Scope) -> Lines:
    a, b = scope.alike(2)
    if a.length < 3:
        return []
    now, after = (Span(scope.fresh("p"), a.length) for _ in range(2))
    body = [f"smooth({after}, {now}, {a.length});", f"std::swap({now}, {after});",
            *draw(scope.inner([now, after]), host.ACCESSES)]
    return braced(f"for (u32 *{now} = {a}, *{after} = {b}, left = {scope.pick(2, 3, 9)}; left--;)",
                  body)


def thread(scope: Scope) -> Lines:
    return task(block(scope.inner(threaded=True)), "in_thread(", f", {flag(scope)});")


def together(first: Lines, second: Lines) -> Lines:
    return [*task(first, "together(", ","), *task(second, "", ");")]


def share_pages(scope: Scope) -> Lines:
    """Two threads work at once on the two sides of a cut through each of some arrays."""
    spans = [span for span in scope.spans() if span.length >= SHORTEST]
    if not spans:
        return []
    halves = [scope.random.sample(scope.split(span, 2, SHORTEST // 2), 2)
              for span in scope.random.sample(spans, min(len(spans), scope.pick(1, 2)))]
    first, second = (scope.inner([half[side] for half in halves], threaded=True) for side in (0, 1))
    return together(draw(first, kernels.STEPS) + block(first), block(second))


def interleave(scope: Scope) -> Lines:
    """The host changes the elements between those that a kernel is writing."""
    a, stride = scope.span(), scope.pick(2, 16, 1024)
    count = a.length // stride
    if not count:
        return []
    return together(
        [f"set_strided({a}, {count}, {stride}, {scope.constant()});"],
        scope.on_host(f"for (long i = 0; i < {count}; i++) {a.at(f'i * {stride} + 1')} += i + 1;"))


def handler(scope: Scope) -> Lines:
    lines = draw(scope, host.ACCESSES) + draw(scope, host.ACCESSES)
    return task(lines, "in_handler(", f", {flag(scope)});")


def child(scope: Scope) -> Lines:
    if not scope.is_alone:
        return []
    return ["end_idle_threads();", *task(block(scope.inner()), "in_child(", ");")]


def left_abruptly(scope: Scope) -> Lines:
    """Its stack array is still in use on the device when the scope ends."""
    jumps = scope.chance(0.5)
    inner = scope.inner(plain=jumps)
    lines = storage.stack(inner) + block(inner)
    if not jumps:
        return braced("try", [*lines, "throw 7;"], " catch (int thrown) { mix(thrown); }")
    target = scope.fresh("target")
    return [f"jmp_buf {target};",
            *task([*lines, f"longjmp({target}, 1);"], f"until_jump({target}, ", ");")]


def with_file(scope: Scope) -> Lines:
    file, inner = scope.fresh("file"), scope.inner()
    return braced("", [f"const int {file} = scratch_file();", host.put(inner, file), *step(inner),
                       host.get(inner, file), f"close({file});", *storage.leave(inner)])


def kept_pointer(scope: Scope) -> Lines:
    a, owner, slot = scope.pick(*scope.spans()), scope.pick("object", "library"), scope.fresh("")
    kept, file, inner = scope.within(a), scope.fresh("file"), scope.inner([a])
    lines = [f"const int {file} = scratch_file();",
             f"{owner}_keep({slot}, {kept}, {kept.length});"]
    for _ in range(scope.random.randint(1, 3)):
        lines += [*draw(inner, kernels.STEPS), scope.pick(
            f"mix({owner}_sum({slot}));", f"{owner}_change({slot}, {scope.pick(1, 700, 3000)});",
            f"mix({owner}_save({slot}, {file})), scale({a}, {a.length}, 1), "
            f"mix({owner}_load({slot}, {file}));")]
    return braced("", [*lines, f"close({file});"])


STEPS: dict[Step, int] = {repeat: 5, time_loop: 4, thread: 3, share_pages: 5, interleave: 1,
                          handler: 3, child: 2, left_abruptly: 3, with_file: 8, kept_pointer: 4}
