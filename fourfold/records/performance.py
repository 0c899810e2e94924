"""How good a model is."""

from dataclasses import dataclass, field

SIGNIFICANCE = 0.05
"""A p-value under this makes a difference clear."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. A value that cannot be measured is None, with a note."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Two sets of predictions for the same rows. The difference is b - a."""

    metric: str
    a: float | None
    b: float | None
    difference: Estimate
    standard_error: float | None = None
    degrees_of_freedom: float | None = None
    """Of the standard error, when it rests on few groups or folds."""
    p_value: float | None = None


@dataclass(frozen=True)
class Counts:
    """The four cells; sums of weights when rows are weighted."""

    tp: int | float
    fp: int | float
    fn: int | float
    tn: int | float


@dataclass(frozen=True, kw_only=True)
class SweepPoint:
    threshold: float
    precision: float | None
    recall: float | None
    f1: float | None
    fp: int | float
    fn: int | float


@dataclass(frozen=True, kw_only=True)
class ReliabilityBin:
    """Rows with a probability from `start` to `end`; in multiclass, that of the likeliest class."""

    start: float
    end: float
    rows: int
    predicted: float
    """Their mean probability."""
    observed: Estimate
    """The share of them for which it came true."""


@dataclass(frozen=True, kw_only=True)
class ClassPerformance:
    """One class against the rest."""

    rows: int
    metrics: dict[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class Performance:
    """`metrics` and the counts describe the judged rows; the sweep describes the tuning rows."""

    threshold: float | None = None
    threshold_note: str | None = None
    counts: Counts | None = None
    confusion: dict[str, dict[str, int | float]] | None = None
    """By true class, then predicted class. With over 20 classes, empty cells are left out."""
    metrics: dict[str, Estimate]
    validation: dict[str, Estimate] = field(default_factory=dict)
    """The metrics on the tuning rows."""
    train: dict[str, Estimate] = field(default_factory=dict)
    """The metrics on rows that the model was fitted to."""
    sweep: tuple[SweepPoint, ...] = ()
    per_class: dict[str, ClassPerformance] = field(default_factory=dict)
    reliability: tuple[ReliabilityBin, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Which model is best, and whether its lead is real."""

    best: str
    against_baseline: dict[str, Comparison] = field(default_factory=dict)
    against_dummy: dict[str, Comparison] = field(default_factory=dict)
    as_good: tuple[str, ...] = ()
    """Simpler models that cannot be told from the best."""
    note: str | None = None
    """Why `best` is not simply the model with the best value, if it is not."""
