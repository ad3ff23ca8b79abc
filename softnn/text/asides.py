"""Sentences that have no topic whatever a model makes of them: courtesies, and canned lines."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from softnn.core.arrays import Array, offsets_of
from softnn.core.lookup import find_sorted
from softnn.data.labels import Targets
from softnn.text.boilerplate import boilerplate
from softnn.text.corpus import Corpus
from softnn.text.highlights import sentence_labels
from softnn.text.seen import SeenTexts

_COURTESIES = (
    """hi, hello, hey, dear, greetings, good morning, good afternoon, good evening, good day,
    to whom it may concern, hope you are well, i hope you are well, i hope this finds you well,
    i hope this email finds you well, bonjour, bonsoir, salut, madame monsieur, hallo, guten tag,
    guten morgen, sehr geehrte damen und herren, hola, buenos días, buenas tardes, buongiorno,
    olá, bom dia, boa tarde, goedemorgen, здравствуйте, добрый день, 你好, 您好, こんにちは""",
    """thanks, thank you, many thanks, thx, merci, je vous remercie, danke, vielen dank, gracias,
    muchas gracias, grazie, obrigado, obrigada, bedankt, спасибо, 谢谢, ありがとうございます""",
    """regards, kind regards, best regards, warm regards, best wishes, all the best, sincerely,
    yours sincerely, yours faithfully, yours truly, cheers, bye, goodbye, have a nice day,
    have a good day, have a great day, i look forward to hearing from you, sent from my iphone,
    sent from my ipad, sent from my phone, cordialement, bien cordialement, bonne journée,
    envoyé de mon iphone, mit freundlichen grüßen, viele grüße, saludos, un saludo, atentamente,
    cordiali saluti, atenciosamente, met vriendelijke groet, с уважением, よろしくお願いします""",
)  # greetings, thanks and sign-offs. A checkpoint knows each kind by its place.
_PADDING = """there, all, everyone, team, folks, guys, sir, sirs, madam, or, and, again, in advance,
    very much, so much, a lot, for your help, for your time, for reading, for listening, à tous,
    beaucoup, d'avance, par avance, zusammen, im voraus, a todos, de antemano, mille"""
_MOST_TOKENS = 12  # of a courtesy
_LEAST_TOKENS = 4  # of a canned line
_LEAST_TEXTS = 5
_LEAST_PART, _LEAST_UNLABELLED_PART = 0.01, 0.1  # of the texts, that have a canned line
# Labels claim a line when nearly all its texts have one label that the others often lack.
_NEARLY_ALL, _LEAST_LIFT = 0.8, 0.15
_ALONE = 0.05  # or when this part of its uses are a whole labelled text


@dataclass(frozen=True, eq=False)
class Asides:
    keys: Array  # sorted: kinds of courtesy, from 1, and the hashes of canned lines

    @classmethod
    def fit(cls, corpus: Corpus, targets: Targets | None, typed: Corpus, seen: SeenTexts) -> Self:
        """`targets` has only topics. `typed` has the user's names and descriptions of them."""
        kinds, hashes = _courtesies(corpus), seen.sentence_fingerprints(corpus)
        is_canned = boilerplate(corpus) & (np.diff(corpus.token_offsets) >= _LEAST_TOKENS)
        keys = np.where(kinds > 0, kinds, hashes * np.isin(hashes, hashes[is_canned]))
        rows = np.flatnonzero(keys)
        ids, distinct = pd.factorize(keys[rows])
        uses = sparse.csr_array((np.ones(len(rows)), (ids, rows)), (len(distinct), len(keys)))
        is_claimed, is_judged = _claims(corpus, targets, uses, keys > 0)
        least = np.where(is_judged, _LEAST_PART, _LEAST_UNLABELLED_PART) * len(corpus)
        canned = distinct[uses.sum(axis=1) >= np.maximum(least, _LEAST_TEXTS)]
        every = np.union1d(canned, np.arange(1, len(_COURTESIES) + 1, dtype=np.uint64))
        return cls(np.setdiff1d(every, np.append(distinct[is_claimed], _courtesies(typed))))

    def find(self, corpus: Corpus, seen: SeenTexts) -> Array:
        """A mask of the sentences."""
        keys = _courtesies(corpus)
        if self.keys.max(initial=0) > len(_COURTESIES):
            keys = np.where(keys > 0, keys, seen.sentence_fingerprints(corpus))
        return find_sorted(self.keys, keys) >= 0


def without(corpus: Corpus, is_aside: Array) -> Corpus:
    """The same documents, with only their other sentences."""
    if not is_aside.any():
        return corpus
    return corpus.regroup(np.flatnonzero(~is_aside), offsets_of(~is_aside)[corpus.sentence_offsets])


def _claims(
    corpus: Corpus, targets: Targets | None, uses: sparse.csr_array, is_aside: Array
) -> tuple[Array, Array]:
    """For each row of `uses`: whether the labels give it a topic, and whether they are enough."""
    if targets is None or not targets.labelled.any():
        return np.zeros(uses.shape[0], bool), np.zeros(uses.shape[0], bool)
    docs, labelled = corpus.sentence_docs, targets.labelled
    has = sparse.csr_array(targets.shares > 0, dtype=float)
    n_labelled = uses @ labelled[docs]
    rates = (uses @ has[docs]).toarray() / n_labelled.clip(min=1)[:, None]
    usual = has.sum(axis=0) / labelled.sum()
    is_judged = n_labelled >= _LEAST_TEXTS
    is_claimed = is_judged & ((rates >= _NEARLY_ALL) & (rates >= usual + _LEAST_LIFT)).any(axis=1)
    is_alone = labelled & (corpus.by_document(~is_aside) == 0)
    is_claimed |= uses @ is_alone[docs] > _ALONE * n_labelled
    if targets.is_marked.any():  # highlights say it outright
        marks = uses @ sentence_labels(corpus, targets)
        n_marked = marks.sum(axis=1)
        is_claimed = np.where(n_marked > 0, 2 * marks[:, :-1].sum(axis=1) > n_marked, is_claimed)
    return is_claimed, is_judged


def _phrases(listed: str) -> list[str]:
    return [phrase.strip() for phrase in listed.split(",")]


@cache
def _pattern() -> tuple[regex.Pattern, Array]:
    """With a group for each kind; and the hashes of the words that a courtesy can start with."""

    def any_of(listed: str) -> str:
        return f"(?i:{'|'.join(_phrases(listed))})".replace(" ", r"[\s,]+").replace("'", "['’]")

    more = rf"(?:[\s,]+{any_of(','.join([*_COURTESIES, _PADDING]))})*"
    name = r"(?:\p{Lu}\p{Ll}+\.? ){0,2}\p{Lu}\p{Ll}+"
    # After "Hello," or "Thanks," a word with a capital may be what the text is about.
    names = (f" {name}", "", rf",?\s+{name}")
    kinds = (
        f"({any_of(own)}{more}(?:{after})?)" for own, after in zip(_COURTESIES, names, strict=True)
    )
    pattern = regex.compile(rf"(?:{'|'.join(kinds)})[\p{{P}}\s]*")
    every = Corpus.from_texts(_phrases(",".join(_COURTESIES)), "en")
    return pattern, every.word_hashes[every.tokens[every.doc_token_offsets[:-1]]]


def _courtesies(corpus: Corpus) -> Array:
    """The kind of each whole sentence that is one, and else 0."""
    (pattern, firsts), lengths = _pattern(), np.diff(corpus.token_offsets)
    kinds = np.zeros(corpus.n_sentences, np.uint64)
    is_whole = ~corpus.continues & ~np.roll(corpus.continues, -1)
    rows = np.flatnonzero(is_whole & (lengths > 0) & (lengths <= _MOST_TOKENS))
    rows = rows[np.isin(corpus.word_hashes[corpus.tokens[corpus.token_offsets[rows]]], firsts)]
    if corpus.texts:  # generated mixtures have none
        matches = map(pattern.fullmatch, corpus.sentence_texts(rows))
        kinds[rows] = [found.lastindex if found else 0 for found in matches]
    return kinds
