"""The error analysis of one model: its tables of errors, and the record that sums them up."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fourfold.analysis.categories import Categories
from fourfold.analysis.draws import draw
from fourfold.analysis.flags import Facts, own_category
from fourfold.analysis.gaps import find_gaps
from fourfold.analysis.importance import most_explained, permutation_importance, pushed_by
from fourfold.analysis.mistakes import FILES, capped_labels
from fourfold.analysis.review import Suspects, find_suspects, review_rows
from fourfold.analysis.subject import Subject
from fourfold.analysis.tables import worst_first, write_table
from fourfold.analysis.twins import find_twins
from fourfold.analysis.weak_slices import find_weak_slices, skipped
from fourfold.analysis.workbook import require_writer, write_workbook
from fourfold.config.errors import ErrorsConfig
from fourfold.config.models import ModelSpec
from fourfold.data.sides import Split
from fourfold.data.table import Positions, Table
from fourfold.metrics.metric import Metric
from fourfold.metrics.scored import Scored
from fourfold.records.diagnosis import ConfusedPair, Diagnosis, ErrorSummary, Review, WeakSlice

if TYPE_CHECKING:
    from fourfold.models.training import Trained

REVIEW = "review"
_MOST_PAIRS = 20


def check_errors(errors: ErrorsConfig, table: Table) -> None:
    """Refuse, before anything is trained, an `errors` section that `diagnose` would refuse."""
    for name, condition in errors.categories.items():
        own_category(name, condition, table)
    if errors.workbook:
        require_writer()


def diagnose(
    name: str,
    scored: dict[str, Scored],
    specs: dict[str, ModelSpec],
    trained: "Trained | None",
    table: Table,
    split: Split,
    errors: ErrorsConfig,
    slices: tuple[tuple[str, ...], ...],
    metric: Metric,
    folder: Path,
) -> Diagnosis:
    """Analyse the model `name`, and write its tables into `folder`."""
    tuning = Subject(name, scored, specs, table, split, errors, on_test=False)
    shown = replace(tuning, on_test=True) if errors.rows == "test" and split.held_out else tuning
    gaps = find_gaps(table, slices, tuning.rows, tuning.predictions, tuning.mistakes.wrong)
    content = tuning.fingerprints()
    twins = find_twins(shown, content)
    draws = draw(tuning.own(pl.Series(content)).to_numpy(), tuning.predictions)
    del content
    weak_slices, search = skipped("the dummy reads no input")
    importance: dict[str, float] = {}
    importance_note = None
    if specs[name].kind == "dummy":
        trained = None
    else:
        weak_slices, search = find_weak_slices(
            table, tuning.rows, tuning.predictions, draws, tuning.mistakes.tolerance
        )
    if trained is not None:
        importance, importance_note = permutation_importance(tuning, trained, metric, draws)
    del draws

    folder.mkdir(parents=True, exist_ok=True)
    suspects = find_suspects(shown.models, specs)
    categories = Categories.of(Facts(shown, weak_slices, suspects, twins))
    summary = _write_errors(categories, trained, folder)
    review = _write_review(shown, suspects, folder)
    if errors.workbook:
        stems = [*summary.files.values(), *([review.file] if review.file else [])]
        summary = replace(summary, notes=(*summary.notes, *write_workbook(folder, stems, table)))
    return Diagnosis(
        errors=summary,
        weak_slices=weak_slices,
        slice_search=search,
        importance=importance,
        importance_note=importance_note,
        gaps=gaps,
        review=review,
    )


def explain_rows(
    name: str,
    scored: dict[str, Scored],
    specs: dict[str, ModelSpec],
    table: Table,
    split: Split,
    errors: ErrorsConfig,
    weak_slices: tuple[WeakSlice, ...],
    rows: Positions,
) -> pl.DataFrame:
    """Category, flags, reason and weak slice of some tuning rows, or of some judged rows.

    They are what the model's error tables would say. A row that it gets right has no category.
    """
    subject = Subject(name, scored, specs, table, split, errors, on_test=False)
    if not np.isin(rows, subject.rows).all():
        subject = replace(subject, on_test=True)
        if not np.isin(rows, subject.rows).all():
            raise ValueError("The rows must be all tuning rows or all judged rows.")
    suspects = find_suspects(subject.models, specs)
    twins = find_twins(subject, subject.fingerprints())
    categories = Categories.of(Facts(subject, weak_slices, suspects, twins))
    explained = categories.rows(np.searchsorted(subject.rows, rows))
    return explained.select("category", "flags", "reason", "weak_slice")


def _write_errors(categories: Categories, trained: "Trained | None", folder: Path) -> ErrorSummary:
    subject, counts = categories.facts.subject, {}
    for key, mask in subject.mistakes.tables.items():
        places = worst_first(mask, subject.mistakes.badness)
        _write_errors_of(categories, trained, places, folder, FILES[key])
        counts[key] = len(places)
    notes = list(capped_labels(subject.predictions, subject.mistakes))
    if trained is not None and max(counts.values()) > (most := most_explained(subject)):
        notes.append(f"pushed_by is given for the worst {most} rows of each table.")
    if subject.predictions.weight is not None:
        notes.append("The tables and their counts are rows, whatever their weights.")
    details = categories.summary()
    used = sorted((one for one in details if one.count), key=lambda one: -one.count)
    return ErrorSummary(
        split="all" if not subject.split.held_out else "test" if subject.on_test else "validation",
        counts=counts,
        categories={one.name: one.count for one in used},
        rows=len(subject.rows),
        files={key: FILES[key] for key in counts},
        details=details,
        confused=_confused(subject),
        tolerance=subject.mistakes.tolerance,
        notes=tuple(notes),
    )


def _write_errors_of(
    categories: Categories, trained: "Trained | None", places: Positions, folder: Path, stem: str
) -> None:
    subject = categories.facts.subject
    pushes = [] if trained is None else [pushed_by(subject, trained, places)]

    def own(batch: Positions) -> pl.DataFrame:
        return categories.rows(places[batch]).hstack([column[batch] for column in pushes])

    write_table(folder, stem, subject.table, subject.rows[places], own)


def _write_review(subject: Subject, suspects: Suspects, folder: Path) -> Review:
    if not suspects.models:
        return Review(note="No review list: it takes two families of models that give chances.")
    rows = subject.rows[suspects.places]
    own = subject.table.read(["row"], rows).hstack(review_rows(suspects, subject.predictions))
    write_table(folder, REVIEW, subject.table, rows, lambda batch: own[batch])
    note = (
        f"Two families of models dispute the label of {len(rows):,} of {len(subject.rows):,} rows. "
        "Where outcomes are partly chance, most such rows are surprises rather than mistakes."
    )
    return Review(count=len(rows), file=REVIEW, models=suspects.models, note=note)


def _confused(subject: Subject) -> tuple[ConfusedPair, ...]:
    predictions, wrong = subject.predictions, subject.mistakes.wrong
    if predictions.task != "multiclass":
        return ()
    classes, sizes = predictions.classes, np.bincount(predictions.label)
    pairs = predictions.label[wrong].astype(np.int64) * len(classes) + predictions.prediction[wrong]
    found, counts = np.unique(pairs, return_counts=True)
    top = np.argsort(-counts, kind="stable")[:_MOST_PAIRS]
    return tuple(
        ConfusedPair(
            label=classes[label],
            prediction=classes[prediction],
            count=int(count),
            share_of_label=float(count / sizes[label]),
        )
        for label, prediction, count in zip(
            *divmod(found[top], len(classes)), counts[top], strict=True
        )
    )
