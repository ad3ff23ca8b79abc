"""Stock answers to "What could be better?", which an encoder takes for complaints."""

from dataclasses import replace

import numpy as np
import regex

from softnn.core.arrays import Array
from softnn.text.corpus import Corpus
from softnn.text.non_answers import non_answers

_NOT = r"(?:n['’]?t|\ ?not)"
_IDIOMS = regex.compile(
    rf"""(?ix)
      ^\W*(?:did{_NOT}\ answer|not\ answered|not\ a\ thing|absolutely\ nothing)\W*$
    | ^\W*(?:i\ )?(?:can?{_NOT}\ think\ of\ anything|(?:nothing|not)\ (?:that\ )?i\ can\ think\ of)
      (?:\ \w+){{0,3}}\W*$
    | (?:could{_NOT}|nothing\ (?:more\ |else\ )?could)\ (?:have\ |of\ )?
      (?:be|been|do|done|get|asked\ for)(?:\ done|\ any|\ anything)?\ (?:better|improved)\W*$
    """
)


def is_no_complaint(corpus: Corpus) -> Array:
    """For each sentence: a non-answer such as "Nothing.", or "It could not have been better."."""
    texts, places = corpus.sentence_texts(), np.arange(corpus.n_sentences + 1)
    spans = np.array([(0, len(text)) for text in texts], int).reshape(-1, 2)
    alone = replace(corpus, texts=texts, spans=spans, sentence_offsets=places)
    return non_answers(alone) | np.array([bool(_IDIOMS.search(text)) for text in texts], bool)
