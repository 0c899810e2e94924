"""Numbers as people write them: 1,234.5 and 1.234,5; $12, 12%, (12) and 12-."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

Mark = Literal[".", ","]
MARKS: tuple[Mark, ...] = (".", ",")
EXACT_INTEGERS = 2**53
"""From here on, a float cannot hold every whole number."""

CURRENCY = r"(?:R\$|US\$|\p{Sc})"
GAP = "[ \u00a0\u202f\u2009'’]"
SPACE = "[ \u00a0\u202f]?"
SIGN = "[-+−–－＋]?"
DOUBTFUL = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
"""A thousand times larger with one decimal mark than with the other."""


def pattern(mark: Mark) -> str:
    """Matches a whole cell that is a number with this decimal mark."""
    point, group = ("[.．]", ",") if mark == "." else (",", r"\.")
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{group}|{GAP})[0-9]{{3}})+{lakhs})"
    digits = rf"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    amount = rf"(?:{CURRENCY}{SPACE}{SIGN})?{digits}(?:{SPACE}(?:%|{CURRENCY}))?"
    number = rf"^(?:{SIGN}{amount}|\({amount}\)|{digits}-|{SIGN}(?i:inf|infinity))$"
    return number.replace("0-9]", "0-9０-９]").replace("[1-9]", "[1-9１-９]")


def unit(text: pl.Expr) -> pl.Expr:
    """The percent or currency sign of a number; empty if it has none."""
    return text.str.extract(rf"(%|{CURRENCY})").fill_null("")


@dataclass(frozen=True)
class Notation:
    mark: Mark
    adorned: bool
    """Whether any number has more than a sign, digits and the mark."""
    percent: bool = False

    def parse(self, text: pl.Expr) -> pl.Expr:
        """Null where the text is no number."""
        digits = text
        if self.adorned:
            signed = (
                text.str.normalize("NFKC").str.replace(r"[−–(]", "-").str.replace("^(.*)-$", "-$1")
            )
            digits = signed.str.replace_all(rf"{CURRENCY}|[^-+0-9a-zA-Z{self.mark}]", "")
        if self.mark == ",":
            digits = digits.str.replace(",", ".", literal=True)
        if self.percent:
            # Dividing by 100 would put 57% a hair below a threshold of 0.57.
            digits = digits + "e-2"
        number = digits.cast(pl.Float64, strict=False)
        return (
            pl.when(text.str.contains(pattern(self.mark))).then(number) if self.adorned else number
        )


def notation_of(numbers: pl.Series, mark: Mark, dotted: bool) -> Notation:
    """`dotted`: other numbers of the column have dots between thousands."""
    bare = numbers.str.contains(rf"^[-+]?[0-9{mark}]+(?:[eE][-+]?[0-9]+)?$").all()
    return Notation(mark, dotted or not bare, numbers.str.ends_with("%").any())
