"""Sentences that recur across unrelated texts: footers, headers and canned lines.

A form letter's sentences recur too. But take from two of its variants what both have, and what is
left is next to nothing, or alike. Under a footer, two different texts are left.
"""

import numpy as np
import pandas as pd

from softnn.core.arrays import Array, offsets_of, owners, ranges
from softnn.core.jit import kernel
from softnn.text.corpus import Corpus, once_for_a_corpus
from softnn.text.fingerprints import MIX, fingerprint_runs

_LEAST_TEXTS = 5  # different ones
_LEAST_JOINED = 10  # words of a header or footer that no full stop parts from the text
_LEAST_OWN_WORDS = 7  # that two texts differ in; fewer are signatures, unless most texts are so
_ALIKE = 0.5  # the Dice similarity of words from which two remainders are variants
_MOST_PAIRS = 32  # of texts, to vote on one sentence
_WIDESPREAD = 0.1  # of the texts
_RELATED_VOTES = 6  # for a related pair, under that: many add their own words to a form letter
_CLEAR_LEAD = 6  # votes
_MOST_SENTENCES = 50  # of a text, to compare
_RARER = 2  # times, than the sentence, that something else in its text must be


def boilerplate(corpus: Corpus) -> Array:
    """A mask of the sentences that are mostly boilerplate. No text consists of them alone."""
    return 2 * np.diff(own_offsets(corpus, corpus.token_offsets)) < np.diff(corpus.token_offsets)


def own_offsets(corpus: Corpus, token_offsets: Array) -> Array:
    """Where the given places fall among `own_tokens`."""
    offsets, is_own = _pieces(corpus)
    return np.interp(token_offsets, offsets, offsets_of(np.diff(offsets) * is_own)).astype(np.int64)


def own_tokens(corpus: Corpus) -> tuple[Array, Array]:
    """The tokens that are no boilerplate, and where each text's start."""
    offsets, is_own = _pieces(corpus)
    tokens = corpus.tokens[np.repeat(is_own, np.diff(offsets))]
    return tokens, own_offsets(corpus, corpus.doc_token_offsets)


@once_for_a_corpus
def _pieces(corpus: Corpus) -> tuple[Array, Array]:
    """The token offsets of sentences, cut again at joined ends, and which are no boilerplate."""
    is_number = np.char.isdigit(np.array(corpus.vocabulary, "U1"))
    hashes = np.where(is_number, np.uint64(1), corpus.word_hashes)  # "Your ticket is 123."
    tokens, edges = corpus.tokens, corpus.doc_token_offsets
    # Copies count once. Neighbours in a file are often related, so the rows are shuffled.
    different = np.unique(fingerprint_runs(hashes, tokens, edges), return_index=True)[1]
    different = different[np.argsort(different.astype(np.uint64) * MIX)]
    cuts = [_joined_ends(hashes, tokens, edges, different, step) for step in (1, -1)]
    offsets = np.sort(np.concatenate([corpus.token_offsets[:-1][~corpus.continues], *cuts]))
    offsets = pd.unique(np.append(offsets, len(tokens)))
    firsts = np.searchsorted(offsets, edges)
    ids, kinds = pd.factorize(fingerprint_runs(hashes, tokens, offsets))

    starts, carriers = _carriers(ids, len(kinds), firsts, different)
    counts = np.diff(starts)
    texts = tokens, offsets, ids, firsts
    recurs = _vote(texts, is_number, starts, carriers, counts / max(len(different), 1))
    # Under a footer, the "Very good." of many texts is what each of them says.
    docs, rarest = owners(firsts), np.full(len(corpus), len(corpus))
    np.minimum.at(rarest, docs, counts[ids])
    return offsets, ~recurs[ids] | (counts[ids] < _RARER * rarest[docs])


def _joined_ends(hashes: Array, tokens: Array, edges: Array, different: Array, step: int) -> Array:
    """Where an opening (`step` 1) or a close (-1) that several texts share meets the rest."""
    lengths, ends = np.diff(edges), edges[:-1] if step == 1 else edges[1:]
    docs = np.flatnonzero(lengths >= _LEAST_JOINED)
    starts = np.minimum(ends[docs], ends[docs] + step * _LEAST_JOINED)
    places, offsets = ranges(starts, np.full(len(docs), _LEAST_JOINED))
    buckets = np.full(len(lengths), -1)
    buckets[docs] = pd.factorize(fingerprint_runs(hashes, tokens[places], offsets))[0]
    sizes = np.bincount(buckets[different] + 1, minlength=len(lengths) + 1)[buckets + 1]
    members = different[((buckets >= 0) & (sizes >= _LEAST_TEXTS))[different]]
    members = members[np.argsort(buckets[members], kind="stable")]
    shared = _shared_runs(hashes, tokens, ends[members] - (step < 0), lengths[members], step)
    usual = pd.Series(shared).groupby(buckets[members]).quantile(0.5, "lower")
    runs = usual.reindex(buckets, fill_value=0).to_numpy()
    return (ends + step * runs)[(runs > 0) & (runs < lengths)]


@kernel
def _shared_runs(hashes: Array, tokens: Array, starts: Array, lengths: Array, step: int) -> Array:
    """For how many words each run agrees with the one before."""
    shared = np.zeros(len(starts), np.int64)
    for run in range(1, len(starts)):
        for at in range(0, step * min(lengths[run], lengths[run - 1]), step):
            if hashes[tokens[starts[run] + at]] != hashes[tokens[starts[run - 1] + at]]:
                break
            shared[run] += 1
    return shared


@kernel
def _carriers(ids: Array, n_ids: int, firsts: Array, docs: Array) -> tuple[Array, Array]:
    """For each sentence, those of `docs` that have it: offsets, and the texts."""
    starts, carriers = np.zeros(n_ids + 2, np.int64), np.empty(len(ids), np.int64)
    for filling in range(2):
        last = np.full(n_ids, -1)
        for doc in docs:
            for sentence in ids[firsts[doc] : firsts[doc + 1]]:
                if last[sentence] != doc:
                    last[sentence] = doc
                    if filling:
                        carriers[starts[sentence + 1]] = doc
                    starts[sentence + 2 - filling] += 1
        starts = starts[:-1] if filling else np.cumsum(starts)
    return starts, carriers


@kernel
def _vote(
    texts: tuple[Array, ...], is_number: Array, starts: Array, carriers: Array, prevalence: Array
) -> Array:
    """True for a sentence where most pairs of its texts are unrelated."""
    tokens, offsets, ids, firsts = texts
    lasts = np.minimum(firsts[1:], firsts[:-1] + _MOST_SENTENCES)
    recurs, mark = np.zeros(len(prevalence), np.bool_), 0
    sentence_marks, word_marks = np.zeros(len(recurs), np.int64), np.zeros(len(is_number), np.int64)
    for sentence in np.flatnonzero(np.diff(starts) >= _LEAST_TEXTS):
        docs, lead = carriers[starts[sentence] : starts[sentence + 1]], 0
        against = 1 if prevalence[sentence] >= _WIDESPREAD else _RELATED_VOTES
        least_words = 1 if prevalence[sentence] > 0.5 else _LEAST_OWN_WORDS
        for pair in range(min(len(docs), _MOST_PAIRS)):
            fewest, total, common = len(tokens), 0, 0
            for side in range(2):
                one, other = docs[pair - side], docs[pair + side - 1]
                mark, n_words = mark + 1, 0
                for piece in range(firsts[other], lasts[other]):
                    sentence_marks[ids[piece]] = mark
                for piece in range(firsts[one], lasts[one]):
                    if sentence_marks[ids[piece]] != mark:
                        for word in tokens[offsets[piece] : offsets[piece + 1]]:
                            if word_marks[word] != mark and not is_number[word]:
                                common += side * (word_marks[word] == mark - 1)
                                word_marks[word], n_words = mark, n_words + 1
                fewest, total = min(fewest, n_words), total + n_words
            have_own = fewest > 0 and total - 2 * common >= least_words
            lead += 1 if have_own and 2 * common < _ALIKE * total else -against
            if abs(lead) >= _CLEAR_LEAD * against:
                break
        recurs[sentence] = lead > 0
    return recurs
