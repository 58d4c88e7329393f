"""The programs in test/programs, checked against their builds by the system compiler."""

import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from .pack import RUNTIME, copy_program
from .packed import NVCC_FLAGS
from .program import (
    Failure,
    Program,
    build_original,
    build_translated,
    check_counters,
    check_output,
    describe,
    run,
    run_translated,
    translate,
    translated_files,
)

SUFFIXES = (".c", ".cpp")
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
MEMORY_LIMITS = (0, 64 << 10, 1 << 20)
SETTING = re.compile(r"^// (expect|flags|verify|m(?:in|ax)-[a-z-]+): (.+?)\s*$", re.MULTILINE)


def find_cases(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix in SUFFIXES else []
    if any((path / f"main{suffix}").exists() for suffix in SUFFIXES):
        return [path]
    return [case for child in sorted(path.iterdir()) for case in find_cases(child)]


def load(case: Path) -> Program:
    """In a folder, files named foreign* stand for libraries that looplift never sees."""
    files = [case] if case.is_file() else sorted(f for f in case.iterdir() if f.suffix in SUFFIXES)
    wanted = dict(SETTING.findall("\n".join(f.read_text(errors="replace") for f in files)))
    foreign = [f.name for f in files if case.is_dir() and f.name.startswith("foreign")]
    return Program(f"{case.parent.name}/{case.stem}", str(files[0].parent),
                   [f.name for f in files if f.name not in foreign],
                   ["-O1", "-pthread", *shlex.split(wanted.pop("flags", ""))],
                   untranslated=foreign, wanted=wanted)


def have_gpu() -> bool:
    return bool(shutil.which("nvidia-smi")) and subprocess.run(
        ["nvidia-smi", "-L"], capture_output=True, check=False).stdout.startswith(b"GPU")


def check_settings(lifted: Path, expected: str, differs: bool) -> None:
    """The answer holds when memory is short, and LOOPLIFT_VERIFY says what it should."""
    for limit in MEMORY_LIMITS:
        try:
            output, _ = run_translated([lifted], env={"LOOPLIFT_MEMORY_LIMIT": str(limit)})
            check_output(output, expected)
        except Failure as failure:
            raise Failure(f"with LOOPLIFT_MEMORY_LIMIT={limit}: {failure}") from failure
    output, _ = run_translated(["sh", "-c", 'exec "$0" 2>&1', lifted], env={"LOOPLIFT_VERIFY": "1"})
    reports = [line for line in output.splitlines() if line.startswith("looplift: ")]
    if bool(reports) != differs:
        raise Failure(f"with LOOPLIFT_VERIFY=1: {reports[0] if reports else 'no difference'}")


def check(program: Program, bin_dir: Path, device: str) -> str:
    with tempfile.TemporaryDirectory() as work:
        original = build_original(program, Path(work, "original"))
        lifted = build_translated(program, bin_dir, Path(work, "lifted"), device,
                                  SANITIZERS if device == "emulated" else [])
        actual, counters = run_translated([lifted])
        expected = run("original", [original], work)
        check_output(actual, expected)
        if device == "emulated":
            check_settings(lifted, expected, program.wanted.get("verify") == "differs")
    check_counters(program.wanted, counters)
    return describe(counters)


def check_nvcc(programs: list[Program], bin_dir: Path) -> None:
    """Compiles all the kernels as one file: nvcc spends most of its time on the headers."""
    include = re.compile(r"^#include .*$", re.MULTILINE)
    headers: list[str] = []
    parts: list[str] = []
    with tempfile.TemporaryDirectory() as work:
        for program in programs:
            copy = copy_program(program, Path(work, program.name))
            translate(copy, bin_dir)
            for source in copy.sources:
                kernels, _ = translated_files(Path(copy.folder, source))
                code = kernels.read_text(errors="replace")
                headers += include.findall(code)
                # Files that share an inline function have launchers of one name.
                code = code.replace('extern "C" ', "")
                parts.append(f'namespace file{len(parts)} {{\n#line 1 "{program.name}/'
                             f'{kernels.name}"\n{include.sub("", code)}\n}}')
        Path(work, "all.cu").write_text("\n".join([*dict.fromkeys(headers), *parts, ""]))
        run("nvcc", ["nvcc", *NVCC_FLAGS, "-arch=sm_90", "-I", RUNTIME / "include", "-c", "all.cu"],
            work)
