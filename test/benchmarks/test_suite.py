"""Tests the benchmark command without a GPU. LOOPLIFT_BIN names the folder that holds looplift."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from harness.build import build_original, build_translated
from harness.program import Failure, Program

from .catalogue import catalogue, select
from .chart import PANEL
from .everyday import kinds as everyday
from .figures import Cell, Figures, Row
from .measure import measure
from .programs import Target, build_programs
from .steps.__main__ import main as compare_steps

TEST = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("LOOPLIFT_BIN", TEST.parent / "build/bin"))

# For every loop but triad: a wrong index, or one element too few or too many.
FAULTS = [
    ("i < n; i++) c[i] = 3 * a[i] + 1", "i <= n; i++) c[i] = 3 * a[i] + 1"),
    ("i < n; i++) c[i] -= a[i]", "i < n - 1; i++) c[i] -= a[i]"),
    ("i = 0; i < n; i++) sum += a[i] * b[i]", "i = 1; i < n; i++) sum += a[i] * b[i]"),
    ("least = std::min(least, a[i])", "least = std::min(least, a[i / 2])"),
    ("j < columns; j++) sum +=", "j < columns - (i == 3); j++) sum +="),
    ("c[j] = sum", "c[columns - 1 - j] = sum"),
    ("c[j * rows + i] =", "c[i * columns + j] ="),
    ("a[i * n + j + 1]);", "a[i * n + j + (i != 9 || j != 9)]);"),
    ("k = 1; k < n - 1", "k = 1; k < n - 2"),
    ("j = 0; j < n; j++) sum += std::exp", "j = 20; j < n; j++) sum += std::exp"),
    ("c[i] = sum += a[i]", "c[i] = sum += a[i] * (i != 5000)"),
    ("j >= 0; j--", "j > 0; j--"),
    ("i >= 0; i--", "i > 0; i--"),
    ("sweep < sweeps", "sweep < sweeps - 1"),
    ("b[k * n + j]", "b[k * n + (i == 7 ? n - 1 - j : j)]"),
]


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def command(self, *words: str | Path, root: Path = TEST) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, root / "run.py", "--bin", BIN, *words, "-o", self.folder],
            capture_output=True, text=True, check=False)

    def read(self, suffix: str) -> str:
        return (self.folder / f"benchmarks.{suffix}").read_text(encoding="utf-8")


class Emulated(InFolder):
    def test_every_result_is_right(self) -> None:
        done = self.command("benchmark", "--device=emulated")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(
            {row.name: list(row.times()) for row in Figures.from_json(self.read("json")).rows},
            {benchmark.name: ["looplift", "openmp"] for benchmark in catalogue(small=True)})

    def test_looplift_must_use_the_device(self) -> None:
        build_programs(["looplift"], Target(BIN, "emulated"), self.folder)
        with (mock.patch.dict(os.environ, LOOPLIFT_MEMORY_LIMIT="0"),
              self.assertRaisesRegex(Failure, "nothing ran on the device")):
            measure("looplift", self.folder / "looplift", select(["triad"], small=True))


class Everyday(InFolder):
    def test_results_are_compared_with_the_plain_build(self) -> None:
        programs = everyday.programs(everyday.KINDS, "-O0")
        plain = build_original(programs["plain"], self.folder / "plain")
        program = programs["looplift"]
        for source in program.sources:
            build_translated(replace(program, sources=[source], untranslated=[]), BIN,
                             self.folder / f"{Path(source).name}.o", flags=["-c"])
        lifted = build_translated(
            replace(program, sources=[], untranslated=list(map(str, self.folder.glob("*.o")))), BIN,
            self.folder / "lifted")
        kinds = {kind: everyday.record(plain, kind, "small", self.folder)
                 for kind in everyday.KINDS}

        def errors() -> dict[str, str]:
            for kind, rows in kinds.items():
                everyday.check("looplift", lifted, kind, rows, "small", self.folder)
            return {row.name: error for rows in kinds.values() for row in rows
                    if (error := row.cells["looplift"].error)}

        self.assertEqual(errors(), {})
        with (self.folder / "blur").open("r+b") as results:
            results.seek(-1, os.SEEK_END)
            results.write(b"\0")
        self.assertEqual(errors(), {"blur": "element 9102 is 99, not 0"})


class Steps(InFolder):
    def test_no_array_moves_in_a_step(self) -> None:
        program = Program("steps", str(TEST / "benchmarks/steps"), ["main.cpp", "with_calls.cpp"],
                          ["-std=c++20", "-fopenmp"], [], ["-llapacke", "-lopenblas", "-lfftw3"])
        builds = (build_translated(program, BIN, self.folder / "translated"),
                  build_original(program, self.folder / "plain"))
        self.assertEqual(compare_steps([*map(str, builds), "--small"]), 0)


class Faults(InFolder):
    def test_wrong_results_fail_the_command(self) -> None:
        copy = self.folder / "test"
        for package in ("benchmarks", "fuzz", "harness"):
            shutil.copytree(TEST / package, copy / package)
        shutil.copy(TEST / "run.py", copy)
        loops = copy / "benchmarks/suite/loops.cpp"
        code = loops.read_text()
        for right, wrong in FAULTS:
            self.assertEqual(code.count(right), 1, right)
            code = code.replace(right, wrong)
        loops.write_text(code)
        done = self.command("benchmark", "--device=emulated", "--peers=openmp", root=copy)
        self.assertEqual(done.returncode, 1)
        self.assertIn("FAIL openmp map-float: past the end, element 0", done.stdout, done.stderr)
        rows = Figures.from_json(self.read("json")).rows
        self.assertEqual([row.name for row in rows if row.cells["openmp"].note != "WRONG"],
                         ["triad-float", "triad-double"])

    def test_a_program_that_ends_is_started_again(self) -> None:
        program = self.folder / "program"
        program.write_text('#!/bin/sh\ncase $3 in map) kill -ALRM $$;; triad) exit 3;; esac\n'
                           'echo "2.5 1 "\n')
        program.chmod(0o755)
        benchmarks = select(["map-float", "triad-float", "dot-float"], small=False)
        self.assertEqual(list(measure("openmp", program, benchmarks).values()),
                         [Cell(None, "over 1 s"), Cell(None, "FAILED", "exited 3: no message"),
                          Cell(2.5)])
        self.assertTrue(measure("cuda", program, benchmarks)["map-float"].error)

    def test_an_unknown_name_is_refused(self) -> None:
        done = self.command("benchmark", "--device=emulated", "nonesuch")
        self.assertEqual(done.returncode, 1)
        self.assertIn("no benchmark's name holds 'nonesuch'", done.stderr)


class Report(InFolder):
    def setUp(self) -> None:
        super().setUp()
        rows = [Row("a", "a < b | c", "float", 3_000_000_000,
                    {"looplift": Cell(2), "cuda": Cell(1), "openmp": Cell(1234.5, "one core")}),
                Row("b", "Won", "double", 0,
                    {"looplift": Cell(0.25), "cuda": Cell(2), "openmp": Cell(None, "over 1 s")})]
        given = self.folder / "given.json"
        given.write_text(Figures("R&D's card", ["looplift", "cuda", "openmp"], rows).to_json())
        done = self.command("report", given)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_table(self) -> None:
        page = " ".join(self.read("md").split())
        self.assertIn(r"| a < b \| c | float | 2.00 | 1.00 | 1,234, one core | 50% | "
                      "**2.00× slower** |", page)
        self.assertIn("| Won | double | 0.250 | 2.00 | over 1 s | | 8.00× faster |", page)
        self.assertIn("in 1 of 2 cases. In the geometric mean it takes 0.50 times as long", page)

    def test_chart(self) -> None:
        chart = ElementTree.fromstring(self.read("svg"))
        self.assertLess({"a < b | c", "R&D's card", "50%"}, {part.text for part in chart})
        bars = [(bar.get("class"), float(bar.attrib["width"])) for bar in chart.findall("{*}rect")]
        self.assertEqual(bars[-2:], [("loss", PANEL / 2), ("looplift", PANEL)])
