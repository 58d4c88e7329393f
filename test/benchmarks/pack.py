"""Builds the benchmarks' programs, or packs them for a GPU machine."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from harness.pack import pack
from harness.program import Failure, Program, build_original, build_translated, run

FOLDER = Path(__file__).resolve().parent
SUITE = FOLDER / "suite"
FLAGS = ["-std=c++17", "-O3", "-fopenmp"]
OFFLOAD = ["-O3", "-fopenacc", "-foffload=nvptx-none", "-foffload-options=nvptx-none=-misa=sm_80",
           "-foffload-options=-lm", "-fcf-protection=none", "-fno-stack-protector", "-no-pie"]
CHECKER = ["main.cpp", "reference.cpp"]
ON_HOST = ["loops.cpp", "timing.cpp", "memory_host.cpp"]
PROGRAMS = {program.name: program for program in [
    Program("looplift", str(SUITE), ON_HOST, FLAGS, CHECKER, require_offload=True),
    Program("cuda", str(SUITE), [], FLAGS,
            ["by_hand.cu", "memory_cuda.cu", "timing.cpp", *CHECKER]),
    Program("openmp", str(SUITE), [], [*FLAGS, "-march=native"], ON_HOST + CHECKER)]}


def build_without_gpu(peer: str, bin_dir: Path, folder: Path) -> Path:
    """Only the results count there, so the build is a quick one."""
    if peer not in ("looplift", "openmp"):
        raise Failure("it needs a GPU")
    program = replace(PROGRAMS[peer], flags=[*FLAGS, "-O0"])
    if peer == "looplift":
        return build_translated(program, bin_dir, folder / peer)
    return build_original(program, folder / peer)


def build_openacc(target: Path) -> None:
    """Takes GCC's libraries along: the GPU machine may have no offload compiler."""
    target.mkdir()
    with tempfile.TemporaryDirectory() as work:
        # GCC offloads for one of -fopenmp and -fopenacc at a time.
        run("g++", ["g++", *FLAGS, "-foffload=disable", "-c", *(SUITE / f for f in CHECKER)], work)
        run("g++ with OpenACC, which needs gcc-offload-nvptx,",
            ["g++", *OFFLOAD, "loops.cpp", "timing.cpp", "memory_openacc.cpp",
             *Path(work).glob("*.o"), "-o", target / "program"], SUITE)
    for library in ("libgomp.so.1", "libgomp-plugin-nvptx.so.1"):
        shutil.copy(run("g++", ["g++", f"-print-file-name={library}"]).strip(), target)


def pack_suite(bin_dir: Path, output: Path, peers: list[str]) -> bool:
    programs = [PROGRAMS[peer] for peer in peers if peer in PROGRAMS]
    translated = pack(programs, bin_dir, output, FOLDER / "run_packed.py")
    (output / FOLDER.name).mkdir()
    for module in FOLDER.glob("*.py"):
        shutil.copy(module, output / FOLDER.name)
    if "openacc" in peers:
        build_openacc(output / "openacc")
    return translated


def pack_library(bin_dir: Path, output: Path) -> bool:
    folder = FOLDER / "library"
    programs = [Program("looplift", str(folder), ["main.c", "loops.c"], ["-O2"]),
                Program("by-hand", str(folder), [], ["-O2"], ["main.c", "by_hand.cu"],
                        ["-lcusparse"])]
    return pack(programs, bin_dir, output, folder / "run_packed.py")
