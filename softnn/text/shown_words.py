"""A corpus in the words that sub-topics, keywords and names are made of."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from softnn.core.arrays import take_rows
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus, once_for_a_corpus
from softnn.text.formulas import formula_tokens
from softnn.text.private import blanked, without_addresses, without_private
from softnn.text.segmentation import is_unspaced, whole_words


def in_whole_words(corpus: Corpus) -> Corpus:
    """The same sentences, where scripts with no spaces give words and not pairs of characters.

    If any do, it has no `texts`, and no address is left in it.
    """
    return _recut(corpus) or corpus


@once_for_a_corpus
def _recut(corpus: Corpus) -> Corpus | None:
    is_pair = is_unspaced(corpus.vocabulary)
    if not (corpus.texts and is_pair.any()):
        return None
    places = np.flatnonzero(is_pair[corpus.tokens])
    rows = pd.unique(np.searchsorted(corpus.token_offsets, places, "right") - 1)
    plain = blanked(corpus, np.ones(len(is_pair), bool))
    words, hashes, tokens, offsets = whole_words(
        list(map(without_addresses, corpus.sentence_texts(rows)))
    )
    ids, distinct = pd.factorize(np.append(hashes, plain.word_hashes))
    spelt = np.array([*words, *plain.vocabulary], object)[np.unique(ids, return_index=True)[1]]
    tokens = np.append(ids[tokens], ids[len(words) + plain.tokens]).astype(np.int32)
    order = len(rows) + np.arange(corpus.n_sentences)
    order[rows] = np.arange(len(rows))
    places, offsets = take_rows(np.append(offsets[:-1], offsets[-1] + plain.token_offsets), order)
    return replace(
        corpus,
        texts=[],
        vocabulary=spelt.tolist(),
        word_hashes=distinct,
        tokens=tokens[places],
        token_offsets=offsets,
    )


def completed(phrases: Iterable[str], corpus: Corpus) -> list[str]:
    """With the commonest word around each pair of characters. One that spans two words goes."""
    whole = in_whole_words(corpus)
    if whole is corpus:
        return list(phrases)
    pairs, words = word_uses(corpus), word_uses(without_private(whole))

    def around(pair: str) -> str:
        if not is_unspaced([pair])[0]:
            return pair
        found = Counter({word: n for word, n in words.items() if pair in word and n})
        return found.most_common(1)[0][0] if 2 * found.total() > pairs[pair] else ""

    return [" ".join(dict.fromkeys(filter(None, map(around, own.split())))) for own in phrases]


def listed_words(words: Iterable[str], corpus: Corpus) -> list[str]:
    """Each of `completed` once; or the words as they are, if none is left."""
    words = list(words)
    return list(dict.fromkeys(filter(None, completed(words, corpus)))) or words


@once_for_a_corpus
def word_uses(corpus: Corpus) -> Counter[str]:
    counts = np.bincount(corpus.tokens, minlength=len(corpus.vocabulary)).tolist()
    return Counter(dict(zip(corpus.vocabulary, counts, strict=True)))


def without_formulas(corpus: Corpus) -> ContentWords:
    content = ContentWords.of(corpus)
    is_content, tokens = content.word_terms >= 0, corpus.tokens.copy()
    if len(no_terms := np.flatnonzero(~is_content)):
        tokens[formula_tokens(corpus, is_content)] = no_terms[-1]  # the blank, if there is one
    return replace(content, corpus=replace(corpus, tokens=tokens))


def storable_words(corpus: Corpus) -> ContentWords:
    """Whole words that a checkpoint may hold, and none of a letter's formulas."""
    return without_formulas(without_private(in_whole_words(corpus)))
