"""Random loops, subscripts and statements, all in bounds and exact.

Counters stay within 0..40 and every term of a subscript is non-negative, whatever the counters'
type. Unsigned elements may wrap. For other elements a statement takes at most one value that the
nest writes and adds something small, so that values grow slowly and stay whole numbers.
"""

from dataclasses import dataclass
from random import Random

WRITTEN = ("a", "b", "c", "p", "q")
CONSTANT = ("x", "y", "r")
MATRICES = ("p", "q", "r")


@dataclass
class Counter:
    name: str
    least: int
    # A parameter that the counter never exceeds.
    top: str


Scope = list[Counter]


class Nest:
    def __init__(self, random: Random, element: str):
        self.random = random
        self.element = element
        self.wraps = element.startswith("unsigned")
        self.counter_type = self.pick("int", "int", "int", "long", "unsigned", "unsigned long")
        self.counters_outlive = self.chance(0.3)
        self.flat = {name: self.chance(0.7) for name in WRITTEN + CONSTANT}

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def header(self, name: str, first: str, test: str, step: str) -> str:
        declared = name if self.counters_outlive else f"{self.counter_type} {name}"
        return f"for ({declared} = {first}; {name} {test}; {step})"

    def up(self, name: str, first: str, end: str) -> str:
        return self.header(name, first, f"< {end}", f"{name}++")

    def loop(self, scope: Scope) -> tuple[str, Counter]:
        name, top = "ijk"[len(scope)], "nml"[len(scope)]
        least = self.random.choice([0, 0, 0, 1, 2])
        first, end = str(least), top
        if scope and self.chance(0.3):
            outer = self.random.choice(scope)
            if self.chance(0.5):
                first, least = outer.name + self.pick("", " + 1"), outer.least
            else:
                end, top = outer.name, outer.top
        stride = self.pick("1", "1", "1", "1", "2", "3")
        if self.chance(0.75):
            step = f"{name}++" if stride == "1" else f"{name} += {stride}"
            text = self.header(name, first, f"{self.pick('<', '<', '<=')} {end}", step)
        elif self.counter_type.startswith("unsigned"):
            text = self.header(name, end, f"> {first}", f"{name}--")
        else:
            text = self.header(name, f"{end} - 1", f">= {first}", f"{name} -= {stride}")
        return text, Counter(name, least, top)

    def term(self, counter: Counter, noise: float) -> str:
        name = counter.name
        if not self.chance(noise):
            return name
        return self.pick(f"{name} + 1", f"{name} + 2", f"{name} - {counter.least}",
                         f"{counter.top} - {name}", f"{name} / 2", f"index[{name}]", "1")

    def cell(self, array: str, row: str, column: str) -> str:
        if array in MATRICES:
            return f"{array}[{row}][{column}]"
        return f"{array}[{row if row.isalnum() else f'({row})'} * pitch + {column}]"

    def access(self, array: str, scope: Scope, noise: float) -> str:
        if not scope:
            return self.cell(array, "0", self.pick("0", "1", "2"))
        used = scope[-2:]
        if len(scope) > 2 or self.chance(noise):
            used = self.random.sample(scope, self.random.randint(1, len(used)))
        terms = [self.term(counter, noise) for counter in used]
        if array in MATRICES:
            return self.cell(array, terms[0], terms[-1])
        if len(terms) == 2 and self.flat[array]:
            return self.cell(array, terms[0], terms[1])
        if self.chance(noise):
            return f"{array}[{self.pick('2', '3')} * {used[0].name} + {terms[-1]}]"
        return f"{array}[{' + '.join(terms) if self.chance(0.2) else terms[-1]}]"

    def constant(self, scope: Scope) -> str:
        return self.access(self.pick(*CONSTANT), scope, 0.25)

    def small(self, scope: Scope) -> str:
        """A value that does not depend on what the nest writes."""
        first = self.constant(scope)
        counter = self.random.choice(scope).name if scope else "n"
        return self.pick(first, f"{first} * {self.constant(scope)}", f"{first} * alpha",
                         f"({first} - {self.constant(scope)})",
                         f"({first} + ({self.element}){counter})")

    def written(self, scope: Scope) -> str:
        if self.chance(0.15):
            return self.pick("t", "t", "s")
        return self.access(self.pick(*WRITTEN), scope, 0.3)

    def addend(self, scope: Scope) -> str:
        if self.wraps and self.chance(0.3):
            return f"{self.written(scope)} * {self.pick('3', self.constant(scope))}"
        return self.small(scope)

    def value(self, scope: Scope) -> str:
        old, other = self.written(scope), self.written(scope)
        return self.pick(self.small(scope), f"{old} + {self.addend(scope)}",
                         f"{self.addend(scope)} - {old}", f"{old} > {other} ? {old} : {other}")

    def condition(self, scope: Scope) -> str:
        first, second = (self.random.choice(scope).name if scope else "n" for _ in range(2))
        return self.pick(f"{first} % 2 == 0", f"{first} + 1 < m", f"{first} <= {second} / 2 + 2",
                         f"{first} == 3", f"{first} != 1 && {second} < 7", "steps > 1",
                         f"{self.constant(scope)} > 1", f"{self.written(scope)} > 2")

    def reduction(self, target: str, scope: Scope) -> str:
        value = self.addend(scope)
        factor = f"({value}) | 1" if self.wraps else f"{value} > 1 ? -1 : 1"
        forms = [f"{target} += {value};", f"{target} -= {value};", f"{target} *= {factor};",
                 f"{target} = {value} + {target};", f"{target} = {value} - {target};",
                 f"{target} = {target} {self.pick('&&', '||')} {value} > 3;",
                 f"if ({value} {self.pick('>', '<')} {target}) {target} = {value};",
                 f"{target} = {target} < {value} ? {target} : {value};"]
        if self.element not in ("double", "float"):
            forms.append(f"{target} {self.pick('^=', '|=', '&=')} {value};")
        return forms[0] if self.chance(0.3) else self.pick(*forms)

    def statement(self, scope: Scope) -> list[str]:
        target = self.access(self.pick(*WRITTEN), scope, 0.15)
        lines = self.random.choices(
            [[f"{target} = {self.value(scope)};"], [self.reduction(target, scope)],
             [self.reduction(self.pick("s", "u"), scope)], [f"t = {self.value(scope)};"],
             [f"t = {self.value(scope)};", f"{target} = t + {self.small(scope)};"]],
            weights=[6, 3, 2, 1, 2])[0]
        if self.chance(0.2):
            lines = braced(f"if ({self.condition(scope)})", lines)
            if self.chance(0.3):
                lines += braced("else", [f"{target} = {self.small(scope)};"])
        return lines

    def loops(self, scope: Scope, depth: int) -> list[str]:
        """A loop that holds `depth - 1` more, with statements at any level."""
        header, counter = self.loop(scope)
        inner = [*scope, counter]
        parts = [self.loops(inner, depth - 1) if depth > 1 else self.statement(inner)]
        for _ in range(self.random.choice([0, 0, 1, 1, 2])):
            sibling_loop = depth > 1 and self.chance(0.4)
            parts.append(self.loops(inner, 1) if sibling_loop else self.statement(inner))
        self.random.shuffle(parts)
        return braced(header, [line for part in parts for line in part])


def braced(header: str, body: list[str]) -> list[str]:
    return [f"{header} {{".lstrip(), *("  " + line for line in body), "}"]
