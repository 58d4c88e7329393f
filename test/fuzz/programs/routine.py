"""A function of its own for a step's loops, and the common ways to write such loops."""

from collections.abc import Callable
from functools import wraps

from .model import MAY_LIFT, Lines, Scope, Step, braced

# `a` and `b` have `n` elements each, and share none.
PARAMETERS = "u32 *a, u32 *b, long n"
ARGUMENTS = "a, b, n"
# Enough for a subscript of one byte.
SHORTEST = 256
# Enough for several pages, and few enough for a counter of two bytes.
LONGEST = 6000

UP = "for (long i = 0; i < n; i++)"
MAPS = "map(tofrom : a[:n], b[:n])"
COPIES = "copy(a[0:n], b[0:n])"
TARGET = f"omp target teams distribute parallel for {MAPS}"
ACC = f"acc parallel loop {COPIES}"


def define(scope: Scope, body: Lines, parameters: str = PARAMETERS) -> str:
    name = scope.fresh(f"{scope.prefix}loops")
    scope.globals += braced(f"static void {name}({parameters})", body)
    return name


def routine(write_body: Callable[[Scope], Lines]) -> Step:
    """Makes a step of a function's body. Its clauses can then name variables, and not captures."""
    @wraps(write_body)
    def step(scope: Scope) -> Lines:
        a, b = scope.alike(2)
        if a.length < SHORTEST:
            return []
        n = min(a.length, scope.cut(SHORTEST, LONGEST))
        return [f"{define(scope, write_body(scope))}({a}, {b}, {n});",
                *([f"mix_all({a}, {n}), mix_all({b}, {n});"] if scope.chance(0.7) else [])]
    return step


def macro(scope: Scope, text: str) -> str:
    name = scope.fresh(f"{scope.prefix}macro").upper()
    scope.globals.append(f"#define {name} {text}")
    return name


def pragma(scope: Scope, directive: str, clauses: str = "") -> str:
    if clauses and scope.chance(0.2):
        clauses = macro(scope, clauses)
    text = f"{directive} {clauses}".strip()
    if scope.chance(0.85):
        return f"#pragma {text}"
    operator = f'_Pragma("{text}")'
    return operator if scope.chance(0.5) else macro(scope, operator)


def loop(scope: Scope, directive: str, body: str, clauses: str = "", head: str = UP) -> Lines:
    """With no directive it gets no mark, since looplift owes no remark for it."""
    if not directive:
        return [f"{head} {{ {body} }}"]
    return [pragma(scope, directive, clauses), f"{head} {{ {body} }} {MAY_LIFT}"]


def any_directive(scope: Scope) -> str:
    """For independent iterations and a head in OpenACC's canonical form."""
    return scope.pick("omp parallel for", "omp parallel for", "looplift", "looplift", TARGET, ACC)


def update(scope: Scope, to: str = "a", source: str = "b") -> str:
    """An independent iteration, which shows if it runs twice or never."""
    k = scope.constant()
    return scope.pick(f"{to}[i] += {source}[i] * 3 + {k};", f"{to}[i] = {to}[i] * 5 + i + {k};",
                      f"{to}[i] += {source}[i] & 4 ? {k} : {source}[i] | 1;")


def ordered_update(scope: Scope) -> str:
    """Right only in order, though analysis cannot prove that two iterations meet."""
    slot, k = "a[b[i] % 8]", scope.constant()
    return scope.pick(f"{slot} = i + {k};", f"{slot} = {slot} * 3 + i;",
                      f"a[i] += a[b[i] % (i + 1)] + {k};")
