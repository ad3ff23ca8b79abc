import pandas as pd
import pytest

from softnn import InputError
from softnn.data.periods import as_periods

DAYS = pd.date_range("2025-12-01 09:05", "2026-02-28", freq="2D")
MONTHS = ["Dec 2025", "Jan 2026", "Feb 2026"]


def periods_of(cells, **options):
    found = as_periods(pd.Series(cells, name="Created"), **options)
    assert found.is_time
    return found.names, [found.names[at] if at >= 0 else None for at in found.of_rows]


@pytest.mark.parametrize(
    "style",
    [
        "%d/%b/%y %I:%M %p",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%a, %d %b %Y %H:%M",
        "%B %d, %Y",
        "%d%b%Y",
        "%d-%b-%y",
        "%b-%d-%Y",
        "%b-%y",
        "%B %Y",
        "%m/%Y",
        "%d/%m/%y",
        1,
        1000,
        10**9,
    ],
)
def test_dates_fall_in_their_months(style):
    if isinstance(style, str):
        cells = DAYS.strftime(style)
    else:
        cells = [int(day.timestamp()) * style for day in DAYS]
    assert periods_of(cells) == (MONTHS, list(DAYS.strftime("%b %Y")))


def test_short_years_cross_the_century():
    names, _ = periods_of(["25/03/98", "25/03/99", "25/03/00", "25/03/01"], period="year")
    assert names == ["1998", "1999", "2000", "2001"]


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize(
    "never", ["9999-12-31", "31/12/9999", "2999-12-31", "0001-01-01", "1900-01-01", "1970-01-01"]
)
def test_a_placeholder_is_no_date(never, count):
    days = DAYS.strftime("%d/%m/%Y" if "/" in never else "%Y-%m-%d")
    assert periods_of([never] * count + list(days)) == (
        MONTHS,
        [None] * count + list(DAYS.strftime("%b %Y")),
    )


def test_old_dates_are_dates():
    assert periods_of(["1900", "1905", "1970"])[0] == ["1900", "1905", "1970"]


@pytest.mark.parametrize("style", ["%b-%d", "%b %d", "%d-%b", "%b %y", "%y-%m-%d", "%Y年%m月%d日"])
def test_doubtful_dates_ask_for_their_format(style):
    cells = DAYS.strftime(style)
    with pytest.raises(InputError, match=r"report\.date_format"):
        periods_of(cells)
    if "y" in style.lower():
        assert periods_of(cells, date_format=style)[0] == MONTHS


@pytest.mark.parametrize("cells", [["Market 12", "Marketing-24"], ["9999", "0001"], ["", ""]])
def test_groups_stay_groups(cells):
    assert not as_periods(pd.Series(cells * 5)).is_time
