"""Texts that say nothing, such as "n/a" or "thanks"."""

import itertools
from collections.abc import Collection
from functools import cache

import numpy as np
import regex

from softnn.core.arrays import Array, offsets_of
from softnn.text.corpus import Corpus

_PHRASES = """
n/a, na, n a, nan, nil, null, none, no, nope, nothing, nothing else, nothing to add, nothing more,
no comment, no comments, no further comments, not applicable, no idea, not sure, don't know, idk,
i don't know, ok, okay, yes, thanks, thank you, thank you very much, many thanks, thx, x, xx, xxx,
ras, r a s, rien, rien à signaler, rien à ajouter, rien à dire, néant, aucun, aucune, non, oui,
sans avis, sans commentaire, pas de commentaire, je ne sais pas, merci, merci beaucoup,
ne sait pas, sais pas, nsp, sans objet, sans opinion, non concerné, non concernée, pas concerné,
pas concernée, pas de remarque, pas de remarques, pas de commentaires, pas d'avis, pas d'idée,
pas de suggestion, aucune idée, neant, rien a signaler, je vous remercie, remerciements, dunno,
k a, keine angabe, kein kommentar, keine, nein, nichts, weiß nicht, ja, danke, vielen dank,
nada, ninguno, ninguna, sin comentarios, no aplica, no sé, gracias, muchas gracias,
niente, nulla, nessuno, nessun commento, grazie, não, nenhum, sem comentários, obrigado, obrigada,
nvt, n v t, geen, niets, nee, bedankt, нет, спасибо, 无, 没有, 谢谢, なし, 特になし, 없음
"""
# These may stand around a stock phrase, as in "rien de particulier pour le moment, merci".
_PADDING = """
really, just, much, very, so, a lot, all, at all, for, at, the, this, that, that's, it, is, it's, i,
have, to, say, add, report, mention, else, more, other, further, special, particular, in particular,
specific, now, time, moment, today, again, everything, comment, comments, remarks, suggestions,
complaints, questions, opinion, sorry, cheers, regards, you,
de, d, à, a, en, pour, le, la, l, et, tout, vous, je, j, n, ne, ai, pas, plus, autre, du tout, bien,
particulier, particulière, spécial, spéciale, signaler, ajouter, rajouter, dire, déclarer, redire,
remarque, remarques, commentaire, commentaires, suggestion, avis, idée, instant, encore, mille,
cordialement, bonne journée, bonne continuation, c'est tout, un grand, infiniment, votre, ce, jour,
weiter, weiteres, weiteren, besonderes, anmerkung, anmerkungen, zu, sagen, für, alles, sehr, schön,
más, que, añadir, decir, por, todo, ahora, en especial, da, aggiungere, dire, di, altro, muito
"""
_MOST_TOKENS = 12
_ONLY_PUNCTUATION = regex.compile(r"[\p{P}\s]*")


def _words(corpus: Corpus, start: int, end: int) -> str:
    return "".join(f"{corpus.vocabulary[token]} " for token in corpus.tokens[start:end].tolist())


def _spelt(listed: str) -> list[str]:
    phrases = Corpus.from_texts(listed.split(","), "en")
    return [_words(phrases, *run) for run in itertools.pairwise(phrases.doc_token_offsets.tolist())]


@cache
def _pattern() -> tuple[regex.Pattern, frozenset[str]]:
    """With the words that it can match."""
    phrases, padding = _spelt(_PHRASES), _spelt(_PADDING)
    pattern = regex.compile(
        r"\L<padding>*\L<phrases>(?:\L<phrases>|\L<padding>)*", phrases=phrases, padding=padding
    )
    return pattern, frozenset("".join(phrases + padding).split())


def claimed_words(labelled: Corpus) -> list[str]:
    """The telling words of the non-answers among texts that the user has given a topic."""
    tokens = labelled.take(non_answers(labelled)).tokens
    words = {labelled.vocabulary[token] for token in tokens.tolist()}
    words -= set("".join(_spelt(_PADDING)).split())
    return sorted({word.removesuffix("s") for word in words})


def non_answers(corpus: Corpus, claimed: Collection[str] = ()) -> Array:
    """True for each text that is only stock non-answers, or only punctuation.

    The user's labels win: a text with a word that is `claimed` is an answer.
    """
    offsets = corpus.doc_token_offsets
    found = np.zeros(len(corpus), bool)
    pattern, known = _pattern()
    if claimed:
        known = frozenset(word for word in known if word.removesuffix("s") not in claimed)
    is_other = np.array([word not in known for word in corpus.vocabulary], bool)
    only_known = np.diff(offsets_of(is_other[corpus.tokens])[offsets]) == 0
    is_candidate = corpus.has_text & only_known & (corpus.doc_lengths <= _MOST_TOKENS)
    for doc in np.flatnonzero(is_candidate).tolist():
        words = _words(corpus, offsets[doc], offsets[doc + 1])
        found[doc] = bool(
            pattern.fullmatch(words) if words else _ONLY_PUNCTUATION.fullmatch(corpus.own_text(doc))
        )
    return found
