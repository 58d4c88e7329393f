"""Times products written as loops beside the libraries called by hand, and compares results."""

from pathlib import Path

from harness.packed import Pack
from harness.program import check_counters, describe, exit_with, run, run_translated

TIMEOUT = 60


def agree(tolerance: str, actual: str, expected: str) -> bool:
    pairs = [(float(a), float(b)) for a, b in zip(actual.split(), expected.split(), strict=True)]
    bound = float(tolerance) * max(abs(b) for _, b in pairs)
    return all(abs(a - b) <= bound for a, b in pairs)


def compare(lifted: Path, by_hand: Path) -> bool:
    output, counters = run_translated([lifted], timeout=TIMEOUT)
    peer = run("by-hand", [by_hand], timeout=TIMEOUT)
    print(f"looplift: {describe(counters)}\n{'ms':40}{'looplift':>10}{'by hand':>10}{'speed':>8}")
    right = True
    for ours, theirs in zip(output.splitlines(), peer.splitlines(), strict=True):
        name, time, tolerance, samples = ours.split("|")
        _, peer_time, _, expected = theirs.split("|")
        same = agree(tolerance, samples, expected)
        right &= same
        print(f"{name:40}{time:>10}{peer_time:>10}{float(peer_time) / float(time):8.0%}"
              f"{'' if same else '  WRONG'}")
    check_counters({"expect": "blas", "max-host-fallbacks": "0"}, counters)
    return right


def main() -> int:
    pack = Pack(Path(__file__).parent, [])
    pack.build()
    return 0 if compare(pack.executable("looplift"), pack.executable("by-hand")) else 1


if __name__ == "__main__":
    exit_with(main)
