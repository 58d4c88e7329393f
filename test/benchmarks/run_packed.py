"""Times and checks the packed benchmarks, and writes the table and the chart."""

import argparse
from pathlib import Path

from harness.program import exit_with

from benchmarks.runner import add_arguments, run_pack

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    exit_with(lambda: run_pack(Path(__file__).parent, parser.parse_args()))
