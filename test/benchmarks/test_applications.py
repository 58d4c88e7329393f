"""Tests the benchmark of programs, on little ones that only print."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMMAND = Path(__file__).resolve().parent / "applications.py"
PATTERNS = "time = 'took (\\S+) ms'\nunit = 0.001\nresults = 'energy (\\S+)'"


def python(code: str) -> str:
    return json.dumps([sys.executable, "-c", code])


def prints(text: str) -> str:
    return python(f"print({text!r})")


@unittest.skipIf(sys.version_info < (3, 11), "it reads its list with tomllib")
class Applications(unittest.TestCase):
    def run_list(self, text: str, *words: str) -> subprocess.CompletedProcess[str]:
        with tempfile.TemporaryDirectory(suffix=" é") as folder:
            path = Path(folder) / "list.toml"
            path.write_text(text, encoding="utf-8-sig", newline="\r\n")
            return subprocess.run([sys.executable, COMMAND, path, *words], capture_output=True,
                                  text=True, check=False, env={"LOOPLIFT_OFFLOAD": "always"})

    def compare(self, own: str, peer: str, *words: str) -> subprocess.CompletedProcess[str]:
        return self.run_list(f'[[program]]\nname = "a|b"\n{PATTERNS}\nlooplift = {own}\n'
                             f"cuda = {peer}\n", *words)

    def test_writes_times_and_their_ratio(self) -> None:
        done = self.compare(prints("took 600 ms energy 2.0000001"), prints("took 200 ms energy 2"))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("| a\\|b | 0.6 | 0.2 | 3 |", done.stdout)
        self.assertIn("| Geometric mean |  |  | 3 |", done.stdout)

    def test_a_wrong_result_gets_no_ratio(self) -> None:
        for energy in ("2.1", "nan", "2 energy 2"):
            done = self.compare(prints(f"took 600 ms energy {energy}"),
                                prints("took 200 ms energy 2"))
            self.assertEqual(done.returncode, 1)
            self.assertNotIn("| 3 |", done.stdout)

    def test_failures_are_named(self) -> None:
        peer = prints("took 200 ms energy 2")
        for own, outcome in [(python("exit(3)"), "Failed, looplift: status 3"),
                             (prints("energy 2"), "prints nothing like took"),
                             ('["./absent"]', "No such file"),
                             (python("import time; time.sleep(60)"), "over 3")]:
            done = self.compare(own, peer, "--limit", "3")
            self.assertEqual(done.returncode, 1)
            self.assertIn(outcome, done.stdout)

    def test_no_variables_are_set(self) -> None:
        own = python("import os; print('took 1 ms energy', int('LOOPLIFT_OFFLOAD' in os.environ))")
        self.assertEqual(self.compare(own, prints("took 1 ms energy 0")).returncode, 0)

    def test_a_bad_list_runs_nothing(self) -> None:
        head = '[[program]]\nname = "heat"\n'
        for text, cause in [("[[program", "list.toml"),
                            (head + 'looplift = ["a"]', "heat: nothing checks it"),
                            (head + 'looplift = "a b"\nexpect = "ok"', "a list of words"),
                            (head + 'looplift = ["a"]\nexpect = "("', "heat: missing )"),
                            (head + 'looplift = ["a"]\nexpect = "ok"\ntimer = ""', "'timer'")]:
            done = self.run_list(text)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(cause, done.stderr)
