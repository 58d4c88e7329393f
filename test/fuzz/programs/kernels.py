"""Steps that run on the device. Most call support/kernels.cpp, as a new loop is slow to build."""

from math import gcd, isqrt

from .model import MUST_LIFT, Lines, Scope, Step, braced


def elementwise(scope: Scope) -> Lines:
    a = scope.span()
    return [f"{scope.pick('fill', 'scale', 'scale')}({a}, {a.length}, {scope.constant()});"]


def whole_array(scope: Scope) -> Lines:
    a = scope.pick(*scope.spans())
    return [f"scale({a}, {a.length}, {scope.constant()});"]


def partial(scope: Scope) -> Lines:
    """What it skips must keep its value, on whichever side that is."""
    a, k = scope.span(), scope.constant()
    stride = min(a.length, scope.pick(2, 3, 100, 1024, 1500, 5000))
    return [scope.pick(
        f"set_strided({a}, {(a.length + stride - 1) // stride}, {stride}, {k});",
        f"set_block({a}, {a.length // stride}, {scope.cut(1, stride)}, {stride}, {k});")]


def bytewise(scope: Scope) -> Lines:
    a, skipped = scope.span(), scope.pick(0, 1, 2)
    return [f"flip_bytes((unsigned char *){a} + {skipped}, {a.size - skipped - scope.pick(0, 1)}, "
            f"{scope.constant()});"]


def binary(scope: Scope) -> Lines:
    a, b = scope.alike(2)
    return [f"{scope.pick('combine', 'mirror', 'smooth', 'set_where')}({a}, {b}, {a.length});"]


def grid(scope: Scope) -> Lines:
    a, b = scope.alike(2)
    columns = scope.pick(isqrt(a.length), min(a.length, 1024))
    return [f"smooth_grid({a}, {b}, {a.length // columns}, {columns});"]


def indexed(scope: Scope) -> Lines:
    table, values, index = scope.disjoint(3)
    n = min(table.length, values.length, index.length)
    # No index repeats, so a scatter has no race.
    step = next(s for s in range(scope.constant(), 2000) if gcd(s, table.length) == 1)
    loop = f"for (long i = 0; i < {n}; i++) {index.at('i')} = i * {step} % {table.length};"
    return [*scope.pick([f"permute({index}, {n}, {step}, {table.length});"], scope.on_host(loop)),
            scope.pick(f"gather({values}, {table}, {index}, {n});",
                       f"scatter({table}, {values}, {index}, {n});")]


def histogram(scope: Scope) -> Lines:
    bins, b = scope.disjoint(2)
    return [f"count_into({bins}, {bins.length}, {b}, {b.length});"]


def reduction(scope: Scope) -> Lines:
    a = scope.span()
    return [f"mix({scope.pick('total', 'total', 'total', 'largest')}({a}, {a.length}));"]


def in_place(scope: Scope) -> Lines:
    """A loop that names its arrays, and so shows the translator what kind of storage they are."""
    a, b = scope.alike(2)
    head, k = f"for (long i = 0; i < {a.length}; i++)", scope.constant()
    if scope.chance(0.25):
        return braced("", ["u32 sum = 0;", "#pragma omp parallel for reduction(+ : sum)",
                           f"{head} sum += {a.at('i')} ^ {k}; {MUST_LIFT}", "mix(sum);"])
    body = scope.pick(f"{a.at('i')} = {b.at('i')} + {k};", f"{a.at('i')} += (u32)i * {k};",
                      f"if ({b.at('i')} & 4) {a.at('i')} = {k};")
    return ["#pragma omp parallel for", f"{head} {body} {MUST_LIFT}"]


STEPS: dict[Step, int] = {elementwise: 14, whole_array: 20, partial: 12, bytewise: 4, binary: 16,
                          grid: 4, indexed: 8, histogram: 2, reduction: 16, in_place: 2}
