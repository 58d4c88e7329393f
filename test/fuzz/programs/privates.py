"""Private variables that an iteration sets on some of its paths, and a chunk's first on all."""

from .model import Lines, Scope, Step
from .routine import loop, routine

PLACES = ("s", "t", "w[0]", "w[1]", "w[2]")


def condition(scope: Scope) -> str:
    return scope.pick("b[i] & 1", "!(b[i] & 1)", "b[i] % 3 == 0", "b[i] % 3 != 0", "i % 2",
                      "n % 2", "flag", "(b[i] & 1) && flag", "b[i] % 3 == 0 || i % 2")


def statement(scope: Scope, depth: int) -> str:
    place = scope.pick(*PLACES)
    if depth == 0 or scope.chance(0.4):
        return scope.pick(f"{place} = b[i] + {scope.constant()};", f"{place} = i;",
                          f"a[i] += {place};", f"a[i] ^= {condition(scope)} ? {place} : 1;",
                          "flag = !flag;", "w[b[i] % 3] = i;", "a[i] += w[i % 3];")
    body = "{ " + " ".join(statement(scope, depth - 1) for _ in range(scope.pick(1, 2))) + " }"
    test, j = condition(scope), f"j{depth}"
    return scope.pick(f"if ({test}) {body}",
                      f"if ({test}) {body} else {{ {statement(scope, depth - 1)} }}",
                      f"if ({test}) {{ {body} continue; }}",
                      f"for (u32 {j} = 0; {j} < b[i] % 3; {j}++) {body}",
                      f"for (int {j} = 0; {j} < 2; {j}++) {{ if ({test}) break; {body} }}")


@routine
def carried_privates(scope: Scope) -> Lines:
    start = " = ".join(PLACES) + " = 7;"
    # The others are carried wherever a path reads them first.
    always = " ".join(f"{place} = b[i];" for place in PLACES[:2] if scope.chance(0.7))
    statements = " ".join(statement(scope, 2) for _ in range(scope.pick(2, 3, 4)))
    return ["u32 s, t, w[3];",
            *loop(scope, "omp parallel for",
                  f"bool flag = b[i] & 2; if (i % 32 == 0) {start} {always} {statements}",
                  f"private(s, t, w) schedule({scope.pick('static', 'dynamic')}, 32)")]


STEPS: dict[Step, int] = {carried_privates: 1}
