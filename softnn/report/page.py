"""`report.html`: one file, which works offline and runs no script."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from softnn.report import tables
from softnn.report.privacy import masked


@dataclass
class Results:
    """What a run found. Each part that is missing is left out of the page."""

    title: str
    notes: list[str] = field(default_factory=list)
    answers: pd.DataFrame | None = None
    scores: dict[str, pd.DataFrame] = field(default_factory=dict)
    topics: pd.DataFrame | None = None
    topic_quality: dict[str, float] | None = None
    reference: str = "the same texts"


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("softnn.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["masked"] = masked
    return environment.get_template(template).render(tables=tables, **values)


def run_page(results: Results) -> str:
    subtopics: dict[str, list[dict[Any, Any]]] = {}
    for topic in [] if results.topics is None else results.topics.to_dict("records"):
        subtopics.setdefault(str(topic["class"]), []).append(topic)
    return render("run.html", title=results.title, results=results, subtopics=subtopics)
