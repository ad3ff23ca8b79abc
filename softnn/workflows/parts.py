"""A job over several files. Each is scored into a part, and a stopped job keeps its parts."""

import json
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from softnn.analysis.totals import Tally
from softnn.api.classifier import SoftClassifier
from softnn.core.atomic import atomic_file
from softnn.core.cache import digest, stamp
from softnn.core.claims import Claim
from softnn.core.progress import within
from softnn.data.sources import Source
from softnn.data.write import join_tables
from softnn.workflows.scoring import Scoring


@dataclass(frozen=True)
class Part:
    scoring: Scoring
    source: Source
    path: Path

    @property
    def _record(self) -> Path:
        return self.path.with_suffix(".json")

    @property
    def is_done(self) -> bool:
        return self._record.exists() and self.path.exists()

    def score(self, model: SoftClassifier) -> None:
        with within(self.source.path.name):
            tally = self.scoring.write(model, [self.source], self.path)
        with atomic_file(self._record) as scratch:
            scratch.write_text(json.dumps(list(vars(tally).values()), default=np.ndarray.tolist))

    def tally(self) -> Tally:
        statuses, *arrays = json.loads(self._record.read_bytes())
        return Tally(Counter(statuses), *map(np.array, arrays))


def score_here(model: SoftClassifier, parts: list[Part]) -> None:
    for part in parts:
        part.score(model)


def score_in_parts(
    scoring: Scoring,
    sources: list[Source],
    checkpoint: Path,
    out: Claim,
    names: list[Path] | None,
    score: Callable[[list[Part]], None],
) -> tuple[Tally, int]:
    """Into the table `out`, or with `names`, into those files of the folder `out`.

    Also returns how many parts an earlier job had finished. A part is used again only if its
    input, the checkpoint and the options are the same.
    """
    work = out.path.resolve().with_name(f".{out.path.name[:100]}.parts")
    parts: list[Part] = []
    for source, name in zip(sources, names or [out.path] * len(sources), strict=True):
        key = digest(
            stamp(checkpoint),
            scoring,
            stamp(source.path),
            source.columns,
            source.export,
            source.dropped.tobytes(),
            len(parts),
        )
        parts.append(Part(scoring, source, work / f"{key}{name.suffix}"))
    waiting = [part for part in parts if not part.is_done]
    score(waiting)
    first, *others = (part.tally() for part in parts)
    if names is None:
        join_tables([part.path for part in parts], out.scratch)
    else:
        for part, name in zip(parts, names, strict=True):
            (out.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            part.path.replace(out.scratch / name)
    out.publish()
    shutil.rmtree(work)
    return sum(others, first), len(parts) - len(waiting)
