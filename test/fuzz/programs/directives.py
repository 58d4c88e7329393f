"""Steps that draw the directives on and around a loop. No result depends on the team's size."""

from .model import Lines, Scope, Step, braced
from .routine import (
    ACC,
    ARGUMENTS,
    COPIES,
    MAPS,
    TARGET,
    define,
    loop,
    ordered_update,
    pragma,
    routine,
    update,
)

# It needs all of an earlier loop to have ended.
MIRROR = "b[i] += a[n - 1 - i];"


def schedule(scope: Scope) -> str:
    return scope.pick("", "", "schedule(static)", "schedule(static, 7)", "schedule(dynamic, 50)",
                      "schedule(guided)", "schedule(nonmonotonic : dynamic, 64)", "schedule(auto)")


def team(scope: Scope) -> str:
    return pragma(scope, "omp parallel", scope.pick("", "", "num_threads(2)", "num_threads(3)"))


@routine
def combined(scope: Scope) -> Lines:
    directive, clauses = scope.pick(
        ("omp parallel for", schedule(scope)), ("omp parallel for simd", schedule(scope)),
        ("omp parallel for", "default(none) shared(a, b, n) proc_bind(close)"),
        ("omp parallel loop", scope.pick("", "order(concurrent)")),
        ("omp taskloop", scope.pick("", "grainsize(64)")), ("omp taskloop simd", "num_tasks(3)"),
        ("omp parallel master taskloop", ""), ("omp teams distribute parallel for", ""),
        (TARGET, scope.pick("", "num_teams(3) thread_limit(2)")), ("omp target teams loop", MAPS),
        ("omp target parallel for simd", MAPS), (ACC, scope.pick("", "gang vector", "seq", "auto")),
        ("acc kernels loop", scope.pick(COPIES, f"independent {COPIES}")),
        ("acc serial loop", COPIES), ("looplift", ""))
    return loop(scope, directive, update(scope), clauses)


@routine
def shared_loops(scope: Scope) -> Lines:
    def shared(body: str, clauses: str) -> Lines:
        return loop(scope, scope.pick("omp for", "omp for", "omp for simd"), body, clauses)

    if scope.chance(0.25):
        # Equal static schedules give a thread the same iterations of both loops.
        both = scope.pick("schedule(static) nowait", "schedule(static, 7) nowait")
        lines = [*loop(scope, "omp for", update(scope), both),
                 *loop(scope, "omp for", update(scope, "b", "a"), both)]
        return [team(scope), *braced("", lines)]
    waits = scope.chance(0.5)
    lines = shared(update(scope), schedule(scope) + ("" if waits else " nowait"))
    if scope.chance(0.6):
        lines += [] if waits else ["#pragma omp barrier"]
        lines += scope.pick(["#pragma omp single", "a[0] += a[n - 1];"],
                            shared(MIRROR, scope.pick("", "nowait")))
    return [team(scope), *braced("", lines)]


@routine
def orphan(scope: Scope) -> Lines:
    """Outside a team, or in a team of one, its iterations run in order."""
    is_alone = scope.chance(0.5)
    shared = loop(scope, "omp for", ordered_update(scope) if is_alone else update(scope))
    if scope.chance(0.5):
        lines, call = [], f"{define(scope, shared)}({ARGUMENTS});"
    else:
        # With no parameters, nothing in the loop can differ between threads.
        space = scope.fresh(f"{scope.prefix}space")
        scope.globals.append(f"namespace {space} {{ u32 *a, *b; long n; }}")
        lines = [f"{space}::a = a, {space}::b = b, {space}::n = n;"]
        call = f"{define(scope, [f'using namespace {space};', *shared], '')}();"
    if is_alone:
        return [*lines, *scope.pick([], [], ["#pragma omp parallel num_threads(1)"]), call]
    return [*lines, team(scope), *[call] * scope.pick(1, 2)]


@routine
def bound_to_thread(scope: Scope) -> Lines:
    """Each thread runs all the iterations, on a part of its own."""
    name = define(scope, loop(scope, "omp loop", update(scope), "bind(thread)"))
    return ["#pragma omp parallel num_threads(3)",
            f"{name}(a + thread_number() * (n / 3), b, n / 3);"]


@routine
def under_construct(scope: Scope) -> Lines:
    """Under `critical` each thread runs the same loop, so their order does not matter."""
    construct = scope.pick("single", "single nowait", "master", "masked filter(1)", "critical")
    inner = scope.pick("", "looplift", "omp taskloop", "omp parallel for", TARGET)
    lines = loop(scope, inner, update(scope))
    return ["#pragma omp parallel num_threads(3)",
            *braced("", [pragma(scope, f"omp {construct}"),
                         *(braced("", lines) if scope.chance(0.3) else lines)])]


@routine
def dependent_tasks(scope: Scope) -> Lines:
    def task(body: str) -> Lines:
        depend = scope.pick("depend(inout : a[0])", "depend(out : a[0]) depend(in : b[0])")
        if scope.chance(0.4):
            return loop(scope, TARGET, body, f"nowait {depend}")
        return [pragma(scope, "omp task", depend),
                *loop(scope, scope.pick("", "looplift", "omp parallel for"), body)]

    lines = ["#pragma omp task depend(out : a[0])", f"dawdle(), a[n / 2] = {scope.constant()};",
             *task(update(scope)), *(task(MIRROR) if scope.chance(0.4) else [])]
    if scope.chance(0.3):
        lines += ["#pragma omp taskwait", "a[0] += b[n - 1];"]
    return [team(scope), "#pragma omp single", *braced("", lines)]


@routine
def teams_block(scope: Scope) -> Lines:
    inner = scope.pick("omp distribute", "omp distribute parallel for", "omp distribute simd",
                       "omp loop")
    lines = loop(scope, inner, update(scope))
    return [pragma(scope, scope.pick("omp teams", f"omp target teams {MAPS}"),
                   scope.pick("", "num_teams(2)", "num_teams(4)")),
            *(braced("", lines) if scope.chance(0.7) else lines)]


@routine
def data_region(scope: Scope) -> Lines:
    data, inner = scope.pick(
        (f"omp target data {MAPS}", "omp target teams distribute parallel for"),
        (f"acc data {COPIES}", "acc parallel loop present(a[0:n], b[0:n])"))
    lines = loop(scope, inner, update(scope))
    if scope.chance(0.4):
        lines += loop(scope, inner, MIRROR)
    return [pragma(scope, data), *(braced("", lines) if len(lines) > 2 or scope.chance(0.5)
                                   else lines)]


@routine
def acc_block(scope: Scope) -> Lines:
    construct = scope.pick("parallel", "kernels", "serial")
    is_async = scope.chance(0.3)
    if construct != "parallel" and scope.chance(0.5):
        lines = loop(scope, scope.pick("", "acc loop seq"), ordered_update(scope))
    else:
        lines = loop(scope, "acc loop", update(scope))
    return [pragma(scope, f"acc {construct}", COPIES + (" async(1)" if is_async else "")),
            *braced("", lines), *(["#pragma acc wait(1)"] if is_async else [])]


STEPS: dict[Step, int] = {combined: 6, shared_loops: 4, orphan: 3, bound_to_thread: 1,
                          under_construct: 4, dependent_tasks: 2, teams_block: 2, data_region: 1,
                          acc_block: 2}
