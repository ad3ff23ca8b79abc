"""The column that a report is broken down by: dates, cut into periods, or groups."""

import datetime
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.data.labels import label_key

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_LONGEST_SPANS = {"day": 13, "week": 45, "month": 750, "quarter": 2200, "year": np.inf}  # days
_MOST_GROUPS, _MOST_PERIODS = 30, 400
_TIME = r"(?:[ T,]+\d{1,2}[:h]\d\d.*)?"
_NUMBERS = re.compile(rf"(\d{{1,4}})[-/.] ?(\d\d?)[-/.] ?(\d{{1,4}}){_TIME}")
_SERIAL_DAYS = 36_526, 51_136  # 2000 to 2040
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_SPELT = re.compile(
    rf"(?i)((?:\w+,? )?(?:\d\d?\w*[ -])?(?:{_MONTHS})\w*\.?[ -](?:\d\d?\w*,? )?\d\d+){_TIME}"
)
_SHORT = {r"(19|20)\d\d": "%Y", r"(19|20)\d\d-\d\d": "%Y-%m", r"(19|20)\d{6}": "%Y%m%d"}


class Periods(NamedTuple):
    column: str
    names: list[str]
    of_rows: Array  # -1 where a row has no date
    is_time: bool
    note: str = ""


def as_periods(column: pd.Series, period: str = "auto", date_format: str | None = None) -> Periods:
    name = "date or group" if column.name is None else str(column.name).strip()
    ids, cells = pd.factorize(column.astype(object).map(_typed))
    dates, how = _dates(pd.Series(cells, dtype=object), date_format, name)
    filled = np.array(cells != "")
    if dates.notna().to_numpy()[ids].sum() < 0.8 * filled[ids].sum() or not filled.any():
        if date_format or period != "auto":
            example = next(iter(cells[filled & dates.isna().to_numpy()]), "")
            like = f" like {date_format}" if date_format else ""
            raise InputError(
                f"{example[:40]!r} in the column {name!r} is not a date{like}. "
                "Give its format, such as report.date_format=%d/%m/%Y, or leave out report.period."
            )
        return _groups(name, pd.Series(cells)[ids])
    if period == "auto":
        low, high = dates.iloc[ids].quantile([0.01, 0.99])
        period = next(key for key, days in _LONGEST_SPANS.items() if (high - low).days <= days)
        coarsest = "year" if how == "%Y" else "month" if how == "%Y-%m" else "day"
        period = max(period, coarsest, key=list(PERIODS).index)
    places, found = pd.factorize(dates.dt.to_period(PERIODS[period]), sort=True)
    if len(found) > _MOST_PERIODS:
        raise InputError(
            f"{name!r} has {len(found):,} periods of a {period}, and a report takes "
            f"{_MOST_PERIODS}. Choose a longer report.period."
        )
    style = {"day": "%d %b %Y", "week": "week to %d %b %Y", "month": "%b %Y", "quarter": "Q%q %Y"}
    note = f"The dates were read as {how}." if how[:1].isalpha() or date_format else ""
    if n_undated := int((places[ids] < 0).sum()):
        note += f" {n_undated:,} rows have no date, and are left out here."
    return Periods(
        name, list(found.strftime(style.get(period, "%Y"))), places[ids], True, note.strip()
    )


def _typed(cell: Any) -> str:
    if np.ndim(cell) == 0 and pd.isna(cell):
        return ""
    if isinstance(cell, datetime.date):
        return f"{cell:%Y-%m-%d}"
    return " ".join(
        str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).split()
    )


def _dates(cells: pd.Series, date_format: str | None, name: str) -> tuple[pd.Series, str]:
    """One format for the whole column, and how to say it."""
    parts = cells.str.extract(rf"^{_NUMBERS.pattern}$")
    year_first = parts[0].str.len() == 4  # unambiguous, and how a workbook's true dates come
    iso = pd.to_datetime(
        parts[0] + "-" + parts[1] + "-" + parts[2], format="%Y-%m-%d", errors="coerce"
    )
    iso = iso.where(year_first)
    if date_format:
        try:
            given = pd.to_datetime(
                cells, format=date_format, exact=False, errors="coerce", utc=True
            )
        except ValueError as error:
            raise InputError(
                f"report.date_format cannot be used ({error}). Try %d/%m/%Y."
            ) from None
        return given.dt.tz_localize(None).fillna(iso), date_format
    for pattern, short in _SHORT.items():
        if (cells.str.fullmatch(pattern) | (cells == "")).all():
            return pd.to_datetime(cells, format=short, errors="coerce"), short
    days = pd.to_numeric(cells.str.extract(r"^(\d{5})(?:[.,]\d+)?$")[0])
    if days[cells != ""].between(*_SERIAL_DAYS).all():
        return pd.to_datetime(days, unit="D", origin="1899-12-30"), "a spreadsheet's day numbers"
    spelt = cells.str.extract(_SPELT)[0].where(cells.str.fullmatch(_SPELT))
    known = iso.fillna(pd.to_datetime(spelt, format="mixed", errors="coerce"))
    doubtful = parts[0].notna() & ~year_first
    if not doubtful.any():
        return known, ""
    years = parts[2].where(parts[2].str.len() != 2, "20" + parts[2])
    readings = {
        how: pd.to_datetime(
            years + "-" + parts[month] + "-" + parts[day], format="%Y-%m-%d", errors="coerce"
        )
        for how, day, month in (("day/month/year", 0, 1), ("month/day/year", 1, 0))
    }
    fitting = {how: dates for how, dates in readings.items() if dates[doubtful].notna().all()}
    if len(fitting) == 1 or (
        fitting and pd.Series.equals(*(d[doubtful] for d in fitting.values()))
    ):
        how, dates = next(iter(fitting.items()))
        return known.fillna(dates), how
    if doubtful.mean() < 0.3:
        return known, ""
    example = cells[doubtful].iloc[0]
    mark, year = (
        re.sub(r"^\d+(.).*", r"\1", example),
        "%y" if len(parts[2][doubtful].iloc[0]) == 2 else "%Y",
    )
    raise InputError(
        f"The dates of {name!r}, such as {example}, "
        f"fit {'both day first and' if fitting else 'neither day first nor'} month first. Say "
        f"which: report.date_format=%d{mark}%m{mark}{year} or "
        f"report.date_format=%m{mark}%d{mark}{year}"
    )


def _groups(name: str, cells: pd.Series) -> Periods:
    """Spellings are merged as those of labels are. The small groups become one."""
    counts = cells.value_counts()
    spelling: dict[str, str] = {}
    merged = cells.map({cell: spelling.setdefault(label_key(cell), cell) for cell in counts.index})
    names = merged.value_counts().index[:_MOST_GROUPS]
    places = names.get_indexer(merged)
    shown = [cell or "(empty)" for cell in names] + ["(all others)"] * bool((places < 0).any())
    return Periods(name, shown, np.where(places < 0, len(names), places), False)
