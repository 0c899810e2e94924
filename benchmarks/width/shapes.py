"""The shapes of table that are tried, their sizes, and the configs that evaluate them."""

import json
from dataclasses import dataclass, field
from pathlib import Path

TABLE = "table.csv"
CLASSES = {f"k{number:02}": f"score{number:02}" for number in range(100)}
"""Each label, and the column of its scores."""


@dataclass(frozen=True)
class Shape:
    title: str
    sizes: tuple[int, ...] = (100_000, 1_000_000)
    roles: dict[str, str] = field(default_factory=dict)
    score: str | dict[str, str] = "score"
    trains: bool = True
    """Whether models see another table than the plain one."""

    def write_configs(self, folder: Path) -> None:
        data = {"path": TABLE, "target": "label", **self.roles}
        scores = [self.score] if isinstance(self.score, str) else list(self.score.values())
        trained = {"data": {**data, "drop": scores}, "slices": ["c0"]}
        linear = {**trained, "models": {"linear": {"kind": "linear"}}}
        supplied = {"supplied": {"kind": "supplied", "score": self.score}}
        for name, config in {
            "supplied": {"data": data, "slices": ["c0"], "models": supplied},
            "trained": trained,
            "linear": linear,
            "hypothesis": {**linear, "hypotheses": {"fewer": {"change": {"drop": ["c0"]}}}},
        }.items():
            (folder / f"{name}.yaml").write_text(json.dumps(config))


PLAIN = Shape("Ten features", (1_000, 100_000, 1_000_000))
ODD_SHAPES = {
    "tied-scores": Shape("Eleven different scores", trains=False),
    "weights": Shape("Weights", roles={"weight": "weight"}),
    "groups": Shape("Groups of ten rows", roles={"group": "group"}),
    "100000-values": Shape("A category of 100,000 values"),
    "long-text": Shape("Texts of 200 words", (10_000, 100_000)),
    "500-columns": Shape("500 columns", (5_000, 50_000)),
    "100-classes": Shape("100 classes", (20_000, 100_000), score=CLASSES),
}
