"""Where a model is wrong."""

from dataclasses import dataclass, field
from typing import Literal

from fourfold.records.performance import Estimate

Part = Literal["value", "date", "month", "weekday", "hour", "length", "word"]
SliceKind = Literal["wrong", "hard"]


@dataclass(frozen=True, kw_only=True)
class Category:
    """One flag, and the errors that have it as their category. Rates count rows, not weights."""

    name: str
    meaning: str = ""
    count: int = 0
    """Errors with this category."""
    share: float = 0.0
    """Of all errors."""
    by_table: dict[str, int] = field(default_factory=dict)
    cost: float | None = None
    """Of the errors with this category: by the configured costs, or their misses in regression."""
    flagged: int = 0
    """Errors with this flag, whatever their category."""
    rate_among_errors: float | None = None
    rate_among_correct: float | None = None
    """None for a flag that only errors can have."""
    explains: bool = False
    """Whether the flag is clearly commoner among errors than among correct rows."""
    columns: tuple[str, ...] = ()
    """The columns behind the errors of this category, commonest first."""


@dataclass(frozen=True, kw_only=True)
class ConfusedPair:
    label: str
    prediction: str
    count: int
    share_of_label: float
    """Of the rows that have this label."""


@dataclass(frozen=True, kw_only=True)
class ErrorSummary:
    split: Literal["validation", "test", "all"]
    counts: dict[str, int]
    """Rows per table: fp and fn, misclassified, or over and under."""
    categories: dict[str, int]
    """Errors per category, commonest first. Empty categories are left out."""
    rows: int = 0
    """The rows looked at, right or wrong."""
    files: dict[str, str] = field(default_factory=dict)
    """The stem of each table's CSV and Parquet file, by the keys of `counts`."""
    details: tuple[Category, ...] = ()
    """Every flag that some row has, in the order in which flags become the category."""
    confused: tuple[ConfusedPair, ...] = ()
    tolerance: float | None = None
    """In regression, the miss beyond which a row is an error."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Condition:
    """A test of one part of one column: `missing`, `equals`, or one or both ends of a range."""

    column: str
    part: Part = "value"
    missing: bool = False
    equals: str | float | None = None
    """For a word: the word that the text contains. Weekdays count from Monday, which is 1."""
    at_least: str | float | None = None
    below: str | float | None = None


@dataclass(frozen=True, kw_only=True)
class WeakSlice:
    """Unless said otherwise, figures come from the half of the rows that confirmed the slice."""

    rule: str
    columns: tuple[str, ...]
    kind: SliceKind
    """`wrong`: the model is off there, beyond what it expects. `hard`: only its loss is high."""
    rows: int
    q_value: float
    conditions: tuple[Condition, ...] = ()
    sql: str = ""
    """The rule as `errors.categories` and `derive` take it."""
    finding: str = ""
    """What is amiss, in a sentence."""
    direction: str = ""
    """`fp`, `fn`, `over`, `under`, `misclassified`, or `both` when neither side stands out."""
    share_of_rows: float = 0.0
    share_of_errors: float = 0.0
    metric: str = ""
    """What `value`, `rest` and `difference` measure: `error_rate`, or `mae` in regression."""
    value: Estimate | None = None
    rest: Estimate | None = None
    difference: Estimate | None = None
    observed: Estimate | None = None
    """The mean label, or the share of the class that `finding` names."""
    expected: float | None = None
    """What the model expects `observed` to be."""


@dataclass(frozen=True, kw_only=True)
class SliceSearch:
    outcome: Literal["found", "none", "skipped"] = "skipped"
    note: str = ""
    """What was searched and found, or why nothing was, in a sentence or two."""
    searched: int = 0
    confirmed_on: int = 0
    sampled: bool = False
    left_out: tuple[str, ...] = ()
    """Dropped columns that all but give the label away."""


@dataclass(frozen=True, kw_only=True)
class GroupRate:
    group: str
    rows: int
    """The rows that the rate is a share of."""
    rate: Estimate


@dataclass(frozen=True, kw_only=True)
class Gap:
    """The clearest difference in one rate between two groups of a declared slice."""

    columns: tuple[str, ...]
    measure: str
    """`false_positive_rate`, `false_negative_rate`, `precision` or `error_rate`."""
    highest: GroupRate
    lowest: GroupRate
    difference: Estimate
    """Its interval is widened for the number of pairs that it was picked from."""
    clear: bool
    """Whether that interval leaves out zero."""
    groups: tuple[GroupRate, ...] = ()
    """The largest groups, highest rate first."""


@dataclass(frozen=True, kw_only=True)
class Review:
    """Rows whose label is worth a second look."""

    count: int = 0
    file: str | None = None
    """The stem of the list's CSV and Parquet file. None when no list could be made."""
    models: tuple[str, ...] = ()
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    errors: ErrorSummary
    weak_slices: tuple[WeakSlice, ...] = ()
    importance: dict[str, float] = field(default_factory=dict)
    """How much the deciding metric worsens on the tuning rows when a column is shuffled."""
    importance_note: str | None = None
    slice_search: SliceSearch = SliceSearch()
    gaps: tuple[Gap, ...] = ()
    review: Review = Review()
