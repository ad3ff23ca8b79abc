"""The options of each study, which can be checked without loading it."""

from dataclasses import dataclass
from typing import Any, ClassVar

from softnn.core.errors import InputError, check_count


@dataclass(frozen=True)
class SoftStudy:
    task: ClassVar[str] = "soft_study"
    topics: list[list[str]]
    corpora: int
    size: int
    restarts: int

    def __post_init__(self) -> None:
        sets = self.topics
        if not (isinstance(sets, list) and sets and all(isinstance(one, list) for one in sets)):
            raise InputError('study.topics must be lists of labels: "study.topics=[[a,b],[a,b,c]]"')
        for name, least in (("corpora", 1), ("size", 20), ("restarts", 1)):
            check_count(f"study.{name}", getattr(self, name), least)


@dataclass(frozen=True)
class MarkemeStudy:
    task: ClassVar[str] = "markemes"
    topics: Any  # labels, or None for all
    sizes: list[int]
    folds: int

    def __post_init__(self) -> None:
        if not (isinstance(self.sizes, list) and self.sizes):
            object.__setattr__(self, "sizes", [self.sizes])
        for size in self.sizes:
            check_count("study.sizes", size)
        check_count("study.folds", self.folds, least=2, most=20)
