"""Steps in which one name stands for two things, or for something of looplift's or CUDA's."""

from .model import Lines, Scope, Step, braced
from .routine import ARGUMENTS, PARAMETERS, any_directive, loop, routine

GENERATED = ("region", "site", "cost", "loaded", "load", "Loaded", "name", "grid", "looplift",
             "a_2", "b_2", "i_2", "r_cell", "reduce", "Region", "std")
CUDA = ("threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize", "dim3", "float4", "min", "max")
# Keywords in some places only, or in C.
KEYWORDS = ("final", "override", "import", "module", "restrict")
CPP20_KEYWORDS = ("concept", "requires", "co_await", "consteval", "char8_t")


def host_directive(scope: Scope) -> str:
    """GCC would need a map for the objects and globals of these loops."""
    return scope.pick("omp parallel for", "looplift")


@routine
def member_and_parameter(scope: Scope) -> Lines:
    kind = scope.fresh(f"{scope.prefix}Model")
    member = scope.pick("this->level", f"{kind}::level")
    body = scope.pick(f"a[i] += rows[level][i] - 3 * rows[{member}][i];",
                      f"a[i] += table[level][i] - 3 * table[{member}][i];",
                      f"a[i] += b[i + level] - 3 * b[i + {member}];",
                      f"a[i] += b[i] - 3 * this->b[i] + level + 5 * {member};")
    run = loop(scope, host_directive(scope), body, head="for (long i = 0; i < n / 2; i++)")
    scope.globals += braced(f"struct {kind}", [
        "int level;", "u32 *b, *rows[2], **table;",
        *braced(f"void run({PARAMETERS}, int level) const", run)], ";")
    return [f"{kind} model = {{1, b + 7, {{b, b + n / 2}}, model.rows}};",
            f"model.run({ARGUMENTS}, 0);"]


@routine
def hidden_capture(scope: Scope) -> Lines:
    capture = scope.pick("&", "=", "k", "&k")
    lines = [f"u32 k = n + {scope.constant()};",
             f"auto times = [{capture}](u32 x) {{ return x * k; }};", "k += 2;"]
    body = "a[i] += times(b[i]) + k;"
    if scope.chance(0.3):
        return [*lines, *loop(scope, host_directive(scope), f"u32 k = i; {body}")]
    return [*lines, *braced("", ["u32 k = n / 3;", *loop(scope, host_directive(scope), body)])]


@routine
def hidden_global(scope: Scope) -> Lines:
    name, callee = scope.fresh(f"{scope.prefix}factor"), scope.fresh(f"{scope.prefix}times")
    declaration, use = scope.pick((f"u32 {name} = @;", name),
                                  (f"u32 {name}[2] = {{@, 1}};", f"{name}[i & 1]"))
    scope.globals += [scope.pick("", "static ") + declaration.replace("@", "77"),
                      f"static u32 {callee}(u32 x, long i) {{ return x * {use}; }}"]
    outer = scope.pick(f"{callee}(b[i], i)", f"{callee}(b[i], i)", f"b[i] * ::{use}")
    return [declaration.replace("@", "(u32)n"),
            *loop(scope, host_directive(scope), f"a[i] += {outer} + {use};")]


@routine
def hidden_in_body(scope: Scope) -> Lines:
    return loop(scope, any_directive(scope), scope.pick(
        "u32 x = b[i]; for (long i = 0; i < 3; i++) x = x * 3 + b[i]; a[i] += x;",
        "u32 *outer = a; { u32 *a = b; long n = i / 2; outer[i] += a[n]; } a[i] += n;",
        "u32 x = b[i]; { u32 y = x; u32 x = y * 3, b = x + 1; a[i] += b; } a[i] ^= x;"))


@routine
def borrowed_names(scope: Scope) -> Lines:
    is_cpp20 = any(flag.endswith("++20") for flag in scope.flags.words)
    names = [name for name in (*GENERATED, *CUDA, *KEYWORDS, *(() if is_cpp20 else CPP20_KEYWORDS))
             if not scope.flags.defines(name)]
    scalar, array, counter, local = scope.random.sample(names, 4)
    body = (f"u32 {local} = {array}[{counter}] + {scalar}; "
            f"a[{counter}] += {local} * b[{counter}]; r += {local};")
    head = f"for (long {counter} = 0; {counter} < n; {counter}++)"
    return [f"u32 r = 0, {scalar} = n, *{array} = b;",
            *loop(scope, "omp parallel for", body, "reduction(+ : r)", head), "mix(r);"]


STEPS: dict[Step, int] = {member_and_parameter: 3, hidden_capture: 2, hidden_global: 2,
                          hidden_in_body: 1, borrowed_names: 4}
