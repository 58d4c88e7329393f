"""Runs one peer's program over the benchmarks."""

import os
import signal
import subprocess
from pathlib import Path

from harness.program import Failure, check_counters, environment, launches, recording_counters

from .catalogue import SEQUENTIAL, Benchmark
from .figures import Cell

# Seconds for one batch. The compilers' peers may be too slow; for the others that is a failure.
LIMITS = {"looplift": 20, "cuda": 20, "openacc": 2, "openmp": 2}
MAY_BE_SLOW = ("openacc", "openmp")
TIMEOUT = 300


def settings(peer: str, program: Path) -> dict[str, str]:
    if peer == "openacc":
        # Naming the device makes GCC's library fail rather than fall back to the host.
        libraries = filter(None, [str(program.parent), os.environ.get("LD_LIBRARY_PATH")])
        return {"LD_LIBRARY_PATH": ":".join(libraries), "ACC_DEVICE_TYPE": "nvidia"}
    if peer == "openmp":
        return {"OMP_NUM_THREADS": str(len(os.sched_getaffinity(0))), "OMP_PROC_BIND": "true"}
    return {}


def run_once(peer: str, program: Path, benchmarks: list[Benchmark]) -> list[Cell]:
    """The cells of the first benchmarks, up to and including any that ends the program."""
    words = [str(word) for b in benchmarks for word in (b.loop, b.type, b.rows, b.columns)]
    with recording_counters() as (variables, counters):
        try:
            done = subprocess.run([str(program), str(LIMITS[peer]), *words], capture_output=True,
                                  env=environment(variables | settings(peer, program)), text=True,
                                  errors="replace", timeout=TIMEOUT, check=False)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(f"{program} did not run to its end ({type(error).__name__})") from error
    cells, calls = [], 0
    for line in done.stdout.splitlines():
        time, count, wrong = line.split(" ", 2)
        calls += int(count)
        cells.append(Cell(None, "WRONG", wrong) if wrong else Cell(float(time)))
    if done.returncode == -signal.SIGALRM:
        note = f"over {LIMITS[peer]} s"
        cells.append(Cell(None, note, "" if peer in MAY_BE_SLOW else f"it took {note}"))
    elif done.returncode or len(cells) < len(benchmarks):
        error = f"exited {done.returncode}: {done.stderr.strip() or 'no message'}"
        if len(cells) == len(benchmarks):
            raise Failure(error)
        cells.append(Cell(None, "FAILED", error))
    elif peer == "looplift":
        check_counters({"expect": "device", "max-host-fallbacks": "0"}, counters)
        if launches(counters) < calls:
            raise Failure(f"{calls} calls made only {launches(counters)} launches")
    return cells


def measure(peer: str, program: Path, benchmarks: list[Benchmark]) -> dict[str, Cell]:
    """A cell for each benchmark's name. The program starts anew after one that ends it."""
    sequential = [b for b in benchmarks if b.loop in SEQUENTIAL]
    absent = sequential if peer == "openacc" else []
    # The program takes the floats first.
    order = sorted((b for b in benchmarks if b not in absent), key=lambda b: b.type != "float")
    found: list[Cell] = []
    while len(found) < len(order):
        found += run_once(peer, program, order[len(found):])
    cells = {b.name: cell for b, cell in zip(order, found, strict=True)}
    cells |= {b.name: Cell(None, "no parallel form") for b in absent}
    for benchmark in sequential:
        if peer == "openmp" and cells[benchmark.name].milliseconds:
            cells[benchmark.name].note = "one core"
    return cells
