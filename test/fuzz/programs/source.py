"""Turns seeds into one C++ file, whose argument picks the program to run."""

from itertools import count
from random import Random

from . import control, storage
from .model import Scope, braced

PRELUDE = """\
// expect: any
// flags: -O0
#include "support.h"
#include <algorithm>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>
"""


def program(seed: int) -> list[str]:
    """It prints a digest after each step, so the first line that differs names the step."""
    scope = Scope(Random(seed), count(), [], f"g{seed}_")
    body = [line for _ in range(scope.pick(1, 2, 3)) for line in storage.allocate(scope)]
    for number in range(scope.random.randint(8, 20)):
        body += [*control.step(scope), f"report({number});"]
    body += [*storage.leave(scope), "report(-1);"]
    return ["", *scope.globals, *braced(f"static void program_{seed}()", body)]


def source(seeds: list[int]) -> str:
    cases = [f"case {seed}: program_{seed}(); return 0;" for seed in seeds]
    main = braced("int main(int argc, char **argv)",
                  [*braced(f"switch (argc > 1 ? atoi(argv[1]) : {seeds[0]})", cases), "return 2;"])
    return PRELUDE + "\n".join([*(line for seed in seeds for line in program(seed)), "", *main, ""])
