"""Labels in every form that people give them, as one table of targets."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError, listing
from softnn.data.columns import column_key, without_optional_marks
from softnn.data.highlights import Marks, read_marks
from softnn.data.layouts.cells import plain_cells
from softnn.data.layouts.columns import across_columns, is_spread
from softnn.data.layouts.ticks import is_missing

SHARE_PREFIX = "share_"
MOST_LABELS = 1000
MOST_CELLS = 500_000_000
_SUM_TOLERANCE = 0.051  # shares typed as 33%, 33%, 33% or rounded to one place
_SHARES_IN_A_BLOCK = 1_000_000
_MOST_SHARES = 5_000_000  # rows × labels; a larger table is scored in single precision


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """With a thousand labels, each copy of a whole table takes hundreds of megabytes."""
    size = max(_SHARES_IN_A_BLOCK // max(n_columns, 1), 1)
    return [slice(start, start + size) for start in range(0, max(n_rows, 1), size)]


def rows_to_show(n_rows: int, n_classes: int) -> Array:
    """All rows, or of a large table a sorted random sample, the same each time."""
    return np.sort(np.random.default_rng(0).permutation(n_rows)[: _MOST_SHARES // n_classes])


def compact_type(n_shares: int) -> type:
    return np.float32 if n_shares > _MOST_SHARES else np.float64


@dataclass(frozen=True, eq=False)
class Targets:
    """What is known of each document's shares."""

    classes: list[Any]
    shares: Array  # (n_docs, n_classes); a row of zeros has no label
    is_list: Array  # (n_docs,) several labels in unknown proportions, held as equal shares
    marks: Array | None = None  # (n_docs,) `Marks`, or None for a text with no highlights
    on_topic: Array | None = None  # (n_docs,) NaN where the highlights do not tell

    def __len__(self) -> int:
        return len(self.shares)

    @property
    def is_marked(self) -> Array:
        if self.marks is None:
            return np.zeros(len(self), bool)
        return np.array([one is not None for one in self.marks], bool)

    @property
    def is_wholly_marked(self) -> Array:
        if self.marks is None:
            return self.is_marked
        return np.array([one is not None and not one.is_partial for one in self.marks], bool)

    @property
    def is_read(self) -> Array:
        """Labelled, or read and found to have no topic."""
        return self.labelled | self.is_marked

    @property
    def labelled(self) -> Array:
        return self.shares.sum(axis=1) > 0

    @property
    def single(self) -> Array:
        """The class of each document that has exactly one, and -1 for the rest."""
        return np.where((self.shares > 0).sum(axis=1) == 1, self.shares.argmax(axis=1), -1)

    def prior(self, weights: Array) -> Array:
        """The mix of the documents, each with its weight. No class gets exactly 0."""
        return normalise_rows(weights @ self.shares + 0.1)

    def take(self, docs: Array | slice) -> "Targets":
        by_doc = (self.shares, self.is_list, self.marks, self.on_topic)
        return Targets(self.classes, *(a if a is None else a[docs] for a in by_doc))  # type: ignore[arg-type]

    def only(self, docs: Array) -> "Targets":
        """With the labels taken off all but the documents in this mask."""
        marks = None if self.marks is None else np.where(docs, self.marks, np.array(None))
        on_topic = None if self.on_topic is None else np.where(docs, self.on_topic, np.nan)
        return Targets(self.classes, self.shares * docs[:, None], self.is_list, marks, on_topic)

    def partly_marked(self, docs: Array | bool = True) -> "Targets":
        """Where the unmarked sentences of these texts are unknown, so are their proportions."""
        if self.marks is None:
            return self
        chosen, marks = self.is_marked & docs, self.marks.copy()
        for doc in np.flatnonzero(chosen):
            marks[doc] = marks[doc]._replace(is_partial=True) if marks[doc].highlights else None
        listed = self.shares > 0
        shares = np.where(chosen[:, None], normalise_rows(listed.astype(float)), self.shares)
        return Targets(self.classes, shares, self.is_list | (chosen & (listed.sum(1) > 1)), marks)

    def with_unmarked(self, unmarked: str | None) -> "Targets":
        """As the option `data.unmarked` says."""
        return self.partly_marked() if unmarked == "unknown" else self

    def used(self) -> "Targets":
        """Without the classes that no document has."""
        kept = self.shares.sum(axis=0) > 0
        if kept.all():
            return self
        classes = [name for name, keep in zip(self.classes, kept, strict=True) if keep]
        return replace(self, classes=classes, shares=self.shares[:, kept])

    def without(self, classes: list[Any]) -> "Targets":
        """The other classes share what these held."""
        if not classes:
            return self
        keys = set(map(label_key, classes))
        kept = [place for place, name in enumerate(self.classes) if label_key(name) not in keys]
        left = self.shares[:, kept]
        on_topic = None if self.on_topic is None else self.on_topic * left.sum(axis=1)
        names = [self.classes[at] for at in kept]
        return replace(self, classes=names, shares=normalise_rows(left), on_topic=on_topic)

    def over(self, classes: list[Any]) -> "Targets":
        """The same targets with `classes` first, in that order; other classes follow."""
        places = {label_key(name): place for place, name in enumerate(classes)}
        others = [name for name in self.classes if label_key(name) not in places]
        places |= {label_key(name): place for place, name in enumerate(others, len(classes))}
        columns, shares = [places[label_key(name)] for name in self.classes], self.shares
        if columns != list(range(len(places))):
            shares = np.zeros((len(self), len(places)), shares.dtype)
            shares[:, columns] = self.shares
        return replace(self, classes=[*classes, *others], shares=shares)


def label_key(label: Any) -> str:
    """Equal for spellings of one label: case, spacing, encoding, a full stop, `1` and `1.0`."""
    # Turkish has two letters i, which other languages' capitals do not keep apart.
    key = without_optional_marks(column_key(label)).replace("ı", "i").rstrip(".") or "."
    whole, dot, decimals = key.partition(".")
    return whole if dot and whole.lstrip("-").isdigit() and decimals == "0" else key


def check_no_topic(no_topic: Sequence[Any], classes: Sequence[Any]) -> None:
    keys, known = set(map(label_key, no_topic)), set(map(label_key, classes))
    if unknown := [name for name in no_topic if label_key(name) not in known]:
        raise InputError(
            f"data.no_topic names {listing(unknown)}, which is no label. "
            f"The labels are: {listing(classes) or 'none'}."
        )
    if keys and len(known - keys) < 2:
        raise InputError(
            f"Without the labels for non-answers ({listing(no_topic)}), fewer than two topics are "
            "left. Name fewer in data.no_topic, or label more rows."
        )


def as_targets(labels: Any, compact: bool = False) -> Targets:
    """Read labels, by position.

    Each row may be a label, a list of labels, a mapping from label to share, a list of highlights,
    or missing, in any of the layouts of `softnn.data.layouts`.
    A table or a two-dimensional array holds shares or ticks for each label, or columns of codes.
    With `compact`, a large table takes half the memory.
    """
    if isinstance(labels, Targets):
        return labels
    if isinstance(labels, str | bytes | Mapping | set) or not isinstance(labels, Iterable):
        raise InputError(f"Expected one label for each text, not a {type(labels).__name__}.")
    if hasattr(labels, "toarray"):
        labels = labels.toarray()
    if getattr(labels, "ndim", 1) == 2:
        return _from_table(pd.DataFrame(labels), compact)
    rows = labels.tolist() if hasattr(labels, "tolist") else list(labels)
    if rows and all(map(_is_row_of_shares, rows)) and len(set(map(len, rows))) == 1:
        return _from_table(pd.DataFrame(rows), compact)
    return _from_rows(rows, compact)


def check_table_size(n_rows: int, unit: str, n_classes: int) -> None:
    """Training holds several tables of rows × labels."""
    if n_rows * n_classes > MOST_CELLS:
        raise InputError(
            f"There are {n_rows:,} {unit} and {n_classes:,} labels, and the limit is "
            f"{MOST_CELLS:,} {unit} × labels. Use a sample of {MOST_CELLS // n_classes:,} {unit} "
            "or fewer, or merge labels."
        )


def _zeros(n_rows: int, n_classes: int, compact: bool) -> Array:
    if not compact:
        check_table_size(n_rows, "rows", n_classes)
    return np.zeros((n_rows, n_classes), compact_type(n_rows * n_classes) if compact else float)


def _is_row_of_shares(row: Any) -> bool:
    return isinstance(row, list | tuple | np.ndarray) and any(
        isinstance(value, float) and 0 <= value < 1 for value in row
    )


def _by_characters(marks: Marks) -> dict[Any, float]:
    """Shares for where the text is not at hand. Labels that overlap split their characters."""
    spans = np.array([span[:2] for span in marks.highlights]).reshape(-1, 2)
    edges, found = np.unique(spans), Counter[Any]()
    for start, end in pairwise(edges.tolist()):
        inside = np.flatnonzero((spans[:, 0] <= start) & (end <= spans[:, 1]))
        labels = {
            label_key(marks.highlights[at].label): marks.highlights[at].label for at in inside
        }
        found.update(dict.fromkeys(labels.values(), (end - start) / max(len(labels), 1)))
    return {label: size / found.total() for label, size in found.items()}


def _from_rows(rows: list[Any], compact: bool) -> Targets:
    rows = plain_cells(rows)
    if marks := read_marks(rows):
        cells = [
            row if one is None else _by_characters(one)
            for row, one in zip(rows, marks, strict=True)
        ]
        return replace(_from_cells(cells, compact), marks=np.fromiter(marks, object, len(marks)))
    return _from_cells(rows, compact)


def _from_cells(rows: list[Any], compact: bool) -> Targets:
    docs, names, values = [], [], []
    is_list = np.array([type(row) is list for row in rows], bool)
    for doc, row in enumerate(rows):
        cell = row if type(row) is dict else dict.fromkeys(row if type(row) is list else [row], 1)
        for name, value in cell.items():
            if not is_missing(name):
                docs.append(doc)
                names.append(name)
                values.append(value)
    classes, places = _merge_spellings(Counter(names))
    shares = _zeros(len(rows), len(classes), compact)
    cells, numbers = (
        (docs, [places[name] for name in names]),
        as_numbers(pd.Series(values, dtype=object)),
    )
    np.add.at(shares, cells, numbers)  # a label may stand twice, in two spellings
    shares[is_list] = shares[is_list] > 0
    _normalise(shares, is_list)
    return Targets(classes, _checked(shares), is_list & ((shares > 0).sum(axis=1) > 1))


def _merge_spellings(counts: Counter[Any]) -> tuple[list[Any], dict[Any, int]]:
    """The sorted classes, each in its commonest spelling, and the place of every spelling."""
    spelling: dict[str, Any] = {}
    for name, _ in counts.most_common():
        plain = name.item() if isinstance(name, np.generic) else name
        is_whole = isinstance(plain, float) and plain.is_integer()  # pandas' way with gaps
        spelling.setdefault(label_key(name), int(plain) if is_whole else plain)
    if len(spelling) > MOST_LABELS:
        raise InputError(
            f"There are {len(spelling):,} different labels ({listing(spelling.values(), 3)}), and "
            f"the limit is {MOST_LABELS:,}. Check that this is the label column, or merge labels."
        )
    if not all(isinstance(name, Real) for name in spelling.values()):
        spelling = {
            key: unicodedata.normalize("NFC", str(name).strip()) for key, name in spelling.items()
        }
    keys = sorted(spelling, key=spelling.__getitem__)
    places = {key: place for place, key in enumerate(keys)}
    return [spelling[key] for key in keys], {name: places[label_key(name)] for name in counts}


def share_table(shares: Array, classes: Iterable[Any]) -> pd.DataFrame:
    return pd.DataFrame(shares, columns=[f"{SHARE_PREFIX}{name}" for name in classes], copy=False)


def is_share_column(name: Any) -> bool:
    return isinstance(name, str) and name.lstrip().lower().startswith(SHARE_PREFIX)


def label_of(column: Any) -> Any:
    return column.lstrip()[len(SHARE_PREFIX) :] if is_share_column(column) else column


def share_columns(columns: Iterable[Any]) -> list[str]:
    return [name for name in columns if is_share_column(name)]


def _from_table(table: pd.DataFrame, compact: bool) -> Targets:
    prefixed = share_columns(table.columns)
    if table.shape[1] == 1 and not prefixed:
        return _from_rows(table.iloc[:, 0].tolist(), compact)
    if not prefixed and table.size and is_spread(table) and (cells := across_columns(table)):
        return _from_rows(cells, compact)
    columns = prefixed or table.columns.tolist()
    names = list(map(label_of, columns))
    classes, places = _merge_spellings(Counter(names))
    if compact and len(classes) == len(names) and table.size > _MOST_SHARES:
        given = table[columns].to_numpy()
        if given.dtype == np.float32 and given.min() >= 0 and abs(given.sum(1) - 1).max() < 1e-4:
            in_order = [classes[places[name]] for name in names]
            return Targets(in_order, given, np.zeros(len(table), bool))  # with no copy
    shares = _zeros(len(table), len(classes), compact)
    for column, name in zip(columns, names, strict=True):
        shares[:, places[name]] += as_numbers(table[column])
    is_list = np.isin(shares, (0, 1)).all(axis=1) & (shares.sum(axis=1) > 1)  # ticks, not shares
    _normalise(shares, is_list)
    return Targets(classes, _checked(shares), is_list)


def as_numbers(column: pd.Series) -> Array:
    """Shares as typed: `0.25`, `0,25` or `25%`. An empty cell is 0."""
    if pd.api.types.is_numeric_dtype(column):
        return column.fillna(0).to_numpy(float)
    typed = column.fillna("").astype(str).str.strip().replace("", "0")
    numbers = pd.to_numeric(typed.str.rstrip("% \xa0").str.replace(",", "."), errors="coerce")
    if numbers.isna().any():
        row = int(numbers.isna().to_numpy().argmax())
        where = f" in {column.name!r}, row {row + 1}," if column.name is not None else ""
        raise InputError(
            f"The share {typed.iloc[row]!r}{where} is not a number. Write it as 0.25, 0,25 or 25%."
        )
    return numbers.to_numpy(float) / np.where(typed.str.endswith("%"), 100, 1)


def _checked(shares: Array) -> Array:
    totals = shares.sum(axis=1)
    whole = (abs(totals - 1) <= _SUM_TOLERANCE) | (abs(totals / 100 - 1) <= _SUM_TOLERANCE)
    wrong = (shares < 0).any(axis=1) | ~(whole | (totals == 0))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"The shares of row {row + 1} are {listing(shares[row][shares[row] != 0].round(3), 6)}."
            " Shares cannot be negative, and a row's must sum to 1 (or 100%)."
        )
    _normalise(shares, totals > 0)
    return shares


def _normalise(shares: Array, rows: Array) -> None:
    """In place, as the table may be large."""
    totals = shares.sum(axis=1)
    shares /= np.where(rows & (totals > 0), totals, 1)[:, None]
