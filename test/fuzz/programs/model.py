"""What the generator knows at a point of a program: which memory is live, and may be used."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from random import Random
from typing import TypeVar

from .flags import Flags

T = TypeVar("T")
Lines = list[str]

# In elements, which have four bytes.
PAGE = 1024
# Each half of an array can still give a kernel three parts.
SHORTEST = 6
# These end the line of an annotated loop.
MUST_LIFT = "// must lift"
MAY_LIFT = "// may lift"


@dataclass(frozen=True)
class Span:
    """Consecutive elements of an array, a pointer's target or a vector."""

    name: str
    length: int
    first: int = 0
    is_vector: bool = False

    def __str__(self) -> str:
        """A pointer to the first element."""
        base = f"{self.name}.data()" if self.is_vector else self.name
        return f"({base} + {self.first})" if self.first else base

    def at(self, index: int | str) -> str:
        if isinstance(index, int):
            return f"{self.name}[{self.first + index}]"
        return f"{self.name}[{index}{f' + {self.first}' if self.first else ''}]"

    def part(self, first: int, length: int) -> "Span":
        return replace(self, first=self.first + first, length=length)

    @property
    def size(self) -> int:
        return 4 * self.length


@dataclass
class Array:
    """Storage that a scope owns. All of it has a value."""

    span: Span
    # A statement in which `@` stands for the pointer.
    release: str = ""
    # Whether its name is a pointer variable, which a swap may change.
    is_pointer: bool = False


@dataclass
class Scope:
    random: Random
    # Shared by all scopes of a program.
    numbers: Iterator[int]
    globals: Lines
    prefix: str
    flags: Flags
    # Whether its steps may draw loops that rightly stay on the host.
    is_varied: bool
    # Only these may be freed or resized here, as the scope's code may run many times or never.
    owned: list[Array] = field(default_factory=list)
    borrowed: list[Span] = field(default_factory=list)
    # Statements for the end of the scope.
    endings: Lines = field(default_factory=list)
    depth: int = 0
    # No other thread exists, so the program may fork.
    is_alone: bool = True
    # A longjmp leaves it, and runs no destructors.
    is_plain: bool = False

    def inner(self, spans: list[Span] | None = None, threaded: bool = False,
              plain: bool = False) -> "Scope":
        return replace(self, owned=[], borrowed=list(spans or self.spans()), endings=[],
                       depth=self.depth + 1, is_alone=self.is_alone and not threaded,
                       is_plain=plain)

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def weighted(self, weights: Mapping[T, int]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def constant(self) -> int:
        return self.random.randint(1, 999)

    def on_host(self, loop: str) -> Lines:
        """Few are left for looplift to lift unasked, or the host would have little to do."""
        return [loop] if self.chance(0.08) else ["#pragma looplift off", loop]

    def spans(self) -> list[Span]:
        return [*self.borrowed, *(array.span for array in self.owned)]

    def cut(self, lowest: int, highest: int) -> int:
        """A number in that range, often at an end or near a whole number of pages."""
        anywhere = self.random.randint(lowest, highest)
        near = self.random.randint(-2, 2)
        choice = self.pick(anywhere, anywhere, anywhere // PAGE * PAGE + near, lowest + near,
                           highest + near)
        return min(max(choice, lowest), highest)

    def within(self, span: Span, length: int | None = None) -> Span:
        length = length or (span.length if self.chance(0.45) else self.cut(1, span.length))
        return span.part(self.cut(0, span.length - length), length)

    def span(self, longest: int | None = None) -> Span:
        span = self.within(self.pick(*self.spans()))
        return self.within(span, longest) if longest and span.length > longest else span

    def split(self, span: Span, count: int, shortest: int = 1) -> list[Span]:
        if count == 1:
            return [span]
        head = (span.length // count if self.chance(0.5)
                else self.cut(shortest, span.length - shortest * (count - 1)))
        return [span.part(0, head),
                *self.split(span.part(head, span.length - head), count - 1, shortest)]

    def disjoint(self, count: int) -> list[Span]:
        """Up to three spans that share no element, though perhaps an array."""
        chosen = self.random.choices(self.spans(), k=count)
        parts = [self.within(part) for span in dict.fromkeys(chosen)
                 for part in self.split(span, chosen.count(span))]
        self.random.shuffle(parts)
        return parts

    def alike(self, count: int) -> list[Span]:
        """The same, all of one length."""
        parts = self.disjoint(count)
        return [self.within(part, min(other.length for other in parts)) for part in parts]


# Writes some statements, or none if it cannot be used in that scope.
Step = Callable[[Scope], Lines]


def braced(head: str, lines: Lines, tail: str = "") -> Lines:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in lines), f"}}{tail}"]


def draw(scope: Scope, steps: Mapping[Step, int]) -> Lines:
    while not (lines := scope.weighted(steps)(scope)):
        pass
    return lines
