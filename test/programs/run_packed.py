"""Builds packed programs, runs them on the GPU and compares them with their originals."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.packed import JOBS, Pack
from harness.program import (
    Failure,
    Program,
    build_original,
    check_counters,
    check_output,
    describe,
    run,
    run_translated,
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only programs whose names hold one of these")
    parser.add_argument("--sanitizer", action="append", default=[],
                        choices=["memcheck", "racecheck", "synccheck", "initcheck"],
                        help="also run under this tool of compute-sanitizer; may be repeated")
    parser.add_argument("--arch", default="native")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each run")
    parser.add_argument("--quiet", action="store_true", help="list only the failures")
    parser.add_argument("--verbose", action="store_true", help="print each failure in full")
    options = parser.parse_args()
    pack = Pack(Path(__file__).parent, options.names, options.arch)
    pack.build()

    def passes(program: Program) -> bool:
        try:
            lifted = pack.executable(program.name)
            original = build_original(program, Path(program.folder, "original"))
            actual, counters = run_translated([lifted], timeout=options.timeout)
            check_output(actual, run("original", [original], program.folder, options.timeout))
            check_counters(program.wanted, counters)
            for tool in options.sanitizer:
                run_translated(["compute-sanitizer", f"--tool={tool}", "--error-exitcode=9",
                                "--require-cuda-init=no", "--log-file", "/dev/stderr", lifted],
                               timeout=options.timeout)
        except Failure as failure:
            message = str(failure) if options.verbose else str(failure).splitlines()[0][:300]
            print(f"FAIL {program.name}: {message}", flush=True)
            return False
        if not options.quiet:
            print(f"ok   {program.name:50.50} {describe(counters)}", flush=True)
        return True

    with ThreadPoolExecutor(JOBS) as pool:
        results = list(pool.map(passes, pack.programs.values()))
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
