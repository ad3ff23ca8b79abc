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
_LEAST_DATED = 0.8  # of the filled cells, for a column to be one of dates
_TIME = r"(?:[ T,:]+\d{1,2}[:h]\d\d.*)?"
_NUMBERS = re.compile(rf"(\d{{1,4}})[-/.] ?(\d\d?)[-/.] ?(\d{{1,4}}){_TIME}")
_SERIAL_DAYS = 36_526, 51_136  # 2000 to 2040
_EPOCH_SECONDS = 946_684_800, 2_208_988_800  # the same years
_EPOCH_UNITS = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_FIRST_SHORT_YEAR = 1950  # so 98 is 1998, and 26 is 2026
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_SPELT = re.compile(
    rf"(?i)((?:\w+,? )?(?:\d\d?\w*?[ /-]?)?{_MONTH}[ /-]?(?:\d\d?\w*(?:,? |[/-]))?\d\d+){_TIME}"
)
_YEAR_LAST = r"^(\w{3} \w{3} \d\d?) \d\d:\d\d.* (\d{4})$"  # Tue Jan 13 09:05:00 +0000 2026
_ONE_NUMBER = rf"(?i)(?:{_MONTH}[ /-]'?\d\d?|\d\d?[ /-]{_MONTH}){_TIME}"  # a day, or a year?
_LIKE_A_DATE = r"(?<!\d)(?:19|20)\d\d(?!\d)\D{1,9}\d|\d\D{1,12}(?:19|20)\d\d(?!\d)|\d:\d\d"
_SHORT = {
    r"(19|20)\d\d": "%Y",
    r"(19|20)\d\d-\d\d": "%Y-%m",
    r"\d\d?/(19|20)\d\d": "%m/%Y",
    r"(19|20)\d{6}": "%Y%m%d",
}
# What databases write for "never" and "unknown"
_NEVER = r"^(?:9999|000[01])[-/.]?\d\d|\d[-/. ](?:9999|000[01])\b"
_ZERO_DAYS = pd.to_datetime(["1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01"])
_LAST_YEAR = 2098


class Periods(NamedTuple):
    column: str
    names: list[str]
    of_rows: Array  # -1 where a row has no date
    is_time: bool
    note: str = ""
    days: Array | None = None  # the date of each row, where the column tells the day

    def take(self, rows: Array) -> "Periods":
        days = None if self.days is None else self.days[rows]
        return self._replace(of_rows=self.of_rows[rows], days=days)


def as_periods(column: pd.Series, period: str = "auto", date_format: str | None = None) -> Periods:
    name = "date or group" if column.name is None else str(column.name).strip()
    ids, cells = pd.factorize(column.astype(object).map(_typed))
    typed = pd.Series(cells, dtype=object)
    known = typed.mask(typed.str.contains(_NEVER), "")
    dates, how = _dates(known, date_format, name)
    filled, is_date = (known != "").to_numpy(), dates.notna().to_numpy()
    dates = _without_placeholders(dates)
    if is_date[ids].sum() < _LEAST_DATED * filled[ids].sum() or dates.isna().all():
        is_varied = len(cells) > min(_MOST_GROUPS, len(ids) / 2)
        unread = is_varied and known[filled].str.contains(_LIKE_A_DATE).mean() >= _LEAST_DATED
        if date_format or period != "auto" or unread:
            example = next(iter(cells[filled & ~is_date]), "")
            like = f"like {date_format}" if date_format else "in a format that softnn knows"
            raise InputError(
                f"{example[:40]!r} in the column {name!r} is not a date {like}. Give its format, "
                "such as report.date_format=%d/%m/%Y. A column of groups takes no report.period."
            )
        return as_groups(name, pd.Series(cells)[ids])
    finest = "day"
    if "%" in how and not re.search("%[dejUVWcx]", how):
        finest = "month" if re.search("%[mbB]", how) else "year"
    if period == "auto":
        low, high = dates.iloc[ids].quantile([0.01, 0.99])
        period = next(key for key, days in _LONGEST_SPANS.items() if (high - low).days <= days)
        period = max(period, finest, key=list(PERIODS).index)
    places, found = pd.factorize(dates.dt.to_period(PERIODS[period]), sort=True)
    if len(found) > _MOST_PERIODS:
        raise InputError(
            f"{name!r} has {len(found):,} periods of a {period}, and a report takes "
            f"{_MOST_PERIODS}. Choose a longer report.period."
        )
    style = {"day": "%d %b %Y", "week": "week to %d %b %Y", "month": "%b %Y", "quarter": "Q%q %Y"}
    is_plain = how in ("", *_SHORT.values()) and not date_format
    note = "" if is_plain else f"The dates were read as {how}."
    if n_undated := int((places[ids] < 0).sum()):
        note += f" {n_undated:,} rows have no date, and are left out here."
    names = list(found.strftime(style.get(period, "%Y")))
    days = dates.to_numpy().astype("datetime64[D]")[ids] if finest == "day" else None
    return Periods(name, names, places[ids], True, note.strip(), days)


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
    by_year = _from_parts(parts, 0, 1, 2)
    iso = by_year.where(year_first)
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
    if cells[cells != ""].str.fullmatch(_ONE_NUMBER).mean() >= _LEAST_DATED:
        return _months(cells, name), "months, %b-%y"
    ticks = pd.to_numeric(cells.str.extract(r"^(\d{9,19}(?:\.\d+)?)$")[0]).astype(float)
    for unit, in_a_second in _EPOCH_UNITS.items():
        seconds = (ticks / in_a_second).where(lambda own: own.between(*_EPOCH_SECONDS))
        if seconds[cells != ""].notna().mean() >= _LEAST_DATED:
            return pd.to_datetime(seconds.round(3), unit="s"), f"{unit} since 1970, in UTC"
    days = pd.to_numeric(cells.str.extract(r"^(\d{5})(?:[.,]\d+)?$")[0])
    if days[cells != ""].between(*_SERIAL_DAYS).all():
        return pd.to_datetime(days, unit="D", origin="1899-12-30"), "a spreadsheet's day numbers"
    spelt = cells.str.replace(_YEAR_LAST, r"\1 \2", regex=True)
    is_whole = spelt.str.fullmatch(_SPELT) & ~spelt.str.fullmatch(_ONE_NUMBER)
    spelt = spelt.str.extract(_SPELT)[0].where(is_whole)
    known = iso.fillna(pd.to_datetime(spelt, format="mixed", errors="coerce"))
    doubtful = parts[0].notna() & ~year_first
    if not doubtful.any():
        return known, ""
    example = cells[doubtful].iloc[0]
    mark = re.sub(r"^\d+(.).*", r"\1", example)
    orders = {
        how: _from_parts(parts, 2, month, day)
        for how, day, month in (("day/month/year", 0, 1), ("month/day/year", 1, 0))
    }
    fitting = {how: dates for how, dates in orders.items() if dates[doubtful].notna().all()}
    if len(fitting) == 1 or (
        fitting and pd.Series.equals(*(d[doubtful] for d in fitting.values()))
    ):
        how, dates = next(iter(fitting.items()))
        if by_year[doubtful].notna().all() and 10 * _span(by_year[doubtful]) < _span(
            dates[doubtful]
        ):
            raise InputError(
                f"The dates of {name!r}, such as {example}, may have the year first or last. Say "
                f"which: report.date_format=%y{mark}%m{mark}%d or "
                f"report.date_format=%d{mark}%m{mark}%y"
            )
        return known.fillna(dates), how
    if doubtful.mean() < 0.3:
        return known, ""
    year = "%y" if len(parts[2][doubtful].iloc[0]) == 2 else "%Y"
    raise InputError(
        f"The dates of {name!r}, such as {example}, "
        f"fit {'both day first and' if fitting else 'neither day first nor'} month first. Say "
        f"which: report.date_format=%d{mark}%m{mark}{year} or "
        f"report.date_format=%m{mark}%d{mark}{year}"
    )


def _from_parts(parts: pd.DataFrame, year: int, month: int, day: int) -> pd.Series:
    full = {f"{n % 100:02}": str(n) for n in range(_FIRST_SHORT_YEAR, _FIRST_SHORT_YEAR + 100)}
    years = parts[year].where(parts[year].str.len() != 2, parts[year].map(full))
    joined = years + "-" + parts[month] + "-" + parts[day]
    return pd.to_datetime(joined, format="%Y-%m-%d", errors="coerce")


def _span(dates: pd.Series) -> int:
    return (dates.max() - dates.min()).days


def _months(cells: pd.Series, name: str) -> pd.Series:
    """A spreadsheet shows December 2024 as Dec-24. Days, if read so, would lie years apart."""
    shown = cells.str.replace(r"^([A-Za-z]{3})[a-z]*(?:-|/| ')", r"\1-", regex=True)
    dates = pd.to_datetime(shown, format="%b-%y", errors="coerce")
    if dates.notna().any() and _span(dates) <= 92 * dates.nunique():  # quarters, at the sparsest
        return dates
    example = cells[cells.str.fullmatch(_ONE_NUMBER)].iloc[0]
    as_year = re.sub(r"\d+", "%y", re.sub("[A-Za-z]+", "%b", example))
    raise InputError(
        f"In the dates of {name!r}, such as {example}, the number may be a year or a day. For a "
        f'year, give "report.date_format={as_year}". Days need their year: add it to the column.'
    )


def _without_placeholders(dates: pd.Series) -> pd.Series:
    """A system's day zero is a real date only in a column that reaches back about as far."""
    is_zero = dates.dt.normalize().isin(_ZERO_DAYS)
    is_lone = dates.dt.year < dates[~is_zero].dt.year.min() - 10
    return dates.mask((is_zero & is_lone) | (dates.dt.year > _LAST_YEAR))


def as_groups(name: str, cells: pd.Series) -> Periods:
    """Spellings are merged as those of labels are. The small groups become one."""
    counts = cells.value_counts()
    spelling: dict[str, str] = {}
    merged = cells.map({cell: spelling.setdefault(label_key(cell), cell) for cell in counts.index})
    names = merged.value_counts().index[:_MOST_GROUPS]
    places = names.get_indexer(merged)
    shown = [cell or "(empty)" for cell in names] + ["(all others)"] * bool((places < 0).any())
    return Periods(name, shown, np.where(places < 0, len(names), places), False)
