"""Random spellings of the products that go to a library or to tiles, and look-alikes of them.

Values are small whole numbers, so no sum is rounded and results must match exactly. So must the
signs of zeros, unless an output may be -0 before its terms are added.
"""

import random
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from harness.build import SANITIZERS, build_original, build_translated
from harness.program import Failure, Program, check_output, run, run_translated

ELEMENTS = 1 << 15
PRELUDE = f"""// expect: blas
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
enum {{ COUNT = {ELEMENTS} }};

#define CASE(seed, T, PART, signs, prepare, ...) \\
  if (argc < 2 || atoi(argv[1]) == seed) {{ \\
    T *a = malloc(COUNT * sizeof(T)), *b = malloc(COUNT * sizeof(T)); \\
    T *c = malloc(COUNT * sizeof(T)); \\
    const int parts = COUNT * sizeof(T) / sizeof(PART); \\
    unsigned long state = seed; \\
    for (int at = 0; at < parts; at++) {{ \\
      state = state * 6364136223846793005UL + 1442695040888963407UL; \\
      ((PART *)a)[at] = (int)((state >> 40) % 3) - 1; \\
      ((PART *)b)[at] = (int)((state >> 44) % 7) - 3; \\
      ((PART *)c)[at] = (int)((state >> 50) % 5) - 2; \\
    }} \\
    prepare; \\
    nest##seed(c, a, b, __VA_ARGS__); \\
    for (int at = 0; at < parts; at++) {{ \\
      const double value = ((PART *)c)[at]; \\
      state = state * 31 + 2 * (long)value + (signs && signbit(value)); \\
    }} \\
    printf("%d %lu\\n", seed, state); \\
    free(a), free(b), free(c); \\
  }}
"""


class Nest:
    """One function of the arrays c, a and b."""

    def __init__(self, seed: int):
        self.seed = seed
        self.random = random.Random(seed)
        self.type = self.random.choice(["double", "double", "float"])
        self.arguments = {"alpha": self.random.choice([1, 1, 2, -1]),
                          "beta": self.random.choice([1, 2, -1, 0])}
        self.sizes: dict[str, str] = {}
        # Statements that run before the call, and before the nest.
        self.prepare = ""
        self.offsets = ""
        # What must show in the trace of its launches. Anything will do for a look-alike.
        self.routine = ""
        self.is_ordinary = True
        self.body = KINDS[seed % len(KINDS)](self)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def slips(self) -> bool:
        """Now and then, a change that must not be taken for the routine."""
        slipped = self.chance(0.08)
        self.is_ordinary &= not slipped
        return slipped

    def unless_odd(self, usual: str, *odd: str) -> str:
        return self.random.choice(odd) if self.slips() else usual

    def size(self, indices: str, least: int = 9, most: int = 40) -> None:
        name = f"n{indices}"
        value = self.unless_odd(str(self.random.randint(least, most)), "1", "0", "-2")
        self.arguments[name] = int(value)
        self.sizes |= dict.fromkeys(indices, name)

    def array(self, name: str, indices: str) -> Callable[[str], str]:
        """Lays an array out in any order, with padding, and returns a speller of its elements."""
        order = self.random.sample(range(len(indices)), len(indices))
        pitches = {order[0]: ""}
        for inner, axis in pairwise(order):
            padding = self.random.choice([0, 0, 3])
            length = max(self.arguments[self.sizes[indices[inner]]], 1) + padding
            self.arguments[f"{name}{axis}"] = length
            pitches[axis] = f"{pitches[inner]} * {name}{axis}"
        self.offsets += self.random.choice(["", f"{name} += 2;"])
        return lambda own: f"{name}[{' + '.join(f'{i}{pitches[n]}' for n, i in enumerate(own))}]"

    def loop(self, index: str, first: str = "0", end: str = "", down: bool = False) -> str:
        end = end or self.sizes[index]
        if down:
            return f"for (int {index} = {end} - 1; {index} >= {first}; {index}--) "
        return f"for (int {index} = {first}; {index} < {end}; {index}++) "

    def loops(self, indices: str, half: str = "", strict: bool = False) -> str:
        """In any order. `half` names two indices, of which the first is at most the second."""
        text = ""
        order = self.random.sample(indices, len(indices))
        for depth, index in enumerate(order):
            if index in half and set(half) <= set(order[:depth + 1]):
                text += (self.loop(index, end=f"{half[1]} + {int(not strict)}") if index == half[0]
                         else self.loop(index, f"{half[0]} + {int(strict)}"))
            else:
                text += self.loop(index, down=not half and self.chance(0.1))
        return text

    def times(self, left: str, right: str) -> str:
        factors = [left, right, "alpha"]
        self.random.shuffle(factors)
        return " * ".join(factors)

    def start(self, output: str, indices: str, half: str = "") -> str:
        store = self.random.choice(["", f"{output} = 0;", f"{output} *= beta;"])
        return store and self.loops(indices, half) + store

    def half(self, indices: str) -> str:
        return self.random.choice([indices, indices[::-1]])

    def function(self) -> str:
        scalar = self.type.split()[0]
        parameters = ", ".join(f"{scalar if name in ('alpha', 'beta') else 'int'} {name}"
                               for name in self.arguments)
        return (f"static void nest{self.seed}({self.type} *c, const {self.type} *a, "
                f"const {self.type} *b, {parameters}) {{\n  {self.offsets}\n"
                f"#pragma looplift\n  {{ {self.body} }}\n}}\n")

    def call(self) -> str:
        values = ", ".join(map(str, self.arguments.values()))
        scales_output = "*= beta" in self.body or "beta * c" in self.body
        signs = not scales_output or self.arguments["beta"] > 0
        return (f"  CASE({self.seed}, {self.type}, {self.type.split()[0]}, {int(signs)}, "
                f"{self.prepare}, {values})\n")


def contraction(nest: Nest) -> str:
    rows, columns, terms, batch = nest.random.choice(
        [("i", "j", "k", "")] * 3 + [("i", "j", "k", "p"), ("ip", "j", "k", ""),
                                     ("i", "j", "kp", "")])
    outputs = rows + columns + batch
    for index in outputs + terms:
        nest.size(index, 8, 24)
    c = nest.array("c", outputs)(outputs)
    a = nest.array("a", rows + terms + batch)(rows + terms + batch)
    b = nest.array("b", terms + columns + batch)(terms + columns + batch)
    nest.routine = "gemm"
    if nest.chance(0.5):
        return (f"{nest.start(c, outputs)} {nest.loops(outputs + terms)}"
                f"{c} {nest.random.choice('+-')}= {nest.times(a, b)};")
    end = nest.random.choice(["sum", "alpha * sum", "-sum", f"alpha * sum + beta * {c}",
                              "sum > 0 ? sum : 0", f"{c} - sum", f"sum > {c} ? sum : {c}"])
    return (f"{nest.loops(outputs)}{{ {nest.type} sum = {nest.random.choice(['0', 'beta'])}; "
            f"{nest.loops(terms)}sum += {a} * {b}; {c} = {end}; }}")


def unrolled(nest: Nest) -> str:
    for index in "ijk":
        nest.size(index, 32, 48)
    c, a, b = nest.array("c", "ij")("ij"), nest.array("a", "ik"), nest.array("b", "kj")
    steps = ["k", "(k + 1)", nest.unless_odd("(k + 2)", "k", "(k + 3)"), "(k + 3)"]
    terms = " + ".join(f"{a('iK')} * {b('Kj')}".replace("K", step) for step in steps)
    nest.routine = "gemm"
    return f"{nest.loops('ij')}for (int k = 0; k < nk - 3; k += 4) {c} += {terms};"


def rank_update(nest: Nest) -> str:
    nest.size("ij")
    nest.size("k")
    c, a = nest.array("c", "ij")("ij"), nest.array("a", "ik")
    half = nest.half("ij")
    start = nest.start(c, "ij", nest.unless_odd(half, half[::-1], ""))
    if nest.chance(0.4):
        nest.routine = "syrk"
        terms = nest.times(a("ik"), a("jk"))
    else:
        b = nest.array("b", "ik")
        nest.routine = "call "
        terms = (f"{nest.times(a('ik'), b('jk'))} {nest.unless_odd('+', '-')} "
                 f"{nest.times(b('ik'), a(nest.unless_odd('jk', 'ik')))}")
    if nest.arguments["beta"] == 0 or nest.arguments["alpha"] < 0:
        nest.routine = "call "
    return f"{start} {nest.loops('ijk', half, nest.slips())}{c} += {terms};"


def triangular(nest: Nest) -> str:
    """A triangular product, or two that make a symmetric one."""
    nest.size("ik")
    nest.size("j")
    c, a, b = nest.array("c", "ij")("ij"), nest.array("a", "ik"), nest.array("b", "kj")("kj")
    half = nest.half("ik")
    nest.routine = "call "
    text = f"{nest.start(c, 'ij')} {nest.loops('ijk', half)}{c} += {nest.times(a('ik'), b)};"
    if nest.chance(0.3):
        return text
    mirrored = nest.times(a(nest.unless_odd("ki", "ik")), b)
    return f"{text} {nest.loops('ijk', half[::-1], not nest.slips())}{c} += {mirrored};"


def substitution(nest: Nest) -> str:
    nest.type = "double"
    nest.size("ik", 16, 24)
    nest.size("j")
    many = "j" if nest.chance(0.6) else ""
    x, a = nest.array("c", "i" + many), nest.array("a", "ik")
    # Dividing by these keeps the unknowns whole.
    pitch = sum(value for name, value in nest.arguments.items() if name in ("a0", "a1"))
    nest.prepare = (f"for (int at = 0; at < 24 * {pitch + 1}; at += {pitch + 1}) "
                    f"a[at + {2 if 'a +=' in nest.offsets else 0}] = at % 3 ? -1 : 0.5")
    by_rows, lower = nest.chance(0.5), nest.chance(0.5)
    outer, inner = ("i", "k") if by_rows else ("k", "i")
    first, end = ("0", outer) if lower == by_rows else (f"{outer} + 1", "nik")
    columns_outside = nest.chance(0.4)
    columns = nest.loop("j") if many and not columns_outside else ""
    terms = [nest.loop(inner, first, end, nest.chance(0.3)), columns]
    nest.random.shuffle(terms)
    steps = [f"{''.join(terms)}{x('i' + many)} {nest.unless_odd('-', '+')}= "
             f"{a('ik')} * {x('k' + many)};",
             f"{columns}{x(outer + many)} /= {a(outer * 2)};" if nest.chance(0.7) else ""]
    if by_rows == nest.slips():
        steps.reverse()
    falls = lower == nest.slips()
    nest.routine = "trsm" if many else "trsv"
    return (f"{nest.loop('j') if many and columns_outside else ''}{nest.loop(outer, down=falls)}"
            f"{{ {' '.join(steps)} }}")


def complex_product(nest: Nest) -> str:
    conjugate = "conj" if nest.type == "double" else "conjf"
    nest.type += " complex"
    sides = nest.random.choice(["ij", "ik"]) if nest.chance(0.3) else ""
    for indices in filter(None, [sides, *(index for index in "ijk" if index not in sides)]):
        nest.size(indices)
    c, a, b = (nest.array(name, own)(own) for name, own in (("c", "ij"), ("a", "ik"), ("b", "kj")))
    term = nest.random.choice([f"{a} * {b}", f"{conjugate}({a}) * {b}", f"{a} * {conjugate}({b})"])
    nest.routine = "gemm"
    nest.offsets += f"const {nest.type} scale = alpha + beta * I;"
    term = nest.random.choice([term, f"scale * {term}", f"{term} * scale"])
    if nest.chance(0.5):
        half = nest.half(sides) if sides else ""
        if half:
            nest.routine = "complex product"
        start = nest.start(c, "ij", half if "j" in half else "")
        loops = nest.loops("ijk", half, nest.chance(0.3))
        return f"{start} {loops}{c} {nest.random.choice('+-')}= {term};"
    end = nest.random.choice(["sum", "alpha * sum", f"scale * sum + beta * {c}"])
    return (f"{nest.loops('ij')}{{ {nest.type} sum = 0; {nest.loop('k')}sum += {term}; "
            f"{c} = {end}; }}")


def semiring(nest: Nest) -> str:
    nest.type = nest.random.choice(["int", "float", "double"])
    for index in "ijk":
        nest.size(index, 3, 150)
    c, a, b = (nest.array(name, own)(own) for name, own in (("c", "ij"), ("a", "ik"), ("b", "kj")))
    nest.routine = "launch"
    step = nest.random.choice([f"if ({a} + {b} < TOTAL) TOTAL = {a} + {b};",
                               f"TOTAL += ({a} - {b}) * ({a} - {b});",
                               f"TOTAL = {a} * {b} - TOTAL;"])
    if nest.chance(0.5):
        return nest.loops("ijk") + step.replace("TOTAL", c)
    return (f"{nest.loops('ij')}{{ {nest.type} total = beta; {nest.loops('k')}"
            f"{step.replace('TOTAL', 'total')} {c} += alpha * total; }}")


KINDS = [contraction, rank_update, substitution, triangular, complex_product, contraction,
         substitution, semiring, unrolled]


def write_program(seeds: range, folder: Path) -> Program:
    nests = [Nest(seed) for seed in seeds]
    name = f"products-{seeds[0]}"
    (folder / f"{name}.c").write_text(
        f"{PRELUDE}\n{''.join(nest.function() for nest in nests)}\n"
        f"int main(int argc, char **argv) {{\n{''.join(nest.call() for nest in nests)}}}\n")
    return Program(f"fuzz/{name}", str(folder), [f"{name}.c"], ["-O0"], wanted={"expect": "blas"})


def check(nest: Nest, lifted: Path, expected: str) -> None:
    command = ["sh", "-c", '"$@" 2>&1', "sh", str(lifted), str(nest.seed)]
    output, counters = run_translated(command, env={"LOOPLIFT_DEBUG": "1",
                                                    "OPENBLAS_NUM_THREADS": "1"})
    check_output(output.splitlines(True)[-1], expected)
    if nest.is_ordinary and (nest.routine not in output or counters["host_fallbacks"]):
        raise Failure(f"it did not reach '{nest.routine.strip()}'")


def fuzz(seeds: range, bin_dir: Path) -> None:
    failures = 0
    with tempfile.TemporaryDirectory() as work:
        program = write_program(seeds, Path(work))
        original = build_original(program, Path(work, "original"))
        lifted = build_translated(program, bin_dir, Path(work, "lifted"), flags=SANITIZERS)
        for seed, expected in zip(seeds, run("original", [original]).splitlines(True), strict=True):
            nest = Nest(seed)
            try:
                check(nest, lifted, expected)
            except Failure as failure:
                failures += 1
                print(f"seed {seed}: {failure}\n{nest.function()}{nest.call()}")
    if failures:
        raise Failure(f"{failures} of {len(seeds)} products failed")
    print(f"All {len(seeds)} products matched.")
