"""Plants the faults that the fuzzer exists to find, and checks that it finds them."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from harness.pack import RUNTIME
from harness.program import (
    Failure,
    Program,
    build_translated,
    run,
    translate,
    translated_files,
)

from .campaign import Tally, compare, write_program
from .generator import program_source
from .shapes import chase, reduction

SEEDS = list(range(8))
# OpenMP would make a counter that outlives its loop private, which is not the fault to plant.
CHASE_SEEDS = [seed for seed in range(16) if "i = 7" not in program_source([seed], chase)]


def expect_detection(program: Program, build: Callable[[], Path], file: Path,
                     mutate: Callable[[str], str]) -> None:
    before, after = Tally(), Tally()
    compare(program, build(), before)
    if before.failures:
        raise Failure(f"nests fail even without the mutation: {before.failures}")
    file.write_text(mutate(file.read_text()))
    compare(program, build(), after)
    wrong = [seed for seed, message in after.failures.items() if "WRONG RESULT" in message]
    if not wrong:
        raise Failure(f"the mutation changed no result; other failures: {after.failures}")
    print(f"The mutation changed the results of {len(wrong)} of {len(before.passed)} nests")


def drop_transitions(bin_dir: Path) -> None:
    """Host code that no longer fetches what the device wrote must read stale values."""
    with tempfile.TemporaryDirectory() as work:
        program = write_program(SEEDS, Path(work), reduction)
        translate(program, bin_dir)
        kernels, host = translated_files(Path(work, program.sources[0]))
        include = f"-I{RUNTIME / 'include'}"
        run("compiling kernels",
            ["c++", "-std=c++17", include, "-x", "c++", "-c", kernels, "-o", "kernels.o"], work)

        def build() -> Path:
            run("compiling host code", ["cc", include, "-c", host, "-o", "host.o"], work)
            objects = Program(program.name, work, ["host.o", "kernels.o"])
            return build_translated(objects, bin_dir, Path(work, "lifted"))

        expect_detection(program, build, host, lambda code: "#define DROPPED(...) ((void)0)\n" +
                         code.replace("LOOPLIFT_HOST(", "DROPPED("))


def drop_dependences(bin_dir: Path) -> None:
    """A false promise of independence must show, as iterations run in scrambled order."""
    def promise(code: str) -> str:
        lines = code.splitlines(True)
        for at, line in enumerate(lines):
            if "a[i] = a[index[i]]" in line:
                lines[at - 2] = "#pragma omp parallel for\n"
                lines[at + 2] = lines[at + 2].replace("#pragma endscop", "")
        return "".join(lines)

    with tempfile.TemporaryDirectory() as work:
        program = write_program(CHASE_SEEDS, Path(work), chase)
        expect_detection(program, lambda: build_translated(program, bin_dir, Path(work, "lifted")),
                         Path(work, program.sources[0]), promise)


MUTATIONS = {"transitions": drop_transitions, "dependences": drop_dependences}
