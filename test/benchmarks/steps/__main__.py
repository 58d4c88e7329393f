"""Times these steps beside a peer, and checks that no array moves in them."""

import argparse
import sys
from pathlib import Path

from harness.program import Counters, Failure, during, exit_with, launches, run, run_translated

SIDES = {"blas": 4096, "lapack": 2048, "fftw": 4096, "algorithms": 4096}
SMALL_SIDE = 192
# The scalars that the host reads, and LAPACK's verdicts.
MOST_BYTES_IN_STEP = 256
TOLERANCE = 1e-9


def moved(counters: Counters) -> int:
    return counters["bytes_to_device"] + counters["bytes_to_host"]


def steady_bytes(command: list[str | Path]) -> float:
    """For each step. Under `auto`, what moves at first depends on when the device is ready."""
    few, more = (run_translated([*command, str(steps)])[1] for steps in (10, 20))
    if more["host_fallbacks"] or launches(more) <= launches(few):
        raise Failure("a step does not run on the device")
    return (moved(more) - moved(few)) / 10


def compare(translated: Path, peer: Path, library: str, small: bool) -> None:
    arguments = [library, str(SMALL_SIDE if small else SIDES[library])]
    steps = "10" if small else "400"
    offload = "always" if small else "auto"
    output, counters = run_translated([translated, *arguments, steps], offload)
    time, *state = map(float, output.split())
    peer_time, *expected = map(float, run("the peer", [peer, *arguments, steps]).split())
    bound = TOLERANCE * max(map(abs, expected))
    if not all(abs(ours - theirs) < bound for ours, theirs in zip(state, expected, strict=True)):
        raise Failure("the results differ")
    in_step = steady_bytes([translated, *arguments])
    print(f"{library:12}{time:8.3f} ms{peer_time:8.3f} ms{time / peer_time:6.2f} times"
          f"{in_step:6.0f} B a step{moved(counters) / 2**20:8.0f} MiB in all", flush=True)
    if in_step > MOST_BYTES_IN_STEP:
        raise Failure("an array moves in every step")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("translated", type=Path)
    parser.add_argument("peer", type=Path)
    parser.add_argument("--small", action="store_true", help="tiny sizes, for the checks alone")
    options = parser.parse_args(arguments)
    for library in SIDES:
        with during(library):
            compare(options.translated.resolve(), options.peer.resolve(), library, options.small)
    return 0


if __name__ == "__main__":
    exit_with(lambda: main(sys.argv[1:]))
