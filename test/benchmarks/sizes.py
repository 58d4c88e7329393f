#!/usr/bin/env python3
"""Times two builds of sizes.c, the original and the translated one under `auto`, side by side."""

import argparse
import math
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

# These would keep the device itself busy for over ten seconds.
LEFT_OUT = {("gemm", 8, 1000)}
SHORT = 0.03


@dataclass
class Timing:
    to_result: float
    to_exit: float
    result: float


def measure(command: list[str], limit: float | None) -> Timing | None:
    """The best of several runs, if they are short. None past the limit."""
    timings: list[Timing] = []
    while not timings or (timings[0].to_exit < SHORT and len(timings) < 7):
        start = time.perf_counter()
        try:
            output = subprocess.run(command, capture_output=True, text=True, check=True,
                                    timeout=limit).stdout
        except subprocess.TimeoutExpired:
            return None
        seconds, result = map(float, output.split())
        timings.append(Timing(seconds, time.perf_counter() - start, result))
    return Timing(min(t.to_result for t in timings), min(t.to_exit for t in timings),
                  timings[0].result)


def words(case: tuple[str, int, int]) -> list[str]:
    return [case[0], f"1e{case[1]}", str(case[2])]


def compare(original: float, translated: float) -> str:
    verdict = "SLOWER" if translated > 1.1 * original + 1e-3 else ""
    return f"{1e3 * original:10.1f}{1e3 * translated:10.1f} {verdict:6}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original")
    parser.add_argument("translated")
    parser.add_argument("--limit", type=float, default=4, help="seconds to wait for the original")
    options = parser.parse_args()
    cases = [(loop, power, runs) for loop in ("triad", "stencil", "gemm") for runs in (1, 1000)
             for power in range(2, 9) if (loop, power, runs) not in LEFT_OUT]
    wrong = False
    print(f"{'ms':20}{'to result: original, auto':27}to exit: original, auto")
    with ThreadPoolExecutor(1) as other_core:
        originals = other_core.map(
            lambda case: measure([options.original, *words(case)], options.limit), cases)
        translations = [measure([options.translated, *words(case)], None) for case in cases]
        for case, original, translated in zip(cases, originals, translations, strict=True):
            assert translated
            if original:
                wrong |= not math.isclose(original.result, translated.result, rel_tol=1e-7)
                cells = (compare(original.to_result, translated.to_result)
                         + compare(original.to_exit, translated.to_exit))
            else:
                cells = "".join(f"{'>':>5}{1e3 * options.limit:5.0f}{1e3 * seconds:10.1f}{'':7}"
                                for seconds in (translated.to_result, translated.to_exit))
            print(f"{' '.join(words(case)):20}{cells}")
    if wrong:
        print("WRONG RESULT")
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
