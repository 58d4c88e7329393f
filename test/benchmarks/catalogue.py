"""The benchmarks of the suite: a loop of suite/loops.cpp, a shape and a type."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.program import Failure

SIZES = {"float": 4, "double": 8}
# With no parallel form in OpenACC, and none in the source for OpenMP.
SEQUENTIAL = ("scan", "seidel")
# As in suite/job.h.
SWEEPS = 10
# Reads and writes of a whole array that a loop cannot avoid. Seidel and gemm are not bound by them.
PASSES = {"map": 2, "triad": 3, "three-maps": 3, "dot": 2, "reductions": 1, "row-sums": 1,
          "column-sums": 1, "transpose": 2, "stencil-2d": 2, "stencil-3d": 2, "softmax": 2,
          "scan": 2, "jacobi": 2 * SWEEPS, "adi-rows": 3, "adi-columns": 3}


@dataclass(frozen=True)
class Benchmark:
    loop: str
    variant: str
    title: str
    rows: int
    columns: int
    type: str
    small: bool

    @property
    def name(self) -> str:
        return "-".join(filter(None, (self.loop, self.variant, self.type)))

    @property
    def fewest_bytes(self) -> int:
        """Zero if memory does not bound the loop."""
        sums = {"row-sums": self.rows, "column-sums": self.columns}.get(self.loop, 0)
        return (PASSES.get(self.loop, 0) * self.rows * self.columns + sums) * SIZES[self.type]


def catalogue(small: bool) -> list[Benchmark]:
    """With `small`, the shapes suit the emulated device."""
    count = 1 << (14 if small else 27)
    benchmarks: list[Benchmark] = []

    def add(loop: str, title: str, shape: tuple[int, int] = (1, count), variant: str = "",
            types: Sequence[str] = tuple(SIZES)) -> None:
        title = title.format(rows=shape[0], columns=shape[1])
        benchmarks.extend(Benchmark(loop, variant, title, *shape, type, small) for type in types)

    def wide(columns: int) -> tuple[int, int]:
        return count // columns, columns

    def square(side: int, small_side: int) -> tuple[int, int]:
        return (small_side, small_side) if small else (side, side)

    even, odd = (wide(256), (100, 131)) if small else (wide(16384), (10000, 13001))
    add("map", "Map")
    add("triad", "Triad")
    add("three-maps", "Three maps in a row")
    add("dot", "Dot product")
    add("reductions", "Sum, minimum and maximum")
    for loop, title in (("row-sums", "Row sums"), ("column-sums", "Column sums")):
        add(loop, title + ", {rows} × {columns}", even, "square")
        add(loop, title + ", {rows} rows", wide(count // 16), "16-rows")
        for columns in (100, 16, 5):
            add(loop, title + ", {columns} wide", wide(columns), f"{columns}-wide")
    for loop, title in (("transpose", "Transpose"), ("stencil-2d", "2D stencil")):
        for variant, shape in (("even", even), ("odd", odd)):
            add(loop, title + ", {rows} × {columns}", shape, variant)
    side = 24 if small else 512
    add("stencil-3d", "3D stencil, {columns}³", (side * side, side))
    for columns in (4096, 1000):
        add("softmax", "Row softmax, {columns} wide", wide(columns), f"{columns}-wide")
    add("scan", "Scan")
    double = ["double"]
    add("jacobi", f"Jacobi, {{rows}}², {SWEEPS} sweeps", square(8192, 64), types=double)
    add("adi-rows", "Tridiagonal rows, {rows}²", square(4000, 70), types=double)
    add("adi-columns", "Tridiagonal columns, {rows}²", square(4000, 70), types=double)
    add("seidel", f"Gauss-Seidel, {{rows}}², {SWEEPS} sweeps", square(2000, 70), types=double)
    add("gemm", "gemm, {rows}²", square(4096, 48), types=double)
    return benchmarks


def select(patterns: Sequence[str], small: bool) -> list[Benchmark]:
    """The benchmarks whose names hold one of `patterns`, or all if there are none."""
    benchmarks = catalogue(small)
    for pattern in patterns:
        if not any(pattern in benchmark.name for benchmark in benchmarks):
            names = " ".join(benchmark.name for benchmark in benchmarks)
            raise Failure(f"no benchmark's name holds '{pattern}'. The names are: {names}")
    return [b for b in benchmarks if not patterns or any(p in b.name for p in patterns)]
