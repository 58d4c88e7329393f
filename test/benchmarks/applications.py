#!/usr/bin/env python3
"""Runs programs that you have built beside their peers, checks their results, and writes a table.

test/README.md has the format of the list.
"""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import time
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PEERS = ("looplift", "cuda", "openmp")


class Failure(Exception):
    pass


@dataclass
class Build:
    """One peer's build of a program, and how to read its output."""

    command: list[str]
    directory: Path
    time: str = ""
    unit: float = 1
    results: str = ""
    tolerance: float = 1e-6
    expect: str = ""


@dataclass
class Run:
    """A time is None if it is not known."""

    own_time: float | None = None
    to_exit: float | None = None
    results: list[float] = field(default_factory=list)
    fault: str = ""
    is_stopped: bool = False


def read_build(program: dict[str, Any], peer: str, folder: Path) -> Build:
    settings = {key: value for key, value in program.items() if key not in (*PEERS, "name")}
    settings |= program[peer] if isinstance(program[peer], dict) else {"command": program[peer]}
    if not isinstance(settings["command"], list):
        raise TypeError("a command is a list of words")
    words = settings["command"] + settings.pop("arguments", [])
    settings["command"] = [str(word) for word in words]
    settings["directory"] = folder / settings.get("directory", "")
    build = Build(**settings)
    if re.compile(build.time).groups != bool(build.time):
        raise ValueError("'time' needs one group")
    re.compile(build.expect)
    if not re.compile(build.results).groups and (build.results or not build.expect):
        raise ValueError("nothing checks it: give 'expect', or 'results' with a group")
    return build


def read_list(path: Path) -> dict[str, dict[str, Build]]:
    place = str(path)
    programs = {}
    try:
        for program in tomllib.loads(path.read_text(encoding="utf-8-sig"))["program"]:
            place = f"{path}: {program['name']}"
            if program["name"] in programs or "looplift" not in program:
                raise ValueError("it needs a name of its own, and a command for looplift")
            programs[program["name"]] = {peer: read_build(program, peer, path.resolve().parent)
                                         for peer in PEERS if peer in program}
    except KeyError as error:
        raise Failure(f"{place}: {error} is missing") from error
    except (OSError, ValueError, TypeError, re.error) as error:
        raise Failure(f"{place}: {error}") from error
    return programs


def numbers(pattern: str, output: str) -> list[float]:
    found = [float(group) for match in re.finditer(pattern, output, re.MULTILINE)
             for group in match.groups()]
    if not found:
        raise ValueError(f"it prints nothing like {pattern}")
    return found


def run_once(build: Build, limit: float) -> Run:
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith("LOOPLIFT_")}
    start = time.perf_counter()
    try:
        output = subprocess.run(build.command, cwd=build.directory, env=environment, timeout=limit,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, errors="replace", check=True).stdout
        to_exit = time.perf_counter() - start
        if not re.search(build.expect, output, re.MULTILINE):
            raise ValueError(f"it prints nothing like {build.expect}")
        return Run(numbers(build.time, output)[-1] * build.unit if build.time else to_exit, to_exit,
                   numbers(build.results, output) if build.results else [])
    except subprocess.TimeoutExpired:
        return Run(is_stopped=True)
    except subprocess.CalledProcessError as error:
        return Run(fault=f"status {error.returncode}")
    except (OSError, ValueError, TypeError) as error:
        return Run(fault=str(error))


def agree(left: list[float], right: list[float], tolerance: float) -> bool:
    return len(left) == len(right) and all(
        math.isclose(a, b, rel_tol=tolerance) for a, b in zip(left, right, strict=True))


def measure(build: Build, count: int, limit: float) -> Run:
    runs: list[Run] = []
    for _ in range(count):
        runs.append(run_once(build, limit))
        if runs[-1].to_exit is None:
            return runs[-1]
        if not agree(runs[0].results, runs[-1].results, build.tolerance):
            return Run(fault="its results change from run to run")
    return Run(statistics.median(run.own_time or 0 for run in runs),
               statistics.median(run.to_exit or 0 for run in runs), runs[0].results)


def verdict(builds: dict[str, Build], runs: dict[str, Run]) -> str:
    """Starts with "Right" or else says what is amiss."""
    for peer, run in runs.items():
        if run.fault:
            return f"Failed, {peer}: {run.fault}"
    own = runs["looplift"]
    compared = [peer for peer, run in runs.items()
                if peer != "looplift" and run.results and own.results]
    for peer in compared:
        if not agree(own.results, runs[peer].results, builds[peer].tolerance):
            return f"Differs from {peer}"
    if compared:
        return "Right, as " + " and ".join(compared)
    return "Right, by its own check" if builds["looplift"].expect and own.to_exit else "Unchecked"


def ratio(left: float | None, right: float | None) -> float | None:
    return left / right if left and right else None


def table(rows: dict[str, tuple[dict[str, Run], str]], limit: float) -> str:
    def figure(value: float | None, run: Run | None = None) -> str:
        return f"over {limit:g}" if run and run.is_stopped else f"{value:.3g}" if value else ""

    lines = [["Program", "Own timer: looplift", "CUDA", "Ratio", "Start to exit: looplift",
              "OpenMP", "Ratio", "Results"]]
    ratios: list[list[float]] = [[], []]
    for name, (runs, outcome) in rows.items():
        own, cuda, openmp = (runs.get(peer, Run()) for peer in PEERS)
        cells = [name]
        for column, (left, right, peer) in enumerate([(own.own_time, cuda.own_time, cuda),
                                                      (own.to_exit, openmp.to_exit, openmp)]):
            quotient = ratio(left, right) if outcome.startswith("Right") else None
            cells += [figure(left, own), figure(right, peer), figure(quotient)]
            ratios[column] += [quotient] if quotient else []
        lines.append([*cells, outcome])
    means = [figure(statistics.geometric_mean(each)) if each else "" for each in ratios]
    lines.append(["Geometric mean", "", "", means[0], "", "", means[1], ""])
    text = ["| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines]
    return "\n".join([text[0], "|---" + "|--:" * 6 + "|---|", *text[1:], ""])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path)
    parser.add_argument("names", nargs="*", help="only programs whose names hold one of these")
    parser.add_argument("-o", "--output", type=Path, help="also write the table there")
    parser.add_argument("--runs", type=int, default=1, help="take the median of so many")
    parser.add_argument("--limit", type=float, default=600, help="seconds after which a run stops")
    options = parser.parse_intermixed_args()
    try:
        programs = {name: builds for name, builds in read_list(options.list).items()
                    if any(part in name for part in options.names or [""])}
        if not programs or options.runs < 1:
            raise Failure("there is nothing to run")
        rows = {}
        for name, builds in programs.items():
            runs = {peer: measure(build, options.runs, options.limit)
                    for peer, build in builds.items()}
            rows[name] = runs, verdict(builds, runs)
            print(f"{name}: {rows[name][1]}", file=sys.stderr)
        print(table(rows, options.limit), end="")
        if options.output:
            options.output.write_text(table(rows, options.limit), encoding="utf-8")
    except (Failure, OSError) as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 2
    return 0 if all(outcome.startswith("Right") for _, outcome in rows.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
