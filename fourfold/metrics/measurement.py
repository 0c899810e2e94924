"""What `measure` and `compare` return, and how it prints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

import polars as pl

from fourfold.faults import suggestion
from fourfold.metrics.performance import reliability
from fourfold.metrics.sample import Sample
from fourfold.metrics.sweep import Sweep
from fourfold.records.digits import digits
from fourfold.records.performance import Comparison, Estimate, Performance, ReliabilityBin

_SMALLEST_P = 0.0001


class Measurement(Mapping[str, Estimate]):
    """Each metric's estimate, by name."""

    def __init__(self, sample: Sample, found: Performance, slices: pl.DataFrame | None) -> None:
        self._sample, self._metrics = sample, found.metrics
        self.task = sample.predictions.task
        self.classes = sample.predictions.classes
        """Binary: the negative label, then the positive."""
        self.rows = sample.rows
        self.threshold = found.threshold
        self.threshold_note = found.threshold_note
        self.counts = found.counts
        self.confusion = found.confusion
        self.per_class = found.per_class
        self.slices = slices
        """slice, metric, value, low, high, rows, by, note; None unless slices were asked for."""

    def __getitem__(self, name: str) -> Estimate:
        if name not in self._metrics:
            raise KeyError(f'"{name}" was not measured. {suggestion(str(name), self._metrics)}')
        return self._metrics[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._metrics)

    def __len__(self) -> int:
        return len(self._metrics)

    @cached_property
    def sweep(self) -> pl.DataFrame | None:
        """threshold, tp, fp, fn, tn at every distinct score; None without binary scores."""
        if self.task != "binary" or self._sample.predictions.score is None:
            return None
        return Sweep.of(self._sample.ranks).frame()

    @cached_property
    def reliability(self) -> tuple[ReliabilityBin, ...]:
        return reliability(self._sample)

    def frame(self) -> pl.DataFrame:
        """metric, value, low, high, note."""
        floats = dict.fromkeys(("value", "low", "high"), pl.Float64)
        rows = [{"metric": name, **vars(one)} for name, one in self.items()]
        return pl.DataFrame(rows, {"metric": pl.String, **floats, "note": pl.String})

    def _title(self) -> str:
        parts = [self.task.capitalize(), f"{self.rows:,} rows"]
        if self.counts is not None:
            parts.append(f'positive label "{self.classes[1]}"')
            parts += [] if self.threshold is None else [f"threshold {self.threshold}"]
            parts += [f"{cell} {digits(n)}" for cell, n in vars(self.counts).items()]
        return " ".join(filter(None, (", ".join(parts) + ".", self.threshold_note)))

    def _lines(self) -> list[tuple[str, str, str]]:
        shown = "value (95% interval)" if any(e.low is not None for e in self.values()) else "value"
        lines = [(name, digits(one, name), one.note or "") for name, one in self.items()]
        return [("metric", shown, ""), *lines]

    def __repr__(self) -> str:
        return _as_text(self._title(), self._lines())

    def _repr_html_(self) -> str:
        return _as_html(self._title(), self._lines())


@dataclass(frozen=True, kw_only=True, repr=False)
class Contrast(Comparison):
    """A comparison that prints as a small table."""

    def _title(self) -> str:
        if self.p_value is None:
            return "The difference cannot be tested."
        p = f"p < {_SMALLEST_P}" if self.p_value < _SMALLEST_P else f"p = {self.p_value:.2g}"
        return f"Paired, two-sided: {p}."

    def _lines(self) -> list[tuple[str, str, str]]:
        gap = digits(self.difference, self.metric, signed=True)
        return [
            ("", self.metric, ""),
            ("a", digits(self.a, self.metric), ""),
            ("b", digits(self.b, self.metric), ""),
            ("b - a", gap, self.difference.note or ""),
        ]

    def __repr__(self) -> str:
        return _as_text(self._title(), self._lines())

    def _repr_html_(self) -> str:
        return _as_html(self._title(), self._lines())


def _as_text(title: str, lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rows = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return "\n".join((title, *rows))


def _as_html(title: str, lines: Sequence[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        inner = "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{inner}</tr>"

    head, body = row("th", lines[0]), "".join(row("td", line) for line in lines[1:])
    return f"<p>{escape(title)}</p><table><thead>{head}</thead><tbody>{body}</tbody></table>"
