"""Numbers and tables, as the page, the workbook, the downloads and the terminal all take them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import floor, isnan
from typing import Any, NamedTuple

import pandas as pd


def percent(share: float) -> str:
    """Halves go up, as in the page's script."""
    tenths = floor(1000 * share + 0.5 + 1e-6)
    has_decimal = 0 < share < 0.0995 or 0.995 <= share < 1 - 1e-9
    return f"{tenths / 10:.1f}%" if has_decimal else f"{floor(100 * share + 0.5 + 1e-7)}%"


class Style(NamedTuple):
    spelt: Callable[[float], str]
    in_a_sheet: str


def _signed(text: str) -> str:
    return text.replace("-", "−") if text.strip("+-0.") else text[1:]


STYLES = {
    "count": Style("{:,.0f}".format, "#,##0"),
    "percent": Style(percent, "0.0%"),
    "points": Style(lambda value: _signed(f"{100 * value:+.1f}"), "+0.0%;-0.0%"),
    "signed": Style(lambda value: _signed(f"{value:+.2f}"), "+0.00;-0.00"),
    "decimal": Style("{:,.2f}".format, "0.00"),
    "score": Style("{:.3f}".format, "0.000"),
    "brief": Style("{:.2g}".format, "General"),
}


@dataclass(frozen=True)
class Figure:
    value: float
    style: str = "count"
    query: str | None = None  # the filter that opens its texts
    interval: tuple[float, float] | None = None  # 95%

    def __str__(self) -> str:
        return "" if isnan(self.value) else STYLES[self.style].spelt(self.value)

    @property
    def margins(self) -> str:
        if self.interval is None or isnan(self.value):
            return ""
        if self.style == "score":
            return f"±{(self.interval[1] - self.interval[0]) / 2:.3f}"
        low, high = map(STYLES[self.style].spelt, self.interval)
        return f"{low[:-1]}–{high}" if self.style == "percent" else f"{low} to {high}"


class Link(NamedTuple):
    """A name that opens its texts."""

    text: Any
    query: str

    def __str__(self) -> str:
        return str(self.text)


class Table(NamedTuple):
    """A cell is a `Figure`, None, or anything that is shown as text."""

    title: str
    columns: Sequence[Any]
    rows: Sequence[Sequence[Any]]

    def as_text(self) -> pd.DataFrame:
        def spelt(cell: Any) -> str:
            margins = cell.margins if isinstance(cell, Figure) else ""
            return f"{'' if cell is None else cell} {margins}".strip()

        return pd.DataFrame([list(map(spelt, row)) for row in self.rows], columns=self.columns)

    def flat(self, shown: Callable[[Any], str]) -> list[list[Figure | str | None]]:
        """With the header first, and each interval as two more columns."""
        ranged = [
            any(isinstance(row[at], Figure) and row[at].interval for row in self.rows)
            for at in range(len(self.columns))
        ]

        def cells(cell: Any, has_interval: bool) -> list[Any]:
            if not isinstance(cell, Figure):
                return [None if cell is None else shown(cell), *[None] * (2 * has_interval)]
            values = [cell.value, *(cell.interval or [float("nan")] * (2 * has_interval))]
            return [None if isnan(value) else Figure(value, cell.style) for value in values]

        header: list[Any] = [
            f"{shown(name)}{end}"
            for name, has_interval in zip(self.columns, ranged, strict=True)
            for end in (("", ", low", ", high") if has_interval else ("",))
        ]
        body = [[one for own in map(cells, row, ranged) for one in own] for row in self.rows]
        return [header, *body]
