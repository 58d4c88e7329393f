#!/usr/bin/env python3
"""Times two builds of host.cpp in turn, and prints each workload's best time and peak memory."""

import argparse
import os
import subprocess
import sys


def output(*command: str) -> list[str]:
    # The loop is too small for `auto` to start the device.
    variables = os.environ | {"LOOPLIFT_OFFLOAD": "always"}
    return subprocess.run(command, env=variables, capture_output=True, text=True,
                          check=True).stdout.split()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original")
    parser.add_argument("translated")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    builds = (options.original, options.translated)
    for name in output(options.original):
        runs = [[output(build, name) for build in builds] for _ in range(options.runs)]
        if len({result for pair in runs for _, _, result in pair}) != 1:
            sys.exit(f"{name}: the results differ")
        plain, lifted = (min(float(pair[side][0]) for pair in runs) for side in (0, 1))
        peaks = [int(peak) >> 10 for _, peak, _ in runs[-1]]
        print(f"{name:20} {plain:7.3f} s {lifted:7.3f} s {lifted / plain:5.2f} times"
              f" {peaks[0]:6} MiB {peaks[1]:6} MiB", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
