"""What a model said of a row, in words."""

import polars as pl

from fourfold.analysis.subject import Subject
from fourfold.metrics.sweep import flags as flagged

_SCORE_DIGITS = 3


def outcome(subject: Subject) -> pl.Expr:
    """Over the columns of `outputs`."""

    def short(name: str) -> pl.Expr:
        rounded = pl.col(name).cast(pl.Float64).round_sig_figs(_SCORE_DIGITS)
        return rounded.cast(pl.String).str.strip_suffix(".0")

    predictions, mistakes = subject.predictions, subject.mistakes
    if mistakes.tolerance is not None:
        side = pl.when(pl.col("miss") > 0).then(pl.lit("high")).otherwise(pl.lit("low"))
        size = short("miss").str.strip_prefix("-")
        tolerance = f"{float(f'{mistakes.tolerance:.{_SCORE_DIGITS}g}'):.15g}"
        return pl.format(f"predicted {{}} too {{}}, where {tolerance} is tolerated", size, side)
    if predictions.score is None:
        return pl.format('predicted "{}" for "{}"', "prediction", "label")
    if predictions.score.ndim > 1:
        scores = ("prediction", short("score"), "label", short("label_score"))
        return pl.format('"{}" scored {} and the label "{}" {}', *scores)
    if (threshold := mistakes.threshold) is None:
        return pl.format("scored {}", short("score"))
    if (flagged(predictions.score, threshold) != predictions.prediction).any():
        return pl.format(
            "scored {} against the threshold that the other folds chose", short("score")
        )
    # Rounded, a score just under the threshold would seem to reach it.
    line = f"{threshold:.{_SCORE_DIGITS}g}"
    is_near = short("score") == line
    score = pl.when(is_near).then("score").cast(pl.String).fill_null(short("score"))
    against = pl.when(is_near).then(pl.lit(f"{threshold:.15g}")).otherwise(pl.lit(line))
    return pl.format("scored {} against a threshold of {}", score, against)
