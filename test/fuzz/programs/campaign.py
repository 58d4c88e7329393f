"""Builds generated programs many to a file, and runs each in a process of its own."""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from harness.build import driver_for, host_only, with_foreign_built
from harness.program import Failure, Program, during, launches, run
from harness.remarks import EXPLAIN, Placement, run_translator
from harness.runs import EAGER, MEMORY_LIMITS, Setting, check_member

from .flags import Flags, draw_flags
from .model import MAY_LIFT, MUST_LIFT
from .source import is_varied, source

SUPPORT = Path(__file__).resolve().parent / "support"
SHARED_SOURCES = ["kernels.cpp", "helpers.cpp"]
FOREIGN = ["foreign.c", "foreign-shared.c"]
BATCH = 100
# On a GPU each process starts CUDA, and smaller batches spread that over more cores.
PACKED_BATCH = 20
MOST_FAILURES = 24
TIMEOUT = 30
# Of the loops that may stay on the host. A translator that refused them all would always match.
LEAST_VARIED_SHARE = 0.4
# The share of fewer loops says little.
ENOUGH_VARIED = 50


def setting_for(seed: int) -> Setting:
    return Random(f"setting {seed}").choices([{}, EAGER, *MEMORY_LIMITS], [76, 8, 1, 9, 6])[0]


@dataclass
class Batch:
    seeds: list[int]
    transitions: bool
    flags: Flags = Flags()

    def write(self, folder: Path) -> Program:
        """Writes a case that needs no other file."""
        shutil.copytree(SUPPORT, folder, dirs_exist_ok=True)
        (folder / "main.cpp").write_text(source(self.seeds, self.flags))
        return Program(f"fuzz/programs-{self.seeds[0]}", str(folder), ["main.cpp", *SHARED_SOURCES],
                       [*self.flags.words, "-pthread"], FOREIGN,
                       wanted={"expect": "any" if self.flags.may_refuse_loops else "device"},
                       transitions=self.transitions,
                       members={str(seed): setting_for(seed) for seed in self.seeds})


def batches(seeds: range, most: int) -> list[Batch]:
    """At least two, since they take turns with transitions."""
    size = max(1, min(most, (len(seeds) + 1) // 2))
    return [Batch(list(seeds[first:first + size]), first // size % 2 == 0,
                  draw_flags(seeds[first]))
            for first in range(0, len(seeds), size)]


@dataclass
class Compiled:
    original: Path
    # What to link the translated program from.
    inputs: list[str | Path]
    # Whether each loop that may stay on the host was lifted.
    varied_loops: list[bool]


def marked_lines(text: str, mark: str) -> list[int]:
    return [number for number, line in enumerate(text.splitlines(), 1) if line.endswith(mark)]


def check_required(text: str, placements: list[Placement]) -> None:
    required = marked_lines(text, MUST_LIFT)
    for loop in placements:
        if not loop.is_lifted and loop.line in required:
            raise Failure(f"a loop that must lift stayed on the host [{loop.name}]")


def varied_loops(text: str, placements: list[Placement]) -> list[bool]:
    lifted = {loop.line for loop in placements if loop.is_lifted}
    return [line in lifted for line in marked_lines(text, MAY_LIFT)]


class Builder:
    """Compiles what all batches share once, and optimised."""

    def __init__(self, bin_dir: Path, work: Path, batches: list[Batch]):
        self.bin_dir = bin_dir
        self.support = with_foreign_built(
            Program("support", str(SUPPORT), SHARED_SOURCES, ["-O2"], FOREIGN), work)
        ways = [None, *{batch.transitions for batch in batches}]

        def compile_support(transitions: bool | None) -> list[Path]:
            objects = [work / f"{file}-{transitions}.o" for file in SHARED_SOURCES]
            for file, output in zip(SHARED_SOURCES, objects, strict=True):
                arguments = ["-O2", "-c", str(SUPPORT / file), "-o", str(output)]
                if transitions is None:
                    run(f"compiling {file}", ["c++", *arguments])
                else:
                    self._translate(transitions, ["--looplift-require-offload", *arguments], work)
            return objects

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.objects = dict(zip(ways, pool.map(compile_support, ways), strict=True))

    def compile(self, batch: Batch, folder: Path) -> Compiled:
        text = source(batch.seeds, batch.flags)
        (folder / "main.cpp").write_text(text)
        arguments = [*batch.flags.words, "-I", str(SUPPORT), "main.cpp"]
        run("building the original",
            ["c++", *host_only(batch.flags.words), *arguments, *self.objects[None],
             *self.support.untranslated, "-pthread", "-o", "original"], folder)
        placements = self._translate(batch.transitions, [EXPLAIN, *arguments, "-c"], folder)
        if not batch.flags.may_refuse_loops:
            check_required(text, placements)
        return Compiled(folder / "original",
                        [*batch.flags.directives, folder / "main.o",
                         *self.objects[batch.transitions]], varied_loops(text, placements))

    def link(self, inputs: list[str | Path], folder: Path) -> Path:
        run("linking", [*driver_for(self.support, self.bin_dir), *inputs,
                        *self.support.untranslated, "-pthread", "-o", "lifted"], folder)
        return folder / "lifted"

    def _translate(self, transitions: bool, arguments: list[str], folder: Path) -> list[Placement]:
        driver = driver_for(replace(self.support, transitions=transitions), self.bin_dir)
        return run_translator("translation", [*driver, *arguments], folder)


@dataclass
class Tally:
    passed: list[int] = field(default_factory=list)
    # For each program that had no cause to use the host: its launches, and its fallbacks.
    launches: list[tuple[int, int]] = field(default_factory=list)
    varied_loops: list[bool] = field(default_factory=list)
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
        if setting not in MEMORY_LIMITS and not is_varied(seed):
            tally.launches.append((launches(counters), counters["host_fallbacks"]))


def check_batch(batch: Batch, builder: Builder, tally: Tally) -> None:
    seeds = batch.seeds
    if len(tally.failures) >= MOST_FAILURES:
        return
    with tempfile.TemporaryDirectory() as work:
        try:
            compiled = builder.compile(batch, Path(work))
            lifted = builder.link(compiled.inputs, Path(work))
        except Failure as failure:
            if len(seeds) == 1:
                tally.failures[seeds[0]] = str(failure)
                return
            for half in (seeds[:len(seeds) // 2], seeds[len(seeds) // 2:]):
                check_batch(replace(batch, seeds=half), builder, tally)
            return
        tally.varied_loops.extend(compiled.varied_loops)
        compare({seed: setting_for(seed) for seed in seeds}, lifted, compiled.original, tally,
                "" if batch.transitions else "with transitions off")


def fuzz(seeds: range, bin_dir: Path, reproducers: Path, least_share: float) -> None:
    tally, todo = Tally(), batches(seeds, BATCH)
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        builder = Builder(bin_dir, Path(work), todo)
        list(pool.map(lambda batch: check_batch(batch, builder, tally), todo))
    for seed, message in sorted(tally.failures.items()):
        batch = next(batch for batch in todo if seed in batch.seeds)
        reproducer = replace(batch, seeds=[seed]).write(reproducers / f"program-{seed}").folder
        print(f"seed {seed}: {message.splitlines()[0][:200]}\n  {reproducer}")
    kernels = sum(launched for launched, _ in tally.launches)
    share = kernels / max(sum(map(sum, tally.launches)), 1)
    varied_share = sum(tally.varied_loops) / max(len(tally.varied_loops), 1)
    print(f"Of {len(seeds)} programs, {len(tally.passed)} matched and {len(tally.failures)} "
          f"failed. Of the loops that must run on the device, {share:.0%} did, in {kernels} "
          f"launches. Of the {len(tally.varied_loops)} that may, {varied_share:.0%} were lifted.")
    if tally.failures:
        stopped = len(tally.failures) >= MOST_FAILURES
        raise Failure("stopped after too many failures" if stopped else "some programs differ")
    if tally.launches and share < least_share:
        raise Failure(f"under {least_share:.0%} of the loops ran on the device")
    if len(tally.varied_loops) >= ENOUGH_VARIED and varied_share < LEAST_VARIED_SHARE:
        raise Failure(f"under {LEAST_VARIED_SHARE:.0%} of the loops that may lift were lifted")


def to_pack(seeds: range, folder: Path) -> list[Program]:
    programs = [batch.write(folder / f"programs-{batch.seeds[0]}")
                for batch in batches(seeds, PACKED_BATCH)]
    # A pack compiles its host files with no driver to add this.
    return [replace(program, flags=[*program.flags, *host_only(program.flags)])
            for program in programs]
