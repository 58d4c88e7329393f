"""The generator's own test: its programs have no undefined behaviour, no races, and one result."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from harness.build import SANITIZERS, build_original
from harness.program import check_output, during
from harness.runs import observe

from .campaign import BATCH, TIMEOUT, Batch, batches

THREADS = (1, 3, 4)


def check_batch(batch: Batch) -> None:
    with tempfile.TemporaryDirectory() as work:
        program = batch.write(Path(work))

        def build(name: str, flags: list[str]) -> Path:
            return build_original(replace(program, flags=flags), Path(work, name))

        def output(original: Path, seed: int, threads: int) -> str:
            variables = {"OMP_NUM_THREADS": str(threads), "TSAN_OPTIONS": "atexit_sleep_ms=0"}
            return observe([original, str(seed)], variables, TIMEOUT, original.name).output

        directives = batch.flags.directives
        # TSan cannot see libgomp's barriers, so teams of several sizes stand in for it there.
        threaded = build("tsan", [*(flag for flag in program.flags if flag not in directives),
                                  "-fsanitize=thread"])
        checked = build("asan", [*program.flags, *SANITIZERS])
        plain = build("plain", program.flags)
        for seed in batch.seeds:
            with during(f"seed {seed} with {' '.join(batch.flags.words)}"):
                expected = output(checked, seed, 4)
                for threads in THREADS if directives else THREADS[:1]:
                    with during(f"on {threads} threads"):
                        check_output(output(plain, seed, threads), expected)
                sequential = output(threaded, seed, 1)
                if not directives:
                    check_output(sequential, expected)


def check(seeds: range) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(check_batch, batches(seeds, BATCH)))
    print(f"All {len(seeds)} originals are clean, and print the same on 1, 3 and 4 threads.")
