"""Holds each case's loops against GROUP/loops.txt, so that none slips back to the host unseen."""

import os
from pathlib import Path

from .program import Failure, Program
from .remarks import Placement

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
HEADING = "# Where each case's loops go, by line. `test/run.py cases --pin` writes this."
NO_LOOPS = "none"


def needs_pin(program: Program) -> bool:
    return Path(program.folder).is_relative_to(PROGRAMS)


def pin_file(program: Program) -> Path:
    return (PROGRAMS / program.name).with_name("loops.txt")


def case_name(program: Program) -> str:
    return Path(program.name).name


def read_pins(file: Path) -> dict[str, list[str]]:
    lines = file.read_text().splitlines() if file.exists() else []
    pins = (line.partition(": ") for line in lines if line and not line.startswith("#"))
    return {case: loops.split(", ") for case, _, loops in pins}


def spell(program: Program, placements: list[Placement]) -> list[str]:
    loops = []
    for placement in placements:
        # Only the machine's headers have absolute names, and their lines differ between machines.
        if not os.path.isabs(placement.file):
            file = "" if [placement.file] == program.sources else f"{placement.file}:"
            where = placement.name if placement.is_lifted else f"host({placement.name})"
            loops.append(f"{file}{placement.line} {where}")
    return loops or [NO_LOOPS]


def check_pin(program: Program, placements: list[Placement]) -> None:
    if not needs_pin(program):
        return
    case = Path(program.folder)
    if case == pin_file(program).parent:
        case /= program.sources[0]
    command = f"`test/run.py cases --pin {case.relative_to(PROGRAMS.parent.parent)}`"
    pinned, found = read_pins(pin_file(program)).get(case_name(program)), spell(program, placements)
    if pinned is None:
        raise Failure(f"its loops are not pinned; run {command}")
    changes = [*(f"lost {loop}" for loop in pinned if loop not in [*found, NO_LOOPS]),
               *(f"gained {loop}" for loop in found if loop not in [*pinned, NO_LOOPS])]
    if changes:
        raise Failure(f"its loops moved: {', '.join(changes)}; if that is right, run {command}")


def write_pin(program: Program, placements: list[Placement]) -> None:
    """Also drops the lines of cases that are gone."""
    file = pin_file(program)
    pins = read_pins(file) | {case_name(program): spell(program, placements)}
    cases = {entry.stem for entry in file.parent.iterdir()}
    lines = [f"{case}: {', '.join(loops)}" for case, loops in sorted(pins.items()) if case in cases]
    file.write_text("\n".join([HEADING, *lines, ""]))
