"""Teaching the convolution from the whole encoder, before it sees any label.

It learns to give the encoder's vector for a sentence, and so does a small vector for each common
stem, which adds the sense that the stem has in these texts.
"""

from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from torch import nn

from softnn.core.arrays import Array
from softnn.core.device import sent
from softnn.core.linalg import unit_length
from softnn.embeddings.distilled import StaticEncoder
from softnn.models.two_stage.evidence.cnn.network import Convolution, Sentences
from softnn.models.two_stage.evidence.cnn.words import BLANK, WordTable
from softnn.models.two_stage.evidence.source import TrainingSet
from softnn.models.two_stage.layers import Embedding, Linear
from softnn.models.two_stage.training import Loss, shuffled_batches, train
from softnn.text.corpus import Corpus
from softnn.text.tfidf import commonest, document_counts

_LEAST_SENTENCES, _MOST_STEMS = 4, 5000  # for a stem to get a vector
_LONGEST_HALF = 80  # characters
_STEM_SCALE, _FIRST_SPREAD, _OUTPUT_SCALE = 0.3, 0.05, 0.15


def teach(data: TrainingSet, rng: np.random.Generator) -> tuple[WordTable, Convolution]:
    encoder, settings, device = data.encoder, data.settings.teacher, data.runtime.device
    assert isinstance(encoder, StaticEncoder) and encoder.teacher
    counts = document_counts(data.terms.sentences.stems)
    stems = commonest(counts, _LEAST_SENTENCES, _MOST_STEMS)
    table = WordTable.blank(data.terms, stems, settings.dimensions)
    corpus = _spliced(data.terms.corpus, settings.n_sentences(data.terms.corpus.n_sentences), rng)
    rows = sent(table.rows(data.terms.lexicon.read(corpus)).astype(np.int64), device)
    fixed = sent(unit_length(encoder.word_vectors(corpus)), device)
    wanted = encoder.teacher()(corpus).astype(np.float32)
    wanted -= wanted.mean(axis=0)
    goals = sent(wanted / np.float32(np.linalg.norm(wanted) / len(wanted) ** 0.5 + 1e-6), device)

    convolve = Convolution(encoder.dimensions + settings.dimensions, data.settings.cnn, rng)
    embed = Embedding(len(table.vectors), settings.dimensions, padding_idx=BLANK)
    embed.weight.data[1:] = torch.from_numpy(rng.normal(0, _FIRST_SPREAD, table.vectors[1:].shape))
    project = Linear(convolve.n_filters, wanted.shape[1])
    student = nn.ModuleList([embed, convolve, project]).to(device)

    def loss(batch: Array) -> Loss:
        sentences = Sentences.of(corpus, batch)
        words = sent(sentences.words.astype(np.int64), device)
        vectors = torch.cat([fixed[words], _STEM_SCALE * embed(rows[words])], dim=1)
        found = project(_OUTPUT_SCALE * convolve(vectors, sentences))
        return (found - goals[sent(batch, device)]).square().sum(), len(batch)

    n_steps = -(-settings.epochs * len(wanted) // settings.batch_size)
    batches = islice(shuffled_batches(np.ones(len(wanted)), settings.batch_size, rng), n_steps)
    train(student, loss, [batches], n_steps, settings, "CNN on the encoder's vectors")
    return replace(table, vectors=_STEM_SCALE * embed.weight.detach().cpu().numpy()), convolve


def _spliced(corpus: Corpus, size: int, rng: np.random.Generator) -> Corpus:
    """New sentences, each from the start of one and the end of another.

    It would learn the real ones by heart, and then look better on held-out texts than it is.
    """

    def halves(text: str) -> tuple[str, str]:
        middle = int(len(text) * rng.uniform(0.25, 0.75))
        middle = max(text.rfind(" ", 0, middle), 0) or middle
        return text[:middle][-_LONGEST_HALF:], text[middle:][:_LONGEST_HALF]

    rows = np.resize(rng.permutation(corpus.n_sentences), size)
    cut = [halves(" ".join(text.split())) for text in corpus.sentence_texts(rows)]
    texts = [start + cut[at][1] for (start, _), at in zip(cut, rng.permutation(size), strict=True)]
    return Corpus.from_texts(texts, corpus.language).join_clauses()
