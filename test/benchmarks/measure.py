"""Runs one peer's program over the benchmarks."""

import os
import signal
import subprocess
from pathlib import Path

from harness.packed import JOBS, cuda_libraries
from harness.program import Failure, check_counters, environment, launches, recording_counters

from .catalogue import SEQUENTIAL, Benchmark
from .figures import Cell

# These may be too slow for a benchmark. For the other peers that is a failure.
MAY_BE_SLOW = ("openacc", "openmp")
# Seconds for one batch of theirs, for one of the others', and for a whole program.
SHORT_LIMIT, LONG_LIMIT, TIMEOUT = 1, 20, 300


def settings(peer: str, program: Path) -> dict[str, str]:
    libraries = program.parent / "lib" if peer == "openacc" else cuda_libraries()
    path = ":".join(filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")]))
    # Naming the device makes GCC's library fail rather than fall back to the host.
    device = {"ACC_DEVICE_TYPE": "nvidia"} if peer == "openacc" else {}
    return {"LD_LIBRARY_PATH": path, "OMP_NUM_THREADS": str(JOBS), **device}


def run_once(peer: str, program: Path, benchmarks: list[Benchmark]) -> list[Cell]:
    """The cells of the first benchmarks, up to and including any that ends the program."""
    limit, pace = (SHORT_LIMIT, "slow") if peer in MAY_BE_SLOW else (LONG_LIMIT, "fast")
    if benchmarks[0].small:
        limit = 0  # None: only the results count, and the machine may be busy.
    words = [str(word) for b in benchmarks for word in (b.loop, b.type, b.rows, b.columns)]
    with recording_counters() as (variables, counters):
        try:
            done = subprocess.run([str(program), str(limit), pace, *words], capture_output=True,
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
        note = f"over {limit} s"
        cells.append(Cell(None, note, "" if peer in MAY_BE_SLOW else f"it took {note}"))
    elif done.returncode or len(cells) < len(benchmarks):
        message = f"exited {done.returncode}: {done.stderr.strip() or 'no message'}"
        if len(cells) == len(benchmarks):
            raise Failure(message)
        cells.append(Cell(None, "FAILED", message))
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
