"""Translates a program, and builds nothing."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from .build import machine_flags
from .program import Program
from .remarks import Placement, run_translator

HEADER_SUFFIXES = (".h", ".hpp", ".cuh", ".inc")


def translated_files(source: Path) -> tuple[Path, Path]:
    """The kernels and the host code that `translate` writes beside a source."""
    host_suffix = ".c" if source.suffix == ".c" else ".cpp"
    return source.with_suffix(".lifted.cu"), source.with_suffix(".lifted.host" + host_suffix)


def copy_program(program: Program, target: Path) -> Program:
    """Copies a program's sources, and every header in its folder."""
    folder = Path(program.folder)
    headers = [f.relative_to(folder) for f in folder.rglob("*") if f.suffix in HEADER_SUFFIXES]
    for file in [*map(Path, program.sources + program.untranslated), *headers]:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / file, target / file)
    # The drivers compile a file that Clang rejects as it is written.
    rejected = program.untranslatable
    return replace(program, folder=str(target),
                   sources=[source for source in program.sources if source not in rejected],
                   untranslated=[*rejected, *program.untranslated])


def run_looplift(program: Program, bin_dir: Path, source: str,
                 options: list[str]) -> list[Placement]:
    # Only the user's headers are copied into a host file, and these must not travel in a pack.
    headers = ["-isystem" + flag[2:] for flag in machine_flags(program) if flag.startswith("-I")]
    return run_translator(
        "translation", [bin_dir / "looplift", source, *options, "--", *program.flags, *headers],
        program.folder)


def explain(program: Program, bin_dir: Path) -> list[Placement]:
    """Writes no file, so it needs no copy."""
    return sorted({placement for source in program.sources if source not in program.untranslatable
                   for placement in run_looplift(program, bin_dir, source,
                                                 ["--explain=json", "--links-later"])})


def translate(copy: Program, bin_dir: Path) -> list[bytes]:
    """Returns the text of the host files."""
    options = [] if copy.transitions else ["--no-transitions"]
    hosts = []
    for source in copy.sources:
        kernels, host = translated_files(Path(source))
        run_looplift(copy, bin_dir, source, [*options, "-o", str(kernels)])
        hosts.append(Path(copy.folder, host).read_bytes())
    return hosts


def has_transitions(program: Program, bin_dir: Path) -> bool:
    with tempfile.TemporaryDirectory() as work:
        copy = copy_program(replace(program, untranslated=[]), Path(work))
        return translate(copy, bin_dir) != translate(replace(copy, transitions=False), bin_dir)
