"""Builds the packed benchmarks, runs one at a time and prints their median times."""

import argparse
import os
import sys
from pathlib import Path

from harness.packed import Pack
from harness.program import Failure, check_counters, describe, run, run_translated

TITLES = {"triad": "triad 2^28", "dot": "dot 2^28", "jacobi": "jacobi 8192^2 x 100",
          "gemm": "gemm 4096"}
TIMEOUT = 30


def run_peer(pack: Pack, peer: str, offload: str) -> str:
    if peer == "by-hand":
        return run(peer, [pack.executable(peer)], timeout=TIMEOUT)
    if peer == "openacc":
        folder = pack.root / peer
        libraries = f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        return run(peer, [folder / "program"], timeout=TIMEOUT,
                   env={"LD_LIBRARY_PATH": libraries, "ACC_DEVICE_TYPE": "nvidia"})
    output, counters = run_translated([pack.executable(peer)], offload, TIMEOUT)
    print(f"looplift: {describe(counters)}")
    check_counters({"expect": "device"}, counters)
    return output


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", default="native")
    parser.add_argument("--offload", choices=["always", "auto"], default="always")
    options = parser.parse_args()
    pack = Pack(Path(__file__).parent, [], options.arch)
    pack.build()
    peers = [*pack.programs, *(["openacc"] if (pack.root / "openacc").exists() else [])]
    cells = {}
    for peer in peers:
        try:
            for line in run_peer(pack, peer, options.offload).splitlines():
                name, time, verdict = line.split()
                cells[peer, name] = time if verdict == "right" else "WRONG"
        except Failure as failure:
            print(f"FAIL {peer}: {failure}")
    print(f"{'ms':20}" + "".join(f"{peer:>10}" for peer in peers))
    for name, title in TITLES.items():
        print(f"{title:20}" + "".join(f"{cells.get((peer, name), '-'):>10}" for peer in peers))
    return 0 if len(cells) == len(peers) * len(TITLES) and "WRONG" not in cells.values() else 1


if __name__ == "__main__":
    sys.exit(main())
