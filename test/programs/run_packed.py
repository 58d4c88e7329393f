"""Builds packed programs, runs them on the GPU and compares them with their originals."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.build import build_original
from harness.packed import JOBS, Pack
from harness.program import Counters, Failure, Program, check_counters, describe, during
from harness.runs import Comparison, check_member, memory_limit


def check_members(program: Program, lifted: Path, original: Path, timeout: float) -> Counters:
    total: Counters = {}
    failures = []
    for seed, setting in program.members.items():
        try:
            for name, count in check_member(lifted, original, seed, setting, timeout).items():
                total[name] = total.get(name, 0) + count
        except Failure as failure:
            failures.append((seed, failure))
    if failures:
        raise Failure(f"seeds {' '.join(seed for seed, _ in failures)}; the first {failures[0][1]}")
    check_counters(program.wanted, total)
    return total


def check(program: Program, lifted: Path, options: argparse.Namespace) -> Counters:
    original = (None if "output" in program.wanted
                else build_original(program, Path(program.folder, "original")))
    if original and program.members:
        return check_members(program, lifted, original, options.timeout)
    comparison = Comparison(program, original, options.timeout)
    if not program.transitions:
        return (comparison.check_guarded(lifted).counters or [{}])[0]
    counters = comparison.check_default(lifted)
    if not options.quick:
        comparison.check_settings(lifted, [memory_limit(64 << 10)], verify=False)
    if is_named(program, options.sanitize_only):
        for tool in options.sanitizer:
            with during(f"under {tool}"):
                comparison.check_output(
                    ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=9",
                     "--require-cuda-init=no", "--log-file", "/dev/stderr", lifted], {})
    return counters


def is_named(program: Program, patterns: list[str]) -> bool:
    return not patterns or any(pattern in program.name for pattern in patterns)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only programs whose names hold one of these")
    parser.add_argument("--sanitizer", action="append", default=[],
                        choices=["memcheck", "racecheck", "synccheck", "initcheck"],
                        help="also run under this tool of compute-sanitizer; may be repeated")
    parser.add_argument("--sanitize-only", nargs="+", default=[], metavar="NAME",
                        help="use --sanitizer only on programs whose names hold one of these")
    parser.add_argument("--quick", action="store_true",
                        help="skip the runs with eager mirrors and with a memory limit")
    parser.add_argument("--arch", default="native")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each run")
    parser.add_argument("--quiet", action="store_true", help="list only the failures")
    parser.add_argument("--verbose", action="store_true", help="print each failure in full")
    options = parser.parse_args()
    pack = Pack(Path(__file__).parent, options.names, options.arch)
    pack.build()

    def passes(program: Program) -> bool:
        try:
            counters = check(program, pack.executable(program.name), options)
        except Failure as failure:
            message = str(failure) if options.verbose else str(failure).splitlines()[0][:300]
            print(f"FAIL {program.name}: {message}", flush=True)
            return False
        if not options.quiet:
            print(f"ok   {program.name:50.50} {describe(counters)}", flush=True)
        return True

    programs = pack.programs.values()
    with ThreadPoolExecutor(JOBS) as pool:
        results = list(pool.map(passes, (p for p in programs if "alone" not in p.wanted)))
    results += [passes(p) for p in programs if "alone" in p.wanted]
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
