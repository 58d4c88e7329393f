"""Steps that draw the types of counters, bounds and subscripts, and let unsigned ones wrap."""

from .model import Lines, Scope, Step
from .routine import ACC, any_directive, loop, routine

SIGNED = ("signed char", "short", "int", "long", "long long")
UNSIGNED = tuple(f"unsigned {name}" for name in ("char", "short", "int", "long", "long long"))
TYPES = (*SIGNED, *UNSIGNED, "char")


def add(scope: Scope, to: str = "i", source: str = "i") -> str:
    return f"a[{to}] += b[{source}] + i + {scope.constant()};"


@routine
def typed_counter(scope: Scope) -> Lines:
    directive, counter, bound = any_directive(scope), scope.pick(*TYPES), scope.pick(*TYPES)
    if directive != "looplift" and ("char" in counter or "short" in counter) and (
            "int" in bound or "long" in bound):
        # GCC rejects a condition that converts the counter twice.
        bound = "int"
    # No counter passes the end of its type, even by its last step.
    narrow = [name for name in (counter, bound) if "char" in name]
    count = "n" if not narrow else "200 + n % 50" if set(narrow) == {"unsigned char"} else "n % 120"
    stride = scope.pick(2, 3)
    shapes = [("0; i < m; i++", "i"), ("1; i <= m; ++i", "i - 1"), ("m; i > 0; i--", "i - 1"),
              (f"0; i < m; i += {stride}", "i"), (f"m; i >= {stride}; i -= {stride}", "m - i")]
    if directive != ACC:
        shapes.append(("0; i != m; i++", "i"))
    if counter in SIGNED and bound in SIGNED:
        shapes += [("-m; i < 0; i++", "i + m"), ("m - 1; i >= 0; i--", "i")]
    head, index = scope.pick(*shapes)
    return [f"{bound} m = {count};",
            *loop(scope, directive, add(scope, index, index), head=f"for ({counter} i = {head})")]


@routine
def narrowed_subscript(scope: Scope) -> Lines:
    """Each subscript is in range only because a cast or an unsigned sum drops its high bits."""
    offset = scope.pick(1, 100, 200, 255)
    setup, index, period = scope.pick(
        ("long big = n << 32;", "(int)(big + i)", 0),
        ("long big = -(n << 32);", "(unsigned)(big + i)", 0),
        ("int big = n << 16;", f"({scope.pick('short', 'unsigned short')})(big + i)", 0),
        ("unsigned half = 1u << 31;", "half + (unsigned)i + half", 0),
        ("unsigned back = -(unsigned)n;", "(unsigned)(i + n) + back", 0),
        ("unsigned long back = -n;", "i + back + n", 0),
        ("", f"(unsigned char)(i + {offset})", 256),
        ("", f"(signed char)(i + {offset}) + 128", 256),
        ("", "(unsigned)i * 16777216u >> 24", 256))
    lines, counter = [setup] if setup else [], scope.pick("int", "long", "unsigned")
    if scope.chance(0.5):
        directive, body, end = any_directive(scope), add(scope, source=index), "n"
    elif period and scope.chance(0.5):
        # Iterations a period apart meet, which analysis must see.
        directive, body, end = "looplift", f"a[{index}] = b[i] + i;", "n"
    else:
        directive, body, end = any_directive(scope), add(scope, to=index), str(period or "n")
    return [*lines, *loop(scope, directive, body, head=f"for ({counter} i = 0; i < {end}; i++)")]


@routine
def wrapping_counter(scope: Scope) -> Lines:
    wide = scope.pick("unsigned", "unsigned", "unsigned long")
    small, start = scope.pick(("unsigned char", 256), ("unsigned short", 65536),
                              ("unsigned", 1 << 32))
    start -= scope.pick(1, 6, 100)
    head, index = scope.pick(
        (f"{wide} i = n - 1; i != ({wide})-1; i--", "i"), (f"{wide} i = n; i-- > 0;", "i"),
        (f"{wide} i = n - 1; i < ({wide})n; i--", "i"),
        ("unsigned short i = n - 1; i != 65535; i--", "i"),
        (f"{small} i = {start}u; i != n % 100; i++", "i % 256"),
        (f"{small} i = n % 100; i != {start}u; i--", f"({small})(i + 100)"))
    # OpenMP counts iterations beforehand, which a counter that wraps does not allow.
    is_ignored = "-fopenmp" not in scope.flags and "!=" in head
    directive = scope.pick("looplift", "omp parallel for") if is_ignored else "looplift"
    return loop(scope, directive, add(scope, index, index), head=f"for ({head})")


@routine
def range_test(scope: Scope) -> Lines:
    """One unsigned comparison guards both ends of the array."""
    counter, cast = scope.pick("int", "long", "unsigned"), scope.pick("unsigned", "unsigned long")
    shift = scope.pick(1, 2, 100)
    body = scope.pick(f"if (({cast})(i - {shift}) < ({cast})n) {add(scope, *[f'i - {shift}'] * 2)}",
                      f"if (i < n) a[i] += ({cast})(i - {shift}) < n / 2 ? b[i - {shift}] : 7;")
    return loop(scope, any_directive(scope), body,
                head=f"for ({counter} i = 0; i < n + {2 * shift}; i++)")


@routine
def second_counter(scope: Scope) -> Lines:
    """A byte that wraps, beside the loop's own counter or inside its body."""
    start, step = scope.pick(0, 200, 250), scope.pick(1, 3)
    if scope.chance(0.5):
        return [f"unsigned char c = {start};",
                *loop(scope, "looplift", f"a[i] += b[c] + c; c += {step};"), "mix(c);"]
    return loop(scope, any_directive(scope),
                f"for (unsigned char c = i + {start}; c != (unsigned char)(i + {start + 5}); c++) "
                "a[i] += b[c];")


@routine
def conversions(scope: Scope) -> Lines:
    """None of these operations can overflow a signed type."""
    def operand() -> str:
        value = f"({scope.pick(*TYPES)}){scope.pick('b[i]', 'a[i]', '(i - n / 2)', '-i')}"
        return f"({scope.pick(*TYPES, 'bool')}){value}" if scope.chance(0.3) else value

    def term() -> str:
        x, y, k = operand(), operand(), scope.pick("3", "7u", "-5", "10L", "16")
        return scope.pick(f"{x} < {y}", f"{x} / {k}", f"{x} % {k}", f"{x} >> 3", f"{x} ^ {y}",
                          f"~{x}", f"i & 1 ? {x} : {y}")

    total = " + ".join(f"(unsigned long)({term()})" for _ in range(3))
    return loop(scope, any_directive(scope), f"unsigned long x = {total}; a[i] += x ^ x >> 29;")


STEPS: dict[Step, int] = {typed_counter: 5, narrowed_subscript: 5, wrapping_counter: 3,
                          range_test: 2, second_counter: 1, conversions: 3}
