"""Data for the page's script: plain JSON, or where that is large, packed to a third of it."""

import base64
import json
import zlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

MOST_PLAIN = 2_000_000  # characters
_SURROGATES = range(0xD800, 0xE000)
_MOST_WORDS = 0x110000 - len(_SURROGATES)


class Packed(NamedTuple):
    content: Markup  # safe inside a script element
    is_packed: bool

    @property
    def size(self) -> int:
        return len(self.content.encode())


def packed(data: Any) -> Packed:
    """Each word becomes one character, the commonest the shortest, and then all is deflated.

    That is a quarter smaller than deflate alone, the only kind that every browser can undo.
    """
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    text = text.encode(errors="replace").decode()
    if len(text) <= MOST_PLAIN:
        return Packed(Markup(text.replace("<", r"\u003c")), False)
    words = np.array(text.split(" "), object)
    places, vocabulary = pd.factorize(words)
    if len(vocabulary) > _MOST_WORDS:
        places, vocabulary = np.zeros(1, int), np.array([text], object)
    order = np.argsort(-np.bincount(places), kind="stable")
    codes = np.argsort(order)[places]
    codes += len(_SURROGATES) * (codes >= _SURROGATES.start)
    characters = codes.astype("<u4").tobytes().decode("utf-32-le")
    listed = "\t".join(vocabulary[order])  # JSON has no bare tab or line break
    return Packed(
        Markup(base64.b64encode(zlib.compress(f"{listed}\n{characters}".encode())).decode()), True
    )
