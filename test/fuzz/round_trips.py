"""The IR's text reads back, loses nothing that a pass needs, and survives damage."""

import os
import random
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.build import machine_flags
from harness.program import Failure, Program, check_output, during, execute, run

from . import campaign, products

TOKEN = re.compile(r'"[^"\n]*"|[^\s()\[\]{},:@]+|\S')
LOCATED_ERROR = re.compile(r"^.*:\d+:\d+: error: ")


def pass_names(bin_dir: Path) -> list[str]:
    listed = re.search(r"\{(lower,.*?)\}", run("help", [bin_dir / "looplift-opt", "--help"]))
    if not listed:
        raise Failure("looplift-opt lists no passes")
    return listed[1].split(",")


def printed(program: Program, bin_dir: Path, after: str) -> str:
    return "".join(
        run("translation", [bin_dir / "looplift", source, f"--print-after={after}", "--",
                            *program.flags, *machine_flags(program)], program.folder)
        for source in program.sources if source not in program.untranslatable)


def optimise(text: str, bin_dir: Path, passes: list[str]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".ir") as file:
        file.write(text)
        file.flush()
        return run("looplift-opt",
                   [bin_dir / "looplift-opt", file.name, *(f"--pass={name}" for name in passes)])


def regions_in(text: str) -> list[str]:
    return re.findall(r"^region .*?^}\n", text, re.MULTILINE | re.DOTALL)


def check(program: Program, bin_dir: Path, passes: list[str]) -> list[str]:
    """Returns the regions as every pass leaves them."""
    with during(program.name):
        text = printed(program, bin_dir, "all")
        check_output(optimise(text, bin_dir, []), text)
        lowered = printed(program, bin_dir, passes[0])
        # With a budget of its own, looplift-opt may finish a region that the translator gave up.
        finished = set(regions_in(optimise(lowered, bin_dir, passes)))
        for region in regions_in(printed(program, bin_dir, passes[-1])):
            if region not in finished:
                raise Failure(f"from its text, the passes make something else of\n{region}")
        return regions_in(text)


def damaged(region: str, draw: random.Random) -> str:
    spans = [token.span() for token in TOKEN.finditer(region)]
    first, end = draw.choice(spans)
    other = region[slice(*draw.choice(spans))]
    kin = [word for span in spans if (word := region[slice(*span)])[0] == region[first]]
    middle = draw.choice(["", other, f"{other} {region[first:end]}", draw.choice(kin),
                          draw.choice(kin), draw.choice(['"', "\\", "-1", "9" * 30, "nan", "\0"])])
    return region[:first] + middle + ("" if draw.random() < 0.03 else region[end:])


def survives(text: str, bin_dir: Path) -> bool:
    """Returns whether the text is still valid."""
    with tempfile.NamedTemporaryFile("w", suffix=".ir") as file, during(text):
        file.write(text)
        file.flush()
        output, messages = execute("looplift-opt", [bin_dir / "looplift-opt", file.name],
                                   may_refuse=True)
        if not messages:
            check_output(optimise(output, bin_dir, []), output)
        elif not LOCATED_ERROR.match(messages):
            raise Failure(f"no located error, but: {messages}")
        return not messages


def fuzz(programs: list[Program], seeds: range, mutants: int, bin_dir: Path) -> None:
    passes = pass_names(bin_dir)
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        drawn = [campaign.write_program(batch, Path(work))
                 for batch in campaign.batches(list(seeds))]
        drawn.append(products.write_program(seeds[:40], Path(work)))
        regions = [region for found in pool.map(lambda each: check(each, bin_dir, passes),
                                                programs + drawn) for region in found]
        if not regions:
            raise Failure("nothing was printed")
        draw = random.Random(seeds.start)
        texts = [damaged(draw.choice(regions), draw) for _ in range(mutants)]
        valid = sum(pool.map(lambda text: survives(text, bin_dir), texts))
    print(f"{len(regions)} regions read back. Of {mutants} damaged ones, {valid} were still valid")
