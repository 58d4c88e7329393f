"""Builds generated programs many to a file, and runs each in a process of its own."""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from harness.build import SANITIZERS, build_original, driver_for, with_foreign_built
from harness.program import Command, Failure, Program, check_output, during, launches, run
from harness.runs import EAGER, MEMORY_LIMITS, Setting, check_member, observe

from .source import source

SUPPORT = Path(__file__).resolve().parent / "support"
SHARED_SOURCES = ["kernels.cpp", "helpers.cpp"]
FOREIGN = ["foreign.c", "foreign-shared.c"]
BATCH = 100
# On a GPU each process starts CUDA, and smaller batches spread that over more cores.
PACKED_BATCH = 20
MOST_FAILURES = 24
TIMEOUT = 30


def setting_for(seed: int) -> Setting:
    return Random(f"setting {seed}").choices([{}, EAGER, *MEMORY_LIMITS], [76, 8, 1, 9, 6])[0]


@dataclass
class Batch:
    seeds: list[int]
    transitions: bool

    def write(self, folder: Path) -> Program:
        """Writes a case that needs no other file."""
        shutil.copytree(SUPPORT, folder, dirs_exist_ok=True)
        (folder / "main.cpp").write_text(source(self.seeds))
        return Program(f"fuzz/programs-{self.seeds[0]}", str(folder), ["main.cpp", *SHARED_SOURCES],
                       ["-O0", "-pthread"], FOREIGN, wanted={"expect": "device"},
                       transitions=self.transitions,
                       members={str(seed): setting_for(seed) for seed in self.seeds})


def batches(seeds: range, most: int) -> list[Batch]:
    """At least two, since they take turns with transitions."""
    size = max(1, min(most, (len(seeds) + 1) // 2))
    return [Batch(list(seeds[first:first + size]), first // size % 2 == 0)
            for first in range(0, len(seeds), size)]


class Builder:
    """Compiles what all batches share once, and optimised."""

    def __init__(self, bin_dir: Path, work: Path, batches: list[Batch]):
        self.bin_dir = bin_dir
        self.support = with_foreign_built(
            Program("support", str(SUPPORT), SHARED_SOURCES, ["-O2"], FOREIGN), work)
        ways = [None, *{batch.transitions for batch in batches}]

        def compile_support(transitions: bool | None) -> list[Path]:
            return [self._compile(SUPPORT / file, "-O2", transitions, work)
                    for file in SHARED_SOURCES]

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.objects = dict(zip(ways, pool.map(compile_support, ways), strict=True))

    def compile(self, batch: Batch, folder: Path) -> tuple[Path, list[Path]]:
        """Returns the original program, and the objects of the translated one."""
        main = folder / "main.cpp"
        main.write_text(source(batch.seeds))
        run("linking", ["c++", self._compile(main, "-O0", None, folder), *self.objects[None],
                        *self.support.untranslated, "-pthread", "-o", "original"], folder)
        return folder / "original", [self._compile(main, "-O0", batch.transitions, folder),
                                     *self.objects[batch.transitions]]

    def link(self, inputs: list[str | Path], folder: Path) -> Path:
        run("linking", [*driver_for(self.support, self.bin_dir), *inputs,
                        *self.support.untranslated, "-pthread", "-o", "lifted"], folder)
        return folder / "lifted"

    def _compile(self, file: Path, level: str, transitions: bool | None, folder: Path) -> Path:
        """With `transitions` of None, looplift plays no part."""
        compiler: Command = ["c++"] if transitions is None else [
            *driver_for(replace(self.support, transitions=transitions), self.bin_dir),
            "--looplift-require-offload"]
        output = folder / f"{file.stem}-{transitions}.o"
        run(f"compiling {file.name}", [*compiler, level, "-I", SUPPORT, "-c", file, "-o", output])
        return output


@dataclass
class Tally:
    passed: list[int] = field(default_factory=list)
    # For each program that had no memory limit: its launches, and its loops that stayed behind.
    placements: list[tuple[int, int]] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)


def compare(settings: dict[int, Setting], lifted: Path, original: Path, tally: Tally,
            circumstance: str = "") -> None:
    for seed, setting in settings.items():
        if len(tally.failures) >= MOST_FAILURES:
            return
        try:
            with during(circumstance):
                counters = check_member(lifted, original, str(seed), setting, TIMEOUT)
        except Failure as failure:
            tally.failures[seed] = str(failure)
            continue
        tally.passed.append(seed)
        if setting not in MEMORY_LIMITS:
            tally.placements.append((launches(counters), counters["host_fallbacks"]))


def check_batch(batch: Batch, builder: Builder, tally: Tally) -> None:
    seeds = batch.seeds
    if len(tally.failures) >= MOST_FAILURES:
        return
    with tempfile.TemporaryDirectory() as work:
        try:
            original, objects = builder.compile(batch, Path(work))
            lifted = builder.link([*objects], Path(work))
        except Failure as failure:
            if len(seeds) == 1:
                tally.failures[seeds[0]] = str(failure)
                return
            for half in (seeds[:len(seeds) // 2], seeds[len(seeds) // 2:]):
                check_batch(replace(batch, seeds=half), builder, tally)
            return
        compare({seed: setting_for(seed) for seed in seeds}, lifted, original, tally,
                "" if batch.transitions else "with transitions off")


def fuzz(seeds: range, bin_dir: Path, reproducers: Path, least_share: float) -> None:
    tally, todo = Tally(), batches(seeds, BATCH)
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        builder = Builder(bin_dir, Path(work), todo)
        list(pool.map(lambda batch: check_batch(batch, builder, tally), todo))
    for seed, message in sorted(tally.failures.items()):
        reproducer = Batch([seed], True).write(reproducers / f"program-{seed}").folder
        print(f"seed {seed}: {message.splitlines()[0][:200]}\n  {reproducer}")
    kernels = sum(launched for launched, _ in tally.placements)
    share = kernels / max(sum(map(sum, tally.placements)), 1)
    print(f"Of {len(seeds)} programs, {len(tally.passed)} matched and {len(tally.failures)} "
          f"failed. Where memory had no limit, {share:.0%} of their loops ran on the device, in "
          f"{kernels} launches.")
    if tally.failures:
        stopped = len(tally.failures) >= MOST_FAILURES
        raise Failure("stopped after too many failures" if stopped else "some programs differ")
    if tally.placements and share < least_share:
        raise Failure(f"under {least_share:.0%} of the loops ran on the device")


def to_pack(seeds: range, folder: Path) -> list[Program]:
    return [batch.write(folder / f"programs-{batch.seeds[0]}")
            for batch in batches(seeds, PACKED_BATCH)]


def check_originals(seeds: range) -> None:
    """The generator's own test: its programs have no undefined behaviour, and no races."""
    with tempfile.TemporaryDirectory() as work:
        program = Batch(list(seeds), True).write(Path(work))

        def outputs(flags: list[str]) -> list[str]:
            with tempfile.TemporaryDirectory() as folder:
                original = build_original(replace(program, flags=program.flags + flags),
                                          Path(folder, "original"))
                return [observe([original, str(seed)], {"TSAN_OPTIONS": "atexit_sleep_ms=0"},
                                TIMEOUT, f"seed {seed}").output for seed in seeds]

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            first, second = pool.map(outputs, [SANITIZERS, ["-fsanitize=thread"]])
    for seed, one, other in zip(seeds, first, second, strict=True):
        with during(f"seed {seed}"):
            check_output(one, other)
    print(f"All {len(seeds)} originals are clean, and print the same under both sanitizers.")
