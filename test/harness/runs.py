"""Runs a built program under the runtime's settings, and checks what it prints and counts."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .program import (
    Command,
    Counters,
    Failure,
    Program,
    check_counters,
    check_output,
    during,
    execute,
)

Setting = dict[str, str]

EAGER = {"LOOPLIFT_MIRRORS": "eager"}
VERIFY = {"LOOPLIFT_VERIFY": "1"}
NOTE = "looplift: note: "
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
VARIABLES = {
    "OMP_NUM_THREADS": "4",
    # Ranks meet through shared memory. Open MPI spends most of a short run probing for more.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "sm,pt2pt,rdma",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # The programs leave their arrays for the system to free.
    "ASAN_OPTIONS": "detect_leaks=0",
}


def memory_limit(size: int) -> Setting:
    return {"LOOPLIFT_MEMORY_LIMIT": str(size)}


MEMORY_LIMITS = [memory_limit(size) for size in (0, 64 << 10, 1 << 20)]


def spell(setting: Setting) -> str:
    return " ".join(f"{name}={value}" for name, value in setting.items()) or "no variables"


@dataclass
class Outcome:
    output: str
    # The runtime's lines on stderr.
    messages: list[str]
    # One for each process that wrote statistics.
    counters: list[Counters]

    def check_guarded(self) -> None:
        if notes := [line for line in self.messages if line.startswith(NOTE)]:
            raise Failure(f"guards were off: {notes[0]}")

    def check_warning(self, text: str) -> None:
        if len(reports := self.reports()) != 1 or text not in reports[0]:
            raise Failure(f"expected one warning that says '{text}', not {reports}")

    def reports(self) -> list[str]:
        return [line for line in self.messages if not line.startswith(NOTE)]


def observe(command: Command, setting: Setting, timeout: float, what: str = "run") -> Outcome:
    with tempfile.TemporaryDirectory() as work:
        stats = Path(work, "stats.json")
        variables = VARIABLES | {"LOOPLIFT_OFFLOAD": "always", "LOOPLIFT_STATS": str(stats)}
        output, messages = execute(what, command, work, timeout, variables | setting)
        # A rank appends its number to the name.
        counters = [json.loads(file.read_text()) for file in sorted(stats.parent.glob("stats.*"))]
    return Outcome(output, [line for line in messages.splitlines()
                            if line.startswith("looplift: ")], counters)


def check_member(lifted: Path, original: Path, argument: str, setting: Setting,
                 timeout: float) -> Counters:
    """Compares one program of a file that holds many."""
    expected = observe([original, argument], {}, timeout, "original").output
    with during(f"with {spell(setting)}"):
        outcome = observe([lifted, argument], setting, timeout)
        check_output(outcome.output, expected)
        if setting != EAGER:
            outcome.check_guarded()
        if not outcome.counters:
            raise Failure("it wrote no statistics")
    return outcome.counters[0]


@dataclass
class Comparison:
    """Holds builds of one case against its original."""

    program: Program
    # None for a case that states its output.
    original: Path | None
    timeout: float
    # For every run of a translated build.
    variables: Setting = field(default_factory=dict)
    _expected: dict[int, str] = field(default_factory=dict)

    def rank_counts(self) -> list[int]:
        """Zero stands for a start without mpirun."""
        return [int(count) for count in self.program.wanted.get("ranks", "0").split()]

    def expected(self, ranks: int) -> str:
        if not self.original:
            return self.program.wanted["output"] + "\n"
        if ranks not in self._expected:
            command = self._command([self.original], ranks)
            self._expected[ranks] = observe(command, {}, self.timeout, "original").output
        return self._expected[ranks]

    def check_default(self, lifted: Path) -> Counters:
        """Checks output, guards and counters, and returns the counters of the first rank."""
        for ranks in self.rank_counts():
            outcome = self.check_guarded(lifted, ranks)
            if ranks and len(outcome.counters) != ranks:
                raise Failure(f"{len(outcome.counters)} of {ranks} ranks wrote statistics")
            if "warning" in self.program.wanted:
                outcome.check_warning(self.program.wanted["warning"])
            counters = outcome.counters or [{}]
            for rank, counted in enumerate(counters):
                with during(f"rank {rank} of {ranks}" if ranks else ""):
                    check_counters(self.program.wanted, counted)
        return counters[0]

    def check_guarded(self, lifted: Path, ranks: int | None = None) -> Outcome:
        outcome = self.check_output([lifted], {}, ranks)
        if self.program.wanted.get("mirrors") != "eager":
            outcome.check_guarded()
        return outcome

    def check_settings(self, lifted: Path, limits: Sequence[Setting], verify: bool) -> None:
        wanted = self.program.wanted
        for setting in [EAGER, *([] if "skip-limits" in wanted else limits)]:
            with during(f"with {spell(setting)}"):
                self.check_output([lifted], setting)
        if verify and "skip-verify" not in wanted:
            with during(f"with {spell(VERIFY)}"):
                reports = self.check_output([lifted], VERIFY).reports()
                if bool(reports) != (wanted.get("verify") == "differs"):
                    raise Failure(reports[0] if reports else "no difference")

    def check_output(self, command: Command, setting: Setting, ranks: int | None = None) -> Outcome:
        """Unless told otherwise it takes the first number of ranks, as the cheapest."""
        ranks = self.rank_counts()[0] if ranks is None else ranks
        expected = self.expected(ranks)
        offload = {"LOOPLIFT_OFFLOAD": self.program.wanted.get("offload", "always")}
        with during(f"on {ranks} ranks" if ranks else ""):
            outcome = observe(self._command(command, ranks), self.variables | offload | setting,
                              self.timeout)
            check_output(outcome.output, expected)
        return outcome

    @staticmethod
    def _command(command: Command, ranks: int) -> Command:
        return [*MPIRUN, "-n", str(ranks), *command] if ranks else command
