"""A program under test, and the checks on one run of it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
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
    # C, C++ or CUDA files that are linked in without being translated. One that is named
    # foreign-shared* becomes a shared library.
    untranslated: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    # The comments at the top of a case, such as {"expect": "device"}.
    wanted: dict[str, str] = field(default_factory=dict)
    transitions: bool = True
    # For a file of many programs: the argument that picks each, and the variables to run it with.
    members: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def untranslatable(self) -> list[str]:
        """The sources that Clang rejects."""
        return self.wanted.get("untranslatable", "").split()


def exit_with(action: Callable[[], int]) -> NoReturn:
    """Ends a command with the action's status, or with the message of its failure."""
    try:
        sys.exit(action())
    except Failure as failure:
        sys.exit(f"FAIL: {failure}")


def environment(settings: dict[str, str]) -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.startswith(PRECISION_VARIABLES)} | settings


def execute(what: str, command: Command, cwd: str | Path | None = None, timeout: float = 600,
            env: dict[str, str] | None = None, may_refuse: bool = False) -> tuple[str, str]:
    """Returns the standard output and standard error of a command that must succeed, or else may
    refuse its input with status 1."""
    try:
        # In a group of its own, so that a hang leaves no child or rank behind.
        process = subprocess.Popen(command, cwd=cwd, env=environment(env or {}), text=True,
                                   errors="replace", stdin=subprocess.DEVNULL,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   start_new_session=True)
    except OSError as error:
        raise Failure(f"{what}: {error}") from error
    with process:
        try:
            output, messages = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as error:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise Failure(f"{what} took over {timeout:g} s") from error
    if process.returncode and not (may_refuse and process.returncode == 1):
        lines = (messages.strip() or output.strip() or "no message").splitlines()
        cause = next((line for line in lines if "error" in line.lower()), lines[0])
        raise Failure("\n".join([f"{what} exited {process.returncode}: {cause}", *lines[:40]]))
    return output, messages


def run(what: str, command: Command, cwd: str | Path | None = None, timeout: float = 600,
        env: dict[str, str] | None = None) -> str:
    return execute(what, command, cwd, timeout, env)[0]


@contextmanager
def during(circumstance: str) -> Iterator[None]:
    """Starts the message of a failure with its circumstance, if that is not empty."""
    try:
        yield
    except Failure as failure:
        if not circumstance:
            raise
        raise Failure(f"{circumstance}: {failure}") from failure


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
