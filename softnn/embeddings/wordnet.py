"""WordNet's relations between words, read by NLTK."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softnn.core.arrays import Array
from softnn.core.errors import InputError
from softnn.core.extras import require_extra
from softnn.core.progress import announce


@contextmanager
def open_wordnet(folder: Path) -> Iterator[Any]:
    import nltk.data
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class Reader(WordNetCorpusReader):
        """Debian ships neither the names of the lexical files nor the index of senses."""

        def open(self, name: str) -> Any:
            if name == "lexnames":
                return io.StringIO("".join(f"{number} file{number} 0\n" for number in range(45)))
            return super().open(name)

        def map_wn(self, version: str = "") -> None:
            return None

    announce("Reading WordNet")
    nltk.data.path.append(str(folder))  # NLTK reads only the folders that are listed there
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that it has no other languages
            reader = Reader(str(folder.resolve()), None)
        yield reader
    finally:
        nltk.data.path.remove(str(folder))


def wordnet_relations(folder: Path) -> pd.DataFrame:
    """As `mine_relations`. A phrase counts by its last word, as it does there."""
    rows = []

    def words(synset: Any) -> set[str]:
        return {name.lower().rpartition("_")[2] for name in synset.lemma_names()}

    with open_wordnet(folder) as wordnet:
        for synset in wordnet.all_synsets():
            own = sorted(name.lower() for name in synset.lemma_names() if name.isalpha())
            alike = set(own).union(*map(words, synset.similar_tos()))
            broader = set().union(*map(words, synset.hypernyms() + synset.instance_hypernyms()))
            for word in own:
                rows += [(word, "synonym", other) for other in alike - {word}]
                for other in broader - {word}:
                    rows += [(word, "hypernym", other), (other, "hyponym", word)]
    pairs = pd.DataFrame(rows, columns=["word", "relation", "related"])
    return pairs.groupby(list(pairs.columns)).size().reset_index(name="count")


def nouns_and_adjectives(words: list[str], language: str, folder: Path) -> Array:
    """False for a word that is mostly a verb or an adverb. Unknown words pass, as names."""
    require_extra("wordnet", "model.nouns_only")
    if language != "en":
        raise InputError("model.nouns_only uses WordNet, which is English. Leave it out.")
    with open_wordnet(folder) as wordnet:

        def n_senses(word: str, kinds: str) -> int:
            return sum(len(wordnet.synsets(word, kind)) for kind in kinds)

        return np.array([2 * n_senses(word, "na") >= n_senses(word, "vr") for word in words], bool)
