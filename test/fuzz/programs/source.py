"""Turns seeds into one C++ file, whose argument picks the program to run."""

import shlex
from itertools import count
from random import Random

from . import control, storage
from .flags import Flags
from .model import Scope, braced

PRELUDE = """\
#include "dialect.h"
#include "support.h"
#include <algorithm>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>"""


def is_varied(seed: int) -> bool:
    """In the other programs, every annotated loop must run on the device."""
    return seed % 4 != 0


def program(seed: int, flags: Flags) -> list[str]:
    """It prints a digest after each step, so the first line that differs names the step."""
    scope = Scope(Random(seed), count(), [], f"g{seed}_", flags, is_varied(seed))
    body = [line for _ in range(scope.pick(1, 2, 3)) for line in storage.allocate(scope)]
    for number in range(scope.random.randint(8, 20)):
        body += [*control.step(scope), f"report({number});"]
    body += [*storage.leave(scope), "report(-1);"]
    return ["", *scope.globals, *braced(f"static void program_{seed}()", body)]


def source(seeds: list[int], flags: Flags) -> str:
    cases = [f"case {seed}: program_{seed}(); return 0;" for seed in seeds]
    main = braced("int main(int argc, char **argv)",
                  [*braced(f"switch (argc > 1 ? atoi(argv[1]) : {seeds[0]})", cases), "return 2;"])
    programs = [line for seed in seeds for line in program(seed, flags)]
    return "\n".join(["// expect: any", f"// flags: {shlex.join(flags.words)}", PRELUDE, *programs,
                      "", *main, ""])
