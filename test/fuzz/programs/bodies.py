"""Loops whose bodies need pointers, calls or scratch. Each chains a few ways to change `v`."""

from collections.abc import Callable

from .model import Lines, Scope, Step, braced
from .routine import loop, routine

# It adds what must stand before and after the loop, and returns statements of the body.
Part = Callable[[Scope, Lines, Lines], str]


def chosen_pointer(scope: Scope, before: Lines, after: Lines) -> str:
    table = scope.fresh("table")
    before.append(f"u32 {table}[4] = {{3, 1, 4, {scope.constant()}}};")
    return scope.pick(f"{{ const u32 *p = v & 2 ? b + v % n : {table} + v % 4; v += *p; }}",
                      "v += *(const u32 *)((const char *)b + v % n * sizeof(u32));",
                      "v += ((const unsigned char *)(b + i))[v % 4];")


def linked_list(scope: Scope, before: Lines, after: Lines) -> str:
    node, head = scope.fresh(f"{scope.prefix}Node"), scope.fresh("head")
    scope.globals.append(f"struct {node} {{ u32 key; {node} *next; }};")
    before += [f"{node} *{head} = 0;",
               f"for (int k = 0; k < {scope.pick(0, 3, 40)}; k++)",
               f"  {head} = new {node}{{b[k], {head}}};"]
    after.append(f"while ({head}) {{ {node} *gone = {head}; {head} = gone->next; delete gone; }}")
    return f"for ({node} *p = {head}; p && (p->key ^ v) % 7; p = p->next) v = v * 3 + p->key;"


def ragged_rows(scope: Scope, before: Lines, after: Lines) -> str:
    rows = scope.fresh("rows")
    before += [f"std::vector<std::vector<u32>> {rows};",
               f"for (int k = 0; k < 9; k++) {rows}.emplace_back(b + k, b + k + b[k] % 6);"]
    return f"for (u32 each : {rows}[v % 9]) v = v * 5 + each;"


def recursion(scope: Scope, before: Lines, after: Lines) -> str:
    name = scope.fresh(f"{scope.prefix}descend")
    scope.globals.append(f"static u32 {name}(const u32 *p, long count) {{ return count < 2 ? *p : "
                         f"{name}(p, count / 2) * 3 + {name}(p + count / 2, count - count / 2); }}")
    return f"v += {name}(b + v % 100, v % 9);"


def indirect_call(scope: Scope, before: Lines, after: Lines) -> str:
    name, calls, k = scope.fresh(f"{scope.prefix}Rule"), scope.fresh("calls"), scope.constant()
    if scope.chance(0.5):
        scope.globals += [f"static u32 {name}0(u32 x) {{ return x * 3 + {k}; }}",
                          f"static u32 {name}1(u32 x) {{ return x >> 1; }}"]
        before.append(f"u32 (*{calls}[])(u32) = {{{name}0, {name}1}};")
        return f"v = {calls}[v % 2](v);"
    scope.globals += [
        f"struct {name} {{ virtual u32 of(u32 x) const {{ return x + 1; }} }};",
        f"struct {name}1 : {name} {{ u32 k = {k}; u32 of(u32 x) const {{ return x * 7 + k; }} }};"]
    before += [f"{name} {calls}0; {name}1 {calls}1;",
               f"{name} *{calls}[] = {{&{calls}0, &{calls}1}};"]
    return f"v = {calls}[v % 2]->of(v);"


def scratch(scope: Scope, before: Lines, after: Lines) -> str:
    start, end = scope.pick(("u32 own[count];", ""),
                            ("u32 *own = new u32[count];", "delete[] own;"),
                            ("u32 *own = (u32 *)malloc(count * sizeof(u32));", "free(own);"),
                            ("std::vector<u32> all(count); u32 *own = all.data();", ""))
    work = scope.pick("std::reverse(own, own + count);", "std::sort(own, own + count);",
                      "memmove(own + 1, own, (count - 1) * sizeof(u32));", "")
    return (f"{{ const int count = 1 + v % 6; {start}"
            " std::copy(b + i % 99, b + i % 99 + count, own);"
            f" {work} v += own[v % count]; {end} }}")


def odd_types(scope: Scope, before: Lines, after: Lines) -> str:
    return scope.pick(
        "{ union { u32 word; unsigned short half[2]; } u = {v}; v += u.half[i % 2]; }",
        "{ struct { int low : 5; u32 high : 9; } f = {int(v % 31) - 15, v % 512}; f.high++; "
        "v += f.low * int(f.high); }",
        "{ struct Adder { u32 &to; ~Adder() { to = to * 3 + 1; } } adder{v}; v ^= 5; }",
        "{ char text[12]; v += snprintf(text, sizeof text, \"%x\", v); v += text[0]; }")


def jump(scope: Scope, before: Lines, after: Lines) -> str:
    label = scope.fresh("again")
    return f"{{ int turns = 0; {label}: v = v * 3 + 1; if (++turns < 4 && v % 5) goto {label}; }}"


def shared_total(scope: Scope, before: Lines, after: Lines) -> str:
    total = scope.fresh("totals")
    before.append(f"u32 {total}[3] = {{1, 2, 3}};")
    after.append(f"mix_all({total}, 3);")
    return scope.pick(f"__atomic_fetch_add({total} + v % 3, v, __ATOMIC_RELAXED);",
                      f"__sync_fetch_and_xor({total} + i % 3, v);",
                      f'_Pragma("omp critical") {{ {total}[v % 3] += v; {total}[0] += 1; }}')


PARTS: list[Part] = [chosen_pointer, linked_list, ragged_rows, recursion, indirect_call, scratch,
                     odd_types, jump]


@routine
def general_body(scope: Scope) -> Lines:
    before: Lines = []
    after: Lines = []
    parts = [scope.pick(*PARTS) for _ in range(scope.pick(1, 2, 3))]
    if scope.chance(0.3):
        parts.append(shared_total)
    changes = " ".join(part(scope, before, after) for part in parts)
    body = f"u32 v = b[i] + i; {changes} a[i] += v;"
    if scope.chance(0.3):
        return [*before, "#pragma omp parallel", *braced("", loop(scope, "omp for", body)), *after]
    return [*before, *loop(scope, "omp parallel for", body), *after]


STEPS: dict[Step, int] = {general_body: 8}
