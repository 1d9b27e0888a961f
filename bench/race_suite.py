"""The cases of a race.

A suite is a file with a case on each line: the equation, the sizes and the dtype, between tabs.

    bij,bjk->bik    b=64,i=128,j=32,k=128    float32
"""

import math
import random
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    equation: str
    sizes: dict[str, int]
    dtype: str = "float32"

    @property
    def terms(self) -> list[str]:
        return self.equation.split("->")[0].split(",")

    def as_product(self) -> "Case | None":
        """The plain matrix product with the same batch, M, N and K, if there are two operands."""
        if len(self.terms) != 2:
            return None
        left, right = map(set, self.terms)
        kept = set(self.equation.split("->")[1])
        groups = {
            "b": left & right & kept,
            "m": (left - right) & kept,
            "n": (right - left) & kept,
            "k": (left & right) - kept,
        }
        sizes = {name: math.prod(self.sizes[c] for c in group) for name, group in groups.items()}
        return Case("bmk,bkn->bmn", sizes, self.dtype)


def read_suite(path: Path) -> list[Case]:
    cases = []
    for line in path.read_text().splitlines():
        equation, sizes, dtype = line.split("\t")
        pairs = (size.split("=") for size in sizes.split(",") if size)
        cases.append(Case(equation, {label: int(size) for label, size in pairs}, dtype))
    return cases


def shuffled_product(draw: random.Random, batch: int, m: int, n: int, k: int) -> Case:
    """A product whose four sizes, given as powers of two, are cut into axes and shuffled."""
    letters = iter("abcdefghijkl")
    sizes: dict[str, int] = {}
    groups = []
    for bits in (batch, m, n, k):
        count = min(draw.randint(1, 3), bits)
        group = {
            next(letters): round(2 ** (bits / count) * draw.uniform(0.8, 1.2)) for _ in range(count)
        }
        sizes |= group
        groups.append("".join(group))
    b, rows, columns, depth = groups
    terms = (b + rows + depth, b + depth + columns, b + rows + columns)
    left, right, result = ("".join(draw.sample(term, len(term))) for term in terms)
    return Case(f"{left},{right}->{result}", sizes)


def generated_suite() -> list[Case]:
    """Two seeded cases for each kind of shape."""
    kinds = [
        (0, 10, 10, 9),  # Large.
        (0, 16, 5, 4),  # Short K and N.
        (0, 11, 0, 11),  # A matrix and a vector.
        (14, 2, 2, 2),  # Many tiny matrices.
        (6, 7, 7, 6),  # A batch of middling ones.
        (0, 11, 10, 0),  # An outer product.
        (0, 3, 3, 3),  # Small.
    ]
    draw = random.Random(1)
    return [shuffled_product(draw, *kind) for kind in kinds for _ in range(2)]
