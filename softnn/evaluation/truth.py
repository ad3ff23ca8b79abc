"""What a table's labels can tell about a model."""

from typing import NamedTuple, Self

from softnn.data.labels import Targets

_USUAL = 1 / 4  # of the labelled texts


class Truth(NamedTuple):
    """Found from the whole table, so that it does not depend on which rows are held out."""

    is_codes: bool = False  # sets of labels, which tell what is mentioned but not how much
    is_mixed: bool = False  # the texts with one label are then no fair sample to make mixtures of

    @classmethod
    def of(cls, targets: Targets) -> Self:
        least = _USUAL * targets.is_read.sum()
        lists, marked = targets.is_list & targets.labelled, targets.is_marked
        is_unsized = lists | (marked & ~targets.is_wholly_marked)
        return cls(bool(is_unsized.sum() > least), bool((lists | marked).sum() > least))
