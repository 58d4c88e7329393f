"""Packs the benchmarks for a GPU machine."""

import shutil
from pathlib import Path

from harness.pack import pack, start_pack
from harness.program import Program

from .programs import Target, build_programs

FOLDER = Path(__file__).resolve().parent


def pack_suite(peers: list[str], target: Target, output: Path) -> None:
    """The programs are built here, since the GPU machine may lack their compilers."""
    start_pack(output, FOLDER / "run_packed.py")
    (output / FOLDER.name).mkdir()
    for module in FOLDER.glob("*.py"):
        shutil.copy(module, output / FOLDER.name)
    build_programs(peers, target, output / "programs")
    print(f"Packed {', '.join(peers)}. On the GPU machine: python3 {output / 'run.py'} -o FOLDER")


def pack_library(bin_dir: Path, output: Path) -> bool:
    folder = FOLDER / "library"
    programs = [Program("looplift", str(folder), ["main.c", "loops.c"], ["-O2"]),
                Program("by-hand", str(folder), [], ["-O2"], ["main.c", "by_hand.cu"],
                        ["-lcusparse"])]
    return pack(programs, bin_dir, output, folder / "run_packed.py")
