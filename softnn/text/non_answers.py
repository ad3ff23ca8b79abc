"""Texts that say nothing, such as "n/a" or "thanks"."""

import itertools
from functools import cache

import numpy as np
import regex

from softnn.core.arrays import Array
from softnn.text.corpus import Corpus

_PHRASES = """
n/a, na, n a, nan, nil, null, none, no, nope, nothing, nothing else, nothing to add, nothing more,
no comment, no comments, no further comments, not applicable, no idea, not sure, don't know, idk,
i don't know, ok, okay, yes, thanks, thank you, thank you very much, many thanks, thx, x, xx, xxx,
ras, r a s, rien, rien à signaler, rien à ajouter, rien à dire, néant, aucun, aucune, non, oui,
sans avis, sans commentaire, pas de commentaire, je ne sais pas, merci, merci beaucoup,
k a, keine angabe, kein kommentar, keine, nein, nichts, weiß nicht, ja, danke, vielen dank,
nada, ninguno, ninguna, sin comentarios, no aplica, no sé, gracias, muchas gracias,
niente, nulla, nessuno, nessun commento, grazie, não, nenhum, sem comentários, obrigado, obrigada,
nvt, n v t, geen, niets, nee, bedankt, нет, спасибо, 无, 没有, 谢谢, なし, 特になし, 없음
"""
_MOST_TOKENS = 8
_ONLY_PUNCTUATION = regex.compile(r"[\p{P}\s]*")


def _words(corpus: Corpus, start: int, end: int) -> str:
    return "".join(f"{corpus.vocabulary[token]} " for token in corpus.tokens[start:end].tolist())


@cache
def _pattern() -> regex.Pattern:
    phrases = Corpus.from_texts(_PHRASES.split(","), "en")
    offsets = phrases.doc_token_offsets.tolist()
    spelt = [_words(phrases, *run) for run in itertools.pairwise(offsets)]
    return regex.compile(r"\L<phrases>+", phrases=spelt)


def non_answers(corpus: Corpus) -> Array:
    """True for each text that is only stock non-answers, or only punctuation."""
    offsets = corpus.doc_token_offsets
    found = np.zeros(len(corpus), bool)
    for doc in np.flatnonzero(corpus.has_text & (np.diff(offsets) <= _MOST_TOKENS)).tolist():
        words = _words(corpus, offsets[doc], offsets[doc + 1])
        found[doc] = bool(
            _pattern().fullmatch(words) if words else _ONLY_PUNCTUATION.fullmatch(corpus.texts[doc])
        )
    return found
