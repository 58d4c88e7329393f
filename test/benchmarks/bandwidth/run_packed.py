"""Times memory-bound loops on the device and on all cores, and compares their results."""

import sys
from pathlib import Path

from harness.packed import Pack
from harness.program import check_counters, run_translated

TIMEOUT = 120
CEILING = 3000  # GB/s of a copy on the H100.


def compare(program: Path) -> bool:
    output, counters = run_translated([program], timeout=TIMEOUT)
    on_host, _ = run_translated([program, "once"], "never", TIMEOUT)
    print(f"{'':28}{'ms':>8}{'GB/s':>8}{'share':>7}{'host ms':>9}")
    right = True
    for ours, theirs in zip(output.splitlines(), on_host.splitlines(), strict=True):
        name, time, size, checksum = ours.split("|")
        _, host_time, _, expected = theirs.split("|")
        same = abs(float(checksum) - float(expected)) <= 1e-3 * abs(float(expected))
        right &= same
        rate = float(size) / float(time) / 1e6
        print(f"{name:28}{time:>8}{rate:8.0f}{rate / CEILING:7.0%}{float(host_time):9.0f}"
              f"{'' if same else '  WRONG'}")
    check_counters({"expect": "device", "max-host-fallbacks": "0"}, counters)
    return right


if __name__ == "__main__":
    pack = Pack(Path(__file__).parent, [])
    pack.build()
    sys.exit(0 if compare(pack.executable("looplift")) else 1)
