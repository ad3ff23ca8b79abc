"""The report's changes and differences, form letters and new themes."""

from typing import Any

import numpy as np

from softnn.analysis.trends import LEAST_TEXTS, Change, Comparison
from softnn.report.figures import Figure, Link, Table
from softnn.report.filters import Filters, Selection
from softnn.text.copies import copy_groups
from softnn.text.corpus import Corpus

View = dict[str, Any]
_MOST_CHANGES = 12  # of each kind, for each column
_OPENING = 600  # characters


def _sides(among: Selection, column: int, pair: Comparison) -> list[Selection]:
    key, (before, after) = f"by{column}", pair.places
    is_rest = not among.filters.analysis.covariates.by[column].is_time
    earlier = among.where(key, after, True) if is_rest else among.where(key, before)
    return [earlier, among.where(key, after)]


def _opening(quotable: Corpus | None, texts: Selection) -> str:
    return quotable.own_text(int(texts.mask.argmax()))[:_OPENING] if quotable else ""


def _topics_of(texts: Selection) -> list[Any]:
    """The commonest first."""
    analysis = texts.filters.analysis
    classes = analysis.pipeline.classes
    shares = analysis.coding.shares[texts.mask, : len(classes)]
    counts = np.bincount(shares.argmax(axis=1), shares.any(axis=1), len(classes))
    return [classes[at] for at in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]


def change_views(filters: Filters, quotable: Corpus | None) -> list[View]:
    """Each pair of figures is in the order of `between`: the earlier or the rest comes first."""
    analysis, views = filters.analysis, []
    n_names = len(analysis.pipeline.codebook.names)
    for column, breakdown in enumerate(analysis.breakdowns):
        for is_subtopic in (False, True):
            alike = [one for one in breakdown.changes if (one.series >= n_names) == is_subtopic]
            views += [_change(filters, quotable, one, column) for one in alike[:_MOST_CHANGES]]
    for inner, outer, *_, changes in analysis.crossings:
        views += [_change(filters, quotable, one, inner, outer) for one in changes[:_MOST_CHANGES]]
    return views


def _change(
    filters: Filters, quotable: Corpus | None, change: Change, column: int, outer: int = -1
) -> View:
    pair, by = change.comparison, filters.analysis.covariates.by
    among = filters.all if outer < 0 else filters.all.where(f"by{outer}", pair.within)
    sides = _sides(among, column, pair)
    hits = [side.where("topic", change.series) for side in sides]
    letter = None
    if change.letter >= 0:
        number = filters.letters.index(change.letter)
        others = [side.where("letter", number, True) for side in sides]
        letter = {
            "copies": [side.where("letter", number).count for side in sides],
            "shares_without": [own.where("topic", change.series).part_of(own) for own in others],
            "opening": _opening(quotable, among.where("letter", number)),
        }
    return {
        "name": Link(filters.facets["topic"].names[change.series], hits[1].query),
        "is_subtopic": change.series >= len(filters.analysis.pipeline.codebook.names),
        "column": by[column].column,
        "is_time": by[column].is_time,
        "within": None if outer < 0 else [by[outer].column, by[outer].names[pair.within]],
        "between": [pair.earlier, pair.later],
        "shares": [own.part_of(side) for own, side in zip(hits, sides, strict=True)],
        "mentions": [own.count for own in hits],
        "texts": [side.count for side in sides],
        "shares_counting_copies_once": [Figure(own, "percent") for own in change.counted_once],
        "is_trend": change.is_real,
        "letter": letter,
    }


def change_table(views: list[View]) -> Table:
    rows = [
        [
            view["name"],
            view["column"],
            ": ".join(view["within"] or ()),
            *(
                view[key][side]
                for side in (1, 0)
                for key in ("between", "shares", "mentions", "texts")
            ),
            "no" if view["is_trend"] else "yes",
        ]
        for view in views
    ]
    sides = ["In", "Mentioned in", "Texts", "Of", "Against", "Mentioned there in", "Texts there"]
    return Table(
        "Changes", ["Topic", "By", "Within", *sides, "Of there", "From form letters"], rows
    )


def thin_periods(filters: Filters, column: int) -> list[View]:
    periods, n_rows, n_texts, *_ = filters.analysis.breakdowns[column]
    return [
        {"name": name, "rows": int(rows), "texts": filters.all.where(f"by{column}", place).count}
        for place, (name, rows) in enumerate(zip(periods.names, n_rows, strict=True))
        if n_texts[place] < LEAST_TEXTS
    ]


def letter_views(filters: Filters, quotable: Corpus | None) -> list[View]:
    analysis, views = filters.analysis, []
    for number in range(len(analysis.letters())):
        own, where = filters.all.where("letter", number), []
        for column, periods in enumerate(analysis.covariates.by):
            if (places := periods.of_rows[own.mask]).max() >= 0:
                most = int(np.bincount(places[places >= 0]).argmax())
                where.append((own.where(f"by{column}", most).count, periods.names[most]))
        views.append(
            {
                "name": Link(f"Form letter {number + 1}", own.query),
                "copies": own.count,
                "where": where,
                "topics": _topics_of(own),
                "opening": _opening(quotable, own),
            }
        )
    return views


def letter_table(views: list[View]) -> Table:
    rows = [[v["name"], v["copies"], next(iter(v["topics"]), None), v["opening"]] for v in views]
    return Table("Form letters", ["Letter", "Texts", "Mostly under", "Opening"], rows)


def emerging_views(filters: Filters, quotable: Corpus | None) -> list[View]:
    analysis, views = filters.analysis, list[View]()
    groups = copy_groups(analysis.predictions.corpus)
    for number, theme in enumerate(analysis.emerging):
        if not (phrases := filters.wording.keywords(theme.phrases)):
            continue
        later, between = filters.all, ["training", "these texts"]
        before = Figure(theme.training_rate, "percent")
        if pair := theme.comparison:
            column = [own.is_time for own in analysis.covariates.by].index(True)
            earlier, later = _sides(filters.all, column, pair)
            before, between = earlier.where("theme", number).part_of(earlier), list(pair[:2])
        own = later.where("theme", number)
        views.append(
            {
                "name": Link(" · ".join(phrases[:4]), own.query),
                "phrases": phrases,
                "first_word": phrases[0] if phrases[0] == theme.phrases[0] else None,
                "between": between,
                "shares": [before, own.part_of(later)],
                "texts": own.count,
                "distinct_texts": len(np.unique(groups[own.mask])),
                "counted_apart": int(analysis.new.docs[own.mask].sum()),
                "topics": _topics_of(own),
                "sentences": quotable.sentence_texts(theme.sentences) if quotable else [],
            }
        )
    return sorted(views, key=lambda view: -view["texts"].value)[:_MOST_CHANGES]


def emerging_table(views: list[View]) -> Table:
    rows = [[v["name"], v["between"][1], v["shares"][1], v["texts"], v["shares"][0]] for v in views]
    return Table("New themes", ["Theme", "In", "Mentioned in", "Texts", "Before"], rows)


def as_json(view: Any) -> Any:
    """For `metrics.json`."""
    if isinstance(view, Figure | Link):
        return np.asarray(view.value).item() if isinstance(view, Figure) else str(view)
    if isinstance(view, dict):
        return {key: as_json(value) for key, value in view.items()}
    return list(map(as_json, view)) if isinstance(view, list) else view
