"""Runs generated nests on the emulated device, many to a program."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from harness.build import SANITIZERS, build_original, build_translated
from harness.program import Failure, Program, check_output, launches, run, run_translated

from .generator import Shape, program_source

BATCH = 50
MOST_FAILURES = 12


@dataclass
class Tally:
    passed: list[int] = field(default_factory=list)
    on_device: list[int] = field(default_factory=list)
    in_library: list[int] = field(default_factory=list)
    # Nests whose doubles grew too large to compare exactly.
    inexact: list[int] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)


def batches(seeds: list[int]) -> list[list[int]]:
    return [seeds[first:first + BATCH] for first in range(0, len(seeds), BATCH)]


def write_program(seeds: list[int], folder: Path, shape: Shape | None = None) -> Program:
    name = f"nests-{seeds[0]}"
    (folder / f"{name}.c").write_text(program_source(seeds, shape))
    return Program(f"fuzz/{name}", str(folder), [f"{name}.c"], ["-O0"], wanted={"expect": "device"})


def compare(program: Program, lifted: Path, tally: Tally) -> None:
    """Runs each nest in a process of its own, to learn where it ran and to survive a crash."""
    original = build_original(program, Path(program.folder, "original"))
    for expected in run("original", [original]).splitlines(True):
        seed = int(expected.split()[0])
        if "inexact" in expected:
            tally.inexact.append(seed)
            continue
        try:
            actual, counters = run_translated([lifted, str(seed)], timeout=30,
                                              env={"OPENBLAS_NUM_THREADS": "1"})
            check_output(actual, expected)
        except Failure as failure:
            tally.failures[seed] = str(failure)
            continue
        tally.passed.append(seed)
        if launches(counters):
            tally.on_device.append(seed)
        if counters.get("library_calls"):
            tally.in_library.append(seed)


def check_batch(seeds: list[int], bin_dir: Path, sanitize: bool, tally: Tally) -> None:
    if not seeds or len(tally.failures) >= MOST_FAILURES:
        return
    with tempfile.TemporaryDirectory() as work:
        program = write_program(seeds, Path(work))
        program.flags += SANITIZERS if sanitize else []
        try:
            lifted = build_translated(program, bin_dir, Path(work, "lifted"))
        except Failure as failure:
            if len(seeds) == 1:
                tally.failures[seeds[0]] = str(failure)
                return
            for half in (seeds[:len(seeds) // 2], seeds[len(seeds) // 2:]):
                check_batch(half, bin_dir, sanitize, tally)
            return
        compare(program, lifted, tally)


def fuzz(seeds: list[int], bin_dir: Path, reproducers: Path, sanitize: bool,
         least_share: float) -> None:
    tally = Tally()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda batch: check_batch(batch, bin_dir, sanitize, tally), batches(seeds)))
    for seed, message in sorted(tally.failures.items()):
        reproducers.mkdir(parents=True, exist_ok=True)
        reproducer = reproducers / write_program([seed], reproducers).sources[0]
        print(f"seed {seed}: {message.splitlines()[0][:200]}\n  {reproducer}")
    share = len(tally.on_device) / max(len(tally.passed), 1)
    print(f"Of {len(seeds)} nests, {len(tally.passed)} matched, {len(tally.failures)} failed and "
          f"{len(tally.inexact)} were too large to compare. Of the matches, {share:.0%} ran on "
          f"the device and {len(tally.in_library)} called a library.")
    if tally.failures:
        stopped = len(tally.failures) >= MOST_FAILURES
        raise Failure("stopped after too many failures" if stopped else "some nests differ")
    if share < least_share:
        raise Failure(f"under {least_share:.0%} of the nests ran on the device")
