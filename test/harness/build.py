"""Builds a program as it is written, or through looplift."""

import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from .program import Command, Program, run
from .remarks import EXPLAIN, Placement, run_translator

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
BUILT = (".o", ".so")


def compiler_for(files: Sequence[str]) -> str:
    """What is built here keeps its source's name, as in `main.c.o`."""
    return "cc" if all(".c" in Path(file).suffixes for file in files) else "c++"


def linker_of(program: Program) -> str:
    return compiler_for(program.sources + program.untranslated)


def cuda_toolkit() -> Path:
    return Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]


@cache
def mpi_flags(compiler: str, step: str) -> list[str]:
    return shlex.split(run("Open MPI", [f"mpi{compiler}", f"--showme:{step}"]))


def lacks_mpi(program: Program) -> bool:
    return "mpi" in program.wanted and not all(map(shutil.which, ("mpicc", "mpic++", "mpirun")))


def machine_flags(program: Program) -> list[str]:
    """Where this machine keeps the headers that it needs. A pack cannot hold these."""
    mpi = mpi_flags(linker_of(program), "compile") if "mpi" in program.wanted else []
    cuda = [f"-I{cuda_toolkit() / 'include'}"] if "cuda" in program.wanted else []
    return [*mpi, *cuda]


def compile_flags(program: Program) -> list[str]:
    return [*program.flags, *machine_flags(program)]


def libraries_of(program: Program) -> list[str]:
    mpi = mpi_flags(linker_of(program), "link") if "mpi" in program.wanted else []
    return [*program.libraries, *mpi]


def compile_untranslated(program: Program, source: str, folder: Path) -> Path:
    name = Path(source).name
    is_shared = name.startswith("foreign-shared")
    kind, suffix = (["-shared", "-fPIC"], ".so") if is_shared else (["-c"], ".o")
    output = folder / (name + suffix)
    run(f"compiling {source}",
        [compiler_for([source]), *compile_flags(program), *kind, source, "-o", output],
        program.folder)
    return output


def with_foreign_built(program: Program, folder: Path) -> Program:
    """The same program with its untranslated files compiled, so that its builds share them."""
    return replace(program, untranslated=[
        file if file.endswith(BUILT) else str(compile_untranslated(program, file, folder))
        for file in program.untranslated])


def build_arguments(program: Program, output: Path) -> Command:
    foreign = with_foreign_built(program, output.parent).untranslated
    return [*compile_flags(program), *program.sources, *foreign, *libraries_of(program), "-lm",
            "-o", output]


def host_only(flags: Sequence[str]) -> list[str]:
    """Where GCC has offload compilers, it would otherwise run them on `omp target` and OpenACC."""
    return ["-foffload=disable"] if {"-fopenmp", "-fopenacc"} & set(flags) else []


def build_original(program: Program, output: Path) -> Path:
    compiler = linker_of(program)
    run(f"{compiler} build",
        [compiler, *host_only(program.flags), *build_arguments(program, output)], program.folder)
    return output


def driver_for(program: Program, bin_dir: Path, device: str = "emulated") -> Command:
    return [bin_dir / f"looplift-{linker_of(program)}", f"--looplift-device={device}",
            *([f"--looplift-arch={program.wanted['arch']}"] if "arch" in program.wanted else []),
            *([] if program.transitions else ["--looplift-no-transitions"])]


def run_driver(program: Program, bin_dir: Path, output: Path, device: str,
               flags: Sequence[str]) -> list[Placement]:
    command = [*driver_for(program, bin_dir, device), *flags, *build_arguments(program, output)]
    return run_translator(f"{Path(command[0]).name} build", command, program.folder,
                          program.untranslatable)


def build_explained(program: Program, bin_dir: Path, output: Path, device: str) -> list[Placement]:
    return run_driver(program, bin_dir, output, device, [EXPLAIN])


def build_translated(program: Program, bin_dir: Path, output: Path, device: str = "emulated",
                     flags: Sequence[str] = ()) -> Path:
    run_driver(program, bin_dir, output, device, flags)
    return output
