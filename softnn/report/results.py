"""What a run found."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from softnn.evaluation.assess import Assessment

if TYPE_CHECKING:
    from softnn.analysis.corpus import CorpusAnalysis


@dataclass
class Results:
    """Each part that is missing is left out of the page."""

    title: str
    notes: list[str] = field(default_factory=list)
    analysis: "CorpusAnalysis | None" = None
    assessment: Assessment = field(default_factory=Assessment)
    subtitle: str = ""
    topics: pd.DataFrame | None = None
    topic_quality: dict[str, float] | None = None
    reference: str = "the same texts"
