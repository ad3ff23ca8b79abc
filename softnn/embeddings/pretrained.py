"""A pretrained sentence encoder, from the Hugging Face hub or a folder."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch

from softnn.core.arrays import Array
from softnn.core.device import has_bfloat16, map_torch
from softnn.core.errors import InputError
from softnn.core.extras import load_library, require_extra
from softnn.core.progress import announce
from softnn.text.corpus import Corpus

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LONGEST = 96  # word pieces; nearly all longer sentences are tables or encoded files
_SENTENCES_AT_A_TIME = 8192
_PIECES_IN_A_BATCH = {"cpu": 768, "cuda": 32_768}
_MOST_REMEMBERED = 120_000_000  # numbers
_CHATTY = ("transformers", "sentence_transformers", "huggingface_hub")
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize", "Dense", "StaticEmbedding"}
_PROMPT = "softnn"  # the name of the chosen prompt among the model's own, which are saved with it
# Not the same weights in other formats, which can be ten times the size.
_HUB_FILES = [
    *("modules.json", "config*.json", "sentence_*_config.json", "[0-9]_*", "adapter_*"),
    *("token*", "*_tokens*.json", "vocab.*", "merges.txt", "*.codes", "*piece*.model", "spm.model"),
    "model*.safetensors*",
]


class SentenceEncoder:
    """Gives each sentence a vector of length 1, and remembers it."""

    def __init__(self, model: Any, device: torch.device) -> None:
        # The weights are rounded on every machine, so that all give nearly the same vectors.
        model.to(torch.bfloat16).to(device, _fastest_type(device)).eval()
        self.model, self.device, self.lock = model, device, Lock()
        self.prompt: str = model.prompts.get(_PROMPT, "")
        n_pieces = sum(self.backend.encode(self.prompt, add_special_tokens=False).attention_mask)
        with suppress(AttributeError):  # a static encoder has no limit to set
            model.max_seq_length = min(model.max_seq_length, n_pieces + _LONGEST)
        self.dimensions: int = model.get_embedding_dimension()
        self.known: dict[int, bytes] = {}  # by the hash of the sentence
        self._latest_words: tuple[list[str], Array] = [], np.zeros(0, bool)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the lock, and the memory, whose hashes hold only in this process."""
        return type(self), (self.model, self.device)

    def __call__(self, corpus: Corpus) -> Array:
        return self.encode(corpus.sentence_texts())

    def knows(self, corpus: Corpus) -> Array:
        """For each word of the vocabulary: is it a word to the encoder, and not just letters?"""
        words, known = self._latest_words
        if words is corpus.vocabulary:  # the parts of a corpus share theirs
            return known
        words = corpus.vocabulary
        with self.lock:
            pieces = self.backend.encode_batch(words, add_special_tokens=False)
        known = np.fromiter(map(_is_known, words, pieces), bool, len(words))
        self._latest_words = words, known
        return known

    @property
    def backend(self) -> Any:
        return getattr(self.model.tokenizer, "backend_tokenizer", self.model.tokenizer)

    def encode(self, sentences: list[str]) -> Array:
        """(n_sentences, dimensions) in float16."""
        sentences = [" ".join(sentence[: 40 * _LONGEST].split()) for sentence in sentences]
        if len(self.known) * self.dimensions > _MOST_REMEMBERED:
            wanted = set(map(hash, sentences))  # sub-topics read the same texts again
            self.known = {key: own for key, own in self.known.copy().items() if key in wanted}
        known = self.known
        new = sorted({text for text in sentences if hash(text) not in known}, key=len)
        for at in range(0, len(new), _SENTENCES_AT_A_TIME):
            announce("Encoding sentences", at, len(new))
            some = new[at : at + _SENTENCES_AT_A_TIME]
            known.update(zip(map(hash, some), map(bytes, self._run(some)), strict=True))
        joined = bytearray().join(known[hash(text)] for text in sentences)
        return np.frombuffer(joined, np.float16).reshape(-1, self.dimensions)

    def _run(self, sentences: list[str]) -> Array:
        """A batch has sentences of one length. So nothing is padded, or depends on the batch."""
        with self.lock:  # the tokeniser is not thread-safe
            inputs = self.model.preprocess(
                [text[: 20 * _LONGEST].encode(errors="replace").decode() for text in sentences],
                prompt=self.prompt or None,
            )
        if "attention_mask" not in inputs:
            return self._forward(inputs)
        mask, vectors = inputs["attention_mask"], np.empty((len(sentences), self.dimensions), "f2")
        lengths, groups = mask.sum(1).numpy(), []
        for length in np.unique(lengths)[::-1]:
            rows = np.flatnonzero(lengths == length)
            n_batches = len(rows) * length // _PIECES_IN_A_BATCH[self.device.type] + 1
            groups += np.array_split(rows, min(n_batches, len(rows)))

        def fill(rows: Array) -> None:
            filled = mask[rows[0]] > 0
            vectors[rows] = self._forward(
                {k: v[rows][:, filled] if torch.is_tensor(v) else v for k, v in inputs.items()}
            )

        map_torch(fill, groups)
        return vectors

    @torch.inference_mode()
    def _forward(self, inputs: dict[str, Any]) -> Array:
        inputs = {k: v.to(self.device) if torch.is_tensor(v) else v for k, v in inputs.items()}
        vectors = self.model(inputs)["sentence_embedding"][:, : self.dimensions].float()
        return _checked(torch.nn.functional.normalize(vectors).half().cpu().numpy())

    @property
    def is_static(self) -> bool:
        return type(self.model[0]).__name__ == "StaticEmbedding"

    def piece_vectors(self) -> Array:
        """Each word piece as a text of its own. They keep their lengths: stop words are short."""
        if self.is_static:
            return (
                self.model[0].embedding.weight.detach()[:, : self.dimensions].float().cpu().numpy()
            )
        with self.lock:
            frame = self.model.preprocess(["a"], prompt=self.prompt or None)
            place = np.flatnonzero(
                np.logical_not(self.backend.encode(self.prompt + "a").special_tokens_mask)
            )[-1]
        n_pieces = self.backend.get_vocab_size()
        size = max(_PIECES_IN_A_BATCH[self.device.type] // frame["input_ids"].shape[1], 1)

        @torch.inference_mode()
        def read(pieces: torch.Tensor) -> Array:
            announce("Distilling word vectors", int(pieces[0]), n_pieces)
            inputs = {
                name: value.repeat(len(pieces), 1).to(self.device)
                for name, value in frame.items()
                if torch.is_tensor(value)
            }
            inputs["input_ids"][:, place] = pieces
            return self.model({**frame, **inputs})["token_embeddings"].float().mean(1).cpu().numpy()

        return _checked(np.vstack(map_torch(read, torch.arange(n_pieces).split(size))))

    def save(self, folder: Path) -> None:
        with _quietly(), self.lock:
            self.model.save(str(folder), create_model_card=False)


def _checked(vectors: Array) -> Array:
    if not np.isfinite(vectors).all():
        raise InputError(
            "The encoder gives vectors that are NaN or infinite, so its weights are damaged. "
            "Download or copy it again, or choose another with embedding.name."
        )
    return vectors


def is_word(word: str, n_pieces: int) -> bool:
    """A tokeniser can spell anything, but has long pieces only for real words."""
    return n_pieces == 1 or 2.5 * n_pieces <= len(word) or word >= "\u0e00"  # Thai, CJK


def _is_known(word: str, pieces: Any) -> bool:
    is_unknown = any("unk" in token.lower() and not token[-1].isalpha() for token in pieces.tokens)
    return is_word(word, sum(pieces.attention_mask)) and not is_unknown


def _fastest_type(device: torch.device) -> torch.dtype:
    """Never float16, in which some encoders overflow."""
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


@contextmanager
def _quietly() -> Iterator[None]:
    from transformers.utils import logging as settings

    had_bars = settings.is_progress_bar_enabled()
    levels = {log: log.level for log in map(logging.getLogger, _CHATTY)}
    settings.disable_progress_bar()
    for log in levels:
        log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)
        if had_bars:
            settings.enable_progress_bar()


@lru_cache(maxsize=2)  # the fits of a run or a sweep share what was encoded
def named_encoder(name: str, device: torch.device, prompt: str | None = None) -> SentenceEncoder:
    """With no `prompt`, the encoder has the one that its makers set as its default."""
    require_extra("pretrained", "A pretrained encoder")
    announce("Loading the encoder")
    load_library("sentence_transformers")
    folder = Path(name).expanduser()
    try:
        model = _read(folder if folder.is_dir() else _download(name))
    except Exception as error:  # the hub's client has many kinds
        raise InputError(
            f"The encoder {name} cannot be loaded ({str(error).strip().splitlines()[0][:160]}). "
            "Check the name and the connection, or download it and give embedding.name=FOLDER."
        ) from None
    if unusual := _unusual([f"{type(m).__module__}.{type(m).__name__}" for m in model]):
        raise InputError(
            f"The encoder {name} has a part that a checkpoint cannot hold ({unusual}). "
            f"Choose a plain sentence encoder, such as {ENGLISH}."
        )
    own = model.prompts.get(model.default_prompt_name, "")
    model.prompts[_PROMPT], model.default_prompt_name = own if prompt is None else prompt, _PROMPT
    return SentenceEncoder(model, device)


def _download(name: str) -> Path:
    """Fetch what the hub's cache lacks. The library would take defaults for missing files."""
    from huggingface_hub import snapshot_download
    from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS

    if "/" not in name and name.lower() not in ORIGINAL_TRANSFORMER_MODELS:
        name = f"sentence-transformers/{name}"
    with _quietly():
        folder = Path(snapshot_download(name, allow_patterns=_HUB_FILES))
        if not any(folder.glob("*.safetensors")):
            snapshot_download(name, allow_patterns="pytorch_model*")
    return folder


def _read(folder: Path) -> Any:
    library = load_library("sentence_transformers")
    with _quietly():
        model = library.SentenceTransformer(str(folder), device="cpu", local_files_only=True)
    if any(folder.glob("*_Pooling")) and not (folder / "modules.json").exists():
        raise ValueError("the encoder's modules.json is missing")
    special = getattr(model.tokenizer, "all_special_tokens", ())
    if set(model.tokenizer.get_vocab()) <= {*special, "▁"}:
        raise ValueError("the encoder's vocabulary is missing")
    return model


def saved_encoder(folder: Path, device: torch.device) -> SentenceEncoder:
    """The library imports the classes that a folder names, so only its own plain ones pass."""
    require_extra("pretrained", "This checkpoint")
    modules = json.loads((folder / "modules.json").read_bytes())
    activations = [
        json.loads(path.read_bytes()).get("activation_function", "torch.nn.")
        for path in folder.glob("*/config.json")
    ]
    if (
        _unusual([module["type"] for module in modules])
        or not all((folder / m["path"]).resolve().is_relative_to(folder.resolve()) for m in modules)
        or not all(name.startswith("torch.nn.") for name in activations)
        or any(folder.rglob("*.bin"))
    ):
        raise ValueError("its encoder has parts that softnn never saves")
    from safetensors import SafetensorError

    try:
        model = _read(folder)
    except SafetensorError as error:
        raise ValueError(f"its encoder cannot be read: {error}") from None
    return SentenceEncoder(model, device)


def _unusual(classes: list[str]) -> str | None:
    def is_plain(name: str) -> bool:
        return name.startswith("sentence_transformers.") and name.split(".")[-1] in _PLAIN_MODULES

    return next((name for name in classes if not is_plain(name)), None)
