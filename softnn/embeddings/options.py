"""The options of each embedding, which can be checked without loading it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from softnn.core.errors import InputError, check_choice, check_count
from softnn.core.extras import require_extra
from softnn.data.read import existing

PATTERNS = Path(__file__).with_name("patterns.yaml")
RELATIONS = ("synonym", "hyponym", "hypernym")


@dataclass(frozen=True)
class EmbeddingOptions:
    dimensions: int = 128

    def __post_init__(self) -> None:
        check_count("embedding.dimensions", self.dimensions, most=1024)

    def check_sources(self) -> list[Path]:
        """Refuse at once what cannot be built. Returns the files that it is built from."""
        return []


@dataclass(frozen=True)
class CorpusOptions(EmbeddingOptions):
    method: str = "lsa"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("embedding.method", self.method, ("lsa", "word2vec", "fasttext"))


@dataclass(frozen=True)
class GraphOptions(EmbeddingOptions):
    relations: Sequence[str] = RELATIONS

    def __post_init__(self) -> None:
        super().__post_init__()
        given = self.relations if isinstance(self.relations, list | tuple) else [self.relations]
        for kind in given or [None]:
            check_choice("embedding.relations", kind, RELATIONS)
        object.__setattr__(self, "relations", [kind for kind in RELATIONS if kind in given])


@dataclass(frozen=True)
class RelationOptions(GraphOptions):
    corpus: str | Path | None = None
    text: str = "text"
    patterns: str | Path | None = None

    def check_sources(self) -> list[Path]:
        corpus = existing(self.corpus, "embedding.corpus", "a table of texts to mine")
        return [corpus, *([existing(self.patterns, "embedding.patterns")] if self.patterns else [])]


@dataclass(frozen=True)
class WordNetOptions(GraphOptions):
    folder: str | Path | None = None

    def check_sources(self) -> list[Path]:
        require_extra("wordnet", "embedding=wordnet")
        return [find_wordnet(self.folder)]


@dataclass(frozen=True)
class FileOptions(EmbeddingOptions):
    path: str | Path | None = None

    def check_sources(self) -> list[Path]:
        return [existing(self.path, "embedding.path", "a GloVe, word2vec or fastText file")]


@dataclass(frozen=True)
class PretrainedOptions(EmbeddingOptions):
    name: str | Path | None = None
    prompt: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.prompt, str | None):
            raise InputError(f"embedding.prompt must be a text, not {self.prompt!r}.")

    def check_sources(self) -> list[Path]:
        require_extra("pretrained", "embedding=pretrained, which model=descriptions also uses,")
        return []


@dataclass(frozen=True)
class DistilledOptions(PretrainedOptions):
    dimensions: int = 192

    def check_sources(self) -> list[Path]:
        require_extra("pretrained", "Training with embedding=distilled")
        return []


EMBEDDING_OPTIONS: dict[str, type[EmbeddingOptions]] = {
    "corpus": CorpusOptions,
    "relations": RelationOptions,
    "wordnet": WordNetOptions,
    "file": FileOptions,
    "pretrained": PretrainedOptions,
    "distilled": DistilledOptions,
}


def find_wordnet(given: str | Path | None = None) -> Path:
    """The folder that holds `data.noun`: the given one, or where packages put it."""
    usual = (os.environ.get("WNSEARCHDIR"), "/usr/share/wordnet", "~/nltk_data/corpora/wordnet")
    for place in filter(None, [given] if given else usual):
        for folder in (Path(place).expanduser(), Path(place, "dict").expanduser()):
            if (folder / "data.noun").is_file():
                return folder
    raise InputError(
        f"WordNet was not found{f' in {given}' if given else ''}. Install it (Debian: apt install "
        "wordnet-base), or name the folder that holds data.noun in WNSEARCHDIR."
    )
