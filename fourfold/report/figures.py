"""What the page shows of a run's large files. Reading them is slow, and so this is cached."""

from dataclasses import dataclass
from pathlib import Path

from fourfold.records.result import Result
from fourfold.report.curves import Curves, curves
from fourfold.report.examples import examples
from fourfold.report.rendering import as_json
from fourfold.report.residuals import Residuals, residuals
from fourfold.report.slices import declared_slices
from fourfold.report.tables import Grid

DETAILED_MODELS = 6
EXAMPLE_BYTES = 600_000
"""For all models together."""


@dataclass(frozen=True)
class Figures:
    """Of one model."""

    shapes: Curves | Residuals | None
    slices: list[Grid]
    examples: str | None
    """An `Examples` as JSON, unless input rows are to stay out of the page."""


def read_figures(result: Result, folder: Path, most_examples: int) -> dict[str, Figures]:
    """For the models that get charts and errors, the best first."""
    names = _detailed(result)

    def rows(name: str) -> str:
        errors, room = result.models[name].errors, EXAMPLE_BYTES // len(names)
        return as_json(examples(folder / "errors" / name, errors, most_examples, room))

    return {
        name: Figures(
            _shapes(result, name, folder, most_examples > 0),
            declared_slices(folder, result, name),
            rows(name) if most_examples else None,
        )
        for name in names
    }


def _detailed(result: Result) -> list[str]:
    """A dummy has nothing to show."""
    others = [name for name, model in result.models.items() if model.kind != "dummy"]
    first = [name for name in (result.best, result.baseline) if name in others]
    return list(dict.fromkeys([*first, *others] or result.models))[:DETAILED_MODELS]


def _shapes(result: Result, name: str, folder: Path, with_rows: bool) -> Curves | Residuals | None:
    assert result.split
    if result.task == "regression":
        path = folder / "predictions" / f"{name}.parquet"
        return residuals(path, "validation" in result.split.rows, with_rows)
    path = folder / "sweeps" / f"{name}.parquet"
    return curves(path, result.models[name]) if path.exists() else None
