"""Parallel loops over planes with private arrays, which their rows may or may not pass on."""

from .model import Lines, Scope, Step
from .routine import loop, routine

AT = "(k * h + j) * w + i"


def each_row(body: str) -> str:
    return f"for (long j = 0; j < h; j++) {{ {body} }}"


def each_cell(body: str, first: str = "0", end: str = "w") -> str:
    return f"for (long i = {first}; i < {end}; i++) {{ {body} }}"


def uses(scope: Scope, cell: str) -> str:
    """Reads a row of cells that are all set. `cell` has a place for the subscript."""
    def at(index: str) -> str:
        return cell.format(index)
    return scope.pick(
        each_cell(f"a[{AT}] += {at('i - 1')} * 3 + {at('i + 1')};", "1", "w - 1"),
        each_cell(f"a[{AT}] ^= {at('w - 1 - i')};"),
        each_cell(f"a[{AT}] += {at(f'b[{AT}] % w')};"),
        each_cell(f"{at('i')} += {at('i - 1')} * 5;", "1") + each_cell(f"a[{AT}] += {at('i')};"),
        each_cell(f"a[{AT}] += {at('i')} + {at('0')};", "0", "inner"))


def row_workspace(scope: Scope) -> str:
    """Each row sets what it reads, or else a near miss leaves some of it to the next."""
    declaration, cell = scope.pick(("u32 t[40];", "t[{}]"), ("u32 t[30][3];", "t[{}][1]"),
                                   ("u32 t[2][30];", "t[1][{}]"), ("u32 t[20000];", "t[{}]"))
    here, value = cell.format("i"), f"b[{AT}] + {scope.constant()}"
    fill = scope.pick(each_cell(f"{here} = {value};"),
                      f"{cell.format(0)} = j; "
                      + each_cell(f"{here} = {cell.format('i - 1')} * 3 + {value};", "1"),
                      each_cell(f"if (i % 2) {here} = i; else {here} = {value};"))
    if scope.chance(0.5):
        return declaration + each_row(fill + uses(scope, cell))
    partial = scope.pick(each_cell(f"{here} = {value};", "1"),
                         each_cell(f"{here} = {value};", "0", "inner"),
                         each_cell(f"if (b[{AT}] & 1) {here} = {value};"),
                         each_cell(f"{here} += {value};"), f"if (j % 2) {{ {fill} }}")
    start = each_cell(f"{here} = k + i;")
    if scope.chance(0.5):
        return declaration + start + each_row(partial + uses(scope, cell))
    return declaration + each_row(f"if (j == 0) {{ {start} }}" + partial + uses(scope, cell))


def plane_workspace(scope: Scope) -> str:
    declaration, cell = scope.pick(("u32 t[5][30];", "t[j][{}]"), ("u32 t[30][5];", "t[{}][j]"),
                                   ("u32 t[150];", "t[j * w + {}]"),
                                   ("u32 t[150];", "t[j * 10 * (w > 10 ? 3 : 1) + {}]"),
                                   ("u32 t[100][100][2];", "t[j][{}][1]"))
    # Rows that are longer than their stride overlap.
    if scope.chance(0.15):
        declaration, cell = "u32 t[150];", "t[j * 12 + {}]"
    fill = each_row(each_cell(f"{cell.format('i')} = b[{AT}] * 7 + j;"))
    passes = [each_row(uses(scope, cell)) for _ in range(scope.pick(1, 2))]
    return declaration + fill + "".join(passes)


def sweep(scope: Scope) -> str:
    """Each step updates a few neighbours, one of which a near miss picks at run time."""
    def cell() -> str:
        return scope.pick(f"a[(k * h + j + {scope.pick(0, 1)}) * w + {scope.cut(0, 3)}]",
                          f"a[(k * h + j + {scope.pick(0, 1)}) * w + {scope.cut(0, 3)}]",
                          f"b[(k * h + j) * w + {scope.cut(0, 3)}]")
    steps = [f"a[(k * h + j + {scope.pick(0, 1)}) * w + {scope.cut(0, 3)}] "
             f"{scope.pick('=', '+=', '^=')} {cell()} * 3 + {cell()};" for _ in range(6)]
    steps.insert(3, scope.pick("", "", "a[(k * h + j) * w + n % 4] += 9;",
                               f"if ({cell()} & 1) a[(k * h + j) * w + 1] = j;"))
    return f"for (long j = 0; j < h - 1; j++) {{ {' '.join(steps)} }}"


@routine
def private_arrays(scope: Scope) -> Lines:
    sizes = scope.pick("const long h = 2 + n % 3, w = 5 + n % 24;",
                       "const long size[] = {2 + n % 3, 5 + n % 24}, &h = size[0], &w = size[1];")
    return [sizes, "const long planes = n / (h * w), inner = w - n % 2;",
            *loop(scope, scope.pick("omp parallel for", "omp parallel for", "looplift"),
                  scope.pick(row_workspace, row_workspace, plane_workspace, sweep)(scope),
                  head="for (long k = 0; k < planes; k++)")]


STEPS: dict[Step, int] = {private_arrays: 1}
