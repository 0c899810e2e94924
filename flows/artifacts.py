"""What Prefect's UI shows of a stored run."""

import base64
import logging
import re
import string
import zlib
from collections.abc import Iterator
from pathlib import Path

from prefect.artifacts import Artifact, ImageArtifact, MarkdownArtifact, TableArtifact

from fourfold.flows.reasons import reason
from fourfold.flows.threshold_chart import threshold_chart
from fourfold.records.result import Result
from fourfold.report import sentences, tables
from fourfold.report.curves import curves
from fourfold.report.examples import examples
from fourfold.report.tables import Grid
from fourfold.store.runs import read_result

EXAMPLE_ROWS = 20
EXAMPLE_BYTES = 50_000
log = logging.getLogger("fourfold.prefect")


def post_artifacts(run_dir: str, most_examples: int) -> None:
    """The run is stored by now, so a failure here is worth no more than a warning."""
    try:
        for artifact in artifacts(read_result(run_dir), most_examples):
            artifact.create()
    except Exception as error:
        log.warning("Prefect's UI lacks some artifacts of this run. %s", reason(error))


def artifacts(result: Result, most_examples: int) -> Iterator[Artifact]:
    prefix = _key(result.name)
    summary = _summary(result)
    yield MarkdownArtifact(markdown=summary, key=f"{prefix}-summary", description="In short")
    if result.best and (sweep := Path(result.run_dir, "sweeps", f"{result.best}.parquet")).exists():
        model = result.models[result.best]
        chart = threshold_chart(curves(sweep, model).stops, model.threshold)
        yield ImageArtifact(
            image_url=f"data:image/svg+xml;base64,{base64.b64encode(chart.encode()).decode()}",
            key=f"{prefix}-threshold-curve",
            description=as_markdown(f"{result.best} on {tables.tuning_rows(result)}"),
        )
    for key, grid in _grids(result, most_examples).items():
        if grid and grid.rows:
            header = _distinct(grid.header)
            yield TableArtifact(
                table=[dict(zip(header, row, strict=True)) for row in grid.rows],
                key=f"{prefix}-{key}",
                description=as_markdown(grid.title),
            )


def _grids(result: Result, most_examples: int) -> dict[str, Grid | None]:
    if not (best := result.best):
        return {"checks": tables.checks(result)}
    return {
        "models": tables.models(result),
        "confusion-matrix": tables.confusion(result, best),
        "error-categories": tables.categories(result, best),
        "error-examples": _examples(result, best, min(most_examples, EXAMPLE_ROWS)),
        "weak-slices": tables.weak_slices(result, best),
        "verdicts": tables.verdicts(result),
        "checks": tables.checks(result),
        "gates": tables.gates(result),
    }


def _examples(result: Result, name: str, most: int) -> Grid | None:
    if not most:
        return None
    folder = Path(result.run_dir, "errors", name)
    found = examples(folder, result.models[name].errors, most, EXAMPLE_BYTES)
    rows = tuple(tuple(cell or "" for cell in row) for row in found.rows)
    return Grid(f"The worst errors of {name} in each category", tuple(found.columns), rows)


def _summary(result: Result) -> str:
    lines = [sentences.status(result)]
    if result.best:
        answers = (sentences.data, sentences.lead, sentences.since_reference, sentences.where_wrong)
        lines += [answer(result) for answer in answers]
    lines.append(f"Report: {Path(result.run_dir, 'report.html')}")
    return "\n\n".join(as_markdown(line) for line in "\n".join(lines).splitlines())


def as_markdown(text: str) -> str:
    """Markdown that shows this text as it is, on one line."""
    return re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", " ".join(text.split()))


def _distinct(header: tuple[str, ...]) -> list[str]:
    """Names for the keys of a JSON row. Browsers move keys that look like numbers to the front."""
    names: list[str] = []
    for name in header:
        while name in names or name.isdigit() or not name:
            name += " "
        names.append(name)
    return names


def _key(name: str) -> str:
    """A key may hold only a-z, 0-9 and dashes. Names that lose more still get keys of their own."""
    key = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return (
        key
        if key == name.lower().replace("_", "-")
        else f"{key}-{zlib.crc32(name.encode()):08x}".lstrip("-")
    )
