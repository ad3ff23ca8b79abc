"""The formulas of letters, whose words say how a text was written and not what it is about."""

from functools import cache

import numpy as np

from softnn.core.arrays import Array, offsets_of, take_rows
from softnn.text.corpus import Corpus
from softnn.text.fingerprints import MIX
from softnn.text.stock_phrases import phrases
from softnn.text.words import hash_words

# A sentence with one of these, of one word or two, holds a formula.
_CUES = """
sincerely, respectfully, faithfully, hereby, regards, am writing, m writing, are writing,
to formally, formal complaint, thank you, thanks for, thanks in, look forward, looking forward,
this matter, may concern, dear sir, dear madam, i appreciate, would appreciate, greatly appreciate,
please let, hesitate to, earliest convenience, your prompt, your attention, your assistance,
your cooperation, your consideration, please find, kindly request, you well, cordialement, agréer,
vous remercie, me permets, hiermit, freundlichen grüßen, geehrte, im voraus, atentamente,
de antemano, les escribo, le escribo, distinti saluti, cordiali saluti, atenciosamente,
vriendelijke groet
"""
# In such a sentence, these belong to the formula.
_WORDS = """
sincerely respectfully faithfully hereby regards best kind warm writing formally formal file lodge
submit raise express bring complaint concern concerns request requesting dissatisfaction thank
thanks look looking forward hearing response reply matter dear sir madam appreciate appreciated
greatly let know hesitate contact reach questions need require information additional earliest
convenience prompt promptly swift timely immediate urgent attention assistance assist help
cooperation consideration understanding time advance resolving resolve resolution addressing address
issue important soon possible attached enclosed kindly hope finds letter message email review
cordialement veuillez prie agréer madame monsieur expression salutations distinguées sentiments
remercie avance attente réponse permets écrire contacter hiermit freundlichen grüßen geehrte damen
herren voraus dank danke bemühungen rückmeldung atentamente antemano gracias agradezco atención
escribo saludo saludos respuesta distinti cordiali saluti atenciosamente vriendelijke groet
"""
# These only join the sentences of formal writing.
_CONNECTIVES = """
despite regarding concerning additionally furthermore including specifically accordingly
consequently subsequently pursuant unfortunately
"""


def formula_tokens(corpus: Corpus, is_content: Array) -> Array:
    """The places of the tokens that are in formulas. A text that says nothing else has none."""
    singles, firsts, pairs, words, connectives = _hashes()
    hashes, tokens, offsets = corpus.word_hashes, corpus.tokens, corpus.token_offsets
    marked = np.flatnonzero(np.isin(hashes, np.concatenate([singles, firsts, connectives]))[tokens])
    own, after = hashes[tokens[marked]], hashes[tokens.take(marked + 1, mode="clip")]
    cues = marked[np.isin(own, singles) | np.isin(own * MIX + after, pairs)]
    near, _ = take_rows(offsets, np.unique(np.searchsorted(offsets, cues, "right") - 1))
    found = np.union1d(
        near[np.isin(hashes, words)[tokens[near]]], marked[np.isin(own, connectives)]
    )
    found = found[is_content[tokens[found]]]

    edges = corpus.doc_token_offsets
    docs, owners, counts = np.unique(
        np.searchsorted(edges, found, "right") - 1, return_inverse=True, return_counts=True
    )
    places, doc_offsets = take_rows(edges, docs)
    n_content = np.diff(offsets_of(is_content[tokens[places]])[doc_offsets])
    return found[(counts < n_content)[owners]]


@cache
def _hashes() -> tuple[Array, ...]:
    cues = [cue.split() for cue in phrases(_CUES)]
    firsts, seconds = (hash_words([cue[at] for cue in cues if len(cue) == 2]) for at in (0, 1))
    singles = hash_words([cue[0] for cue in cues if len(cue) == 1])
    words, connectives = hash_words(_WORDS.split()), hash_words(_CONNECTIVES.split())
    return singles, firsts, firsts * MIX + seconds, words, connectives
