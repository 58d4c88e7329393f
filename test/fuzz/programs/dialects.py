"""Steps whose results show which flags and macros their loops were compiled with."""

from .model import Lines, Scope, Step
from .routine import any_directive, loop, routine

PREDEFINED = ("__GNUC__ >= 7", "defined __clang__", "defined __OPTIMIZE__", "defined _OPENMP",
              "_OPENMP > 201511", "defined _OPENACC", "__cplusplus > 201402",
              "__cplusplus > 201703", "defined __STRICT_ANSI__", "defined __CHAR_UNSIGNED__")

# For each flag, bodies whose results it changes.
SHOWN_BY = {
    "-fwrapv": ("int x = b[i] % 512 + 2147483000; a[i] += x + 400 > x;",
                "int x = b[i] | 1 << 30; a[i] += x * 4 / 4;",
                "int x = 2147483600 + (int)i; a[i] += (long)x >> 32;"),
    "-funsigned-char": ("a[i] += (char)b[i] >> 1;", "a[i] += ((char *)b)[i] < 0 ? 3 : 5;",
                        "a[i] += '\\xe9' + b[i];"),
    "-fshort-enums": ("a[i] += sizeof(Shade) + b[i];",
                      "Pixel pixel = {DARK, LIGHT}; a[i] += sizeof pixel + pixel.back;"),
    "-ffp-contract=off": (
        "double x = (double)(b[i] | 1) / 7, square = x * x; a[i] += x * x - square != 0;",
        "float x = (float)(b[i] | 1) / 7, y = x * x; a[i] += x * x - y != 0;"),
    "-fsingle-precision-constant": ("float x = b[i] & 1 ? 0.1f : 0; a[i] += x > 0.1;",
                                    "a[i] += (long)((double)b[i] * 0.1) + sizeof 0.5;"),
}
# Without these flags, their bodies have no one result.
REQUIRED = ("-fwrapv", "-ffp-contract=off")


@routine
def flagged(scope: Scope) -> Lines:
    weights = {flag: 8 if flag in scope.flags else 1 for flag in SHOWN_BY
               if flag in scope.flags or flag not in REQUIRED}
    return loop(scope, any_directive(scope), scope.pick(*SHOWN_BY[scope.weighted(weights)]))


@routine
def given_macro(scope: Scope) -> Lines:
    return loop(scope, any_directive(scope), "a[i] += (b[i] | 1) * SCALE;")


@routine
def predefined_macro(scope: Scope) -> Lines:
    name = scope.fresh(f"{scope.prefix}Word")
    scope.globals += [f"#if {scope.pick(*PREDEFINED)}", f"typedef unsigned char {name};", "#else",
                      f"typedef unsigned short {name};", "#endif"]
    return loop(scope, any_directive(scope), f"a[i] += ({name})(b[i] + 300);")


STEPS: dict[Step, int] = {flagged: 5, given_macro: 1, predefined_macro: 2}
