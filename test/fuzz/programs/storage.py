"""Steps that make, move and free arrays."""

from dataclasses import replace

from .model import PAGE, SHORTEST, Array, Lines, Scope, Span, Step, draw

FREE = "free(@);"
LONGEST_ON_STACK = 150 * PAGE


def length(scope: Scope) -> int:
    """Mostly near the sizes at which an allocator or the runtime changes its ways."""
    around = scope.weighted({0: 2, 64: 2, PAGE: 4, 2 * PAGE: 4, 3 * PAGE: 3, 5 * PAGE: 4,
                             16 * PAGE: 4, 32 * PAGE: 3, 64 * PAGE: 1})
    if scope.chance(0.04):
        around = scope.pick(256, 512, 512, 800) * PAGE
    return max(SHORTEST, around + scope.pick(0, 0, -1, 1, -4, scope.random.randint(-40, 900)))


def initialise(scope: Scope, span: Span) -> Lines:
    n, k = span.length, scope.constant()
    if scope.chance(0.25):
        return scope.on_host(f"for (long i = 0; i < {n}; i++) {span.at('i')} = i * {k};")
    return [f"fill({span}, {n}, {k});" if scope.chance(0.67)
            else f"memset({span}, {k % 256}, {span.size});"]


def own(scope: Scope, array: Array, lines: Lines, zeroed: bool = False) -> Lines:
    scope.owned.append(array)
    return lines if zeroed and scope.chance(0.5) else lines + initialise(scope, array.span)


def own_pointer(scope: Scope, n: int, source: str, release: str, zeroed: bool = False) -> Lines:
    span = Span(scope.fresh("a"), n)
    return own(scope, Array(span, release, True), [f"u32 *{span} = {source};"], zeroed)


def heap(scope: Scope) -> Lines:
    n = length(scope)
    return own_pointer(scope, n, *scope.pick(
        (f"(u32 *)malloc({4 * n})", FREE, False), (f"(u32 *)malloc({4 * n})", FREE, False),
        (f"(u32 *)calloc({n}, 4)", FREE, True), (f"new u32[{n}]", "delete[] @;", False),
        (f"new u32[{n}]()", "delete[] @;", True),
        (f"aligned({n}, {scope.pick(16, 64, 4096, 65536)})", FREE, False)))


def mapped(scope: Scope) -> Lines:
    n = length(scope)
    kind = scope.pick("MAP_PRIVATE, false", "MAP_PRIVATE, false", "MAP_PRIVATE, true",
                      "MAP_SHARED, false", "MAP_SHARED, true")
    return own_pointer(scope, n, f"map_memory({n}, {kind})", f"munmap(@, {4 * n});", True)


def lent(scope: Scope) -> Lines:
    n, owner = length(scope), scope.pick("object", "library")
    # The pool is never reused, so only code that runs once may draw on it.
    if not scope.depth and scope.chance(0.4):
        return own_pointer(scope, n, f"{owner}_pool({scope.pick(0, 1, 300)}, {n})", "", True)
    return own_pointer(scope, n, *scope.pick(
        (f"{owner}_allocate({n})", f"{owner}_free(@);"), (f"{owner}_allocate({n})", FREE),
        (f"(u32 *)malloc({4 * n})", f"{owner}_free(@);")), False)


def vector(scope: Scope) -> Lines:
    if scope.is_plain:
        return []
    span = Span(scope.fresh("v"), length(scope), is_vector=True)
    return own(scope, Array(span), [f"std::vector<u32> {span.name}({span.length});"], True)


def static(scope: Scope) -> Lines:
    span = Span(scope.fresh(scope.prefix), length(scope))
    # An initialiser puts all of the array into the executable.
    values = " = {1, 2, 3}" if span.length < 6 * PAGE and scope.chance(0.3) else ""
    declaration = f"u32 {span}[{span.length}]{values};"
    if scope.chance(0.3):
        return own(scope, Array(span), [f"static {declaration}"], True)
    scope.globals.append(scope.pick("", "static ") + declaration)
    return own(scope, Array(span), [], True) or [f"mix({span.at(0)});"]


def stack(scope: Scope) -> Lines:
    span = Span(scope.fresh("s"), min(length(scope), LONGEST_ON_STACK))
    if scope.chance(0.6):
        return own(scope, Array(span), [f"u32 {span}[{span.length}];"])
    # Lambdas cannot capture a variable-length array, so it is used through a pointer.
    return own(scope, Array(span), [f"long {span}_n = {span.length};",
                                    f"u32 {span}_room[{span}_n], *{span} = {span}_room;"])


def members(scope: Scope) -> Lines:
    """Two arrays in one struct, with fields around them that change while the arrays are away."""
    name, kind = scope.fresh(scope.prefix), scope.fresh(f"{scope.prefix}Fields")
    m, n = (min(length(scope), LONGEST_ON_STACK // 2) for _ in range(2))
    scope.globals.append(f"struct {kind} {{ long head; u32 x[{m}]; char tag; u32 y[{n}]; "
                         "long tail; };")
    declaration, access, release = scope.pick(
        (f"{kind} {name};", f"{name}.", ""), (f"static {kind} {name};", f"{name}.", ""),
        (f"{kind} *{name} = new {kind};", f"{name}->", f" delete {name};"))
    x, y = Span(f"{access}x", m), Span(f"{access}y", n)
    head, tag, tail = (access + field for field in ("head", "tag", "tail"))
    lines = [declaration, f"{head} = 1, {tag} = 2, {tail} = 3;"]
    lines += [*initialise(scope, x), f"{tag}++;", *initialise(scope, y)]
    # They can only go together, at the end of the scope.
    scope.borrowed += [x, y]
    scope.endings += [f"mix({head} + {tag} + {tail});", f"mix_all({x}, {m}), mix_all({y}, {n});"
                      + release]
    return lines + [f"{head} += 4, {tail} += {head};"]


KINDS: dict[Step, int] = {heap: 8, vector: 4, static: 4, stack: 3, members: 2, mapped: 3, lent: 3}


def allocate(scope: Scope) -> Lines:
    return draw(scope, KINDS) if len(scope.owned) < 5 else []


def finish(scope: Scope, array: Array, checked: float) -> Lines:
    """Some arrays go unread, with their results still on the device."""
    span = array.span
    check = scope.pick(f"mix_all({span}, {span.length});", f"mix_all({span}, {span.length});",
                       f"mix(total({span}, {span.length}));")
    return [*([check] if scope.chance(checked) else []),
            *([array.release.replace("@", span.name)] if array.release else [])]


def leave(scope: Scope) -> Lines:
    checked = 0.6 if scope.depth else 0.95
    return [line for array in scope.owned for line in finish(scope, array, checked)] + scope.endings


def replace_block(scope: Scope) -> Lines:
    """The new block often takes the old one's address."""
    blocks = [array for array in scope.owned if array.release]
    if not blocks:
        return []
    old = scope.pick(*blocks)
    scope.owned.remove(old)
    lines, n = finish(scope, old, 0.5), old.span.length
    if scope.chance(0.5):
        return lines + draw(scope, KINDS)
    return lines + own_pointer(scope, n, f"(u32 *)calloc({n}, 4)", FREE, True)


def reallocate(scope: Scope) -> Lines:
    blocks = [array for array in scope.owned if array.release == FREE]
    if not blocks:
        return []
    array = scope.pick(*blocks)
    old = array.span.length
    array.span = span = replace(array.span, length=scope.pick(length(scope), old + 1, old + PAGE))
    added = initialise(scope, span.part(old, span.length - old)) if span.length > old else []
    return [f"{span} = (u32 *)realloc({span}, {span.size});", *added]


def swap(scope: Scope) -> Lines:
    pointers = [array for array in scope.owned if array.is_pointer]
    vectors = [array for array in scope.owned if array.span.is_vector]
    arrays = scope.pick(pointers, vectors)
    if len(arrays) < 2:
        return []
    a, b = scope.random.sample(arrays, 2)
    a.span, b.span = replace(b.span, name=a.span.name), replace(a.span, name=b.span.name)
    a.release, b.release = b.release, a.release
    return [f"std::swap({a.span.name}, {b.span.name});"]


def change_vector(scope: Scope) -> Lines:
    vectors = [array for array in scope.owned if array.span.is_vector]
    if not vectors:
        return []
    array, other = scope.pick(*vectors), scope.pick(*vectors).span
    v, old, new, k = array.span.name, array.span.length, length(scope), scope.constant()
    at = scope.cut(0, old - SHORTEST)
    line, n = scope.pick(
        (f"{v}.resize({new}, {k});", new), (f"{v}.assign({new}, {k}u);", new),
        (f"{v}.push_back({v}[{at}]);", old + 1), (f"{v}.reserve({2 * old});", old),
        (f"{v}.shrink_to_fit();", old), (f"{v} = {other.name};", other.length),
        (f"{v} = std::vector<u32>({other.name});", other.length),
        (f"{v}.insert({v}.begin() + {at}, 5, {k}u);", old + 5),
        (f"{v}.erase({v}.begin(), {v}.begin() + {at});", old - at))
    array.span = replace(array.span, length=n)
    return [line]


def copy_to_vector(scope: Scope) -> Lines:
    if scope.is_plain or len(scope.owned) >= 5:
        return []
    source = scope.pick(*scope.spans())
    if source.length < SHORTEST:
        return []
    span = Span(scope.fresh("v"), source.length, is_vector=True)
    scope.owned.append(Array(span))
    return [f"std::vector<u32> {span.name}({source}, {source} + {source.length});"]


STEPS: dict[Step, int] = {allocate: 3, replace_block: 3, reallocate: 4, swap: 4, change_vector: 6,
                          copy_to_vector: 1}
