"""Plants the faults that the fuzzer exists to find, and checks that it finds them."""

import tempfile
from pathlib import Path

from harness.build import build_translated
from harness.program import Failure, run

from .campaign import Tally, compare, write_program
from .generator import program_source
from .programs import campaign as programs
from .programs.source import is_varied
from .shapes import chase

WEAK_GUARDS = Path(__file__).resolve().parent / "weak_guards.c"
# Only faults of the guards may show, so these programs have no varied loops.
GUARD_SEEDS = [seed for seed in range(64) if not is_varied(seed)]
# Each protection that the runtime asks for, and what the host gets away with if it is not applied.
PROTECTIONS = {"PROT_NONE": "reads of stale pages", "PROT_READ": "writes to mirrored pages"}
# OpenMP would make a counter that outlives its loop private, which is not the fault to plant.
CHASE_SEEDS = [seed for seed in range(16) if "i = 7" not in program_source([seed], chase)]


def expect_none(failures: dict[int, str]) -> None:
    if failures:
        raise Failure(f"seeds fail even without the mutation: {failures}")


def expect_detection(fault: str, failures: dict[int, str], count: int) -> None:
    wrong = [seed for seed, message in failures.items() if "WRONG RESULT" in message]
    if not wrong:
        raise Failure(f"{fault} changed no result; other failures: {failures}")
    print(f"{len(wrong)} of {count} seeds gave a wrong result with {fault}")


def weaken_guards(bin_dir: Path) -> None:
    """A runtime whose pages let some accesses through must leave one side with stale values."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        batch = programs.Batch(GUARD_SEEDS, transitions=True)
        builder = programs.Builder(bin_dir, work, [batch])
        compiled = builder.compile(batch, work)

        def failures(*extra: str | Path) -> dict[int, str]:
            tally = programs.Tally()
            lifted = builder.link([*compiled.inputs, *extra], work)
            programs.compare({seed: {} for seed in batch.seeds}, lifted, compiled.original, tally)
            return tally.failures

        expect_none(failures())
        for protection, missed in PROTECTIONS.items():
            run("compiling the fault",
                ["cc", f"-DDROPPED={protection}", "-c", WEAK_GUARDS, "-o", "fault.o"], work)
            expect_detection(f"unseen {missed}", failures(work / "fault.o", "-Wl,--wrap=syscall"),
                             len(batch.seeds))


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

        def failures() -> dict[int, str]:
            tally = Tally()
            compare(program, build_translated(program, bin_dir, Path(work, "lifted")), tally)
            return tally.failures

        expect_none(failures())
        source = Path(work, program.sources[0])
        source.write_text(promise(source.read_text()))
        expect_detection("a false promise", failures(), len(CHASE_SEEDS))


MUTATIONS = {"guards": weaken_guards, "dependences": drop_dependences}
