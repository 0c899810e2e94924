"""How often the slice search cries wolf, and how often it finds a planted defect.

python benchmarks/weak_slices.py [TRIALS]

Prints the table in docs/errors.md, and fails if a goal is missed by more than sampling error.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

import fourfold
from fourfold.stats.intervals import wilson

ROWS, TRIALS = 20_000, 400
SHIFT = 1.5
GROUP_ROWS = 40


@dataclass(frozen=True)
class World:
    """Twelve columns, and the true log-odds of each row."""

    frame: pl.DataFrame
    odds: np.ndarray
    random: np.random.Generator

    @classmethod
    def of(cls, seed: int) -> "World":
        random = np.random.default_rng(seed)
        numbers = {f"x{i}": random.normal(size=ROWS) for i in range(8)}
        levels = {f"c{i}": random.integers(n, size=ROWS) for i, n in enumerate((2, 4, 4, 12))}
        odds = -0.8 + 1.2 * numbers["x0"] - 0.8 * numbers["x1"] * numbers["x2"]
        odds += 0.5 * numbers["x3"] + 0.4 * levels["c1"] - 0.7 * levels["c0"]
        names = pl.Series(list("abcdefghijkl"))
        words = {name: names.gather(codes) for name, codes in levels.items()}
        return cls(pl.DataFrame(numbers | words), odds, random)

    def labels(self, shift: np.ndarray | float = 0.0) -> np.ndarray:
        return (self.random.random(ROWS) < chance(self.odds + shift)).astype(int)


def chance(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-odds))


def called_wrong(slices: list) -> bool:
    return any(one.kind == "wrong" for one in slices)


def perfect(world: World) -> bool:
    return called_wrong(fourfold.find_slices(world.frame, world.labels(), chance(world.odds)))


def miscalibrated(world: World) -> bool:
    scores = chance(2 * world.odds + 1)
    return called_wrong(fourfold.find_slices(world.frame, world.labels(), scores))


def rare(world: World) -> bool:
    return called_wrong(fourfold.find_slices(world.frame, world.labels(-5), chance(world.odds - 5)))


def grouped(world: World) -> bool:
    """The rows of a group share two columns and their luck, yet each score is right."""
    group, count = np.arange(ROWS) // GROUP_ROWS, ROWS // GROUP_ROWS
    labels = (world.random.random(count)[group] < chance(world.odds)).astype(int)
    frame = world.frame.with_columns(
        x7=world.random.normal(size=count)[group], c3=world.frame["c3"].gather(group)
    )
    return called_wrong(fourfold.find_slices(frame, labels, chance(world.odds), groups=group))


def planted(world: World) -> bool:
    """A quarter of the rows by a category and a fifth by a number, both picked at random."""
    category, number = f"c{world.random.integers(1, 3)}", f"x{world.random.integers(8)}"
    values = world.frame[number].to_numpy() * world.random.choice([-1, 1])
    level = (world.frame[category] == world.random.choice(list("abcd"))).to_numpy()
    defect = level & (values >= np.quantile(values, 0.8))
    scores = chance(world.odds + defect * SHIFT * world.random.choice([-1, 1]))
    slices = fourfold.find_slices(world.frame, world.labels(), scores)
    return called_wrong(slices[:1]) and set(slices[0].columns) == {category, number}


CASES: list[tuple[str, Callable[[World], bool], float, float]] = [
    ("A planted defect is reported first, with both of its columns", planted, 0.9, 1),
    ("A perfect model is called `wrong` somewhere", perfect, 0, 0.05),
    ("The same, miscalibrated everywhere", miscalibrated, 0, 0.05),
    ("The same, with about 1% positives", rare, 0, 0.05),
    ("The same, with groups of 40 rows that share their luck", grouped, 0, 0.05),
]


def main(trials: int = TRIALS) -> int:
    print("| Case | Trials | Share | 95% interval | Goal |\n|---|---|---|---|---|")
    missed = False
    for name, case, least, most in CASES:
        hits = sum(case(World.of(seed)) for seed in range(trials))
        low, high = wilson(hits, trials)
        goal = f"at least {least:.0%}" if least else f"at most {most:.0%}"
        figures = f"{hits} of {trials} | {hits / trials:.1%} | {low:.1%} to {high:.1%}"
        print(f"| {name} | {figures} | {goal} |", flush=True)
        missed |= high < least or low > most
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
