"""Steps that draw a loop's clauses. Each prints the originals of what the clauses name."""

from dataclasses import dataclass

from .model import Lines, Scope, Step, braced
from .routine import (
    ACC,
    ARGUMENTS,
    COPIES,
    MAPS,
    PARAMETERS,
    TARGET,
    loop,
    macro,
    ordered_update,
    pragma,
    routine,
    update,
)


@dataclass(frozen=True)
class Shape:
    """A kind of variable. In these, `@` stands for its name and `?` for a subscript below 8."""

    declaration: str
    element: str


VALUES = "{1, 2, 3, 4, 5, 6, 7, 8}"
SCALAR = Shape("u32 @ = 9;", "@")
ARRAY = Shape(f"u32 @[8] = {VALUES};", "@[?]")
STRUCT = Shape(f"Slots @ = {{{VALUES}}};", "@.slot[?]")
# A plain private copy of it would be empty.
VECTOR = Shape("std::vector<u32> @ = std::vector<u32>(8, 9);", "@[?]")


def shared_loop(scope: Scope, body: str, clauses: str) -> Lines:
    """The ways to share a loop among the host's threads that take every data clause."""
    if scope.chance(0.2):
        return ["#pragma omp parallel", *braced("", loop(scope, "omp for", body, clauses))]
    return loop(scope, scope.pick("omp parallel for", "omp parallel for", "omp parallel for",
                                  "omp parallel master taskloop"), body, clauses)


def scratch_use(scope: Scope, shape: Shape, name: str, kinds: list[str]) -> tuple[str, str]:
    """A loop's body that writes the variable before reading it, and a line that prints it."""
    def at(index: str) -> str:
        return shape.element.replace("@", name).replace("?", index)

    # Only what the last iteration writes has a known value afterwards.
    slot = "n % 4" if "lastprivate" in kinds else "b[i] % 4"
    kept = f" + {at('4 + i % 4')}" if "firstprivate" in kinds and shape != SCALAR else ""
    body = f"{at(slot)} = b[i] + i + {scope.constant()}; a[i] += {at(slot)} * 3{kept};"
    shown = ["n % 4"] if "lastprivate" in kinds or shape == SCALAR else ["0", "1", "2", "3"]
    return body, ", ".join(f"mix({at(index)})" for index in shown) + ";"


@routine
def private_copy(scope: Scope) -> Lines:
    kinds = scope.pick(["private"], ["firstprivate"], ["lastprivate"],
                       ["firstprivate", "lastprivate"])
    shape = scope.pick(SCALAR, ARRAY, STRUCT, *([VECTOR] if "firstprivate" in kinds else []))
    place = scope.pick("local", "local", "static", "global", "namespace", "member")
    unique = scope.fresh(f"{scope.prefix}own")
    outer = {"global": scope.pick(unique, f"::{unique}"), "namespace": f"{unique}::t"}
    name = outer.get(place, "t")
    listed = macro(scope, name) if scope.chance(0.15) else name
    body, show = scratch_use(scope, shape, name, kinds)
    lines = [*shared_loop(scope, body, " ".join(f"{kind}({listed})" for kind in kinds)), show]
    declaration = shape.declaration.replace("@", unique if place == "global" else "t")
    if place == "member":
        scope.globals += braced(f"struct {unique}",
                                [declaration, *braced(f"void run({PARAMETERS})", lines)], ";")
        return [f"{unique}().run({ARGUMENTS});"]
    if place in ("local", "static"):
        return [declaration if place == "local" else f"static {declaration}", *lines]
    scope.globals.append(declaration if place == "global"
                         else f"namespace {unique} {{ {declaration} }}")
    return lines


@routine
def offloaded_copy(scope: Scope) -> Lines:
    shape = scope.pick(SCALAR, ARRAY, STRUCT)
    directive, kind = scope.pick((TARGET, "private"), (TARGET, "firstprivate"), (ACC, "private"),
                                 ("omp parallel loop", "private"))
    body, show = scratch_use(scope, shape, "t", [kind])
    return [shape.declaration.replace("@", "t"), *loop(scope, directive, body, f"{kind}(t)"), show]


@routine
def default_copy(scope: Scope) -> Lines:
    # GCC 12 does not instantiate a vector's copy constructor for an implicit copy.
    shape = scope.pick(SCALAR, SCALAR, ARRAY, STRUCT)
    body, show = scratch_use(scope, shape, "t", ["firstprivate"])
    directive, clauses = scope.pick(
        ("omp parallel for", "default(firstprivate)"), ("omp taskloop", ""),
        ("omp parallel for", "default(private) shared(a, b, n)") if shape == SCALAR
        else ("omp parallel for", "default(firstprivate) shared(a, b)"))
    return [shape.declaration.replace("@", "t"), *loop(scope, directive, body, clauses), show]


@routine
def implicit_scalar(scope: Scope) -> Lines:
    """One iteration writes it and none reads it, so it matters not which threads share it."""
    directive, clauses = scope.pick(
        (TARGET, ""), (TARGET, ""), (TARGET, "map(tofrom : t)"),
        (TARGET, "defaultmap(tofrom : scalar)"), (f"omp target {MAPS}", ""), (ACC, ""),
        (ACC, "copy(t)"), (f"acc serial loop {COPIES}", ""), (f"acc kernels {COPIES}", ""))
    body = f"{update(scope)} if (i == n / 2) t = b[i];"
    return ["u32 t = 9;", *loop(scope, directive, body, clauses), "mix(t);"]


@routine
def linear(scope: Scope) -> Lines:
    step, k = scope.pick(1, 2, 3), scope.constant()
    head = f"for (long i = 0; i < n / {step} - 1; i++)"
    if scope.chance(0.3):
        # GCC sets it at the start of each chunk, so only chunks of one may leave it unstepped.
        clauses = f"linear(j : {step}) schedule(static, 1) num_threads(2)"
        return ["long j = 1;", *loop(scope, "omp parallel for", f"a[j] = {k};", clauses, head)]
    directive = scope.pick("omp parallel for", "omp parallel for simd")
    return ["long j = 1;", *loop(scope, directive, f"a[j] += b[i] + {k}; j += {step};",
                                 f"linear(j : {step})", head), "mix(j);"]


@routine
def reduction(scope: Scope) -> Lines:
    word = scope.pick("u32", "unsigned long", "unsigned char")
    ordered = scope.pick("u32", "int", "short", "long", "double")
    value = f"({ordered})(int)b[i]"
    operator, kind, combine = scope.pick(
        ("+", word, "r += b[i];"), ("+", "double", "r += b[i] % 1024;"), ("-", word, "r -= b[i];"),
        ("*", "unsigned long", "r *= b[i] | 1;"), ("&", word, "r &= b[i] | ~(1u << i % 3);"),
        ("|", word, "r |= b[i] & 0x550;"), ("^", word, "r ^= b[i];"),
        ("&&", "int", "r = r && b[i] % 512;"), ("||", "int", "r = r || b[i] % 512 == 0;"),
        ("max", ordered, f"if ({value} > r) r = {value};"),
        ("min", ordered, f"r = {value} < r ? {value} : r;"))
    directives = [TARGET] if operator == "-" else [TARGET, ACC]
    if scope.chance(0.25):
        # One thread's copy gets the value, and is then combined with the original. In a task's
        # logical reduction, GCC 12 takes an even number for false.
        value = "b[i] % 2 * 3" if operator in ("&&", "||") else "b[i] % 100"
        combine = f"if (i == n / 2) r = {value};"
    else:
        directives.append("omp parallel for simd")
    clause, body = f"reduction({operator} : r)", f"{combine} a[i] += 1;"
    lines = (loop(scope, scope.pick(*directives), body, clause) if scope.chance(0.35)
             else shared_loop(scope, body, clause))
    return [f"{kind} r = {scope.pick(0, 1, 57, 127)};", *lines, "mix((long)r);"]


@routine
def array_reduction(scope: Scope) -> Lines:
    operator, section = scope.pick("+", "^", "|"), scope.pick("bins", "bins[:8]", "bins[2:4]")
    return [f"u32 bins[8] = {VALUES};",
            *loop(scope, "omp parallel for", f"bins[2 + b[i] % 4] {operator}= a[i];",
                  f"reduction({operator} : {section})"), "mix_all(bins, 8);"]


@routine
def collapse(scope: Scope) -> Lines:
    """Its counters are declared outside, so they have originals."""
    width = scope.pick(3, 8, 16)
    directive, clauses = scope.pick(
        ("omp parallel for", ""), ("omp parallel for", "lastprivate(i, j)"),
        ("omp parallel for", "lastprivate(j)"), (TARGET, ""), (ACC, ""))
    is_triangle = directive != ACC and not clauses and scope.chance(0.3)
    rows, columns = (width, "i + 1") if is_triangle else (f"n / {width}", width)
    body = f"for (j = 0; j < {columns}; j++) a[i * {width} + j] += b[i] + j + 1;"
    head = f"for (i = 0; i < {rows}; i++)"
    return ["long i = -1, j = -1;", *loop(scope, directive, body, f"collapse(2) {clauses}", head),
            "mix(i), mix(j);"]


@routine
def condition(scope: Scope) -> Lines:
    directive, modifier = scope.pick(
        ("omp parallel for", ""), ("omp parallel for", "parallel : "), (ACC, ""),
        ("omp parallel for simd", "simd : "), ("omp taskloop", "taskloop : "),
        (TARGET, "target : "))
    # Each thread evaluates the condition of `simd`.
    effects = [] if "simd" in modifier else ["++asked > 0", "asked++ > 0"]
    test = scope.pick("n > 0", "n < 0", *effects)
    return ["int asked = 0;", *loop(scope, directive, update(scope), f"if ({modifier}{test})"),
            "mix(asked);"]


@routine
def one_thread(scope: Scope) -> Lines:
    clause = scope.pick("num_threads(1)", "num_threads(n < 0 ? 4 : 1)", "if (0)", "if (n < 0)",
                        "if (parallel : n < 0)")
    if scope.chance(0.6):
        return loop(scope, "omp parallel for", ordered_update(scope), clause)
    return [pragma(scope, "omp parallel", clause),
            *braced("", loop(scope, "omp for", ordered_update(scope)))]


STEPS: dict[Step, int] = {private_copy: 9, offloaded_copy: 2, default_copy: 2, implicit_scalar: 2,
                          linear: 1, reduction: 6, array_reduction: 1, collapse: 2, condition: 2,
                          one_thread: 2}
