"""Packs the benchmarks and their peers."""

import shutil
from pathlib import Path

from harness.pack import pack
from harness.program import Program, build, run

FOLDER = Path(__file__).resolve().parent
OFFLOAD = ["-O3", "-fopenacc", "-foffload=nvptx-none", "-foffload-options=nvptx-none=-misa=sm_80",
           "-fcf-protection=none", "-fno-stack-protector", "-no-pie"]


def pack_openacc(target: Path) -> None:
    """Builds here, and takes GCC's libraries along: the GPU machine has no offload compiler."""
    target.mkdir()
    build(Program("openacc", str(FOLDER), ["main.c", "openacc.c"], OFFLOAD), ["gcc"],
          target / "program")
    for library in ("libgomp.so.1", "libgomp-plugin-nvptx.so.1"):
        shutil.copy(run("gcc", ["gcc", f"-print-file-name={library}"]).strip(), target)


def pack_benchmarks(bin_dir: Path, output: Path, openacc: bool) -> bool:
    programs = [Program("looplift", str(FOLDER), ["main.c", "loops.c"], ["-O2"]),
                Program("by-hand", str(FOLDER), [], ["-O2"], ["main.c", "by_hand.cu"])]
    translated = pack(programs, bin_dir, output, FOLDER / "run_packed.py")
    if openacc:
        pack_openacc(output / "openacc")
    return translated


def pack_library_benchmarks(bin_dir: Path, output: Path) -> bool:
    folder = FOLDER / "library"
    programs = [Program("looplift", str(folder), ["main.c", "loops.c"], ["-O2"]),
                Program("by-hand", str(folder), [], ["-O2"], ["main.c", "by_hand.cu"],
                        ["-lcusparse"])]
    return pack(programs, bin_dir, output, folder / "run_packed.py")


def pack_bandwidth_benchmarks(bin_dir: Path, output: Path) -> bool:
    folder = FOLDER / "bandwidth"
    program = Program("looplift", str(folder), ["loops.cpp"], ["-O3", "-fopenmp"])
    return pack([program], bin_dir, output, folder / "run_packed.py")
