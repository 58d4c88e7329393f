"""Steps in which the host touches arrays: by itself, through its libraries, and by system calls."""

from .model import Lines, Scope, Step, braced

# Sorting more would take most of a program's time.
LONGEST_SORT = 6000


def element(scope: Scope) -> Lines:
    a, b = (span.at(scope.cut(0, span.length - 1)) for span in (scope.span(), scope.span()))
    return [scope.pick(f"mix({a});", f"mix({a});", f"{a} = {scope.constant()};", f"{a}++;",
                       f"{a} = {b} + 1;", f"((unsigned char *)&{a})[{scope.pick(0, 3)}] ^= 85;")]


def counted_loop(scope: Scope) -> Lines:
    """A transition may take these for reads, writes or replacements. Its arrays may overlap."""
    a, b, k = scope.span(), scope.span(), scope.constant()
    n = a.length
    x, stride = a.at("i"), scope.pick(2, 7, 1024, 2500)
    up = f"for ({scope.pick('int', 'long', 'unsigned long')} i = 0; i < {n}; i++)"
    both = f"for (long i = 0; i < {min(n, b.length)}; i++)"
    width = min(n, scope.pick(8, 100, 1030))
    loop = scope.pick(
        f"{up} sum = sum * 31 + {x};", f"{up} sum += {x};", f"{up} {x} = i + {k};",
        f"{up} {x} = {k};", f"{up} {x} += i;", f"{up} if (i % 5 == 1) {x} = {k};",
        f"{up} {{ if (i == {scope.cut(0, n)}) break; {x} = {k}; }}",
        f"{up} {{ if (i % 3) continue; {x} = i; }}", f"{up} {{ sum += {x}; {x} = {k}; }}",
        f"{up} {x} = {a.at(scope.cut(0, n - 1))} + 1;",
        f"{both} {x} = {b.at('i')} + 1;", f"{both} {x} ^= {b.at('i')} >> 1;",
        f"for (long i = 1; i < {n}; i++) {x} = {a.at('i - 1')} + {k};",
        f"for (long i = {n - 1}; i >= 0; i--) {x} = sum += {k};",
        f"for (long i = 0; i < {n}; i += {stride}) {x} = {k};",
        f"for (long i = 0; i < {n}; i += {stride}) sum += {x};",
        f"for (long i = 0; i < {n // 2}; i++) {a.at('2 * i')} = {k};",
        f"for (long i = 0; i < {n // width}; i++) for (long j = 0; j < {scope.cut(1, width)}; j++) "
        f"{a.at(f'i * {width} + j')} = i + j;",
        f"for (u32 *p = {a}; p != {a} + {n}; p++) sum += *p, *p = sum;")
    lines = scope.on_host(loop)
    return braced("", ["u32 sum = 0;", *lines, "mix(sum);"]) if "sum" in loop else lines


def hash_range(scope: Scope) -> Lines:
    a = scope.span()
    return [f"mix_all({a}, {a.length});"]


def memory_function(scope: Scope) -> Lines:
    (a, b), c = scope.alike(2), scope.span()
    k, size = scope.constant() % 256, a.size - scope.pick(0, 0, 0, 1)
    return [scope.pick(
        f"memset({a}, {k}, {size});", f"memset({c}, 0, {c.size});", f"memcpy({a}, {b}, {size});",
        f"memmove({a}, {c}, {min(size, c.size)});", f"mix(memcmp({a}, {b}, {size}) < 0);",
        f"mix(strnlen((char *){c}, {c.size}));", f"mix(!memchr({c}, {k}, {c.size}));")]


def algorithm(scope: Scope) -> Lines:
    (a, b), short = scope.alike(2), scope.span(LONGEST_SORT)
    n, k = a.length, scope.constant()
    return [scope.pick(
        f"std::fill({a}, {a} + {n}, {k}u);", f"std::fill_n({a}, {n}, {b.at(0)});",
        f"std::copy({b}, {b} + {n}, {a});", f"std::copy_n({b}, {n}, {a});",
        f"std::reverse({a}, {a} + {n});", f"std::swap_ranges({a}, {a} + {n}, {b});",
        f"mix(*std::max_element({a}, {a} + {n}));",
        f"std::sort({short}, {short} + {short.length});",
        f"qsort({short}, {short.length}, 4, ascending);")]


def text(scope: Scope) -> Lines:
    a, b = scope.alike(2)
    return braced("", [f"char *text = (char *){a}, *copy = (char *){b};",
                       f"spell(text, {scope.cut(2, a.size)}, {scope.constant()});", scope.pick(
        "strcpy(copy, text);", f"strncpy(copy, text, {b.size});",
        f'mix(snprintf(copy, {b.size}, "%u %s", {b.length}u, text));',
        "mix(strlen(strcat(strcpy(copy, \"\"), text)));",
        "mix(strcspn(text, \"xy\")), *copy = *text;")])


def put(scope: Scope, file: str) -> str:
    a = scope.span()
    arguments = f"{file}, {a}, {a.size - scope.pick(0, 0, 3)}"
    way = scope.pick("write", "writev", "fwrite", "fstream", None)
    return f"mix(put_{way}({arguments}));" if way else f"mix(pwrite({arguments}, 0));"


def get(scope: Scope, file: str) -> str:
    """The file is often shorter than the buffer, whose rest must then keep its value."""
    a = scope.span()
    arguments = f"{file}, {a}, {a.size}"
    way = scope.pick("read", "readv", "fread", "fstream", None)
    return (f"mix(get_{way}({arguments}));" if way
            else f"mix(pread({arguments}, {scope.pick(0, 1, 4096)}));")


def pipe(scope: Scope) -> Lines:
    to, source = scope.disjoint(2)
    return [f"mix(through_pipe({to}, {to.size}, {source}, {min(to.size, source.size)}, "
            f"{scope.pick('true', 'false')}));"]


# What a signal handler may do.
ACCESSES: dict[Step, int] = {element: 10, counted_loop: 16, hash_range: 4, memory_function: 7}
STEPS: dict[Step, int] = ACCESSES | {algorithm: 6, text: 2, pipe: 2}
