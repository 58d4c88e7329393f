"""The compiler flags that a file of programs is built with, by both compilers."""

from dataclasses import dataclass
from random import Random

DIRECTIVES = ("-fopenmp", "-fopenacc")
# looplift may answer these by keeping loops on the host.
DIALECTS = ("-fwrapv", "-funsigned-char", "-fshort-enums", "-ffp-contract=off",
            "-fsingle-precision-constant")
STANDARDS = ("c++11", "gnu++14", "c++17", "c++20", "gnu++20")
# Names that looplift's headers and kernels use, but neither the system's headers nor ours.
HOSTILE_MACROS = ("-DT=3", "-DTag=1", "-DValue=double", "-DSizer=0.5", "-DCount=8", "-DVector=int",
                  "-DLoaded=1", "-DSum=0", "-Ddetail=2", "-Ddevice=0", "-Dregion=4",
                  "-Dindex=renamed_index")


@dataclass(frozen=True)
class Flags:
    words: tuple[str, ...] = ("-O0",)

    def __contains__(self, flag: str) -> bool:
        return flag in self.words

    def defines(self, name: str) -> bool:
        return any(word.startswith(f"-D{name}=") for word in self.words)

    @property
    def directives(self) -> list[str]:
        return [flag for flag in DIRECTIVES if flag in self]

    @property
    def may_refuse_loops(self) -> bool:
        return any(flag in self for flag in DIALECTS)


def draw_flags(seed: int) -> Flags:
    random = Random(f"flags {seed}")
    # An optimised file takes several times as long to compile.
    words = ["-O2" if random.random() < 0.1 else "-O0"]
    words += [flag for flag, chance in zip(DIRECTIVES, (0.65, 0.4), strict=True)
              if random.random() < chance]
    if random.random() < 0.5:
        words += random.sample(DIALECTS, random.choice([1, 1, 2, 3]))
    if random.random() < 0.5:
        words.append(f"-std={random.choice(STANDARDS)}")
    scale = f"-DSCALE={random.randint(2, 9)}"
    words += random.choice([[], [scale], ["-Xpreprocessor", scale], [f"-Wp,{scale}"]])
    words += random.sample(HOSTILE_MACROS, random.choice([0, 0, 1, 3]))
    return Flags(tuple(words))
