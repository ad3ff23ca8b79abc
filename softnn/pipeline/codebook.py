"""A codebook: the labels that a model learned, renamed, merged, and grouped under parents."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, normalise_rows
from softnn.core.errors import InputError, listing, nearest
from softnn.data.documents import read_mapping
from softnn.data.labels import Targets, label_key
from softnn.data.read import existing

Frame = str | Path | Mapping[Any, Any]  # a codebook as a user gives it
_EXAMPLE = "Money: [billing, returns]"


class Entry(NamedTuple):
    name: str
    parts: list[Any]
    parent: str | None


def read_frame(frame: Frame) -> Mapping[Any, Any]:
    """Checks all that can be checked without the model."""
    if isinstance(frame, str | Path):
        frame = read_mapping(existing(frame, "codebook"), _EXAMPLE)
    if not isinstance(frame, Mapping):
        raise InputError(f"A codebook is a YAML file or a mapping, with entries such as {_EXAMPLE}")
    names = Counter(label_key(entry.name) for entry in _entries(frame))
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(
            f"The codebook has two topics called {twice[0]!r}. Join the entries, or rename one."
        )
    return frame


def _entries(frame: Mapping[Any, Any], parent: str | None = None) -> Iterator[Entry]:
    for key, value in frame.items():
        if key is None or not (name := str(key).strip()):
            raise InputError(f"An entry of the codebook has no name. Write it as {_EXAMPLE}")
        items = list(value) if isinstance(value, list | tuple | set | np.ndarray) else [value]
        if not any(isinstance(item, Mapping | list) for item in items):
            parts = [item for item in items if item is not None and str(item).strip()]
            yield Entry(name, parts or [name], parent)
            continue
        if parent is not None or any(isinstance(item, list) for item in items):
            raise InputError(
                f"{name!r} in the codebook is nested too deep. There are parents, and under them "
                f"topics such as {_EXAMPLE}"
            )
        for item in items:
            yield from _entries(item if isinstance(item, Mapping) else {item: None}, name)


@dataclass(frozen=True)
class Codebook:
    """Each list has an item for each label."""

    labels: list[Any]
    topic_of: list[Any]
    parent_of: list[str | None]

    @classmethod
    def plain(cls, labels: list[Any]) -> Self:
        return cls(labels, labels, [None] * len(labels))

    @cached_property
    def topics(self) -> list[Any]:
        return list(dict.fromkeys(self.topic_of))

    @cached_property
    def _groups(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.parent_of)))

    @cached_property
    def parents(self) -> list[str]:
        """One that shares its name with a topic is told apart from it."""
        taken = set(map(label_key, self.topics))
        return [f"{name} (all)" if label_key(name) in taken else name for name in self._groups]

    @property
    def names(self) -> list[Any]:
        return [*self.topics, *self.parents]

    @cached_property
    def places(self) -> Array:
        """The topic of each label."""
        return pd.factorize(pd.Series(self.topic_of, dtype=object))[0]

    @cached_property
    def parent_places(self) -> Array:
        """The parent of each topic, or -1."""
        found = np.full(len(self.topics), -1)
        found[self.places] = pd.factorize(pd.Series(self.parent_of, dtype=object))[0]
        return found

    @cached_property
    def leaders(self) -> Array:
        """The first label of each topic."""
        return np.unique(self.places, return_index=True)[1]

    @property
    def merges(self) -> bool:
        return len(self.topics) < len(self.labels)

    def merged(self, by_label: Array) -> Array:
        """Sums along the last axis, from labels to topics."""
        return _summed(by_label, self.places, len(self.topics)) if self.merges else by_label

    def of_parents(self, by_topic: Array) -> Array:
        return _summed(by_topic, self.parent_places, len(self.parents))

    def with_parents(self, by_topic: Array) -> Array:
        """The topics, then the sums for their parents. Masks stay masks."""
        if not self.parents:
            return by_topic
        return np.concatenate([by_topic, self.of_parents(by_topic)], axis=-1)

    def grouped(self, by_label: Array) -> Array:
        """Sums along the last axis, from labels to `names`."""
        return self.with_parents(self.merged(by_label))

    def then(self, frame: Frame) -> Self:
        """With further changes. They name the present topics, or the labels inside them."""
        by_topic = defaultdict(list)
        for place, name in enumerate(self.topic_of):
            by_topic[label_key(name)].append(place)
        known = {label_key(name): [place] for place, name in enumerate(self.labels)} | by_topic
        topic_of, parent_of = [*self.topic_of], [*self.parent_of]
        changed: dict[int, str] = {}
        for name, parts, parent in _entries(read_frame(frame)):
            places = [place for part in parts for place in self._find(part, known)]
            earlier = {self.parent_of[place] for place in places}
            parent = parent or (earlier.pop() if len(earlier) == 1 else None)
            for place in places:
                if changed.setdefault(place, name) != name:
                    raise InputError(
                        f"The codebook puts {self.labels[place]!r} under both "
                        f"{changed[place]!r} and {name!r}. Keep it under one."
                    )
                topic_of[place], parent_of[place] = name, parent
        new = {label_key(name): name for name in changed.values()}
        for place, name in enumerate(self.topic_of):
            if place not in changed and label_key(name) in new:
                raise InputError(
                    f"The codebook gives the name {new[label_key(name)]!r}, which another topic "
                    f"has. To merge them, list {str(name)!r} in its entry too; or choose another."
                )
        topic_of = list(map(str, topic_of)) if changed else topic_of
        return replace(self, topic_of=topic_of, parent_of=parent_of)

    def _find(self, name: Any, known: Mapping[str, list[int]]) -> list[int]:
        if label_key(name) in known:
            return known[label_key(name)]
        if "," in str(name) or ";" in str(name):
            hint = f"Several topics go in brackets, as in {_EXAMPLE}"
        else:
            close = nearest(name, map(str, self.topics))
            hint = f"Did you mean {close!r}?" if close else "Name one of those."
        raise InputError(
            f"The codebook names {str(name)!r}, which is no topic. The topics are: "
            f"{listing(map(repr, map(str, self.topics)))}. {hint}"
        )

    def under(self, parents: Mapping[str, str]) -> Self:
        """With the parents of some topics, by `label_key`."""
        pairs = zip(self.topic_of, self.parent_of, strict=True)
        return replace(self, parent_of=[parents.get(label_key(name), old) for name, old in pairs])

    def over(self, labels: list[Any]) -> "Codebook":
        """For a model that learned these labels, which may be fewer or more."""
        parents = dict(zip(map(label_key, self.labels), self.parent_of, strict=True))
        topic_of = labels if self.topic_of == self.labels else [str(self.topic(n)) for n in labels]
        return Codebook(labels, topic_of, [parents.get(label_key(name)) for name in labels])

    @cached_property
    def _topic_by_key(self) -> dict[str, Any]:
        return dict(zip(map(label_key, self.labels), self.topic_of, strict=True))

    def topic(self, label: Any) -> Any:
        """A label that the codebook lacks stays as it is."""
        return self._topic_by_key.get(label_key(label), label)

    def as_topics(self, targets: Targets) -> Targets:
        return _relabelled(targets, self._topic_by_key)

    def as_labels(self, targets: Targets) -> Targets:
        """The name of a merged topic stands for the first of its labels."""
        pairs = zip(self.topics, self.leaders, strict=True)
        new = {label_key(name): self.labels[place] for name, place in pairs}
        return _relabelled(targets, {k: new[k] for k in new.keys() - self._topic_by_key})


def _summed(values: Array, places: Array, n_sums: int) -> Array:
    return values @ (places[:, None] == np.arange(n_sums)).astype(values.dtype)


def _relabelled(targets: Targets, new_names: Mapping[str, Any]) -> Targets:
    def renamed(label: Any) -> Any:
        return new_names.get(label_key(label), label)

    names = list(map(renamed, targets.classes))
    if names == targets.classes:
        return targets
    places = pd.factorize(pd.Series(list(map(label_key, names)), dtype=object))[0]
    classes = [names[first] for first in np.unique(places, return_index=True)[1]]
    shares = _summed(targets.shares, places, len(classes))
    shares[targets.is_list] = normalise_rows(np.sign(shares[targets.is_list]))
    marks = None if targets.marks is None else targets.marks.copy()
    for doc in np.flatnonzero(targets.is_marked):
        assert marks is not None
        spans = tuple(span._replace(label=renamed(span.label)) for span in marks[doc].highlights)
        marks[doc] = marks[doc]._replace(highlights=spans)
    is_list = targets.is_list & ((shares > 0).sum(axis=1) > 1)
    return Targets(classes, shares, is_list, marks, targets.on_topic)
