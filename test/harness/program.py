"""A program under test, and the checks on one run of it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn

Command = Sequence[str | Path]
Counters = dict[str, int]

# These change how cuBLAS rounds.
PRECISION_VARIABLES = ("CUBLAS_", "NVIDIA_TF32_OVERRIDE")


class Failure(Exception):
    """A test failed. The first line of the message says how."""


@dataclass
class Program:
    name: str
    # Sources and include flags are relative to this folder.
    folder: str
    sources: list[str]
    flags: list[str] = field(default_factory=list)
    # C, C++ or CUDA files that are linked in without being translated.
    untranslated: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    # The comments at the top of a case, such as {"expect": "device"}.
    wanted: dict[str, str] = field(default_factory=dict)

    def linker(self) -> str:
        return compiler_for(self.sources + self.untranslated)


def exit_with(action: Callable[[], int]) -> NoReturn:
    """Ends a command with the action's status, or with the message of its failure."""
    try:
        sys.exit(action())
    except Failure as failure:
        sys.exit(f"FAIL: {failure}")


def environment(settings: dict[str, str]) -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.startswith(PRECISION_VARIABLES)} | settings


def run(what: str, command: Command, cwd: str | Path | None = None, timeout: float = 600,
        env: dict[str, str] | None = None) -> str:
    """Returns the standard output of a command that must succeed."""
    try:
        done = subprocess.run(command, cwd=cwd, env=environment(env or {}), capture_output=True,
                              text=True, errors="replace", timeout=timeout, check=False)
    except subprocess.TimeoutExpired as error:
        raise Failure(f"{what} took over {timeout:g} s") from error
    except OSError as error:
        raise Failure(f"{what}: {error}") from error
    if done.returncode:
        lines = (done.stderr.strip() or done.stdout.strip() or "no message").splitlines()
        cause = next((line for line in lines if "error" in line.lower()), lines[0])
        raise Failure("\n".join([f"{what} exited {done.returncode}: {cause}", *lines[:40]]))
    return done.stdout


@contextmanager
def recording_counters(offload: str = "always") -> Iterator[tuple[dict[str, str], Counters]]:
    """Gives the variables for a translated program, and counters that are filled on leaving."""
    counters: Counters = {}
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder, "stats.json")
        # The test programs leave their arrays for the system to free.
        yield {"LOOPLIFT_OFFLOAD": offload, "LOOPLIFT_STATS": str(stats),
               "ASAN_OPTIONS": "detect_leaks=0"}, counters
        if stats.exists():
            counters.update(json.loads(stats.read_text()))


def run_translated(command: Command, offload: str = "always", timeout: float = 600,
                   env: dict[str, str] | None = None) -> tuple[str, Counters]:
    """Returns a translated program's output and its LOOPLIFT_STATS, if it wrote any."""
    with tempfile.TemporaryDirectory() as work, recording_counters(offload) as (settings, counters):
        output = run("run", command, work, timeout, settings | (env or {}))
    return output, counters


def compiler_for(sources: Sequence[str]) -> str:
    return "cc" if all(source.endswith(".c") for source in sources) else "c++"


def build(program: Program, compiler: Command, output: Path) -> Path:
    objects = [f"{output}.{Path(source).name}.o" for source in program.untranslated]
    for source, target in zip(program.untranslated, objects, strict=True):
        run(f"compiling {source}",
            [compiler_for([source]), *program.flags, "-c", source, "-o", target], program.folder)
    run(f"{Path(compiler[0]).name} build",
        [*compiler, *program.flags, *program.sources, *objects, *program.libraries, "-lm", "-o",
         output], program.folder)
    return output


def build_original(program: Program, output: Path) -> Path:
    # Where GCC has offload compilers, it would otherwise run them on `omp target` and OpenACC.
    directives = {"-fopenmp", "-fopenacc"} & set(program.flags)
    host_only = ["-foffload=disable"] if directives else []
    return build(program, [program.linker(), *host_only], output)


def build_translated(program: Program, bin_dir: Path, output: Path, device: str = "emulated",
                     flags: Sequence[str] = ()) -> Path:
    driver = bin_dir / f"looplift-{program.linker()}"
    return build(program, [driver, f"--looplift-device={device}", *flags], output)


def translated_files(source: Path) -> tuple[Path, Path]:
    """The kernels and the host code that `translate` writes beside a source."""
    host_suffix = ".c" if source.suffix == ".c" else ".cpp"
    return source.with_suffix(".lifted.cu"), source.with_suffix(".lifted.host" + host_suffix)


def translate(program: Program, bin_dir: Path) -> None:
    for source in program.sources:
        kernels, _ = translated_files(Path(source))
        run("translation", [bin_dir / "looplift", source, "-o", kernels, "--", *program.flags],
            program.folder)


def check_output(actual: str, expected: str) -> None:
    for got, wanted in zip_longest(actual.splitlines(True), expected.splitlines(True)):
        if got != wanted:
            raise Failure(f"WRONG RESULT: {got!r}, expected {wanted!r}")


def launches(counters: Counters) -> int:
    return counters.get("kernels", 0) + counters.get("library_calls", 0)


def check_counters(wanted: dict[str, str], counters: Counters) -> None:
    expect = wanted.get("expect")
    if expect not in ("any", "host", "device", "blas"):
        raise Failure(f"'// expect:' must be any, host, device or blas, not {expect}")
    if expect in ("device", "blas") and not launches(counters):
        raise Failure("nothing ran on the device")
    if expect == "host" and launches(counters):
        raise Failure(f"{launches(counters)} launches, where none were expected")
    measured = {
        "kernels": counters.get("kernels", 0),
        "library-calls": counters.get("library_calls", 0),
        "host-fallbacks": counters.get("host_fallbacks", 0),
        "bytes-moved": counters.get("bytes_to_device", 0) + counters.get("bytes_to_host", 0),
    }
    implied = {"min-library-calls": "1"} if expect == "blas" else {}
    for key, limit in (implied | wanted).items():
        side, _, name = key.partition("-")
        if side not in ("min", "max"):
            continue
        if name not in measured:
            raise Failure(f"'// {key}:' names no counter")
        if measured[name] < int(limit) if side == "min" else measured[name] > int(limit):
            raise Failure(f"{name} is {measured[name]}, but {key} is {limit}")


def describe(counters: Counters) -> str:
    return "{:6} kernels {:4} calls {:3} fallbacks {:10} B up {:10} B down".format(
        *(counters.get(key, 0) for key in
          ("kernels", "library_calls", "host_fallbacks", "bytes_to_device", "bytes_to_host")))
