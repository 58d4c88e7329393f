"""Translates programs into a folder that a GPU machine with no Clang can build and run."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

from .program import Failure, Program, translate

HARNESS = Path(__file__).resolve().parent
RUNTIME = HARNESS.parent.parent / "runtime"
HEADER_SUFFIXES = (".h", ".hpp", ".cuh", ".inc")
MANIFEST = "programs.json"


def copy_program(program: Program, target: Path) -> Program:
    """Copies a program's sources, and every header in its folder."""
    folder = Path(program.folder)
    headers = [f.relative_to(folder) for f in folder.rglob("*") if f.suffix in HEADER_SUFFIXES]
    for file in [*map(Path, program.sources + program.untranslated), *headers]:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / file, target / file)
    return replace(program, folder=str(target))


def start_pack(output: Path, runner: Path) -> None:
    """Writes a folder with no programs yet, and `runner` as its run.py."""
    if (output / MANIFEST).exists():
        shutil.rmtree(output)
    elif output.exists() and any(output.iterdir()):
        raise Failure(f"{output} is neither empty nor an earlier pack")
    shutil.copytree(HARNESS, output / "harness", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copyfile(runner, output / "run.py")
    (output / MANIFEST).write_text("[]")


def pack(programs: list[Program], bin_dir: Path, output: Path, runner: Path) -> bool:
    """Returns whether everything translated."""
    start_pack(output, runner)
    shutil.copytree(RUNTIME, output / "runtime")

    def add(program: Program) -> dict[str, object]:
        folder = Path("programs", program.name)
        error = ""
        try:
            translate(copy_program(program, output / folder), bin_dir)
        except Failure as failure:
            error = str(failure)
            print(f"FAIL {program.name}: {error.splitlines()[0]}", flush=True)
        return {"program": asdict(replace(program, folder=str(folder))), "error": error}

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        entries = list(pool.map(add, programs))
    (output / MANIFEST).write_text(json.dumps(entries, indent=1))
    print(f"Packed {len(entries)} programs. On the GPU machine: python3 {output / 'run.py'}")
    return not any(entry["error"] for entry in entries)
