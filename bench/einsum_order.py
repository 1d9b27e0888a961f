"""Compares the order in which Tensorbrook contracts a network with opt_einsum's "auto".

The networks are opt_einsum's own seeded random ones, and opt_einsum counts the operations of both
orders. Fails if one of Tensorbrook's costs more. Needs the packages opt_einsum and numpy.
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import opt_einsum
from opt_einsum.testing import rand_equation

Shapes = list[tuple[int, ...]]
Order = list[tuple[int, int]]
# Operands, and how many networks have that many.
NETWORKS = {3: 30, 4: 30, 6: 30, 8: 30, 12: 30, 14: 30, 16: 30, 24: 30, 50: 30, 100: 12, 1000: 3}


def own_order(brook: Path, equation: str, shapes: Shapes) -> Order:
    """In opt_einsum's form: places in a list that loses two operands and gains one at each step."""
    sizes = ["x".join(map(str, shape)) or "()" for shape in shapes]
    table = subprocess.check_output([brook, "einsum", "--explain", equation, *sizes], text=True)
    names = [f"x{i}" for i in range(len(shapes))]
    order = []
    for result, left, right in re.findall(r"^(\w+) = (\w+) \* (\w+)", table, re.MULTILINE):
        order.append((names.index(left), names.index(right)))
        names = [*(name for name in names if name not in (left, right)), result]
    return order


def operations(equation: str, shapes: Shapes, order: Order | str) -> int:
    return int(opt_einsum.contract_path(equation, *shapes, shapes=True, optimize=order)[1].opt_cost)


def network(operands: int, seed: int) -> tuple[str, Shapes]:
    # Denser large networks would have intermediates too large to count, let alone hold.
    regularity = 2 + seed % 3 if operands <= 24 else 2 + seed % 2 if operands <= 100 else 2
    equation, shapes = rand_equation(
        operands,
        regularity,
        n_out=seed % 4,
        d_max=9 if operands <= 24 else 3,
        seed=seed,
        global_dim=seed % 5 == 4,
    )
    return equation, [tuple(map(int, shape)) for shape in shapes]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brook", type=Path, default=Path(__file__).parent.parent / "build/brook")
    brook = parser.parse_args().brook
    print("| operands | networks | operations, mean share | largest share | longest planning |")
    print("|---:|---:|---:|---:|---:|")
    worst = 0.0
    for operands, count in NETWORKS.items():
        shares, longest = [], 0.0
        for seed in range(count):
            equation, shapes = network(operands, seed)
            start = time.perf_counter()
            order = own_order(brook, equation, shapes)
            longest = max(longest, time.perf_counter() - start)
            shares.append(
                operations(equation, shapes, order) / operations(equation, shapes, "auto")
            )
        worst = max(worst, *shares)
        mean = geometric_mean(shares)
        print(f"| {operands} | {count} | {mean:.3g} | {max(shares):.4g} | {longest * 1e3:.0f} ms |")
    return int(worst > 1)


if __name__ == "__main__":
    sys.exit(main())
